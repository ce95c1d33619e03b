"""The modular multiplier."""

import operator
from collections.abc import Iterable

from amaranth import Cat, Const, EnableInserter, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...lib.arguments import require
from ...lib.expressions import any_of, at_least, select
from ...lib.streams import fires
from ...tech.gating import Pipeline
from .barrett import DSP_WIDTH, Reciprocals, barrett, remainder, residue
from .moduli import Moduli

# The steps that end in a register, in the order in which a longer latency adds them.
_CUTS = ("product", "result", "quotient", "remainder", "partials")
_CHAINED = 6  # bits of b whose multiples are added one after another


class Multiplier(wiring.Component):
    """A product and its reduction. It never stalls. Without `dsp`, it is made of adders alone.

    Members
    -------
    modulus : In
        The position of q in `moduli`. Steady while work is under way.
    valid : In
        Operands enter in this cycle.
    a, b : In
        The operands, below q.
    result : Out
        a b mod q, `latency` cycles after `valid`.
    result_valid : Out
        `valid`, delayed as much.
    """

    def __init__(
        self, moduli: Moduli, latency: int, gating: str = "none", *, dsp: bool = True
    ) -> None:
        self._moduli, self._cuts, self._gating, self._dsp = moduli, _CUTS[:latency], gating, dsp
        super().__init__(
            {
                "modulus": In(moduli.shape),
                "valid": In(1),
                "a": In(moduli.width),
                "b": In(moduli.width),
                "result": Out(moduli.width),
                "result_valid": Out(1),
            }
        )

    def _reciprocals(self) -> Reciprocals | None:
        """A small prime's product leaves three of a wide one's four DSP blocks idle.

        For two primes or more, it pays to let one of those blocks estimate their quotients.
        """
        small = Reciprocals(tuple(q for q in self._moduli.primes if not q >> DSP_WIDTH))
        has_four = self._dsp and DSP_WIDTH < self._moduli.width <= 2 * DSP_WIDTH
        pays = has_four and "product" in self._cuts and len(small.primes) > 1
        return small if pays and small.suffice else None

    def elaborate(self, platform: object) -> Module:
        m = Module()
        moduli, cuts, modulus = self._moduli, self._cuts, self.modulus
        width, narrow = moduli.width, moduli.narrow_width
        pipe = Pipeline(m, self.valid, moduli.is_narrow(modulus), self._gating)
        times = operator.mul if self._dsp else _by_adders
        small = self._reciprocals()

        # Split by hand, which takes fewer adders than synthesis would.
        half = max((width + 1) // 2, small.width if small else 0) if width > DSP_WIDTH else width
        a0, a1, b0, b1 = self.a[:half], self.a[half:], self.b[:half], self.b[half:]
        upper = Signal(2 * DSP_WIDTH)  # a1 b1, or else an estimate
        outer, cross = pipe.stage(
            "partials" in cuts,
            outer=(Cat(times(a0, b0), upper if small else times(a1, b1))[: 2 * width], 2 * narrow),
            cross=(times(a0, b1) + times(a1, b0), 0 if half >= narrow else None),
        )
        whole = Cat(outer[:half], outer[half:] + cross)[: 2 * width]
        (product,) = pipe.stage("product" in cuts, product=(whole, 2 * narrow))

        estimates = {q: barrett(q).quotient(product) for q in moduli.primes}
        if small:
            is_small = moduli.choose(modulus, small.primes.__contains__)
            factor = Mux(is_small, moduli.choose(modulus, small.factor), b1)
            m.d.comb += upper.eq(Mux(is_small, small.operand(product), a1) * factor)
            estimates |= dict.fromkeys(small.primes, small.quotient(upper))
        low, quotient = pipe.stage(
            "quotient" in cuts,
            low=(product[: width + 1], narrow + 1),
            quotient=(moduli.choose(modulus, lambda q: estimates.get(q, 0)), narrow + 1),
        )
        (rest,) = pipe.stage(
            "remainder" in cuts, rest=(remainder(moduli, modulus, low, quotient), narrow + 1)
        )
        reduced = residue(moduli, modulus, rest)[:width]
        (result,) = pipe.stage("result" in cuts, result=(reduced, narrow))
        m.d.comb += [self.result.eq(result), self.result_valid.eq(pipe.valid)]
        return m


def _by_adders(a: Value, b: Value) -> Value:
    """a b, from a multiple of a for each two bits of b. A six-input LUT can pick one and add it."""
    if not len(a) * len(b):
        return Const(0, 0)
    multiples = 0, a, a.shift_left(1), Cat(a[0], a[1:] + a)

    def product(digits: Value) -> Value:
        if len(digits) <= 2:
            return select(digits, multiples)
        split = len(digits) // 4 * 2 if len(digits) > _CHAINED else (len(digits) - 1) // 2 * 2
        low = product(digits[:split])
        return Cat(low[:split], low[split:] + product(digits[split:]))[: len(a) + len(digits)]

    return product(b)[: len(a) + len(b)]


class ModMul(wiring.Component):
    """A stream of products a b mod q, one per cycle. `moduli` is one odd number or several.

    A modulus must be above 2. If `modulus` names none, the block takes nothing and raises
    `unreduced`.

    Members
    -------
    modulus : In
        With several moduli, the position of the one for the operands on `i`. After a change they
        wait for the products that are under way.
    i : In
        A stream of the operands `a` and `b`, each below q.
    o : Out
        A stream of their products, in order, `latency` cycles later (0 to 5) unless it is stalled.
    unreduced : Out
        High while `i` offers an operand that is not below q. That is never taken.
    """

    def __init__(self, moduli: int | Iterable[int], latency: int = 3) -> None:
        chosen = Moduli.of(moduli)
        require("latency", latency, range(len(_CUTS) + 1))
        self._moduli, self._multiplier = chosen, Multiplier(chosen, latency)
        operands = data.StructLayout({"a": chosen.width, "b": chosen.width})
        super().__init__(
            {
                "modulus": In(chosen.shape),
                "i": In(stream.Signature(operands)),
                "o": Out(stream.Signature(chosen.width)),
                "unreduced": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        multiplier = self._multiplier
        advances = self.o.ready | ~self.o.valid
        m.submodules.multiplier = EnableInserter(advances)(multiplier)
        under_way = Signal(range(len(_CUTS) + 1))
        previous = Signal.like(self.modulus)
        m.d.sync += under_way.eq(under_way + fires(self.i) - fires(self.o))
        m.d.sync += previous.eq(multiplier.modulus)
        operands = self.i.payload
        reduced = any_of(
            (self.modulus == n) & ~at_least(operands.a, q) & ~at_least(operands.b, q)
            for n, q in enumerate(self._moduli.primes)
        )
        allowed = ~self.unreduced & (multiplier.modulus == self.modulus)
        m.d.comb += [
            self.unreduced.eq(self.i.valid & ~reduced),
            multiplier.modulus.eq(Mux(under_way.any(), previous, self.modulus)),
            multiplier.valid.eq(self.i.valid & allowed),
            multiplier.a.eq(self.i.payload.a),
            multiplier.b.eq(self.i.payload.b),
            self.i.ready.eq(advances & allowed),
            self.o.valid.eq(multiplier.result_valid),
            self.o.payload.eq(multiplier.result),
        ]
        return m
