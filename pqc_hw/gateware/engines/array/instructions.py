"""The array's instructions, with their models."""

import operator

from ....isa.definition import Under
from ....isa.machine import Machine
from .ale import Mode
from .beat import Kind
from .plan import Factor, Plan, on_array


@on_array(10 | 0 << 29, Plan(x="a", y="b"))
def add(core: Machine, d: int, a: int, b: int) -> None:
    """d = a + b."""
    core.map(d, operator.add, a, b)


@on_array(10 | 1 << 29, Plan(x="a", w=Factor.MINUS_ONE, y="b"))
def sub(core: Machine, d: int, a: int, b: int) -> None:
    """d = a - b."""
    core.map(d, operator.sub, a, b)


@on_array(10 | 2 << 29, Plan(w="b", y="a"))
def mul(core: Machine, d: int, a: int, b: int) -> None:
    """d = a b, coefficient by coefficient."""
    core.map(d, operator.mul, a, b)


@on_array(10 | 3 << 29, Plan(x="d", w="b", y="a"))
def mac(core: Machine, d: int, a: int, b: int) -> None:
    """d = d + a b, coefficient by coefficient."""
    core.map(d, lambda x, y, z: x + y * z, d, a, b)


@on_array(10 | 4 << 29, Plan(w="b", y="a", kind=Kind.BASE), Under.PAIRED)
def basemul(core: Machine, d: int, a: int, b: int) -> None:
    """d = MultiplyNTTs(a, b) of FIPS 203."""
    core.slots[d] = core.ring.basemul(core.reduced(a), core.reduced(b))


@on_array(10 | 5 << 29, Plan(x="d", w="b", y="a", kind=Kind.BASE), Under.PAIRED)
def basemac(core: Machine, d: int, a: int, b: int) -> None:
    """d = d + MultiplyNTTs(a, b)."""
    product, q = core.ring.basemul(core.reduced(a), core.reduced(b)), core.q
    core.slots[d] = [x % q for x in map(operator.add, core.reduced(d), product)]


@on_array(11 | 0 << 29, Plan(y="a", kind=Kind.FORWARD), Under.PRIME)
def ntt(core: Machine, d: int, a: int) -> None:
    """d = NTT(a), in the FIPS order."""
    core.slots[d] = core.ring.ntt(core.reduced(a))


@on_array(11 | 1 << 29, Plan(y="a", kind=Kind.INVERSE), Under.PRIME)
def intt(core: Machine, d: int, a: int) -> None:
    """d = the inverse NTT of a, with its scaling."""
    core.slots[d] = core.ring.intt(core.reduced(a))


@on_array(11 | 2 << 29, Plan(y="a"))
def mov(core: Machine, d: int, a: int) -> None:
    """d = a."""
    core.map(d, operator.pos, a)


@on_array(11 | 3 << 29, Plan(w=Factor.MINUS_ONE, y="a"))
def neg(core: Machine, d: int, a: int) -> None:
    """d = -a."""
    core.map(d, operator.neg, a)


@on_array(12, Plan(w=Factor.REGISTER, y="a"))
def scale(core: Machine, d: int, a: int, value: int) -> None:
    """d = rs a, for rs below the modulus."""
    core.map(d, lambda x: x * value, a)


@on_array(13 | 0 << 29, Plan(x="a", y="b", mode=Mode.AND), Under.PLAIN)
def band(core: Machine, d: int, a: int, b: int) -> None:
    """d = a AND b."""
    core.map(d, operator.and_, a, b)


@on_array(13 | 1 << 29, Plan(x="a", y="b", mode=Mode.OR), Under.PLAIN)
def bor(core: Machine, d: int, a: int, b: int) -> None:
    """d = a OR b."""
    core.map(d, operator.or_, a, b)


@on_array(13 | 2 << 29, Plan(x="a", w=Factor.MINUS_ONE, y="b", mode=Mode.XOR), Under.PLAIN)
def bxor(core: Machine, d: int, a: int, b: int) -> None:
    """d = a XOR b."""
    core.map(d, operator.xor, a, b)


ALL = (add, sub, mul, mac, basemul, basemac, ntt, intt, mov, neg, scale, band, bor, bxor)
