"""What a design takes of an ECP5-85F, by Yosys and nextpnr."""

import hashlib
import json
import shutil
import subprocess
import sysconfig
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ..cache import cache_directory
from ..config import Config
from ..errors import ToolError

DEVICE = "ECP5-85F"
_DEVICE_OPTIONS = ("--85k", "--package", "CABGA756", "--speed", "6")
RESOURCES = {
    "TRELLIS_COMB": "logic",
    "TRELLIS_FF": "registers",
    "MULT18X18D": "DSP",
    "DP16KD": "RAM",
}

# Each wide LUT takes two to eight logic cells, and the core has few to spare.
_SYNTHESIS = "read_verilog top.v; synth_ecp5 -nowidelut -top top -json netlist.part"


@dataclass(frozen=True)
class Fit:
    used: dict[str, int]
    available: dict[str, int]
    mhz: float | None  # if it was routed


def _find(tool: str) -> str:
    """A native build if there is one, since it is faster, or else YoWASP's."""
    scripts = sysconfig.get_path("scripts")
    found = shutil.which(tool) or shutil.which(f"yowasp-{tool}", path=scripts)
    if not found:
        raise ToolError(f"{tool} is missing; the `fpga` extra of pqc-hw installs it")
    return found


def _make(product: Path, *command: str) -> None:
    """Run a tool that writes `product` with the suffix `.part`, unless an earlier run finished.

    Paths are relative, since YoWASP does not see the whole file system.
    """
    if product.exists():
        return
    run = subprocess.run(command, cwd=product.parent, capture_output=True, text=True, check=False)
    if run.returncode:
        cause = [line for line in run.stderr.splitlines() if "ERROR" in line] or [run.stderr[-500:]]
        raise ToolError(f"{Path(command[0]).name} failed: {cause[0]}")
    product.with_suffix(".part").replace(product)


def fit(verilog: str, route_mhz: int | None = None) -> Fit:
    """Synthesise and pack module `top`, and route it if given a clock. Each step is cached."""
    yosys, nextpnr = _find("yosys"), _find("nextpnr-ecp5")
    key = hashlib.sha256(repr((verilog, yosys, nextpnr, _SYNTHESIS)).encode()).hexdigest()[:24]
    work = cache_directory() / "ecp5" / key
    work.mkdir(parents=True, exist_ok=True)
    step = f"routed-{route_mhz}" if route_mhz else "packed"
    goal = ("--freq", str(route_mhz), "--timing-allow-fail") if route_mhz else ("--pack-only",)
    with FileLock(work / "lock"):
        (work / "top.v").write_text(verilog)
        _make(work / "netlist.json", yosys, "-q", "-l", "yosys.log", "-p", _SYNTHESIS)
        _make(
            work / f"{step}.json",
            *(nextpnr, "-q", "-l", f"{step}.log", *_DEVICE_OPTIONS, *goal),
            *("--json", "netlist.json", "--report", f"{step}.part"),
        )
    report = json.loads((work / f"{step}.json").read_text())
    used, available = (
        {cell: report["utilization"][cell][column] for cell in RESOURCES}
        for column in ("used", "available")
    )
    clocks = [clock["achieved"] for clock in report["fmax"].values()] if route_mhz else []
    return Fit(used, available, min(clocks, default=None))


def fit_core(config: Config, route_mhz: int | None = None) -> Fit:
    """The core with its registers and ports on pins. An FPGA has enables in place of gate cells."""
    from ..gateware.bus.direct import DirectCore  # slow to load
    from ..gateware.export import to_verilog

    return fit(to_verilog(DirectCore(config.without_gate_cells()), "top"), route_mhz)
