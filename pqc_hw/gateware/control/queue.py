"""The instruction queue."""

from amaranth import Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..lib.expressions import below
from ..tech.ram import WIPE, Ram

POSITION = 20  # bits; positions wrap, and only their differences matter

SOURCE = wiring.Signature(
    {"position": Out(POSITION), "en": Out(1), "data": In(32), "present": In(1), "lost": In(1)}
)
"""The queue, from the fetcher's side.

Members
-------
position
    The word that is wanted. The first since a flush is 0.
en
    Reads it.
data
    The word, from the cycle after `en` until the next read.
present
    The queue has `position`. This follows it in the same cycle.
lost
    It was overwritten, or is before the first. With neither of these, it is still to come.
"""


class InstructionQueue(wiring.Component):
    """A ring of instructions. Each stays until it is overwritten, so a program that fits can loop.

    Members
    -------
    push : In
        Pulses with a word, which is present from the next cycle. With no room it is dropped.
    flush : In
        Empties the queue at the clock edge. A push in the same cycle is lost.
    source : In
        See `SOURCE`.
    level : Out
        How many words there are from `source.position` on, in the same cycle.
    overflow : Out
        High from the cycle after a push was dropped, until the next flush.
    wipe : In
        Clears the RAM. It must come with `flush`.
    """

    def __init__(self, depth: int) -> None:
        self._depth = depth
        super().__init__(
            {
                "push": In(stream.Signature(32, always_ready=True)),
                "flush": In(1),
                "source": In(SOURCE),
                "level": Out(range(depth + 1)),
                "overflow": Out(1),
                "wipe": In(WIPE),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.ram = ram = Ram(32, self._depth)
        connect(m, flipped(self.wipe), ram.wipe)
        source = self.source
        end = Signal(POSITION)
        held = Signal(range(self._depth + 1))
        ahead = Signal(signed(POSITION))
        near = ahead[: len(held)]

        m.d.comb += [
            ahead.eq(end - source.position),
            source.lost.eq(~ahead[-1] & (ahead[len(held) :].any() | below(held, near))),
            source.present.eq(~ahead[len(held) :].any() & near.any() & ~below(held, near)),
            self.level.eq(Mux(source.present, ahead, 0)),
            ram.read.en.eq(source.en),
            ram.read.addr.eq(source.position),
            source.data.eq(ram.read.data),
            ram.write.en.eq(self.push.valid & (self.level != self._depth)),
            ram.write.addr.eq(end),
            ram.write.data.eq(self.push.payload),
        ]
        with m.If(self.flush):
            m.d.sync += [end.eq(0), held.eq(0), self.overflow.eq(0)]
        with m.Elif(ram.write.en):
            m.d.sync += [end.eq(end + 1), held.eq(held + (held != self._depth))]
        with m.Elif(self.push.valid):
            m.d.sync += self.overflow.eq(1)
        return m
