from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from pqc_hw.gateware.lib.streams import fires
from pqc_hw.gateware.memory.fence import EARLY, fence

from ..harness import bench_of, receive, seeded, send

WORDS = 12


class Fenced(wiring.Component):
    early: In(EARLY)
    i: In(stream.Signature(13))
    o: Out(stream.Signature(13))

    def elaborate(self, platform):
        m = Module()
        connect(m, flipped(self.i), flipped(self.o))
        fence(m, self.early, WORDS, self.i, self.o, self.i.payload)
        return m


@seeded(10)
def test_no_word_is_reached_before_it_has_arrived(rng):
    bench, dut = bench_of(Fenced)
    addresses = [100, WORDS, 1, *(rng.choice([rng.randrange(WORDS), 16, 35]) for _ in range(12))]
    reached = []

    async def dma(ctx):
        ctx.set(dut.early.filling, 1)
        for frontier in range(WORDS):
            ctx.set(dut.early.frontier, frontier)
            for _ in range(200 if frontier == 2 else rng.randint(1, 8)):
                *_, passed, address = await ctx.tick().sample(fires(dut.o), dut.o.payload)
                assert not passed or not frontier <= address < WORDS
                reached.extend([address] * passed)
        ctx.set(dut.early.filling, 0)

    _, _, trace = bench.run(dma, send(dut.i, addresses, rng, delay=1), receive(dut.o, 15, rng))
    assert trace.payloads == addresses
    assert reached[:3] == addresses[:3]


def test_it_costs_nothing_otherwise():
    bench, dut = bench_of(Fenced)
    trace, _ = bench.run(send(dut.i, range(8)), receive(dut.o, 8))
    assert trace.cycles == [*range(8)]
