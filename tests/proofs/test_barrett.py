"""Barrett reduction of every product of two residues.

A SAT solver does not finish on 46 bits of sums. Z3 does, once they are sums of integers.
"""

import pytest
import z3
from amaranth import Const, Mux, Signal
from amaranth.hdl._ast import Operator, Slice

from pqc_hw.gateware.engines.array.barrett import Reciprocals, barrett
from pqc_hw.gateware.engines.array.moduli import Moduli
from pqc_hw.gateware.engines.array.multiplier import Multiplier

from ..built_in import DSA_Q, FALCON_Q, KEM_Q
from .prover import Proof

MODULI = Moduli((KEM_Q, FALCON_Q, DSA_Q), plain=True)
SMALL = Reciprocals((KEM_Q, FALCON_Q))
POWERS = {KEM_Q: (1, 2**8, 2**10, 2**11), FALCON_Q: (1, 2**12, 2**13), DSA_Q: (1, -(2**13), 2**23)}


def integer(value, x):
    """An Amaranth expression in one signal, as a function of the integer `x`."""
    match value:
        case Signal():
            return x
        case Const():
            return z3.IntVal(value.value)
        case Slice(value=whole, start=start, stop=stop):
            upper = integer(whole, x) / (1 << start)
            keeps_the_top = stop == len(whole) and not whole.shape().signed
            return upper if keeps_the_top else upper % (1 << stop - start)
        case Operator(operator="+", operands=(a, b)):  # Amaranth's sums never overflow
            return integer(a, x) + integer(b, x)
        case Operator(operator="-", operands=(a, b)):
            return integer(a, x) - integer(b, x)
        case Operator(operator="*", operands=(a, Const(value=factor))):
            return integer(a, x) * factor
        case Operator(operator="~", operands=(a,)) if not a.shape().signed:
            return (1 << len(a)) - 1 - integer(a, x)
        case Operator(operator=">>", operands=(a, Const(value=amount))):
            return integer(a, x) / (1 << amount)
    raise NotImplementedError(value)


def by_a_multiplier(q, x):
    return SMALL.quotient(SMALL.operand(x) * Const(SMALL.factor(q), 18))


def by_adders(q, x):
    return barrett(q).quotient(x)


ESTIMATES = [(q, by_adders) for q in MODULI.primes] + [(q, by_a_multiplier) for q in SMALL.primes]


@pytest.mark.parametrize(("q", "estimate"), ESTIMATES)
def test_the_quotient_leaves_a_rest_within_q(q, estimate):
    quotient = estimate(q, Signal(2 * max(q.bit_length(), SMALL.width)))
    x, solver, half = z3.Int("x"), z3.Solver(), 1 << len(quotient) - 1
    rest = x + ((integer(quotient, x) + half) % (2 * half) - half) * q  # in two's complement
    solver.add(x >= 0, x <= (q - 1) ** 2, z3.Or(rest < -q, rest >= q))
    assert solver.check() == z3.unsat, solver.model()


@pytest.mark.parametrize("q", MODULI.primes)
def test_the_multiplier_takes_that_quotient(q):
    proof = Proof(dut := Multiplier(MODULI, latency=0))
    proof.m.d.comb += dut.modulus.eq(MODULI.values.index(q))
    product = proof.free("product")
    proof.claim(proof.signal("quotient") == by_adders(q, product))
    proof.prove(seen=product.any(), depth=1)


@pytest.mark.parametrize("q", MODULI.primes)
def test_the_multiplier_turns_that_rest_into_the_residue(q):
    """A rest within q is known by its low bits, so the sum needs no others."""
    proof = Proof(dut := Multiplier(MODULI, latency=0))
    proof.m.d.comb += dut.modulus.eq(MODULI.values.index(q))
    product, quotient = proof.free("product"), proof.free("quotient")[: q.bit_length() + 1]
    assert sum(POWERS[q]) == q
    rest = sum(
        (quotient * power if power > 0 else -(quotient * -power) for power in POWERS[q]), product
    )[: len(quotient)].as_signed()
    proof.claim(dut.result == Mux(rest < 0, rest + q, rest), when=(rest >= -q) & (rest < q))
    proof.prove(seen=dut.result == 1, depth=1)
