"""What the builds of `make boards` take and reach. It writes `FILE`, with a line for each."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path

from .devices import Device, known

FILE = Path(__file__).with_name("measured.jsonl")


@dataclass(frozen=True, kw_only=True)
class Row:
    """A design that met timing, and whose bitstream passed its check."""

    name: str
    """As in the Makefile's `BOARDS`."""
    board: str
    part: str
    core: str | None
    """In words."""
    algorithms: list[str]
    cpu: bool
    cfu: bool
    secure_boot: bool = False
    used: dict[str, int]
    """By nextpnr's names."""
    mhz: int
    limit_mhz: float
    """The clock that the routed design would bear."""
    per_second: dict[str, int]
    """By "ALGORITHM operation": `mhz` over the core's mean cycles."""
    tools: dict[str, str]
    """The version of each."""

    @property
    def device(self) -> Device:
        return known(self.part)


def read() -> dict[str, Row]:
    rows = (Row(**json.loads(line)) for line in FILE.read_text("utf-8").splitlines())
    return {row.name: row for row in rows}


def write(rows: Iterable[Row]) -> None:
    draft = FILE.with_suffix(".part")
    draft.write_bytes("".join(json.dumps(asdict(row)) + "\n" for row in rows).encode())
    draft.replace(FILE)
