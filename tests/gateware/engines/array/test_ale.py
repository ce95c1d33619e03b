import pytest
from amaranth import Cat, Fragment

from pqc_hw.gateware.engines.array.ale import ALE, Mode
from pqc_hw.gateware.engines.array.moduli import Moduli

from ....built_in import DSA_Q, KEM_Q
from ...harness import Bench, bench_of, seeded, watch
from ...values import residues

MODULI = Moduli((KEM_Q, DSA_Q), plain=True)
PRIME_MODES = [Mode.CT, Mode.GS, Mode.PASS]
PLAIN_MODES = [Mode.CT, Mode.PASS, Mode.AND, Mode.OR, Mode.XOR]


def expected(q, mode, swap, x, y, w):
    if mode is Mode.CT:
        x, y = (y, x) if swap else (x, y)
        return (x + w * y) % q, (x - w * y) % q
    if mode is Mode.GS:
        results = (x + y) * pow(2, -1, q) % q, w * (x - y) % q
        return results[::-1] if swap else results
    if mode is Mode.XOR:
        return expected(q, Mode.CT, False, x | y, x & y, w)
    x, y = {Mode.PASS: (x, y), Mode.AND: (x & y, x | y), Mode.OR: (x | y, x & y)}[mode]
    return x, w * y % q


def schedule(rng, q, depth, length=50):
    """Per cycle: whether it is valid, the mode, swap, x, y and w."""
    steps = []
    for _ in range(length):
        valid, mode = rng.random() < 0.8, rng.choice(PRIME_MODES if q % 2 else PLAIN_MODES)
        if mode is Mode.GS and len(steps) >= depth - 1 and steps[1 - depth][:2] == (True, Mode.CT):
            mode = Mode.PASS  # the adders are taken
        swap = mode in (Mode.CT, Mode.GS) and rng.random() < 0.5
        steps.append((valid, mode, swap, *residues(rng, q, 3)))
    return steps


def exercise(ale, depth, runs):
    """A task that checks each run: a position in `MODULI`, and a schedule."""

    async def task(ctx):
        ports = ale.valid, ale.mode, ale.swap, ale.x, ale.y, ale.w
        for position, steps in runs:
            ctx.set(ale.modulus, position)
            outputs = []
            for step in steps + [(False, Mode.CT, 0, 0, 0, 0)] * depth:
                for port, value in zip(ports, step, strict=True):
                    ctx.set(port, value)
                outputs.append((ctx.get(ale.top), ctx.get(ale.bottom)))
                await ctx.tick()
            for (valid, *inputs), output in zip(steps, outputs[depth:], strict=True):
                assert not valid or output == expected(MODULI.values[position], *inputs), inputs

    return task


@pytest.mark.parametrize("depth", range(2, 8))
@pytest.mark.parametrize("gating", ["enable", "none"])
@seeded(2)
def test_every_mode_under_changing_moduli(depth, gating, rng):
    bench, ale = bench_of(ALE, MODULI, depth, gating)
    runs = [(n, schedule(rng, MODULI.values[n], depth)) for n in (1, 0, 2, 0, 1)]
    bench.run(exercise(ale, depth, runs))


def registers(fragment):
    if "sync" in fragment.statements:
        yield from fragment.statements["sync"]._lhs_signals()
    for child, *_ in fragment.subfragments:
        yield from registers(child)


def bits_in_use(moduli, depth, gating, steps):
    """How many flip-flops are ever set while an ALE works through `steps` modulo 3329."""
    ale = ALE(moduli, depth, gating)
    fragment = Fragment.get(ale, None)
    states = []
    Bench(fragment).run(
        exercise(ale, depth, [(0, steps)]), background=[watch(states, 1, Cat(registers(fragment)))]
    )
    return sum(any(state >> n & 1 for state in states) for n in range(max(states).bit_length()))


@pytest.mark.parametrize("depth", [5, 7])
@seeded(1)
def test_gating_leaves_no_more_bits_busy_than_a_narrow_ale_has(depth, rng):
    steps = schedule(rng, KEM_Q, depth, 100)
    narrow = bits_in_use(Moduli((KEM_Q,)), depth, "none", steps)
    assert bits_in_use(MODULI, depth, "enable", steps) <= narrow
    assert bits_in_use(MODULI, depth, "none", steps) > narrow
