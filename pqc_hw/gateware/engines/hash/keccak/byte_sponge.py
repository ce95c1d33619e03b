"""The sponge on the lane-serial permutation."""

from amaranth import Module, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from .....params import SPONGES
from ....lib.expressions import select
from ....lib.octets import Joiner, Splitter
from ....lib.streams import BYTES, fires
from ....tech.ram import WIPE
from .absorber import MESSAGE
from .lanes import LanePermutation

_PORTS = {"i": In(stream.Signature(MESSAGE)), "o": Out(stream.Signature(BYTES)), "wipe": In(WIPE)}


class ByteSponge(wiring.Component):
    """Hashes a byte in 2 cycles. It clears the state after each message, in 200 cycles.

    Members
    -------
    i : In
        A stream of `MESSAGE`, with at most one byte in a piece.
    o : Out
        The output, likewise, with `last` on its end. A reset ends it early.
    wipe : In
        Clears the permutation's RAMs. That must have happened once.
    """

    def __init__(self) -> None:
        super().__init__(_PORTS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.permutation = permutation = LanePermutation()
        connect(m, flipped(self.wipe), permutation.wipe)
        piece, position = self.i.payload, permutation.position
        function = Signal.like(piece.function)
        remaining = Signal.like(piece.length)
        final = select(function, (each.rate - 1 for each in SPONGES))

        settled = Signal()  # the permutation has read the byte at `position`
        advances = Signal()
        m.d.sync += settled.eq(~(permutation.busy | permutation.write | advances | fires(self.i)))
        with m.If(advances):
            m.d.comb += permutation.start.eq(position == final)
            m.d.sync += position.eq(position + 1)
        with m.If(permutation.start):
            m.d.sync += position.eq(0)

        m.d.comb += [
            permutation.writing.eq(1),
            self.o.payload.data.eq(permutation.octet),
            self.o.payload.size.eq(remaining.any()),
            self.o.payload.last.eq(remaining < 2),
        ]
        with m.FSM():
            with m.State("begin"):
                m.d.comb += permutation.clearing.eq(1)
                m.d.sync += position.eq(0)
                with m.If(settled):
                    m.next = "clear"
            with m.State("clear"):
                m.d.comb += [permutation.clearing.eq(1), permutation.write.eq(1)]
                m.d.sync += position.eq(position + 1)
                with m.If(position == 199):
                    m.d.sync += position.eq(0)
                    m.next = "absorb"
            with m.State("absorb"):
                m.d.comb += [self.i.ready.eq(settled), permutation.change.eq(piece.data)]
                with m.If(fires(self.i)):
                    m.d.comb += [permutation.write.eq(piece.size[0]), advances.eq(piece.size[0])]
                    m.d.sync += [function.eq(piece.function), remaining.eq(piece.length)]
                    with m.If(piece.last):
                        m.next = "pad"
            with m.State("pad"):
                suffix = select(function, (each.suffix for each in SPONGES))
                m.d.comb += [permutation.change.eq(suffix), permutation.write.eq(settled)]
                with m.If(settled):
                    m.d.sync += position.eq(final)
                    m.next = "close"
            with m.State("close"):
                m.d.comb += [permutation.change.eq(0x80), permutation.write.eq(settled)]
                m.d.comb += advances.eq(settled)
                with m.If(settled):
                    m.next = "squeeze"
            with m.State("squeeze"):
                m.d.comb += [permutation.writing.eq(0), self.o.valid.eq(settled)]
                with m.If(fires(self.o) & self.o.payload.last):
                    m.next = "begin"
                with m.Elif(fires(self.o)):
                    m.d.comb += advances.eq(1)
                    m.d.sync += remaining.eq(remaining - 1)
        return m


class LaneSponge(wiring.Component):
    """A `ByteSponge` behind the ports of a `WordSponge`.

    Members
    -------
    i, o, skip
        See `WordSponge`. Each byte takes 2 cycles.
    wipe
        See `ByteSponge`.
    """

    def __init__(self) -> None:
        super().__init__(_PORTS | {"skip": In(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        skipped = fires(self.o) & self.skip & ~self.o.payload.last
        m.submodules.splitter = splitter = Splitter(MESSAGE)
        m.submodules.sponge = ResetInserter(skipped)(sponge := ByteSponge())
        m.submodules.joiner = joiner = Joiner()
        connect(m, flipped(self.i), splitter.i)
        connect(m, splitter.o, sponge.i)
        connect(m, sponge.o, joiner.i)
        connect(m, joiner.o, flipped(self.o))
        connect(m, flipped(self.wipe), sponge.wipe)
        return m


class NarrowedSponge(wiring.Component):
    """A sponge with the ports of a `WordSponge`, behind those of a `ByteSponge`.

    Members
    -------
    i, o
        See `ByteSponge`. A byte can move in every cycle.
    wipe : In
        Ignored, since there is no RAM.
    """

    def __init__(self, sponge: wiring.Component) -> None:
        self._sponge = sponge
        super().__init__(_PORTS)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.sponge = sponge = self._sponge
        m.submodules.splitter = splitter = Splitter()
        connect(m, flipped(self.i), sponge.i)
        connect(m, sponge.o, splitter.i)
        connect(m, splitter.o, flipped(self.o))
        return m
