"""Every run of OpenSTA."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ..errors import ToolError
from ..formats.liberty import Library
from .mapped import ONE, ZERO, Netlist
from .tools import Tool, find_installed, folder_with

_PERIOD = 10  # ns. All paths join rising edges, so the slack tells the shortest period.
_SCRIPT = f"""
read_verilog top.v
link_design top
set_cmd_units -time ns
create_clock -name clk -period {_PERIOD} [get_ports clk]
set_input_delay -clock clk 0 [get_ports i*]
set_output_delay -clock clk 0 [all_outputs]
report_checks -path_delay max -digits 4
"""
_SLACK = re.compile(r"^ *(-?[\d.]+) +slack", re.MULTILINE)


@dataclass(frozen=True)
class Timing:
    """The slowest path, and the blocks that it passes through."""

    mhz: float
    blocks: tuple[str, ...]


def find() -> Tool:
    """The variable `OPENSTA` overrides the search."""
    tool = find_installed("OpenSTA", "sta", "the clock")
    return replace(tool, version=tool.run(["-version"], Path(tool.path).parent).strip())


def analyse(netlist: Netlist, library: Library) -> Timing:
    """With an ideal clock and no wires. Memories and ports end a path, and add no delay."""
    files = {f"cells{n}.lib": text for n, text in enumerate(library.texts)}
    files["run.tcl"] = "".join(f"read_liberty {name}\n" for name in files) + _SCRIPT
    files["top.v"] = "\n".join(_verilog(netlist))
    with folder_with(files) as work:
        report = find().run(["-no_init", "-no_splash", "-exit", "run.tcl"], work)
    errors = re.findall(r"^Error.*", report, re.MULTILINE)  # its status is 0 even then
    if errors or not (slacks := _SLACK.findall(report)):
        raise ToolError(f"OpenSTA failed: {errors[0] if errors else report.strip()[-500:]}")
    slack, path = min(zip(map(float, slacks), report.split("slack ("), strict=False))
    blocks = (netlist.gates[int(number)].block for number in re.findall(r" g(\d+)/", path))
    return Timing(1e3 / (_PERIOD - slack), tuple(dict.fromkeys(blocks)))


def _verilog(netlist: Netlist) -> Iterator[str]:
    """A net that no gate drives is an input. One that a memory or the host reads is an output."""
    (clock,) = netlist.inputs["clk"]
    driven = {
        gate.nets[pin] for gate in netlist.gates for pin in gate.cell.outputs if pin in gate.nets
    }
    read = (
        nets for each in netlist.memories for pin, nets in each.nets.items() if "CLK" not in pin
    )
    outputs = {net for nets in (*read, *netlist.outputs.values()) for net in nets} & driven
    used = {net for gate in netlist.gates for net in gate.nets.values() if net > ONE}
    names = {
        net: f"{'o' if net in outputs else 'w' if net in driven else 'i'}{net}" for net in used
    }
    names[clock] = "clk"
    kinds = {"c": "input", "i": "input", "o": "output", "w": "wire"}
    yield f"module top ({', '.join(name for name in names.values() if name[0] != 'w')});"
    yield from (f"{kinds[name[0]]} {name};" for name in names.values())
    names |= {ZERO: "1'b0", ONE: "1'b1"}
    for number, gate in enumerate(netlist.gates):
        pins = (f".{pin}({names[net]})" for pin, net in gate.nets.items())
        yield f"{gate.cell.name} g{number} ({', '.join(pins)});"
    yield "endmodule\n"
