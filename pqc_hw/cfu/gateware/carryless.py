"""Products of binary polynomials, and in the code-based schemes' fields."""

from functools import partial
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data

from ...config import CfuGroup
from ...gateware.expressions import any_of
from ..constants import FIELDS
from ..definitions import field_reduce
from ..table import Instruction
from .engine import Engine
from .linear import linear

_CONTROL = data.StructLayout(
    dict.fromkeys(["square", "low", "high", "accumulate", "shift"], 1) | {"field": len(FIELDS)}
)


def _control(instruction: Instruction, immediate: int) -> dict[str, int]:
    if instruction.mnemonic == "gfmul":
        return {"field": 1 << list(FIELDS).index(immediate)}
    return {
        "sqr": {"square": 1, "high" if immediate else "low": 1},
        "clmul": {"low": 1},
        "clmulh": {"high": 1},
        "clmac": {"accumulate": 1},
        "clmacs": {"accumulate": 1, "low": 1, "shift": 1},
    }[instruction.mnemonic]


class Carryless(Engine):
    """The first stage multiplies, and the second accumulates or reduces."""

    group = CfuGroup.CARRYLESS

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        early = self.decode(m, _CONTROL, _control)
        left, right = self.command.rs1, Signal(32)
        m.d.comb += right.eq(Mux(early.square, left, self.command.rs2))
        spans = (slice(max(0, n - 31), min(n, 31) + 1) for n in range(63))
        product = self.stage(m, Cat((left[span] & right[span][::-1]).xor() for span in spans))
        control = self.stage(m, early)

        accumulator, total = Signal(63), Signal(63)
        m.d.comb += total.eq(product ^ Mux(control.accumulate, accumulator, 0))
        with m.If(self.retire & control.accumulate):
            m.d.sync += accumulator.eq(Mux(control.shift, total[32:], total))

        choices = [(control.low, total[:32]), (control.high, product[32:])]
        for wanted, (degree, polynomial) in zip(control.field, FIELDS.items(), strict=True):
            reduction = partial(field_reduce, polynomial)
            choices.append((wanted, linear(reduction, product[: 2 * degree - 1], degree)))
        m.d.comb += self.result.eq(any_of(Mux(wanted, value, 0) for wanted, value in choices))
        return m
