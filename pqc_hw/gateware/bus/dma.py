"""The DMA, which runs a whole operation from a list of steps in memory."""

from amaranth import Module, Mux, ResetInserter, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ...hostmap.registers import COMMAND, STATUS
from ...hostmap.shell import DMA_LIST, DMA_STATUS, Action, DmaError
from ...isa.status import Fault, Want
from ..control.interface import layout, strobe
from ..lib.streams import BYTES
from ..memory.fence import EARLY
from ..memory.window import BUFFER_PORT
from .initiator import Initiator
from .mover import Mover
from .wishbone import WISHBONE


class Dma(wiring.Component):
    """Walks a list of steps, and knows no algorithm.

    `send`, `receive` and `pause` run when the core asks for their stream, and are skipped
    otherwise. Every other step waits until the core is idle, unless it is early; if the core asks
    for a stream meanwhile, the walk goes back to the step after `start` and its early loads. After
    a `start` or a skipped `pause`, a fault of the command ends the list.

    Members
    -------
    start : In
        Pulses with the list's address, whose low 2 bits are ignored. So is a pulse while busy.
    status : Out
        `busy` from the cycle after `start`. `error` stands until the next.
    memory, burst : Out
        Reach the list and the data. See `Initiator`. `err` ends the list.
    window : Out
        To the core's `window`.
    early : Out
        To the core's `early`.
    core_status : In
        The core's `status` register, with no delay.
    command : Out
        Pulses with the word of a `start` step, while the core is idle.
    input, output
        See `Mover`.
    """

    start: In(strobe(DMA_LIST))
    status: Out(layout(DMA_STATUS))
    memory: Out(WISHBONE)
    burst: Out(1)
    window: Out(BUFFER_PORT)
    early: Out(EARLY)
    core_status: In(layout(STATUS))
    command: Out(strobe(COMMAND))
    input: Out(stream.Signature(BYTES))
    output: In(stream.Signature(BYTES))

    def __init__(self, bursts: bool) -> None:
        self._bursts = bursts
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        initiator, mover = Initiator(), Mover(self._bursts)
        at_rest = ResetInserter(~self.status.busy)  # no byte of a key stays behind
        m.submodules.initiator, m.submodules.mover = at_rest(initiator), at_rest(mover)
        memory = initiator.client
        connect(m, mover.memory, memory)
        connect(m, initiator.bus, flipped(self.memory))
        connect(m, mover.window, flipped(self.window))
        connect(m, mover.input, flipped(self.input))
        connect(m, flipped(self.output), mover.output)

        head, core = mover.head, self.core_status
        position, resume = Signal(30), Signal(30)  # in words
        word = Signal(3, init=1)  # a bit for the one of the step that is fetched next
        started = Signal()
        served = Signal()  # the core has had something since the walk last went back

        sends, receives = head.action == Action.SEND, head.action == Action.RECEIVE
        loads, stores = head.action == Action.LOAD, head.action == Action.STORE
        wipes, pauses = head.action == Action.WIPE, head.action == Action.PAUSE
        wants_input, wants_output = core.want == Want.INPUT, core.want == Want.OUTPUT
        asks, faulted = wants_input | wants_output, ~core.busy & (core.fault != Fault.NONE)
        wants_stream = wants_input & (core.stream == head.stream)
        asked_for = sends & wants_stream | receives & wants_output

        # The offset moves by a word in a cycle at most, so these comparisons may lag by one.
        filling, ascends, is_written = Signal(), Signal(), Signal()
        frontier = self.window.write.payload.addr
        m.d.sync += ascends.eq(head.offset[3:] >= frontier)
        newest = self._follow(m, head.offset[3:], restart=word[2])
        m.d.sync += is_written.eq(head.early & (head.offset[3:] < newest) & ~word[2])
        fills = filling & loads & ascends
        with m.If(frontier[-1]):  # past every window, and before the offset could wrap around
            m.d.sync += filling.eq(0)
        m.d.comb += [
            self.burst.eq(initiator.burst),
            self.command.payload.eq(mover.address),
            self.early.filling.eq(filling & self.status.busy),
            self.early.frontier.eq(frontier),
            self.early.sharing.eq(self.status.busy),
            mover.readable.eq(~head.early | is_written | ~core.busy),
            mover.may_wipe.eq(~core.busy),
        ]

        def stop_on_bus_error() -> None:
            with m.If(initiator.failed):
                m.d.sync += self.status.error.eq(DmaError.BUS)
                m.next = "idle"

        with m.FSM() as fsm:
            with m.State("idle"):
                m.d.sync += [word.eq(1), filling.eq(0), started.eq(0), served.eq(1)]
                with m.If(self.start.valid):
                    first = self.start.payload[2:]
                    m.d.sync += [position.eq(first), resume.eq(first)]
                    m.d.sync += self.status.error.eq(DmaError.NONE)
                    m.next = "fetch"

            with m.State("fetch"):
                m.d.comb += [
                    memory.another.eq(~(memory.under_way & word[2])),
                    memory.two_more.eq(Mux(memory.under_way, word[0], ~word[2]) & self._bursts),
                    memory.request.adr.eq(position),
                    memory.request.we.eq(0),
                    memory.request.sel.eq(-1),
                ]
                with m.If(memory.done):
                    m.d.comb += mover.fetched.eq(word)
                    m.d.sync += [word.eq(word.rotate_left(1)), position.eq(position + 1)]
                    with m.If(word[2]):
                        m.next = "decide"
                stop_on_bus_error()

            with m.State("decide"), m.If(~self.window.write.valid | mover.wiping):
                m.d.sync += filling.eq(fills)
                rests = ~core.busy & ~mover.wiping
                may_store = (is_written | ~core.busy) & ~(head.wipe & mover.wiping)
                may_move = fills | stores & may_store | (loads | wipes) & rests
                with m.If(started & faulted | pauses & wants_stream):
                    m.next = "idle"
                with m.Elif(asked_for | may_move):
                    m.d.comb += mover.start.eq(1)
                    m.d.sync += served.eq(1)
                    with m.If(fills):
                        m.d.sync += resume.eq(position)
                    m.next = "move"
                with m.Elif(sends | receives | pauses):
                    m.d.sync += started.eq(started | pauses)
                    with m.If(asks | ~core.busy):
                        m.next = "fetch"
                with m.Elif(asks & served):
                    m.d.sync += [position.eq(resume), served.eq(0)]
                    m.next = "fetch"
                with m.Elif(asks):
                    m.d.sync += self.status.error.eq(DmaError.UNSERVED)
                    m.next = "idle"
                with m.Elif(rests & (head.action == Action.START)):
                    m.d.comb += [self.command.valid.eq(1), mover.rewind.eq(1)]
                    m.d.sync += [started.eq(1), resume.eq(position), served.eq(1)]
                    m.d.sync += filling.eq(head.early)
                    m.next = "fetch"
                with m.Elif(rests):
                    m.next = "idle"

            with m.State("move"):
                in_stream = sends | mover.awaits_output
                with m.If(mover.finished):
                    m.next = "fetch"
                with m.Elif(in_stream & ~core.busy | stores & started & faulted):
                    m.next = "idle"
                stop_on_bus_error()

        m.d.comb += self.status.busy.eq(~fsm.ongoing("idle"))
        return m

    def _follow(self, m: Module, first: Value, restart: Value) -> Signal:
        """The last of the consecutive words from `first` that the core has written, or 0."""
        written = self.early.written
        expected, newest = Signal.like(written.payload), Signal.like(written.payload)
        with m.If(restart):
            m.d.sync += [expected.eq(first), newest.eq(0)]
        with m.Elif(written.valid & (written.payload == expected)):
            m.d.sync += [expected.eq(expected + 1), newest.eq(expected)]
        return newest
