"""The contents of a column's twiddle memory.

Column k pairs the lanes whose numbers differ in bit k. That is the order of the inverse NTT's
layers; the forward NTT gets its order by entering with the bits of the lane number reversed.

A beat stays in bank order, which is the order of its coefficients XOR a constant. So the pairs are
the right ones, and need no crossbar: an ALE only has another row's twiddle, and may have its pair
the wrong way round. `swap` then mends one side of the butterfly, and a negated twiddle the other.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

from ....isa.ring import Ring, reverse_bits
from ...memory.geometry import Geometry
from .beat import Kind


class Word(NamedTuple):
    """What a column needs for one beat."""

    w: tuple[int, ...]  # for each ALE
    swap: int = 0
    bypass: int = 0  # the modulus lacks this layer


@dataclass(frozen=True)
class Table:
    """The words of one kind of pass. Rows that differ only below bit `shift` share one."""

    kind: Kind
    digit: int
    start: int
    size: int
    shift: int

    def address(self, step: Any) -> Any:
        """`step` is the row, or for a base case or factors twice the row, plus 1 if odd or back."""
        return self.start | step >> self.shift

    def holds(self, address: Any) -> Any:
        return address & -self.size == self.start


def tables(geometry: Geometry) -> Iterator[Table]:
    """They come largest first, so that each is aligned."""
    yield Table(Kind.BASE, 0, 0, 2 * geometry.rows, 0)
    start = 2 * geometry.rows
    for digit, kind in product(range(geometry.digits), (Kind.FORWARD, Kind.INVERSE)):
        shift = geometry.digit_bits * max(digit - 1, 0)
        yield Table(kind, digit, start, geometry.rows >> shift, shift)
        start += geometry.rows >> shift


def pairs(geometry: Geometry, column: int) -> list[tuple[int, int]]:
    """The (x, y) lanes of each ALE in a column."""
    return [(n, n | 1 << column) for n in range(geometry.radix) if not n >> column & 1]


def transform_word(geometry: Geometry, column: int, ring: Ring, table: Table, row: int) -> Word:
    bits, forward = geometry.digit_bits, table.kind is Kind.FORWARD
    layer = column if forward else bits - 1 - column
    first = (geometry.rows | row) >> bits * table.digit << layer  # of this layer's, in `zetas`
    if first >= len(ring.zetas):
        return Word((1,) * (geometry.radix // 2), bypass=1)

    swizzle = geometry.lane_swizzle(row, table.digit)
    swap = swizzle >> bits - 1 - layer & 1
    twiddles = []
    for lane, _ in pairs(geometry, column):
        bank = reverse_bits(lane, bits) if forward else lane
        zeta = ring.zetas[first | (bank ^ swizzle) >> bits - layer]
        twiddle = zeta if forward else pow(2 * zeta, -1, ring.q)
        twiddles.append(ring.q - twiddle if swap else twiddle)
    return Word(tuple(twiddles), swap)


def base_word(geometry: Geometry, ring: Ring, step: int) -> Word:
    """The weight of each pair's second product, which `swap` takes from the even bank."""
    row, odd = divmod(step, 2)
    swizzle = geometry.swizzle(row)
    indices = (row * geometry.radix + (bank ^ swizzle) for bank in range(0, geometry.radix, 2))
    return Word(tuple(1 if odd else ring.gamma(index // 2) for index in indices), swizzle & 1)


def factor_word(
    geometry: Geometry, column: int, factor: Callable[[int, bool], int], step: int
) -> Word:
    """A modulus has factors or a base case, so they share a table. Column 0 has the odd banks."""
    row, back = divmod(step, 2)
    banks = range(1 - column, geometry.radix, 2)
    indices = (row * geometry.radix + (bank ^ geometry.swizzle(row)) for bank in banks)
    return Word(tuple(factor(index, bool(back)) for index in indices))
