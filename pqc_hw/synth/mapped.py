"""A design in the cells of a library, as one flat netlist. Each distinct block is mapped once."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ..cache import cached_text, digest
from ..formats.liberty import Cell, Library
from ..gateware.tech.gating import CELL
from . import area, tools, yosys
from .parts import BLACK_BOX, INSTANCE, Part
from .progress import Progress, silent
from .targets import TO_GATES

ZERO, ONE = 0, 1  # the constant nets

# For the least area. Then each net gets buffers for its loads, and each gate its size.
_ABC = "+strash;dc2;amap,-m;topo;buffer,-p;upsize;dnsize"
_CONSTANTS = {"0": ZERO, "1": ONE, "x": ZERO, "z": ZERO}


@dataclass(frozen=True)
class Gate:
    block: str
    cell: Cell
    nets: dict[str, int]


@dataclass(frozen=True)
class Memory:
    """One of Yosys's `$mem_v2`. No library has a cell for it."""

    parameters: Mapping[str, str]
    nets: dict[str, list[int]]


@dataclass
class Netlist:
    inputs: dict[str, list[int]] = field(default_factory=dict)
    outputs: dict[str, list[int]] = field(default_factory=dict)
    gates: list[Gate] = field(default_factory=list)
    memories: list[Memory] = field(default_factory=list)
    nets: int = 2

    def areas(self) -> dict[str, float]:
        """Of each block, in µm²."""
        found = dict.fromkeys(sorted({gate.block for gate in self.gates}), 0.0)
        for gate in self.gates:
            found[gate.block] += gate.cell.area
        return found


def map_parts(
    parts: Mapping[str, Part],
    library: Library,
    jobs: int = 1,
    progress: Progress = silent,
    block_name: Callable[[str], str] = area.block_name,
) -> Netlist:
    script, files = _script(library)
    known = tools.find("yosys"), script, digest(files)

    def synthesise(part: Part) -> dict[str, Any]:
        make = partial(yosys.output, script, files | {"part.il": part.rtlil}, "netlist.json")
        text = cached_text("mapped", (known, part.rtlil), make, kept=256)
        return json.loads(text)["modules"]["top"]

    modules = area.for_each_part(parts, synthesise, library.name, jobs, progress)
    return _flatten(modules, parts["top"].ports, library, block_name)


def _script(library: Library) -> tuple[str, dict[str, str]]:
    files = {"cells.lib": library.joined()}  # ABC can size no gate of a library that it merged
    options = " ".join(["-liberty cells.lib", *(f"-dont_use {each}" for each in library.unused)])
    load = 1e15 * max(pin.capacitance for pin in library.flip_flop.inputs.values())
    files["io.constr"] = f"set_driving_cell {library.buffer.name}\nset_load {4 * load:g}\n"
    steps = (
        "read_rtlil part.il",
        TO_GATES,
        f"dfflibmap {options}",
        f"abc {options} -constr io.constr -script {_ABC}",
        "opt_clean -purge",
        "json -o netlist.json top",
    )
    return "; ".join(steps), files


def _flatten(
    modules: Mapping[str, Any],
    names: Mapping[str, str],
    library: Library,
    block_name: Callable[[str], str],
) -> Netlist:
    """A block may pass a net from one port to another, so nets are joined before they are used."""
    joined = [ZERO, ONE]
    placed: list[tuple[str, Any, dict[str, list[int]]]] = []

    def root(net: int) -> int:
        while joined[net] != net:
            net = joined[net]
        return net

    def place(path: str) -> dict[str, list[int]]:
        own = dict[Any, int](_CONSTANTS)

        def nets(bits: Sequence[Any]) -> list[int]:
            for bit in bits:
                if bit not in own:
                    own[bit] = len(joined)
                    joined.append(own[bit])
            return [own[bit] for bit in bits]

        for cell in modules[path]["cells"].values():
            pins = {name: nets(bits) for name, bits in cell["connections"].items()}
            if not cell["type"].startswith(BLACK_BOX):
                placed.append((block_name(path), cell, pins))
                continue
            for name, inner in place(f"{path}.{cell['attributes'][INSTANCE]}").items():
                for ends in zip(inner, pins.get(name, ()), strict=False):
                    low, high = sorted(map(root, ends))
                    joined[high] = low
        return {name: nets(port["bits"]) for name, port in modules[path]["ports"].items()}

    ports, netlist = place("top"), Netlist()
    netlist.nets = len(joined)
    for old, new in names.items():
        is_input = modules["top"]["ports"][new[1:]]["direction"] == "input"
        (netlist.inputs if is_input else netlist.outputs)[old[1:]] = [*map(root, ports[new[1:]])]
    for block, cell, pins in placed:
        rooted = {name: [*map(root, each)] for name, each in pins.items()}
        if cell["type"] == "$mem_v2":
            netlist.memories.append(Memory(cell["parameters"], rooted))
            continue
        nets = {name: net for name, (net,) in rooted.items()}
        if cell["type"] == CELL:
            netlist.gates.append(_clock_gate(block, library.clock_gate, nets))
        else:
            netlist.gates.append(Gate(block, library.cells[cell["type"]], nets))
    return netlist


def _clock_gate(block: str, cell: Cell, nets: Mapping[str, int]) -> Gate:
    """The library's own, with its test input off."""
    inputs = {cell.clock: nets["clk"], cell.enable: nets["en"]}
    pins = {name: inputs.get(name, ZERO) for name in cell.inputs}
    return Gate(block, cell, pins | dict.fromkeys(cell.outputs, nets["gated"]))
