"""Moving the bytes of one step of the DMA's list, at any alignment and of any length."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...hostmap.shell import STEP, Action
from ..control.interface import layout
from ..lib.expressions import byte_mask, select
from ..lib.streams import BYTES, Fifo, fires
from ..memory.buffer import WORD_ADDRESS
from ..memory.window import BUFFER_PORT
from .initiator import ACCESSES

_WORD = data.StructLayout({"data": 32, "end": range(5)})  # with the lane after its last byte


class Mover(wiring.Component):
    """A source fills a short queue with words, and a sink turns each to its own byte lanes.

    It moves a word per cycle with `bursts`, and otherwise one in two. If the two sides are aligned
    differently, a word takes two writes.

    Members
    -------
    fetched : In
        A bit for each word of a step. It pulses as that word is on `memory.dat_r`.
    head, address : Out
        The step's first two words, from the next cycle. They count on as it runs.
    start : In
        Pulses to run the step, which is neither an `end`, a `start` nor a `pause`. While `wiping`,
        it must not write to the window.
    finished : Out
        Pulses as it has run, though its last write may still be on `window`.
    wiping : Out
        A `store` has words still to wipe, which it does alongside later steps.
    may_wipe : In
        It waits for this.
    awaits_output : Out
        A `receive` has not yet had its last piece.
    readable : In
        The window's word at `head.offset` may be read.
    rewind : In
        Pulses to set the address on `window.write` to 0. It stands still between writes.
    memory : Out
        `ACCESSES` to the step's span.
    window : Out
        To the core. Writes come from a register.
    input : Out
        To the core, in pieces of up to 4 bytes. An empty span gives one empty piece.
    output : In
        From the core. What does not fit the span is taken and dropped.
    """

    fetched: In(3)
    head: Out(layout(STEP))
    address: Out(32)
    start: In(1)
    finished: Out(1)
    wiping: Out(1)
    may_wipe: In(1)
    awaits_output: Out(1)
    readable: In(1)
    rewind: In(1)
    memory: Out(ACCESSES)
    window: Out(BUFFER_PORT)
    input: Out(stream.Signature(BYTES))
    output: In(stream.Signature(BYTES))

    def __init__(self, bursts: bool) -> None:
        self._bursts = bursts
        # In a burst, a word is in the queue, one is on the bus, and two more are spoken for.
        self._depth = 4 if bursts else 2
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.queue = queue = Fifo(_WORD, self._depth)
        head, memory = self.head, self.memory
        level = Signal(range(self._depth + 1))
        m.d.sync += level.eq(level + queue.i.valid - fires(queue.o))
        m.d.comb += [
            memory.request.adr.eq(self.address[2:]),
            memory.request.we.eq(self._is(Action.STORE, Action.RECEIVE)),
            self.window.read.request.payload.eq(head.offset[3:]),
        ]

        running, reading, awaited = Signal(), Signal(), Signal()
        first_lane = Mux(self._is(Action.LOAD, Action.SEND), self.address[:2], 0)
        first_lane |= Mux(self._is(Action.STORE), head.offset[:2], 0)
        wipe = self._source(m, queue.i, level, first_lane, reading, awaited)
        self._sink(m, queue, level, first_lane, wipe, reading, awaited)

        m.d.comb += self.finished.eq(running & ~reading & ~awaited & (level == 0))
        with m.If(self.finished):
            m.d.sync += running.eq(0)
        with m.If(self.start):
            m.d.sync += [running.eq(1), reading.eq(1)]
        with m.If(self.fetched[0]):
            m.d.sync += head.eq(memory.dat_r)
        with m.If(self.fetched[1]):
            m.d.sync += self.address.eq(memory.dat_r)
        return m

    def _is(self, *actions: Action) -> Value:
        return self.head.action.matches(*actions)

    def _source(
        self, m: Module, queue: Any, level: Value, first_lane: Value, reading: Any, awaited: Any
    ) -> Any:
        """Counts the span's bytes. Returns the stream of words to wipe."""
        head, memory, read, output = self.head, self.memory, self.window.read, self.output
        size, lane = Signal(32), Signal(2)
        short = Signal()  # below 16. It may lag, since no cycle takes more than 8 off.
        m.d.sync += short.eq(size[4:] == 0)

        def exceeds(count: Any) -> Value:
            return ~short | (size[:4] > count)

        offered, count, taken = Signal(range(9)), Signal(range(9)), Signal()
        m.d.comb += [
            offered.eq(4 - lane),
            count.eq(Mux(exceeds(offered), offered, size[:4])),
            queue.payload.end.eq(lane + count),
        ]
        low = Signal(signed(5))
        m.d.comb += low.eq(size[:3] - count)
        with m.If(taken):
            m.d.sync += [size[:3].eq(low), lane.eq(0)]
            with m.If(low < 0):  # apart from the low bits, so that the long carry need not wait
                m.d.sync += size[3:].eq(size[3:] - 1)
        with m.If(~self._is(Action.RECEIVE) & (~exceeds(0) | taken & ~exceeds(offered))):
            m.d.sync += reading.eq(0)
        wanted = reading & exceeds(0)

        wipe = self._wipes(m, reading, wanted)

        upper, end = Signal(), Signal.like(queue.payload.end)  # of the 64-bit word that comes next
        with m.Switch(head.action):
            with m.Case(Action.LOAD, Action.SEND):
                ahead, spare = memory.under_way, self._depth - level - memory.under_way
                arrives = reading & memory.done
                in_span = [~short | (size[:4] + lane > 4 * words) for words in (1, 2)]
                m.d.comb += [
                    memory.another.eq(wanted & (in_span[0] | ~ahead) & (spare > 0)),
                    memory.two_more.eq(select(ahead, in_span) & (spare > 1) & self._bursts),
                    taken.eq(arrives),
                    queue.valid.eq(arrives | self._is(Action.SEND) & reading & ~wanted),
                    queue.payload.data.eq(memory.dat_r),
                ]
                with m.If(arrives):
                    m.d.sync += self.address[2:].eq(self.address[2:] + 1)

            with m.Case(Action.STORE):
                asks = fires(read.request)
                has_room = (level + awaited < self._depth) & (~awaited | read.response.valid)
                m.d.comb += [
                    read.request.valid.eq(wanted & has_room & self.readable),
                    taken.eq(asks),
                    queue.valid.eq(awaited & read.response.valid),
                    queue.payload.data.eq(read.response.payload.word_select(upper, 32)),
                    queue.payload.end.eq(end),
                ]
                m.d.sync += awaited.eq(asks | awaited & ~read.response.valid)
                with m.If(asks):
                    m.d.sync += [upper.eq(head.offset[2]), end.eq(lane + count)]
                    m.d.sync += head.offset[2:].eq(head.offset[2:] + 1)

            with m.Case(Action.RECEIVE):
                piece = output.payload
                more, takes = ~upper & (piece.size > 4), reading & queue.ready & output.valid
                m.d.comb += [
                    offered.eq(Mux(more, 4, piece.size - 4 * upper)[:3]),
                    taken.eq(takes),
                    output.ready.eq(reading & queue.ready & ~more),
                    queue.valid.eq(takes & exceeds(0) & piece.size.any()),
                    queue.payload.data.eq(piece.data.word_select(upper, 32)),
                    self.awaits_output.eq(reading),
                ]
                with m.If(takes):
                    m.d.sync += [upper.eq(more), reading.eq(more | ~piece.last)]

            with m.Case(Action.WIPE):
                m.d.comb += [offered.eq(8), taken.eq(wanted & wipe.ready)]

        with m.If(self.fetched[2]):
            m.d.sync += size.eq(memory.dat_r)
        with m.If(self.start):
            m.d.sync += [lane.eq(first_lane), upper.eq(0)]
        return wipe

    def _wipes(self, m: Module, reading: Value, wanted: Value) -> Any:
        """Those of a `wipe`, and those behind a `store`."""
        head, wipe = self.head, stream.Signature(WORD_ADDRESS).create(path=("wipe",))
        wipes, stores = self._is(Action.WIPE), self._is(Action.STORE) & head.wipe
        leads = Signal()  # that store is running
        limit = Signal(WORD_ADDRESS + 1)  # in half words: a word is wiped once it is done with
        m.d.comb += [
            self.wiping.eq(Cat(0, wipe.payload) < limit),
            wipe.valid.eq(wipes & wanted | self.wiping & self.may_wipe),
        ]
        with m.If(fires(wipe)):
            m.d.sync += wipe.payload.eq(wipe.payload + 1)
        with m.If(leads):
            m.d.sync += limit.eq(Cat(head.offset[2] & ~reading, head.offset[3:]))
            m.d.sync += leads.eq(~self.finished)
        with m.If(self.start & (wipes | stores)):
            m.d.sync += [wipe.payload.eq(head.offset[3:]), limit.eq(0), leads.eq(stores)]
        return wipe

    def _sink(
        self,
        m: Module,
        queue: Fifo,
        level: Value,
        first_lane: Value,
        wipe: Any,
        reading: Value,
        awaited: Value,
    ) -> None:
        head, memory, write, word = self.head, self.memory, self.window.write, queue.o.payload
        used, lane = Signal(2), Signal(2)  # the next byte's lane in that word, and where it goes
        in_step = Signal()  # each word is one write, to the address after the last one's
        unused, room, count = (Signal(range(5), name=name) for name in ("unused", "room", "count"))
        turned, lanes, written = Signal(32), Signal(4), Signal()
        m.d.comb += [
            unused.eq(word.end - used),
            room.eq(4 - lane),
            count.eq(Mux(unused < room, unused, room)),
            turned.eq(select((lane - used)[:2], (word.data.rotate_left(8 * n) for n in range(4)))),
            lanes.eq(byte_mask(count) << lane),
            queue.o.ready.eq(written & (unused <= room)),
            memory.request.dat_w.eq(turned),
            memory.request.sel.eq(Mux(memory.request.we, lanes, -1)),
            self.input.payload.data.eq(turned),
            self.input.payload.size.eq(unused),
            self.input.payload.last.eq(head.last & ~reading & (level == 1)),
        ]
        with m.If(written):
            m.d.sync += used.eq(Mux(queue.o.ready, 0, used + count))
            with m.If(~self._is(Action.SEND)):
                m.d.sync += lane.eq(lane + count)
        with m.If(queue.i.valid & (queue.i.payload.end != 4)):
            m.d.sync += in_step.eq(0)
        fills_word = written & (unused >= room)

        loads, free = self._is(Action.LOAD) & queue.o.valid, ~write.valid | write.ready
        m.d.comb += wipe.ready.eq(free)
        with m.If(free):
            m.d.sync += write.valid.eq(loads | wipe.valid)
            m.d.sync += write.payload.data.eq(Mux(loads, turned, 0).replicate(2))
            with m.If(loads):
                m.d.sync += write.payload.addr.eq(head.offset[3:])
                m.d.sync += write.payload.mask.eq(lanes << 4 * head.offset[2])
            with m.Elif(wipe.valid):
                m.d.sync += [write.payload.addr.eq(wipe.payload), write.payload.mask.eq(-1)]
        with m.If(self.rewind):
            m.d.sync += write.payload.addr.eq(0)

        with m.Switch(head.action):
            with m.Case(Action.LOAD):
                m.d.comb += written.eq(loads & free)
                with m.If(fills_word):
                    m.d.sync += head.offset[2:].eq(head.offset[2:] + 1)

            with m.Case(Action.SEND):
                m.d.comb += [self.input.valid.eq(queue.o.valid), written.eq(fires(self.input))]

            with m.Case(Action.STORE, Action.RECEIVE):
                waiting = level + (awaited & self.window.read.response.valid) - memory.under_way
                m.d.comb += [
                    memory.another.eq(waiting > 0),
                    memory.two_more.eq((waiting > 1) & in_step & self._bursts),
                    written.eq(queue.o.valid & memory.done),
                ]
                with m.If(fills_word):
                    m.d.sync += self.address[2:].eq(self.address[2:] + 1)

        target = Mux(self._is(Action.LOAD), head.offset[:2], 0)
        target |= Mux(memory.request.we, self.address[:2], 0)
        with m.If(self.start):
            m.d.sync += [used.eq(first_lane), lane.eq(target), in_step.eq(first_lane == target)]
