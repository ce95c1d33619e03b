"""The unit as Verilog."""

from collections.abc import Collection
from functools import cache
from importlib.metadata import version
from pathlib import Path

from amaranth.back import verilog

from ..cache import cached, contents, digest
from ..config import CfuGroup
from .gateware import Cfu


@cache
def unit_digest() -> str:
    """Of everything that the unit is generated from."""
    sources = contents(Path(__file__).parent, ["**/*.py", "../gateware/expressions.py"])
    return digest(version("amaranth").encode() + sources)


def unit_verilog(groups: Collection[CfuGroup], name: str) -> str:
    """Module `name`. It keeps its RAMs' initial zeros, on which the register file relies."""

    def export(directory: Path) -> None:
        (directory / "unit.v").write_text(verilog.convert(Cfu(groups), name=name, emit_src=False))

    return (cached("cfu", (unit_digest(), sorted(groups), name), export) / "unit.v").read_text()
