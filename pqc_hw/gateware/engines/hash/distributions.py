"""The distributions that filters draw from, each as a model and as gateware."""

import re
from collections.abc import Mapping
from math import ceil

from amaranth import Cat, Const, Value

from ....errors import ConfigError
from ....isa.encodings import Distribution, Filter
from ....isa.ring import Ring
from ....params import SHAKE128, SHAKE256, N
from ...lib.expressions import at_least, lookup, subtract_from

MAX_TAU = 64  # SampleInBall has 8 bytes of signs


def small(index: Value, values: list[int], q: int) -> Value:
    """`values[index]` modulo q."""
    return lookup(index, (value % q for value in values))


def _uniform(kind: Filter, bits: int) -> int | None:
    bits %= 1 << kind.modulus.bit_length()
    return bits if bits < kind.modulus else None


def _uniform_gates(kind: Filter, bits: Value) -> tuple[Value, Value]:
    value = bits[: kind.modulus.bit_length()]
    return value, ~at_least(value, kind.modulus)


def _binomial(kind: Filter, bits: int) -> int:
    return (bits % (1 << kind.parameter)).bit_count() - (bits >> kind.parameter).bit_count()


def _binomial_gates(kind: Filter, bits: Value) -> tuple[Value, Value]:
    eta = kind.parameter
    weights, counts = [n.bit_count() for n in range(1 << eta)], range(1 << eta.bit_length())
    plus, minus = lookup(bits[:eta], weights), lookup(bits[eta:], weights)
    return small(Cat(plus, minus), [x - y for y in counts for x in counts], kind.modulus), Const(1)


def _bounded(kind: Filter, bits: int) -> int | None:
    span = 2 * kind.parameter + 1
    return kind.parameter - bits % span if bits < 16 // span * span else None


def _bounded_gates(kind: Filter, bits: Value) -> tuple[Value, Value]:
    span = 2 * kind.parameter + 1
    values = [kind.parameter - n % span for n in range(16)]
    return small(bits, values, kind.modulus), bits < 16 // span * span


UNIFORM = Distribution(  # FIPS 203 algorithm 7; FIPS 204 algorithm 14
    description="Uniform modulo q, by rejection: SampleNTT or RejNTTPoly",
    model=_uniform,
    gateware=_uniform_gates,
    rejects=True,
)
BINOMIAL = Distribution(  # FIPS 203 algorithm 8
    description="Centred binomial with eta = {0}: SamplePolyCBD",
    model=_binomial,
    gateware=_binomial_gates,
)
BOUNDED = Distribution(  # FIPS 204 algorithm 15
    description="Uniform in [-{0}, {0}], by rejection: RejBoundedPoly",
    model=_bounded,
    gateware=_bounded_gates,
    rejects=True,
)
MASK = Distribution(  # FIPS 204 algorithm 34
    description="Uniform in (-{0}, {0}]: one polynomial of ExpandMask",
    model=lambda kind, bits: kind.parameter - bits,
    gateware=lambda kind, bits: (subtract_from(kind.parameter, bits, kind.modulus), Const(1)),
)
# Its bytes are places and signs, not coefficients, so the samplers give it a path of its own.
IN_BALL = Distribution(
    description="{0} coefficients of 1 or -1: SampleInBall", model=lambda kind, bits: bits
)


def uniform(ring: Ring, code: int | None = None) -> Filter:
    bits = ring.q.bit_length()
    width = bits + -bits % 4
    needed = 1.05 * N * width / 8 * (1 << bits) / ring.q
    budget = ceil(needed / SHAKE128.rate) * SHAKE128.rate
    return Filter(
        name=f"ur{bits}",
        distribution=UNIFORM,
        width=width,
        modulus=ring.q,
        xof=SHAKE128,
        nonce_size=2,
        budget=budget,
        code=code,
    )


def binomial(eta: int, ring: Ring, code: int | None = None) -> Filter:
    return Filter(
        name=f"cbd{eta}",
        distribution=BINOMIAL,
        width=2 * eta,
        modulus=ring.q,
        parameter=eta,
        xof=SHAKE256,
        nonce_size=1,
        budget=64 * eta,
        code=code,
    )


def named(name: str, ring: Ring) -> Filter | None:
    if re.fullmatch("cbd[1-8]", name):
        return binomial(int(name[-1]), ring)
    return uniform(ring) if name == uniform(ring).name else None


def in_ball(filters: Mapping[int, Filter]) -> dict[int, Filter]:
    """Those that draw from `IN_BALL`."""
    found = {n: kind for n, kind in filters.items() if kind.distribution is IN_BALL}
    possible = all(kind.width == 8 and 0 < kind.parameter <= MAX_TAU for kind in found.values())
    if not possible or len({kind.modulus for kind in found.values()}) > 1:
        raise ConfigError(f"SampleInBall needs one modulus, width 8, and 1 to {MAX_TAU} signs")
    return found


def judge(kind: Filter, bits: Value) -> tuple[Value, Value]:
    """The coefficient modulo q that a candidate stands for, and whether it is accepted."""
    if kind.distribution.gateware is None:
        raise ConfigError(f"the sampler has no gateware for {kind.name}")
    value, accepted = kind.distribution.gateware(kind, bits)
    return Value.cast(value), Value.cast(accepted).bool()
