"""Area, clock and energy in the cells of a library."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace

from ..config import CfuGroup, Config
from ..driver.progress import Progress
from ..formats.liberty import Library
from ..scheme import Scheme
from ..synth import area, opensta, unit_area
from ..synth.mapped import Netlist, map_parts
from .energy import simulator
from .energy.measure import Energy, measure

# By transistors, of which a NAND has four. It leaves out decoders, and that memories are denser.
_RAM_GATES, _ROM_GATES = 6 / 4, 1 / 4


@dataclass(frozen=True)
class Figures:
    square_microns: dict[str, float]
    """Of each block's logic."""
    timing: opensta.Timing
    leakage: float
    """In watts."""
    ram_bits: int = 0
    rom_bits: int = 0
    energies: list[Energy] = field(default_factory=list)

    @property
    def memory_gates(self) -> int:
        """An estimate."""
        return round(_RAM_GATES * self.ram_bits + _ROM_GATES * self.rom_bits)


def figures(
    config: Config,
    scheme: Scheme,
    library: Library,
    jobs: int,
    begin: Callable[[str], None],
    detail: Progress,
) -> Figures:
    """The energy is that of `scheme`'s operations. `begin` is told of each stage."""
    opensta.find()
    simulator.compiler()
    if config.clock_gating == "cell":
        _ = library.clock_gate  # so that its lack shows before the long work

    begin("mapping each block")
    parts = area.parts_of(config)
    netlist = map_parts(parts, library, jobs, detail)
    found = _at_rest(netlist, library, begin)
    begin("simulating the netlist")
    return replace(
        found,
        ram_bits=sum(part.ram_bits for part in parts.values()),
        rom_bits=sum(part.rom_bits for part in parts.values()),
        energies=list(measure(config, scheme, netlist, library, detail)),
    )


def ungated_energies(
    config: Config,
    scheme: Scheme,
    library: Library,
    jobs: int,
    begin: Callable[[str], None],
    detail: Progress,
) -> list[Energy]:
    """Those of `figures`, with no clock gating. The blocks outside the array are in the cache."""
    config = replace(config, clock_gating="none")
    begin("mapping the array with no gating")
    netlist = map_parts(area.parts_of(config), library, jobs, detail)
    begin("simulating that netlist")
    return list(measure(config, scheme, netlist, library, detail))


def unit_figures(
    groups: Collection[CfuGroup],
    library: Library,
    jobs: int,
    begin: Callable[[str], None],
    detail: Progress,
) -> Figures:
    """Of the custom function unit. It has no memory, and no energy without a program."""
    opensta.find()
    begin("mapping each block")
    netlist = map_parts(unit_area.parts_of(groups), library, jobs, detail, unit_area.block_name)
    return _at_rest(netlist, library, begin)


def _at_rest(netlist: Netlist, library: Library, begin: Callable[[str], None]) -> Figures:
    begin("running OpenSTA")
    leakage = sum(gate.cell.leakage for gate in netlist.gates)
    return Figures(netlist.areas(), opensta.analyse(netlist, library), leakage)
