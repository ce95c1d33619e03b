from pqc_hw.gateware.control.scalars import GIVEN, Scalars
from pqc_hw.isa.operands import SCALARS

from ..harness import bench_of, put, seeded


def scalars():
    return Scalars({"whole": 32, "low": 8})


def read(ctx, dut, index):
    ctx.set(dut.indices, {"whole": index, "low": index})
    whole, low = ctx.get(dut.values.whole), ctx.get(dut.values.low)
    assert low == whole % 256
    return whole


@seeded(3)
def test_each_start_replaces_all_that_was_written(rng):
    bench, dut = bench_of(scalars)

    async def task(ctx):
        for _ in range(2):
            given = [rng.getrandbits(32) for _ in range(GIVEN)]
            expected = [0, *given] + [0] * (SCALARS - 1 - GIVEN)
            await put(ctx, dut.start, given)
            ctx.set(dut.start.payload, [1] * GIVEN)
            for index in range(1, SCALARS):
                assert read(ctx, dut, index) == expected[index]
                assert ctx.get(dut.filling) == (index < SCALARS - 1)
                await ctx.tick()
            for index in rng.sample(range(SCALARS), SCALARS):
                await put(ctx, dut.write, {"index": index, "value": (value := rng.getrandbits(32))})
                expected[index] = value if index else 0
                assert [read(ctx, dut, n) for n in range(SCALARS)] == expected

    bench.run(task)
