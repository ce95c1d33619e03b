"""Barrett reduction of any x from 0 to (q - 1)^2, in three steps that a pipeline may separate.

The *quotient* is an integer in [-x/q - 1, -x/q + 1), so the *remainder* is in [-q, q). Each is in
two's complement, with one bit more than q has. Any bits above those mean nothing.
"""

from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import count
from math import floor

from amaranth import Cat, Const, Mux, Value, signed

from ...lib.expressions import lookup
from .moduli import Moduli

DSP_WIDTH = 18
_TABLE_BITS = 5  # up to this many, a table takes fewer cells than the ends of carry chains

Term = tuple[int, int]  # (sign, exponent), for sign * 2^exponent


def _signed_digits(value: Fraction, limit: int) -> tuple[list[Term], Fraction]:
    """Up to `limit` powers of two that add up to about `value`, largest first, and the rest."""
    terms: list[Term] = []
    while value and len(terms) < limit:
        estimate = value.numerator.bit_length() - value.denominator.bit_length()
        candidates = [(1 if value > 0 else -1, estimate + step) for step in (-1, 0, 1)]
        terms.append(min(candidates, key=lambda t: abs(value - t[0] * Fraction(2) ** t[1])))
        value -= terms[-1][0] * Fraction(2) ** terms[-1][1]
    return terms, value


def _add(total: Value, sign: int, term: Value) -> Value:
    return total + term if sign > 0 else total - term


@dataclass(frozen=True)
class Barrett:
    """Estimates the quotient by shifts and adds."""

    q: int
    terms: tuple[Term, ...]  # about -1 / q
    guard_bits: int  # kept below the point while the terms are added
    bias: int

    def quotient(self, x: Value) -> Value:
        width = self.q.bit_length()
        x, total = x[: 2 * width], Const(self.bias, signed(self.guard_bits + 4))
        for sign, exponent in reversed(self.terms):  # the short terms first
            total = _add(total, sign, x.shift_right(-exponent - self.guard_bits))
        return (total >> self.guard_bits)[: width + 1]


@cache
def barrett(q: int) -> Barrett:
    """The estimate with the fewest terms, and then the fewest guard bits.

    The quotient is in range if the sum of its terms exceeds -x/q by at least 0 and less than 1.
    Cutting a term short loses under one unit in the last place, in the direction of its sign.
    """
    for limit in count(1):
        terms, rest = _signed_digits(Fraction(-1, q), limit)
        for guard_bits in range(max(6, limit.bit_length() + 2)):
            drift = -rest * (q - 1) ** 2 * 2**guard_bits  # at the largest x
            lowest = min(0, drift) - sum(sign > 0 for sign, _ in terms)
            highest = max(0, drift) + sum(sign < 0 for sign, _ in terms)
            bias = -floor(lowest)
            if bias + highest <= 2**guard_bits:
                return Barrett(q, tuple(terms), guard_bits, bias)
    raise AssertionError("unreachable")


@dataclass(frozen=True)
class Reciprocals:
    """Estimates the quotients of several small `primes` by one multiplication in a DSP block."""

    primes: tuple[int, ...]

    @property
    def width(self) -> int:
        return max(self.primes).bit_length()

    @property
    def _dropped(self) -> int:
        return max(0, 2 * self.width - DSP_WIDTH)

    @property
    def _point(self) -> int:
        return DSP_WIDTH - 1 + min(self.primes).bit_length()

    @property
    def suffice(self) -> bool:
        """Whether cutting x and the factors short always loses less than 1."""
        lost = (
            Fraction(2**self._dropped, q)
            + (q - 1) ** 2 * (Fraction(1, q) - Fraction(self.factor(q), 2**self._point))
            for q in self.primes
        )
        return self._dropped < self._point and max(lost) <= 1

    def operand(self, x: Value) -> Value:
        return x[self._dropped : 2 * self.width]

    def factor(self, q: int) -> int:
        return (1 << self._point) // q if q in self.primes else 0

    def quotient(self, product: Value) -> Value:
        """From the `operand` times the `factor`."""
        return ~product[self._point - self._dropped :][: self.width + 1]


def remainder(moduli: Moduli, modulus: Value, x: Value, quotient: Value) -> Value:
    """x + quotient q. The primes share its adders, as x + quotient - quotient (1 - q)."""
    zeros = min((q - 1 & 1 - q).bit_length() - 1 for q in moduli.primes)
    multiples = {q: _multiple(quotient, 1 - q, q.bit_length() + 1) for q in moduli.primes}
    multiple = moduli.choose(modulus, lambda q: multiples[q][zeros:] if q % 2 else 0)
    total = (x + quotient)[: moduli.width + 1]
    return Cat(total[:zeros], total[zeros:] - multiple)[: len(total)]


def residue(moduli: Moduli, modulus: Value, rest: Value) -> Value:
    """x mod q, from the `remainder`."""
    negative = moduli.choose(modulus, lambda q: rest[q.bit_length()] if q % 2 else 0)
    total = rest[: moduli.width] + Mux(negative, moduli.choose(modulus)[: moduli.width], 0)
    return total & moduli.choose(modulus, lambda q: (1 << (q - 1).bit_length()) - 1)


def _multiple(value: Value, factor: int, width: int) -> Value:
    """value times the constant `factor`, modulo 2^width."""
    zeros = (factor & -factor).bit_length() - 1
    if (bits := width - zeros) <= _TABLE_BITS:
        table = (n * (factor >> zeros) % (1 << bits) for n in range(1 << bits))
        return Cat(Const(0, zeros), lookup(value[:bits], table))
    total: Value = Const(0, width)
    for sign, exponent in reversed(_signed_digits(Fraction(factor), width)[0]):
        upper = _add(total[exponent:], sign, value[: width - exponent])
        total = Cat(total[:exponent], upper)[:width]
    return total
