from itertools import islice

import pytest

from pqc_hw.gateware.control.fetch import Fetcher

from ..harness import bench_of, hold, paced, seeded

ROM = tuple(range(1000, 1256))
QUEUED = 5000  # the queue's word at each position is this much more


@pytest.mark.parametrize("from_queue", [0, 1])
@seeded(4)
def test_words_follow_each_jump_in_order(from_queue, rng):
    """It says that it is starved or lost only with all words given, and reads one source only."""
    bench, dut = bench_of(Fetcher, ROM)
    queue, out = dut.queue, dut.o

    async def task(ctx):
        expected, pushed, given, waited = None, 8, 0, 0
        for ready in islice(paced(rng), 200):
            pushed += rng.random() < 0.3
            position, target = ctx.get(queue.position), rng.randrange(pushed)
            present, lost = 2 <= position < pushed, position < 2
            ctx.set(queue.present, present)
            ctx.set(queue.lost, lost)
            ctx.set(out.ready, ready)
            ctx.set(dut.jump.valid, jumps := rng.random() < 0.08)
            ctx.set(dut.jump.payload, target)
            signals = out.valid, out.payload, queue.en, dut.starved, dut.lost
            _, _, valid, fetched, reads, *stuck = await ctx.tick().sample(*signals)

            assert not reads or (from_queue and present)
            ctx.set(queue.data, QUEUED + position if reads else ctx.get(queue.data))
            dry = bool(from_queue) and not present and expected == position
            assert stuck == [dry and not lost, dry and lost]
            waited = 0 if valid or jumps or expected is None or dry else waited + 1
            assert waited <= 2
            if valid:
                word = QUEUED + expected if from_queue else ROM[expected]
                assert (fetched.position, fetched.word) == (expected, word)
                expected, given = expected + ready, given + ready
            expected = target if jumps else expected
        assert given

    bench.run(task, background=[hold(dut.from_queue, from_queue)])
