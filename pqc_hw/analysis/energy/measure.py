"""The energy of a scheme's operations."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from ...config import Config
from ...driver.accelerator import Accelerator
from ...driver.progress import Progress
from ...formats.liberty import Library
from ...scheme import Scheme
from ...synth.mapped import Netlist
from ..bench import measure as bench
from .backend import GateBackend

_KERNEL = "ntt"


@dataclass(frozen=True)
class Energy:
    """Of one run."""

    algorithm: str
    operation: str
    cycles: int
    blocks: dict[str, float]
    """The joules that each spends in switching."""
    leakage: dict[str, float]
    """The watts that each leaks."""

    def watts(self, mhz: float, within: str = "") -> float:
        """The mean power at this clock, of the blocks whose names start with `within`."""
        names = (name for name in self.blocks if name.startswith(within))
        return sum(self.blocks[n] * 1e6 * mhz / self.cycles + self.leakage[n] for n in names)


class Meter:
    """Each gate pays for charging its own inputs, and for what its tables say it spends inside.

    So a flip-flop pays for each edge that reaches its clock pin.
    """

    def __init__(self, netlist: Netlist, library: Library) -> None:
        loads = [0.0] * netlist.nets
        for gate in netlist.gates:
            for name, pin in gate.cell.inputs.items():
                loads[gate.nets[name]] += pin.capacitance

        @cache
        def price(cell: str, name: str, load: float) -> float:
            if output := library.cells[cell].outputs.get(name):
                return output.energy(load)
            pin = library.cells[cell].inputs[name]
            return pin.capacitance * library.voltage**2 / 2 + pin.energy()

        self._prices: dict[str, dict[int, float]] = {
            block: defaultdict(float) for block in netlist.areas()
        }
        for gate in netlist.gates:
            for name, net in gate.nets.items():
                load = loads[net] if name in gate.cell.outputs else 0
                self._prices[gate.block][net] += price(gate.cell.name, name, load)

    def read(self, toggles: Sequence[int]) -> dict[str, float]:
        """The joules of each block, for so many toggles of each net."""
        return {
            block: sum(toggles[net] * price for net, price in prices.items())
            for block, prices in self._prices.items()
        }


def measure(
    config: Config, scheme: Scheme, netlist: Netlist, library: Library, progress: Progress | bool
) -> Iterator[Energy]:
    """One seeded run of the NTT, if the scheme has it as a kernel, and of each operation.

    The operations' answers are checked, which checks the netlist too.
    """
    core, meter = GateBackend(config, netlist), Meter(netlist, library)
    leakage = dict.fromkeys(netlist.areas(), 0.0)
    for gate in netlist.gates:
        leakage[gate.block] += gate.cell.leakage

    def energy(run: bench.Result, name: str) -> Energy:
        return Energy(scheme.name, name, int(run.cycles), meter.read(core.toggles), leakage)

    with Accelerator(backend=core, progress=progress) as hw:
        if _KERNEL in bench.kernel_runs(scheme, 1, config):  # first, when it needs no scrub
            bench.run_once(hw, scheme, _KERNEL)
            yield energy(bench.measure(hw), _KERNEL)
        for run in bench.run_operations(hw, scheme, 1, brief=True):
            yield energy(run, run.operation)
