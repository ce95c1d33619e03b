"""Every run of Yosys."""

import re
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..cache import cached, digest
from ..errors import ToolError
from . import tools, tuning
from .progress import Progress, silent, watch

_WRITERS = {"il": "select {top}; write_rtlil -selected {top}.il", "json": "write_json {top}.json"}

# `scc` takes each cell that it is given to join all its inputs to all its outputs. So it gets no
# cell with a register, and a LUT RAM loses its write port.
_LOGIC = {
    "ecp5": "t:LUT4 t:PFUMX t:L6MUX21 t:CCU2C t:TRELLIS_DPR16X4 t:MULT18X18D",
    "ice40": "t:SB_LUT4 t:SB_CARRY",
}
_LOOPS = (
    "delete -port =*DPR16X4/DI =*DPR16X4/W*",
    "tee -q -o {file} scc -all_cell_types {logic} %% r:REG_*_CLK!=NONE %d a:{mark} %d w:*",
)
_LOOP = re.compile(r"^Found an SCC: (.*)", re.MULTILINE)
# ABC9 stops at some loops before `scc` runs, with a bare assertion. A warning names a wire.
_STOPPED_AT_LOOP = re.compile(r"no_loops|logic loop|Combinational cycle")
_LOOP_WARNING = re.compile(r"found logic loop.*?\n +wire \\(\S+)", re.DOTALL)


def output(script: str, sources: Mapping[str, str], name: str) -> str:
    """The file `name`, which `script` writes. It may read `sources`, given by name and text."""
    with tools.folder_with(sources) as work:
        tools.find("yosys").run(["-q", "-p", script], work)
        return (work / name).read_text("utf-8")


def netlist(verilog: bytes, top: str, family: str, form: str, progress: Progress = silent) -> Path:
    """Module `top` in the cells of `family`, as a cached file. `form` is `il` or `json`."""
    yosys = tools.find("yosys")
    script = f"read_verilog {top}.v; {tuning.SYNTHESIS[family]}; {_WRITERS[form]}".format(top=top)

    def make(directory: Path) -> None:
        (directory / f"{top}.v").write_bytes(verilog)
        follow = watch("synthesising the core", progress)
        yosys.run(["-l", "yosys.log", "-p", script], directory, follow)

    return cached("netlist", (digest(verilog), script, yosys), make, kept=24) / f"{top}.{form}"


def synthesise(
    directory: Path,
    top: str,
    family: str,
    read: Sequence[str],
    modules: Sequence[str],
    progress: Progress,
    *,
    check_loops: bool = False,
) -> None:
    """Write `top`.json from what the commands `read`, and from `modules`.

    Each of those is a Verilog file of its name, and is synthesised alone. `check_loops` refuses
    any combinational loop but the ring oscillators, for a design that nextpnr cannot check.
    """
    for module in modules:
        verilog = (directory / f"{module}.v").read_bytes()
        shutil.copy(netlist(verilog, module, family, "il", progress), directory)
    script = [
        *(f"read_rtlil -lib {module}.il" for module in modules),
        *read,
        tuning.SYNTHESIS[family].format(top=top),
        *(f"read_rtlil -overwrite {module}.il" for module in modules),
        f"hierarchy -top {top}",
        "flatten -noscopeinfo",
        "opt_clean",
        f"write_json {top}.json",
    ]
    loops = directory / f"{top}.loops.log"
    if check_loops:
        from ..gateware.tech import rings  # Amaranth is slow to load

        fields = {"file": loops.name, "logic": _LOGIC[family], "mark": rings.MARK}
        script += [command.format(**fields) for command in _LOOPS]
    (directory / f"{top}.ys").write_text("\n".join(script) + "\n")
    follow = watch("synthesising the design", progress)
    log = directory / f"{top}.yosys.log"
    try:
        tools.find("yosys").run(["-l", log.name, f"{top}.ys"], directory, follow)
    except ToolError as error:
        if _STOPPED_AT_LOOP.search(str(error)):
            _refuse_loop(_LOOP_WARNING, log)
        raise
    if check_loops:
        _refuse_loop(_LOOP, loops)


def _refuse_loop(pattern: re.Pattern[str], log: Path) -> None:
    if found := pattern.search(log.read_text(errors="replace")):
        name = min(found[1].split(), key=len)
        raise ToolError(f"the design has a combinational loop through {name}; see {log}")
