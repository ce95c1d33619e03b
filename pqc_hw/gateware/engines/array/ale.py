"""The arithmetic logic element."""

import enum

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...tech.gating import Pipeline
from .moduli import Moduli
from .multiplier import Multiplier


class Mode(enum.Enum):
    """What an ALE gives as (top, bottom)."""

    CT = 0  # (x + w y, x - w y): also add and subtract with w = 1, and multiply with x = 0
    GS = 1  # ((x + y) / 2, w (x - y)): the halving scales an inverse NTT
    PASS = 2  # (x, w y)
    AND = 4  # (x & y, w (x | y))
    OR = 5  # (x | y, w (x & y))
    XOR = 6  # a CT of x | y and x & y, whose top is x ^ y if w = -1


class ALE(wiring.Component):
    """A butterfly per cycle. All values are below the modulus.

    The logic modes exist if the moduli include the plain one. The one adder and subtractor serve GS
    first and CT last, so a GS must not enter exactly `depth` - 1 cycles after a CT.

    Members
    -------
    modulus : In
        Its position in `moduli`. Steady while any butterfly is under way.
    valid : In
        A butterfly enters in this cycle. It cannot be stalled.
    mode : In
        Its `Mode`.
    swap : In
        Exchanges the x and y of a CT, or the top and bottom of a GS. It is low in other modes.
    x, y, w : In
        Its operands.
    top, bottom : Out
        Its results, `depth` cycles after `valid`. They stand until the next ones.
    """

    def __init__(
        self, moduli: Moduli, depth: int, gating: str = "none", *, dsp: bool = True
    ) -> None:
        self._moduli, self._depth, self._gating, self._dsp = moduli, depth, gating, dsp
        super().__init__(
            {
                "modulus": In(moduli.shape),
                "valid": In(1),
                "mode": In(Mode),
                "swap": In(1),
                "x": In(moduli.width),
                "y": In(moduli.width),
                "w": In(moduli.width),
                "top": Out(moduli.width),
                "bottom": Out(moduli.width),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        moduli, latency = self._moduli, self._depth - 2
        width, narrow = moduli.width, moduli.narrow_width
        multiplier = Multiplier(moduli, latency, self._gating, dsp=self._dsp)
        m.submodules.multiplier = multiplier
        m.submodules.adders = adders = _Adders(moduli)
        pipe = Pipeline(m, self.valid, moduli.is_narrow(self.modulus), self._gating)

        def is_logic(*modes: Mode) -> Value:
            return Value.cast(self.mode).matches(*(mode.value for mode in modes if moduli.plain))

        is_gs = self.mode == Mode.GS
        gives, takes = self.swap | is_logic(Mode.AND), self.swap | is_logic(Mode.OR, Mode.XOR)
        x, y = _trade(m, self.x, self.y, gives, takes)
        pipe.load(multiplier.a, Mux(is_gs, adders.difference, y), narrow)
        pipe.load(multiplier.b, self.w, narrow)
        x, odd = pipe.stage(
            x=(Mux(is_gs, adders.sum[1:], x), narrow), odd=(is_gs & adders.sum[0], None)
        )
        m.d.comb += [multiplier.valid.eq(pipe.valid), multiplier.modulus.eq(self.modulus)]
        half = moduli.choose(self.modulus, lambda q: (q + 1) // 2 * (q % 2))
        x = (x + Mux(odd, half, 0))[:width]
        for _ in range(latency):
            (x,) = pipe.stage(x=(x, narrow))

        ct = Signal(latency + 1)  # the stages that hold a CT
        swaps = Signal(latency + 1)
        m.d.sync += ct.eq(Cat(self.valid & ((self.mode == Mode.CT) | is_logic(Mode.XOR)), ct))
        m.d.sync += swaps.eq(Cat(self.swap, swaps))
        finishing = ct[-1]
        m.d.comb += [
            adders.modulus.eq(self.modulus),
            adders.a.eq(Mux(finishing, x, self.x)),
            adders.b.eq(Mux(finishing, multiplier.result, self.y)),
        ]
        top, bottom = _trade(m, x, multiplier.result, swaps[-1], swaps[-1])
        pipe.load(self.top, Mux(finishing, adders.sum, top), narrow)
        pipe.load(self.bottom, Mux(finishing, adders.difference, bottom), narrow)
        return m


def _trade(m: Module, a: Value, b: Value, gives: Value, takes: Value) -> tuple[Value, Value]:
    """a `gives` b the ones that b lacks, and `takes` those that it lacks itself. Both is a swap.

    This takes one LUT for each bit, since the XORs fit into the multiplexers that follow.
    """
    m.d.comb += (traded := Signal(len(a))).eq(Mux(gives, a & ~b, 0) | Mux(takes, b & ~a, 0))
    return a ^ traded, b ^ traded


class _Adders(wiring.Component):
    """Combinational.

    Members
    -------
    modulus : In
        The position of q in `moduli`.
    a, b : In
        Values below q.
    sum, difference : Out
        a + b and a - b, modulo q.
    """

    def __init__(self, moduli: Moduli) -> None:
        self._moduli = moduli
        ports = {"a": In, "b": In, "sum": Out, "difference": Out}
        super().__init__(
            {"modulus": In(moduli.shape)}
            | {name: flow(moduli.width) for name, flow in ports.items()}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        q = self._moduli.choose(self.modulus)
        total, difference = self.a + self.b, self.a - self.b
        excess = total - q
        m.d.comb += [
            self.sum.eq(Mux(excess[-1], total, excess)),
            self.difference.eq(difference + Mux(difference[-1], q, 0)),
        ]
        return m
