"""The divisions in Compress, Power2Round and Decompose, as one multiplication and a shift."""

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import chain, count, pairwise
from math import ceil, floor

from ....isa.encodings import ROUNDED_BITS, Format, Transform

# Power2Round and Decompose divide by multiples of 256. So the multiplier needs only the *coarse*
# x, in which one bit tells whether any of these low bits is set.
COARSE_BITS = 8
SPLITS = (Transform.HIGH, Transform.HINTED)
_FACTOR_BITS = 18  # one DSP input


@dataclass(frozen=True)
class Division:
    """The quotient of u is (u * factor + addend) >> shift. That sum has at most `width` bits."""

    factor: int
    addend: int
    shift: int
    width: int


@dataclass(frozen=True)
class _Quotient:
    """It rises by about `slope` for each u, and is n from `steps[n]` until `steps[n + 1]`."""

    slope: Fraction
    steps: tuple[int, ...]

    @classmethod
    def of(cls, inputs: int, slope: Fraction, function: Callable[[int], int]) -> "_Quotient":
        values = range(function(inputs - 1) + 2)
        return cls(slope, tuple(bisect_left(range(inputs), n, key=function) for n in values))

    def fit(self, shift: int) -> Division | None:
        """Its addend ends in as many zeros as it can, which shortens the adder."""
        runs = list(enumerate(pairwise(self.steps)))
        for factor in floor(self.slope * 2**shift), ceil(self.slope * 2**shift):
            least = max((n << shift) - start * factor for n, (start, _) in runs)
            most = min((n + 1 << shift) - 1 - (end - 1) * factor for n, (_, end) in runs)
            if least <= most:
                roundest = (most >> zeros << zeros for zeros in reversed(range(shift + 1)))
                addend = next(each for each in roundest if each >= least)
                width = ((self.steps[-1] - 1) * factor + addend).bit_length()
                return Division(factor, addend, shift, width)
        return None


def _quotient(form: Format) -> _Quotient | None:
    q = form.modulus or 0
    coarse = 2 * (q - 1 >> COARSE_BITS) + 1
    match form.transform:
        case Transform.COMPRESSED:
            scale = 1 << form.width
            return _Quotient.of(q, Fraction(scale, q), lambda x: (x * scale + q // 2) // q)
        case Transform.T1:
            step = 2 << ROUNDED_BITS - COARSE_BITS
            return _Quotient.of(coarse, Fraction(1, step), lambda u: (u + step // 2 - 1) // step)
        case Transform.HIGH | Transform.HINTED:
            step = 2 * form.parameter >> COARSE_BITS
            return _Quotient.of(coarse, Fraction(1, step), lambda u: -(-u // step))
    return None


@cache
def _division(form: Format, shifts: tuple[int, ...]) -> Division | None:
    """With one of `shifts` if that will do, and else with the least that will."""
    if not (quotient := _quotient(form)):
        return None
    suitable = (n for n in shifts if quotient.slope * 2**n < 2**_FACTOR_BITS - 1)
    return next(filter(None, map(quotient.fit, chain(suitable, count()))))


def divisions(formats: Iterable[Format]) -> dict[Format, Division]:
    """For each format that divides. They share shifts, since each further one costs a multiplexer.

    Compress takes x itself, and the others the coarse x. For Decompose the quotient is
    ceil(x / gamma2): half of it is the high part, and it is odd exactly if the low part is
    positive.
    """
    found: dict[Format, Division] = {}
    for form in sorted(formats, key=lambda form: (form.transform is Transform.T1, -form.width)):
        alike = (f for f in found if (f.transform in SPLITS) == (form.transform in SPLITS))
        if each := _division(form, tuple(sorted({found[other].shift for other in alike}))):
            found[form] = each
    return found
