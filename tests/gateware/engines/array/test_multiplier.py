from itertools import product

import pytest
from hypothesis import strategies as st

from pqc_hw.gateware import ModMul

from ....built_in import DSA_Q, KEM_Q
from ...harness import bench_of, hold, put, receive, seeded, send
from ...values import residues


def check(moduli, latency, position, pairs, rng):
    bench, dut = bench_of(ModMul, moduli, latency)
    sent, got = bench.run(
        send(dut.i, [{"a": a, "b": b} for a, b in pairs], rng),
        receive(dut.o, len(pairs), rng),
        background=[hold(dut.modulus, position)],
    )
    assert got.payloads == [a * b % moduli[position] for a, b in pairs]
    return sent, got


def operands(rng, q):
    return [(q - 1, q - 1), *zip(residues(rng, q, 40), residues(rng, q, 40), strict=True)]


@pytest.mark.parametrize("latency", range(6))
@seeded(2)
def test_several_moduli(latency, rng):
    moduli = (DSA_Q, KEM_Q, 12289)
    for position, q in enumerate(moduli):
        check(moduli, latency, position, operands(rng, q), rng)


@pytest.mark.parametrize("moduli", [(2**36 - 1, 257, 769), (2**37 - 1, 3, 5), (DSA_Q, 257, 65537)])
@seeded(1)
def test_small_moduli_beside_a_wide_one(moduli, rng):
    for position, q in enumerate(moduli):
        check(moduli, 3, position, operands(rng, q), rng)


@seeded(8, q=st.integers(1, 2**39).map(lambda n: 2 * n + 1))
def test_any_odd_modulus(q, rng):
    check((q,), 3, 0, operands(rng, q), rng)


@pytest.mark.parametrize("latency", range(6))
def test_a_product_per_cycle_after_the_latency(latency):
    sent, got = check((7,), latency, 0, list(product(range(7), repeat=2)), None)
    assert sent.cycles == list(range(49))
    assert got.cycles == [cycle + latency for cycle in sent.cycles]


@pytest.mark.parametrize(("position", "a", "b"), [(1, KEM_Q, 1), (1, 1, 65535), (3, 0, 0)])
def test_operands_that_are_not_reduced_are_refused(position, a, b):
    bench, dut = bench_of(ModMul, (DSA_Q, KEM_Q, 12289), 3)

    async def task(ctx):
        ctx.set(dut.i.payload, {"a": a, "b": b})
        ctx.set(dut.i.valid, 1)
        for _ in range(6):
            assert [ctx.get(port) for port in (dut.unreduced, dut.i.ready, dut.o.valid)] == [
                1,
                0,
                0,
            ]
            await ctx.tick()

    bench.run(task, background=[hold(dut.modulus, position)])


@pytest.mark.parametrize("latency", [0, 1, 5])
@seeded(1)
def test_the_modulus_may_change_at_any_time(latency, rng):
    moduli = (DSA_Q, KEM_Q, 12289)
    bench, dut = bench_of(ModMul, moduli, latency)
    jobs = [(n, *rng.choices(range(moduli[n]), k=2)) for n in rng.choices(range(3), k=40)]

    async def task(ctx):
        for position, a, b in jobs:
            ctx.set(dut.modulus, position)
            await put(ctx, dut.i, {"a": a, "b": b})

    _, got = bench.run(task, receive(dut.o, len(jobs), rng))
    assert got.payloads == [a * b % moduli[n] for n, a, b in jobs]
