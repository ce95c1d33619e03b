from hypothesis import strategies as st

from pqc_hw.gateware.memory.follower import Follower

from ..harness import bench_of, paced, seeded

SPANS = st.tuples(st.sampled_from([0, 5, 2**13 - 4]), st.integers(1, 4))  # in words


@seeded(10, spans=st.lists(SPANS, min_size=1, max_size=3))
def test_a_read_waits_exactly_while_its_word_is_still_to_be_written(spans, rng):
    bench, dut = bench_of(Follower)
    asked, passed = dut.i.request, dut.o.request

    async def task(ctx):
        pace = paced(rng)
        ctx.set(asked.valid, 1)
        for first, count in spans:
            ctx.set(dut.start.payload, {"address": 8 * first, "size": 8 * count})
            ctx.set(dut.start.valid, 1)
            await ctx.tick()
            ctx.set(dut.start.valid, 0)
            writes = 0
            while writes < count + 2:  # the last two are another instruction's
                ctx.set(passed.ready, ready := rng.getrandbits(1))
                for word in range(max(first - 1, 0), min(first + count + 2, 2**13)):
                    ctx.set(asked.payload, word)
                    free = word not in range(first + writes, first + count)
                    assert (ctx.get(passed.valid), ctx.get(asked.ready)) == (free, free and ready)
                    assert ctx.get(passed.payload) == word
                ctx.set(dut.written, written := next(pace))
                writes += written
                await ctx.tick()
            ctx.set(dut.written, 0)

    bench.run(task)
