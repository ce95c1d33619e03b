"""A span of the buffer as a string of bits, with the highest of each byte first."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...lib.expressions import below
from ...lib.streams import fires

VIEW = 16  # bits in sight, and so the most that a step can take
POSITION = 17  # bits of the cursor, which may pass the end of the longest span


class BitWindow(wiring.Component):
    """Shows the bits at a position in a span, and zeros past its end.

    Members
    -------
    restart : In
        While this is high, `position` follows `origin` a cycle late, and the bits in sight are
        dropped.
    origin : In
        A position, in bits from the start of the span.
    size : In
        The bytes in the span. Steady after a restart.
    words : In
        After a restart, the span from the word that holds `position`, first byte lowest.
    o : Out
        The `VIEW` bits at `position`, the first highest. A transfer can follow in every cycle.
    step : In
        How many bits a transfer on `o` moves on by. It may depend on that payload.
    position : Out
        The position of the first bit in sight.
    """

    restart: In(1)
    origin: In(POSITION)
    size: In(13)
    words: In(stream.Signature(64))
    o: Out(stream.Signature(VIEW))
    step: In(range(VIEW + 1))
    position: Out(POSITION)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        pairs = Signal(2 * VIEW)  # of bytes; the newer is the lower
        level = Signal(range(3))
        following = Signal(POSITION - 4)  # the pair to fetch next

        first = below(following.shift_left(1), self.size)  # the span has the pair's first byte
        second = first & (following != self.size[1:])
        # A word's last pair is set aside, which keeps `step` off the path to the buffer's reader.
        aside, is_aside = Signal(VIEW), Signal()
        pair = Mux(is_aside, aside, self.words.payload.word_select(following[:2], VIEW))
        moves = fires(self.o)
        pops = moves & (self.position[:4] + self.step)[4]
        pushes = (~self.o.valid | pops) & (self.words.valid | is_aside | ~first) & ~self.restart
        view: Value = pairs[1:]
        for step in reversed(range(4)):  # so that each multiplexer is narrower than the last
            shifted = Mux(self.position[step], view[: -(1 << step)], view[1 << step :])
            m.d.comb += (view := Signal(len(shifted), name=f"view{step}")).eq(shifted)
        m.d.comb += [
            self.o.valid.eq(level == 2),
            self.o.payload.eq(view),
            self.words.ready.eq(following[:2].all() & ~is_aside & ~self.restart),
        ]
        with m.If(fires(self.words)):
            m.d.sync += [aside.eq(self.words.payload[-VIEW:]), is_aside.eq(1)]
        with m.If(pushes | self.restart):
            m.d.sync += is_aside.eq(0)
        m.d.sync += level.eq(level + pushes - pops)
        with m.If(pushes):
            m.d.sync += pairs.eq(Cat(Mux(second, pair[8:], 0), Mux(first, pair[:8], 0), pairs))
            m.d.sync += following.eq(following + 1)
        with m.If(moves):
            m.d.sync += self.position.eq(self.position + self.step)
        with m.If(self.restart):
            m.d.sync += [self.position.eq(self.origin), following.eq(self.origin[4:]), level.eq(0)]
        return m
