"""What a whole design takes of an ECP5-85F, by Yosys and nextpnr."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from .. import tools
from ..boards import devices, tuning
from ..cache import cached
from ..config import Config

DEVICE = "ECP5-85F"
_DEVICE_OPTIONS = ("--85k", "--package", "CABGA756", "--speed", "6")
RESOURCES = {cell: devices.RESOURCES[cell] for cell in devices.CELLS["ecp5"].values()}

_MAPPING = tuning.SYNTHESIS["ecp5"].format(top="top")
_SYNTHESIS = f"read_verilog top.v; {_MAPPING}; write_json netlist.json"


@dataclass(frozen=True)
class Fit:
    used: dict[str, int]
    available: dict[str, int]
    mhz: float | None  # if it was routed


def fit(verilog: str, route_mhz: int | None = None) -> Fit:
    """Synthesise and pack module `top`, and route it if given a clock. Each step is cached."""
    yosys, nextpnr = tools.find("yosys"), tools.find("nextpnr-ecp5")
    goal = ("--freq", str(route_mhz), "--timing-allow-fail") if route_mhz else ("--pack-only",)
    options = (*_DEVICE_OPTIONS, *goal, "--json", "netlist.json", "--report", "report.json")
    source = (yosys, _SYNTHESIS, verilog)

    def synthesise(work: Path) -> None:
        (work / "top.v").write_text(verilog)
        yosys.run(["-q", "-l", "yosys.log", "-p", _SYNTHESIS], work)

    def place(work: Path) -> None:
        netlist = shutil.copy(cached("ecp5-netlists", source, synthesise) / "netlist.json", work)
        nextpnr.run(["-q", "-l", "nextpnr.log", *options], work)
        Path(netlist).unlink()

    work = cached("ecp5-reports", (source, nextpnr, options), place, kept=64)
    report = tools.Report.read(work / "report.json")
    clocks = [clock.achieved for clock in report.clocks.values()] if route_mhz else []
    return Fit(
        {cell: report.used[cell] for cell in RESOURCES},
        {cell: report.available[cell] for cell in RESOURCES},
        min(clocks, default=None),
    )


def fit_core(config: Config, route_mhz: int | None = None) -> Fit:
    """The core with its registers and ports on pins. An FPGA has enables in place of gate cells."""
    from ..gateware.bus.direct import DirectCore  # slow to load
    from ..gateware.export import to_verilog

    return fit(to_verilog(DirectCore(config.without_gate_cells()), "top"), route_mhz)
