"""The long search, and the orders that it has put on record."""

from pqc_hw import Config
from pqc_hw.catalog import lookup
from pqc_hw.compiler import schedule
from pqc_hw.compiler.search import search

CONFIG, SCHEME = (
    Config(slots=32, operations=["decaps"], algorithms=["ML-KEM-512"]),
    lookup("ML-KEM-512"),
)


def costs(effort):
    return [found.cost for _, found in search(SCHEME, CONFIG, effort, seed=0)]


def test_a_search_beats_the_list_scheduler_and_the_record_beats_a_short_search(monkeypatch):
    recorded = costs(0)
    monkeypatch.setattr(schedule, "recorded", dict)
    listed, searched = costs(0), costs(30_000)
    assert sum(recorded) <= sum(searched) < sum(listed)
