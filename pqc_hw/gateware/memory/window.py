"""The host's way into the buffer."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ..lib.expressions import at_least
from ..lib.streams import fires
from .buffer import READ_PORT, WRITE_PORT

BUFFER_PORT = wiring.Signature({"read": Out(READ_PORT), "write": Out(WRITE_PORT)})
"""Both ways to the buffer, from the client's side.

Members
-------
read
    A `READ_PORT`.
write
    A `WRITE_PORT`.
"""


class Window(wiring.Component):
    """Lets the host reach the first `words` of the buffer, unless it is closed.

    Members
    -------
    host : In
        One read at a time. Any other access still completes at once, so that no bus can hang: a
        read gives zero a cycle later, and a write does nothing. The response is zero unless it is
        valid.
    buffer : Out
        The accesses that are allowed, in the same cycle.
    closed : In
        None is allowed while this is high.
    shared, filling : In
        Reads are allowed all the same, and writes.
    refused : Out
        High in each cycle in which it turns the host away for being closed.
    """

    host: In(BUFFER_PORT)
    buffer: Out(BUFFER_PORT)
    closed: In(1)
    shared: In(1)
    filling: In(1)
    refused: Out(1)

    def __init__(self, words: int) -> None:
        self._words = words
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        host, buffer = self.host, self.buffer
        for outer, inner, address, opened in (
            (host.read.request, buffer.read.request, host.read.request.payload, self.shared),
            (host.write, buffer.write, host.write.payload.addr, self.filling),
        ):
            closed = self.closed & ~opened
            allowed = ~closed & ~at_least(address, self._words)
            with m.If(closed & outer.valid):
                m.d.comb += self.refused.eq(1)
            m.d.comb += [
                inner.valid.eq(outer.valid & allowed),
                inner.payload.eq(outer.payload),
                outer.ready.eq(inner.ready | ~allowed),
            ]

        denied = Signal()
        m.d.sync += denied.eq(fires(host.read.request) & ~buffer.read.request.valid)
        answer = buffer.read.response
        m.d.comb += [
            host.read.response.valid.eq(answer.valid | denied),
            # The buffer's data lines also carry the other clients' words.
            host.read.response.payload.eq(Mux(answer.valid, answer.payload, 0)),
        ]
        return m
