"""Montgomery products, butterflies and conditional arithmetic, on one lane or two."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data

from ...config import CfuGroup
from ..constants import DSA_Q, FALCON_Q, KEM_Q, SHORT_MODULI
from ..table import TABLE, Instruction
from .engine import Engine

_FLAGS = [each.mnemonic for each in TABLE.values() if each.group is CfuGroup.MODULAR]
_CONTROL = data.StructLayout(dict.fromkeys([*_FLAGS, "short", "kem", "falcon"], 1))

# Its lowest digits are 1 and 2^13. The first stage has time to multiply by all but the 1.
_DSA_INVERSE, _GAP = pow(DSA_Q, -1, 2**32), 13
_RUN = (DSA_Q >> _GAP).bit_length()  # q - 1 is this many ones, above the gap


def _control(instruction: Instruction, q: int) -> dict[str, bool]:
    flags = {"short": q in SHORT_MODULI, "kem": q == KEM_Q, "falcon": q == FALCON_Q}
    name = instruction.mnemonic
    return flags | {name: True, "bfmul": name in ("bfmul", "bfmull")}


def _times(value: Value, constant: int, width: int) -> Value:
    """Modulo 2^width, with an adder for each further signed digit of an odd constant."""
    total = Cat(value, Const(0, width))[:width]
    rest, shift = constant - 1, 0
    while rest and shift < width:
        if rest & 1:
            digit = 2 - rest % 4
            upper = total[shift:] + value if digit > 0 else total[shift:] - value
            total, rest = Cat(total[:shift], upper)[:width], rest - digit
        rest, shift = rest >> 1, shift + 1
    return total


def _halves(word: Value) -> tuple[Value, Value]:
    return word[:16], word[16:32]


def _add(left: Value, right: Value, short: Value) -> Value:
    """A bit between the halves passes the carry on, or stops it."""
    total = Cat(left[:16], ~short, left[16:]) + Cat(right[:16], 0, right[16:])
    return Cat(total[:16], total[17:33])


def _subtract(left: Value, right: Value, short: Value, borrow: Value | int = 0) -> Value:
    total = Cat(0, left[:16], short, left[16:]) - Cat(borrow, right[:16], 0, right[16:])
    return Cat(total[1:17], total[18:34])


def _modulus(control: Any) -> Value:
    return Mux(control.short, Mux(control.falcon, FALCON_Q * 0x10001, KEM_Q * 0x10001), DSA_Q)


def _choose(flags: tuple[Value, Value], if_set: Value, if_clear: Value) -> Value:
    return Cat(map(Mux, flags, _halves(if_set), _halves(if_clear)))


def _signs(word: Value, short: Value) -> tuple[Value, Value]:
    """For each half, the sign of the lane that it is in."""
    return Mux(short, word[15], word[31]), word[31]


class Modular(Engine):
    """The first stage multiplies. The second reduces into T, off the path to the result.

    With P the product and m = P / q mod R, P / R is the high half of P less that of m * q.
    """

    group = CfuGroup.MODULAR

    def elaborate(self, platform: object) -> Module:
        m = Module()

        def named(name: str, value: Value) -> Signal:
            signal = Signal(len(value), name=name)
            m.d.comb += signal.eq(value)
            return signal

        rs1, rs2 = self.command.rs1, self.command.rs2
        early = self.decode(m, _CONTROL, _control)
        # The products of the halves make up the long product, and are also those of the lanes.
        (p00, p01), (p10, p11) = (
            [named(f"product{i}{j}", left * right) for j, right in enumerate(_halves(rs2))]
            for i, left in enumerate(_halves(rs1))
        )
        product = Cat(p00[:16], Cat(p00[16:], p11) + (p01 + p10))[:64]
        long = named("long", Mux(early.bfmul, product, Cat(rs1, Mux(early.mr8, rs2, rs1))))
        lanes = [
            named("lane0", Mux(early.bfmul, p00, rs1)),
            named("lane1", Mux(early.bfmull, p10, p11)),
        ]
        packed = early.short & ~early.bfadd
        factors = Cat(
            Mux(
                early.falcon, *(_times(lane[:16], pow(q, -1, 2**16), 16) for q in (FALCON_Q, KEM_Q))
            )
            for lane in lanes
        )

        control = self.stage(m, early)
        high = self.stage(m, Mux(packed, Cat(lane[16:] for lane in lanes), long[32:]))
        low = self.stage(m, long[:32], ~early.short)
        ahead = self.stage(
            m, _times(long[: 32 - _GAP], _DSA_INVERSE >> _GAP, 32 - _GAP), ~early.short
        )
        factors = self.stage(m, factors, early.short)
        lowered = self.stage(m, _subtract(rs1, _modulus(early), early.short), early.bfadd)
        direct = self.stage(
            m,
            Mux(early.con4 & rs1[15] | early.con8 & rs1[31], rs2, 0)
            | Mux(early.pack, Cat(rs1[:16], rs2[:16]), 0)
            | Mux(early.packu, Cat(rs1[16:], rs2[16:]), 0),
        )

        t = Signal(32)
        short, q = control.short, named("q", _modulus(control))
        factor, wrapped = Signal(32), Signal()
        m.d.comb += Cat(factor, wrapped).eq(Cat(low[:_GAP], low[_GAP:] + ahead))
        # The low half of m * q is `low`. So adding m to m * (q - 1) carries if m is above that.
        carry = ahead.any() & ~wrapped & ~control.bfadd
        # In this form each bit comes straight from a register, and so sooner than those of `q`.
        short_q = Mux(control.kem, KEM_Q, 0) | Mux(control.falcon, FALCON_Q, 0) | 1
        multiples = (factor.shift_left(_RUN) - factor)[32 - _GAP : 32 + _RUN] | Cat(
            (each * short_q)[16:] | Const(0, 16) for each in _halves(factors)
        )
        taken = Mux(control.bfadd, t, multiples)
        difference = named("difference", _subtract(high, taken, short, carry))

        # A signed or a negated m is the unsigned one less R, which adds q to the quotient.
        reduces = control.mr4 | control.mr4u | control.mr8
        excess = control.mr4 & factors[15] | control.mr4u & factors[:16].any() | factor[31]
        flags = (Mux(reduces, excess, sign) for sign in _signs(difference, short))
        raised = named("raised", _add(difference, _choose((*flags,), q, Const(0, 32)), short))

        with m.If(self.retire & (control.bfmul | control.bfadd)):
            m.d.sync += t.eq(raised)
        with m.If(reduces & ~self.issue):
            extension = (control.mr4 & raised[15]).replicate(16)
            m.d.sync += direct.eq(Cat(raised[:16], Mux(short, extension, raised[16:])))

        total, less_q = _add(high, t, short), named("less_q", _add(lowered, t, short))
        m.d.comb += self.result.eq(
            direct
            | Mux(control.bfmul, t, 0)
            | Mux(control.bfadd, _choose(_signs(less_q, short), total, less_q), 0)
        )
        return m
