"""Keccak-f[1600] (FIPS 202, section 3). Lane (x, y) is number x + 5 y."""

from functools import reduce
from operator import xor
from typing import Any

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ....lib.expressions import select
from ....lib.streams import next_index

LANES = 25
ROUNDS = 24

PERMUTATION = wiring.Signature(
    {
        "start": In(1),
        "keep": In(1),
        "absorb": In(1),
        "block": In(64).array(LANES),
        "absorbed": Out(1),
        "busy": Out(1),
        "state": Out(64).array(LANES),
    }
)
"""A permutation with its state in registers.

Members
-------
start : In
    Pulses, while not `busy`, to permute the XOR of what the next two choose.
keep : In
    With `start`: the state.
absorb : In
    With `start`: the block.
block : In
    25 lanes. They are steady from `start` through the cycle of `absorbed`.
absorbed : Out
    Pulses in the last cycle that needs the block.
busy : Out
    High from the cycle after `start` until the state is permuted.
state : Out
    25 lanes, which mean something while not `busy`.
"""


def round_constants() -> list[int]:
    """Algorithms 5 and 6."""
    constants, lfsr = [0] * ROUNDS, 1
    for step in range(7 * ROUNDS):
        constants[step // 7] |= (lfsr & 1) << (1 << step % 7) - 1
        lfsr = lfsr << 1 ^ 0x171 * (lfsr >> 7)
    return constants


def rho_pi() -> dict[int, tuple[int, int]]:
    """For each lane after rho and pi: the lane that it was, and its rotation."""
    moves, x, y = {0: (0, 0)}, 1, 0
    for t in range(LANES - 1):
        source, (x, y) = x + 5 * y, (y, (2 * x + 3 * y) % 5)
        moves[x + 5 * y] = source, (t + 1) * (t + 2) // 2 % 64
    return moves


def named(m: Module, name: str, values: list[Value]) -> list[Value]:
    """A submodule per step lets Amaranth's simulator evaluate each step once."""
    m.submodules[name] = step = Module()
    lanes = [Signal(len(value), name=f"{name}{n}") for n, value in enumerate(values)]
    step.d.comb += [lane.eq(value) for lane, value in zip(lanes, values, strict=True)]
    return lanes


def parities(lanes: list[Value]) -> list[Value]:
    return [reduce(xor, lanes[x::5]) for x in range(5)]


def chi(b: list[Any]) -> list[Any]:
    return [b[n] ^ ~b[n - n % 5 + (n + 1) % 5] & b[n - n % 5 + (n + 2) % 5] for n in range(LANES)]


def _round(m: Module, name: str, a: list[Value], constant: Value) -> list[Value]:
    c = named(m, f"{name}_parity", parities(a))
    theta = [lane ^ c[(n - 1) % 5] ^ c[(n + 1) % 5].rotate_left(1) for n, lane in enumerate(a)]
    moved = [theta[source].rotate_left(by) for _, (source, by) in sorted(rho_pi().items())]
    first, *others = chi(named(m, f"{name}_pi", moved))
    return [first ^ constant, *others]


class Permutation(wiring.Component):
    """The state, and the rounds that replace it.

    The cycle of `start` absorbs and does the first round, so permutations can follow each other
    every 24 / `rounds_per_cycle` cycles.

    Members
    -------
    start, keep, absorb, block, absorbed, busy, state
        See `PERMUTATION`. The block is `absorbed` with `start`.
    """

    def __init__(self, rounds_per_cycle: int) -> None:
        self._unroll = rounds_per_cycle
        super().__init__(PERMUTATION)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        steps = ROUNDS // self._unroll
        step = Signal(range(steps))
        keep, absorb = self.keep | self.busy, self.absorb & ~self.busy
        pairs = zip(self.state, self.block, strict=True)
        lanes = named(m, "input", [Mux(keep, old, 0) ^ Mux(absorb, new, 0) for old, new in pairs])
        for n in range(self._unroll):
            constant = select(step, round_constants()[n :: self._unroll])
            lanes = _round(m, f"round{n}", lanes, constant)

        m.d.comb += self.absorbed.eq(self.start & absorb)
        with m.If(self.start | self.busy):
            m.d.sync += [old.eq(new) for old, new in zip(self.state, lanes, strict=True)]
            m.d.sync += [step.eq(next_index(step, steps)), self.busy.eq(step != steps - 1)]
        return m
