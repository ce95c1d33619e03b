"""Route each public block alone, and keep its area and clock: `python -m docs.measure_blocks`."""

import json

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In

from pqc_hw import gateware
from pqc_hw.analysis import ecp5
from pqc_hw.gateware.export import to_verilog
from pqc_hw.synth import tools

from .measure import FIGURES

GOAL = 100  # MHz
BLOCKS = (
    "KeccakF1600()",
    "KeccakF1600(folds=4)",
    "Sponge()",
    "Sha2()",
    "ModMul(3329)",
    "ModMul(8380417)",
    "NTT(3329)",
    "NTT(8380417)",
    "UniformFilter(3329)",
    "BinomialFilter(2)",
    "EtaFilter(2)",
    "GammaFilter(131072)",
    "BallFilter(39)",
    "MaskedSponge()",
    "MaskedAdder(32)",
    "ArithmeticToBoolean(3329)",
    "BooleanToArithmetic(3329)",
    "Trivium(64)",
)


class BetweenRegisters(wiring.Component):
    """A block has more ports than a chip has pins. These registers add no logic."""

    pin: In(1)

    def __init__(self, block: wiring.Component) -> None:
        self._block = block
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.block = block = self._block
        ports = [
            (each.flow is In, Value.cast(value))
            for _, each, value in block.signature.flatten(block)
        ]
        inputs = Cat(port for is_input, port in ports if is_input and isinstance(port, Signal))
        outputs = Cat(port for is_input, port in ports if not is_input)
        given, taken = Signal(len(inputs)), Signal(len(outputs), attrs={"keep": 1})
        m.d.sync += [given.eq(Cat(self.pin, given)), taken.eq(outputs)]
        m.d.comb += inputs.eq(given)
        return m


def measure() -> None:
    """Each step is cached, so a second run does just the rest. `Sponge` routes for half an hour."""
    rows = []
    for call in BLOCKS:
        fit = ecp5.fit(to_verilog(BetweenRegisters(eval(call, vars(gateware))), "top"), GOAL)
        rows.append({"block": call, "used": fit.used, "mhz": fit.mhz})
        print(rows[-1], flush=True)
    versions = {"Yosys": tools.find("yosys").version, "nextpnr": tools.find("nextpnr-ecp5").version}
    record = {"command": "python -m docs.measure_blocks", "tools": versions, "output": rows}
    text = json.dumps(record, indent=1) + "\n"
    (FIGURES / "blocks.json").write_text(text, "utf-8", newline="\n")


if __name__ == "__main__":
    measure()
