import pytest
from amaranth import Const, Module
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pqc_hw.gateware.engines.array.barrett import Reciprocals, barrett, remainder, residue
from pqc_hw.gateware.engines.array.moduli import Moduli

from ....built_in import DSA_Q, KEM_Q
from ...harness import bench_of, seeded
from ...values import residues


class Reducer(wiring.Component):
    def __init__(self, q, small):
        self._q, self._small = q, small
        super().__init__({"x": In(2 * q.bit_length()), "result": Out(q.bit_length())})

    def elaborate(self, platform):
        m, q, small, x = Module(), self._q, self._small, self.x
        quotient = barrett(q).quotient(x)
        if small:
            quotient = small.quotient(small.operand(x) * Const(small.factor(q), 18))
        chosen = Moduli((q,)), Const(0, 0)
        m.d.comb += self.result.eq(residue(*chosen, remainder(*chosen, x, quotient)))
        return m


def check(q, inputs, small=None):
    bench, reducer = bench_of(Reducer, q, small)

    async def task(ctx):
        for x in inputs:
            ctx.set(reducer.x, x)
            assert ctx.get(reducer.result) == x % q, x

    bench.run(task)


def around_multiples(q, factors):
    """The estimate's error matters most where the true quotient steps."""
    near = (factor * q + offset for factor in factors for offset in (-1, 0, 1))
    return [x for x in near if 0 <= x <= (q - 1) ** 2]


@pytest.mark.parametrize("q", [3, 5, 7, 9, 15, 17, 31, 33, 97])
def test_every_input_of_a_small_modulus(q):
    check(q, range((q - 1) ** 2 + 1))


def test_around_every_multiple_of_3329():
    check(KEM_Q, around_multiples(KEM_Q, range(KEM_Q)))


@pytest.mark.parametrize("primes", [(KEM_Q, 12289), (257, 769), (7681, 12289)])
@seeded(1)
def test_primes_that_share_a_multiplier(primes, rng):
    small = Reciprocals(primes)
    assert small.suffice
    for q in primes:
        check(q, around_multiples(q, [q - 2, *residues(rng, q, 300)]), small)


def test_primes_that_are_too_far_apart_do_not_share():
    assert not Reciprocals((257, 65537)).suffice


@pytest.mark.parametrize("q", [KEM_Q, 7681, 12289, DSA_Q, 2**31 - 1])
@seeded(2)
def test_large_moduli(q, rng):
    anywhere = [rng.randint(0, (q - 1) ** 2) for _ in range(300)]
    check(q, anywhere + around_multiples(q, residues(rng, q, 300)))
