"""The codec's instructions that read the seed's bits at the cursor."""

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ...lib.expressions import any_of, below
from ...lib.streams import arbitrate, fires
from ...memory.buffer import SPAN
from ...memory.rows import coefficients
from ...op import OpLayout
from . import instructions as ins
from .bits import POSITION, BitWindow


class CursorReader(wiring.Component):
    """Runs `seek`, `field`, `zeros` and each `Parsing`. `field` and `zeros` read a bit per cycle.

    Members
    -------
    op : In
        The instruction. It is taken when it is done, and is steady until then.
    start : Out
        Pulses with the span that the instruction may read, in its second cycle.
    words : In
        That span. What is left of it must be dropped when the instruction is taken.
    number : Out
        What the last `field` or `zeros` left, from its end on.
    bad : Out
        Pulses to set the flag.
    working : Out
        The cursor moves over bits in this cycle.
    parsed : Out
        If there is a `Parsing`: its polynomial.
    written : In
        Likewise. It pulses once that is in memory, which ends the instruction.
    """

    def __init__(self, op: OpLayout, width: int, lanes: int) -> None:
        self._parsings, self._width, self._lanes = op.run_by(ins.Parsing), width, lanes
        ports = {
            "op": In(stream.Signature(op)),
            "start": Out(stream.Signature(SPAN, always_ready=True)),
            "words": In(stream.Signature(64)),
            "number": Out(32),
            "bad": Out(1),
            "working": Out(1),
        }
        parsing = {"parsed": Out(coefficients(width, lanes)), "written": In(1)}
        super().__init__(ports | parsing if self._parsings else ports)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.window = window = BitWindow()
        connect(m, flipped(self.words), window.words)
        op, bits, position = self.op.payload, window.o, window.position
        end, goal = op.size.shift_left(3), op.value[: len(op.size)].shift_left(3)
        left = Signal.like(op.variant)  # bits of a field, modulo 32
        flaw, counts_zeros = Signal(), op.shape().has(ins.zeros)

        # Where the cursor is to be, which may be beyond the end.
        seeks, moves, beyond = Signal(), Signal(), Signal()
        place = Mux(seeks, op.value[:POSITION], position)
        m.d.comb += beyond.eq(moves & (below(end, place) | seeks & op.value[POSITION:].any()))

        m.d.comb += [
            self.working.eq(fires(bits)),
            window.size.eq(op.size),
            window.origin.eq(Mux(beyond, end, place)),
            window.step.eq(1),
            self.start.payload.address.eq(op.address + position[6:].shift_left(3)),
            self.start.payload.size.eq(op.size - position[6:].shift_left(3)),
        ]
        parsers = {
            each: how.component(self._width, self._lanes) for each, how in self._parsings.items()
        }
        for definition, parser in parsers.items():
            m.submodules[definition.mnemonic] = parser
            m.d.comb += [parser.variant.eq(op.variant), parser.i.payload.eq(bits.payload)]
        if parsers:
            arbitrate(m, [parser.o for parser in parsers.values()], self.parsed)

        with m.FSM():
            with m.State("idle"):
                m.d.comb += window.restart.eq(1)
                with m.If(self.op.valid):
                    m.d.comb += [moves.eq(1), seeks.eq(op.is_any(ins.seek, ins.field))]
                    m.next = "start"

            with m.State("start"):
                m.d.comb += [window.restart.eq(1), self.start.valid.eq(~op.is_any(ins.seek))]
                m.d.sync += left.eq(op.variant)
                with m.If(op.is_any(ins.field, ins.zeros)):
                    m.d.sync += self.number.eq(0)
                m.next = "end"
                with m.If(op.is_any(ins.field)):
                    m.next = "field"
                for definition in parsers:
                    with m.Elif(op.is_any(definition)):
                        m.next = f"run {definition.mnemonic}"
                if counts_zeros:
                    with m.Elif(op.is_any(ins.zeros)):
                        too_far = op.value[len(op.size) :].any() | below(op.size, goal[3:])
                        m.d.comb += flaw.eq(too_far | below(goal, position))
                        with m.If(~flaw):
                            m.next = "zeros"

            with m.State("field"), m.If(bits.valid):
                m.d.comb += bits.ready.eq(1)
                m.d.sync += [self.number.eq(Cat(bits.payload[-1], self.number)), left.eq(left - 1)]
                with m.If(left == 1):
                    m.next = "end"

            if counts_zeros:
                with m.State("zeros"):
                    with m.If(position == goal):
                        m.next = "end"
                    with m.Elif(bits.valid):
                        m.d.comb += [bits.ready.eq(1), flaw.eq(bits.payload[-1])]
                        m.d.sync += self.number.eq(self.number[: len(end)] + 1)

            for definition, parser in parsers.items():
                with m.State(f"run {definition.mnemonic}"):
                    m.d.comb += [
                        parser.i.valid.eq(bits.valid),
                        bits.ready.eq(parser.i.ready),
                        window.step.eq(parser.step),
                    ]
                    with m.If(fires(bits) & parser.last):
                        m.next = "write"

            if parsers:
                with m.State("write"), m.If(self.written):
                    m.next = "end"

            with m.State("end"):
                m.d.comb += [window.restart.eq(1), moves.eq(1), self.op.ready.eq(1)]
                m.next = "idle"

        m.d.comb += self.bad.eq(any_of([beyond, flaw, *(each.bad for each in parsers.values())]))
        return m
