"""The control that the sponges with a block on each side of the permutation share."""

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....lib.streams import fires
from .absorber import BLOCK


class SpongeControl(wiring.Component):
    """Starts each permutation, and counts out the words of each output.

    Members
    -------
    block : In
        The `BLOCK` that waits to be absorbed. The permutation takes it, and `ready` is not driven.
    busy : In
        The permutation's.
    start, keep, absorb : Out
        To the permutation.
    copies : Out
        Pulses, while that is not busy, to copy its state to the block that drains.
    o : Out
        The `size` and `last` of each word in that block, from the cycle after.
    skip : In
        A word taken while this is high ends that output early.
    """

    block: In(stream.Signature(BLOCK))
    busy: In(1)
    start: Out(1)
    keep: Out(1)
    absorb: Out(1)
    copies: Out(1)
    o: Out(stream.Signature(data.StructLayout({"size": 4, "last": 1})))
    skip: In(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()

        # The message whose output the state holds, or will.
        squeezing = Signal()
        rate = Signal(8)
        remaining = Signal(32)
        ending = Signal()  # a cycle late, which a permutation hides
        m.d.sync += ending.eq(~remaining[8:].any() & (remaining[:8] <= rate))

        # The block that drains.
        left = Signal(8)
        final = Signal()

        block = self.block.payload
        continues = squeezing & ~ending
        absorbs = self.block.valid & ~self.busy & (~squeezing | self.copies & ending)
        m.d.comb += [
            self.copies.eq(squeezing & ~self.busy & ~self.o.valid),
            self.start.eq(absorbs | self.copies & continues),
            self.keep.eq(continues | ~block.first),
            self.absorb.eq(~continues),
            self.o.payload.size.eq(Mux(left > 8, 8, left)),
            self.o.payload.last.eq(final & (left <= 8)),
        ]

        with m.If(fires(self.o)):
            m.d.sync += [left.eq(left - 8), self.o.valid.eq((left > 8) & ~self.skip)]
            with m.If(self.skip & ~final):
                m.d.sync += squeezing.eq(0)
        with m.If(self.copies):
            m.d.sync += [
                self.o.valid.eq(1),
                left.eq(Mux(ending, remaining, rate)),
                final.eq(ending),
                remaining.eq(remaining - rate),
                squeezing.eq(~ending),
            ]
        with m.If(absorbs & block.last & ~block.repeats.any()):
            m.d.sync += [squeezing.eq(1), rate.eq(block.rate), remaining.eq(block.length)]
        return m
