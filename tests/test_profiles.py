"""Each profile's ROM and cycle counts are those on record.

After a change that is meant to move them, `python -m tests.test_profiles` records them again.
"""

import hashlib
import json
from pathlib import Path

import pytest

from pqc_hw import Accelerator, Config
from pqc_hw.analysis.bench import measure as bench
from pqc_hw.compiler.rom import build
from pqc_hw.config import PROFILES as NAMES

from .built_in import PROFILES

RECORD = Path(__file__).with_name("profiles.json")


def rom(profile):
    built = build(Config.profile(profile))
    entries = sorted([*map(int, entry), position] for entry, position in built.entries.items())
    contents = json.dumps([built.words, entries, built.memory.keys, built.memory.end])
    return {"words": len(built.words), "sha256": hashlib.sha256(contents.encode()).hexdigest()}


def cycles(profile):
    """One seeded run of each operation that takes under a million cycles on `fast`."""
    found = {}
    with Accelerator(profile, "verilator", progress=False) as hw:
        for scheme in hw.config.schemes:
            if scheme.name.startswith("SLH") and scheme.name != "SLH-DSA-SHAKE-128s":
                continue
            runs = [*bench.run_operations(hw, scheme, 1, brief=True)]
            runs += [*bench.run_kept_key(hw, scheme, 1), *bench.run_kernels(hw, scheme, 1)]
            found[scheme.name] = {run.operation: run.cycles for run in runs}
    return found


@pytest.mark.parametrize("measure", [rom, cycles])
@pytest.mark.parametrize(
    "profile",
    [name if name in PROFILES else pytest.param(name, marks=pytest.mark.slow) for name in NAMES],
)
def test_it_is_as_recorded(profile, measure):
    assert measure(profile) == json.loads(RECORD.read_text())[profile][measure.__name__]


def test_the_buffer_of_tiny_fills_nine_ram_blocks():
    assert build(Config.profile("tiny")).memory.end <= 9 * 2048


if __name__ == "__main__":
    record = {name: {"rom": rom(name), "cycles": cycles(name)} for name in NAMES}
    RECORD.write_text(json.dumps(record, indent=1) + "\n")
