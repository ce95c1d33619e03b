"""Letting a hash read a polynomial from the buffer while the codec still packs it."""

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..lib.expressions import below
from .buffer import READ_PORT, SPAN, WORD_ADDRESS


class Follower(wiring.Component):
    """Holds back a reader that reaches the words of a span that are still to be written.

    Members
    -------
    start : In
        Pulses with a `SPAN` of whole words, once the last one is written. It holds from the next
        cycle.
    written : In
        Pulses as a write is taken. The span's words come first, and in order.
    i : In
        The reader's `READ_PORT`.
    o : Out
        The same, to the buffer.
    """

    start: In(stream.Signature(SPAN, always_ready=True))
    written: In(1)
    i: In(READ_PORT)
    o: Out(READ_PORT)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        first, end = Signal(WORD_ADDRESS + 1), Signal(WORD_ADDRESS + 1)
        with m.If(self.start.valid):
            span = self.start.payload
            m.d.sync += [first.eq(span.address[3:]), end.eq(span.address[3:] + span.size[3:])]
        with m.Elif(self.written & (first != end)):
            m.d.sync += first.eq(first + 1)

        connect(m, flipped(self.i), flipped(self.o))
        word = self.i.request.payload
        with m.If(~below(word, first) & below(word, end)):
            m.d.comb += [self.o.request.valid.eq(0), self.i.request.ready.eq(0)]
        return m
