"""The datapath that the five filters share."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ....isa.encodings import Filter
from ...lib.gearbox import Unpacker
from ...lib.streams import BYTES, fires
from ...memory.rows import coefficients
from ...tech.ram import WIPE
from .compactor import Compactor
from .distributions import IN_BALL, in_ball, judge
from .sample_in_ball import SampleInBall

_MAX_CHUNK = 96  # bits judged at once: more than the 64 that arrive, so the filter keeps up


class Sampler(wiring.Component):
    """Turns each message, the output of an XOF, into a polynomial.

    Members
    -------
    start : In
        A stream with the number in `filters` for each message. It is taken once the last message
        has ended, or with `done`.
    done : Out
        Pulses as a message has ended, and its polynomial's last transfer is on `o` or has left.
    i : In
        The message, in whole words. With `short_words`, a word need not be whole: it is not used,
        and neither is what follows it.
    skip : Out
        High once the polynomial is complete. The next word is dropped, and the source must end the
        message with it.
    starved : Out
        High until a reset, once a message has ended before its polynomial.
    o : Out
        The polynomial. Coefficients have at least `width` bits.
    wipe : In
        Clears the RAMs of SampleInBall.
    working : Out
        Data moves in this cycle.
    """

    def __init__(
        self, filters: Mapping[int, Filter], lanes: int, width: int = 0, short_words: bool = False
    ) -> None:
        self._filters, self._lanes, self._short_words = filters, lanes, short_words
        self._width = max(width, *(kind.modulus.bit_length() for kind in filters.values()))
        super().__init__(
            {
                "start": In(stream.Signature(range(max(filters) + 1))),
                "i": In(stream.Signature(BYTES)),
                "done": Out(1),
                "skip": Out(1),
                "starved": Out(1),
                "o": Out(coefficients(self._width, lanes)),
                "wipe": In(WIPE),
                "working": Out(1),
            }
        )

    def _lanes_of(self, kind: Filter) -> int:
        if kind.distribution is IN_BALL:
            return 1
        return min(self._lanes, 1 << (_MAX_CHUNK // kind.width).bit_length() - 1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        sizes = {n: kind.width * self._lanes_of(kind) for n, kind in self._filters.items()}
        m.submodules.unpacker = unpacker = Unpacker(set(sizes.values()))
        m.submodules.compactor = compactor = Compactor(self._width, self._lanes)
        connect(m, compactor.o, flipped(self.o))
        chosen = Signal.like(self.start.payload)
        running = Signal()
        ended = Signal()

        done = self.done
        m.d.comb += [
            done.eq(compactor.full & (ended | self.i.valid)),
            self.start.ready.eq(~running | done),
            self.skip.eq(compactor.full),
            self.i.ready.eq(running & ~ended & (unpacker.i.ready | self.skip)),
            unpacker.i.valid.eq(running & ~ended & self.i.valid),
            unpacker.i.payload.eq(self.i.payload.data),
            unpacker.clear.eq(compactor.full),
            compactor.clear.eq(done),
            self.working.eq(fires(self.i) | fires(self.o)),
        ]
        if self._short_words:
            with m.If(~self.i.payload.size[3]):
                m.d.comb += unpacker.i.valid.eq(0)
                with m.If(~self.i.payload.last & ~self.skip):  # it waits, in case enough has come
                    m.d.comb += self.i.ready.eq(0)
        with m.If(fires(self.i) & self.i.payload.last):
            m.d.sync += ended.eq(1)
        with m.If(done):
            m.d.sync += [running.eq(0), ended.eq(0)]
        with m.If(fires(self.start)):
            m.d.sync += [running.eq(1), chosen.eq(self.start.payload)]
            with m.Switch(self.start.payload):
                for number, size in sizes.items():
                    with m.Case(number):
                        m.d.sync += unpacker.size.eq(size)

        judged = compactor.i
        advances = ~judged.valid | judged.ready
        wants_more = Signal(init=1)  # the filter needs more candidates
        m.d.comb += unpacker.o.ready.eq(advances)
        with m.If(advances):
            m.d.sync += judged.valid.eq(unpacker.o.valid)
        with m.If(advances & unpacker.o.valid), m.Switch(chosen):
            for number, kind in self._filters.items():
                if kind.distribution is not IN_BALL:
                    candidates = unpacker.lanes(self._lanes_of(kind), kind.width)
                    values, accepted = zip(*(judge(kind, bits) for bits in candidates), strict=True)
                    with m.Case(number):
                        m.d.sync += judged.payload.accepted.eq(Cat(accepted))
                        m.d.sync += [judged.payload.lanes[n].eq(x) for n, x in enumerate(values)]
        self._add_in_ball(m, chosen, unpacker, judged, wants_more)
        with m.If(compactor.full):
            m.d.sync += judged.valid.eq(0)

        if self._short_words:
            stuck = Signal()
            m.d.sync += stuck.eq(running & ~done & self.i.valid & ~self.i.payload.size[3])
            ended |= stuck
        with m.If(ended & wants_more & ~unpacker.o.valid & ~judged.valid & ~compactor.full):
            m.d.sync += self.starved.eq(1)
        return m

    def _add_in_ball(
        self, m: Module, chosen: Signal, unpacker: Unpacker, judged: Any, wants_more: Signal
    ) -> None:
        """SampleInBall is sequential, so it stands between the unpacker and the lanes."""
        if not (filters := in_ball(self._filters)):
            return
        m.submodules.in_ball = shuffler = SampleInBall(self._lanes)
        connect(m, flipped(self.wipe), shuffler.wipe)
        advances = ~judged.valid | judged.ready
        for number, kind in filters.items():
            with m.If(self.start.payload == number):
                m.d.comb += [
                    shuffler.start.valid.eq(fires(self.start)),
                    shuffler.start.payload.eq(kind.parameter),
                ]
        m.d.comb += shuffler.o.ready.eq(advances)
        with m.If(chosen.matches(*filters)):
            m.d.comb += [
                unpacker.o.ready.eq(~shuffler.i.valid | shuffler.i.ready),
                wants_more.eq(~shuffler.i.valid & shuffler.i.ready),
            ]
            with m.If(unpacker.o.ready):  # a register between the shifter and the shuffle's RAMs
                m.d.sync += shuffler.i.valid.eq(unpacker.o.valid)
                m.d.sync += shuffler.i.payload.eq(unpacker.lanes(1, 8)[0])
            with m.If(advances):
                m.d.sync += [judged.valid.eq(shuffler.o.valid), judged.payload.accepted.eq(-1)]
                (q,) = {kind.modulus for kind in filters.values()}
                for lane, trit in zip(judged.payload.lanes, shuffler.o.payload, strict=True):
                    m.d.sync += lane.eq(Mux(trit.negative, q - 1, trit.nonzero))
        with m.If(fires(shuffler.i)):
            m.d.comb += self.working.eq(1)
        with m.If(self.skip):
            m.d.sync += shuffler.i.valid.eq(0)
