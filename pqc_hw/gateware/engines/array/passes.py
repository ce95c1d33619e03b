"""Turning the array's instructions into passes, and passes into beats.

A beat is one cycle's worth of coefficients that enter the array. A transform's next pass needs all
of the one before, so passes of other transforms run while it waits.
"""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....isa.definition import IN_FLIGHT
from ...lib.expressions import lookup
from ...lib.streams import Fifo, fires
from ...memory.geometry import Geometry
from ...op import TAG, OpLayout, engine_port
from .beat import Kind, beat_layout, gap, is_transform
from .moduli import Moduli
from .plan import Factor, Plan
from .twiddles import tables

OPERANDS = ("y", "w", "x")  # of an ALE, in the order of their read ports


class PassSequencer(wiring.Component):
    """Issues a beat per cycle, and longer where operands share a group of slots.

    A transform's next pass needs all of the last, so it waits in a queue while later instructions
    fill the pipeline.

    Members
    -------
    engine : In
        An `engine_port`. An instruction is taken as a pass ends, unless another pass waits. It
        retires in the cycle in which its last beat is `finished`, or see `_retire_early`.
    modulus : In
        The position of the current one. Steady while any instruction is inside.
    requests : Out
        A stream of reads for each of `OPERANDS`. Those of one beat may be taken in different
        cycles.
    beat : Out
        Valid in the cycle in which the last of its reads is taken.
    reads : Out
        With the beat, a bit for each of `OPERANDS` that comes from a slot. An x that does not is
        zero.
    scalar : Out
        With the beat, the w that does not.
    finished : In
        The beat that leaves the array.
    """

    def __init__(self, op: OpLayout, geometry: Geometry, depth: int, early: bool) -> None:
        self._plans, moduli = op.run_by(Plan), Moduli.of_core(op.instructions)
        self._geometry, self._moduli, self._depth, self._early = geometry, moduli, depth, early
        super().__init__(
            {
                "engine": In(engine_port(op)),
                "modulus": In(moduli.shape),
                "requests": Out(stream.Signature(geometry.access)).array(len(OPERANDS)),
                "beat": Out(beat_layout(geometry)),
                "reads": Out(len(OPERANDS)),
                "scalar": Out(moduli.width),
                "finished": In(beat_layout(geometry)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        g, beat = self._geometry, self.beat
        active = Signal()
        needs = Signal(len(OPERANDS))  # the operands still to read for this beat
        current = Signal.like(beat)  # the fields of the beat that are registers

        previous = Signal(Kind)
        gaps = [gap(before, after, g.digit_bits, self._depth) for after in Kind for before in Kind]
        idle = Signal(range(max(gaps) + 1), init=max(gaps))
        going = Signal()
        held = Signal()  # its operand is still being written
        m.d.comb += going.eq(active & ~held & (idle >= lookup(Cat(previous, current.kind), gaps)))
        with m.If(beat.valid):
            m.d.sync += [previous.eq(current.kind), idle.eq(0)]
        with m.Elif(idle != max(gaps)):
            m.d.sync += idle.eq(idle + 1)

        sources = [Signal(range(g.slots), name=f"{name}_slot") for name in OPERANDS]
        row, digit = current.target.row, current.target.digit
        for request, needed, slot in zip(self.requests, needs, sources, strict=True):
            m.d.comb += [
                request.valid.eq(going & needed),
                request.payload.slot.eq(slot),
                request.payload.row.eq(row),
            ]
        m.d.comb += self.requests[0].payload.digit.eq(digit)
        unread = needs & ~Cat(request.ready for request in self.requests)

        more_halves = ~is_transform(current) & ~current.half & (g.radix == 2)
        more_beats = more_halves | (current.kind == Kind.BASE) & ~current.odd
        m.d.comb += [
            beat.eq(current),
            beat.valid.eq(going & ~unread.any()),
            beat.last.eq(row.all() & ~more_beats),
        ]
        base, *transforms = tables(g)
        back = Signal()  # the second half of a table
        m.d.comb += beat.twiddle.eq(base.address(Cat(current.odd | back, row)))
        for table in transforms:
            with m.If((current.kind == table.kind) & (digit == table.digit)):
                m.d.comb += beat.twiddle.eq(table.address(row))
        with m.If(going):
            m.d.sync += needs.eq(unread)
        with m.If(beat.valid):
            with m.If(more_halves):
                m.d.sync += current.half.eq(1)
            with m.Elif(more_beats):
                m.d.sync += [current.half.eq(0), current.odd.eq(1)]
            with m.Else():
                m.d.sync += [current.half.eq(0), current.odd.eq(0)]
                m.d.sync += [row.eq(row + 1), needs.eq(self.reads)]

        resume = self._follow_up(m)
        if self._early:
            self._retire_early(m, held)
        issue, op = self.engine.issue, self.engine.issue.payload
        with m.If(~active | beat.valid & beat.last):
            m.d.comb += [resume.ready.eq(1), issue.ready.eq(~resume.valid)]
            m.d.sync += active.eq(resume.valid | issue.valid)
        with m.If(fires(resume)):
            m.d.sync += [
                current.tag.eq(resume.payload.tag),
                current.kind.eq(resume.payload.kind),
                current.target.slot.eq(resume.payload.slot),
                digit.eq(resume.payload.digit),
                sources[0].eq(resume.payload.slot),
                self.reads.eq(1),
                needs.eq(1),
            ]
        with m.If(fires(issue)):
            m.d.sync += [current.tag.eq(op.tag), current.target.slot.eq(op.d), self.scalar.eq(1)]
            with m.Switch(op.code):
                for definition, plan in self._plans.items():
                    with m.Case(*op.codes(definition)):
                        reads = Cat(Const(role is not None) for role in plan.slots)
                        m.d.sync += [
                            current.kind.eq(plan.kind),
                            current.mode.eq(plan.mode),
                            digit.eq(g.digits - 1 if plan.kind is Kind.FORWARD else 0),
                            self.reads.eq(reads),
                            needs.eq(reads),
                        ]
                        for slot, role in zip(sources, plan.slots, strict=True):
                            m.d.sync += slot.eq(op[role or "b"])
            with m.If(op.is_such(lambda each: self._plans[each].w is Factor.MINUS_ONE)):
                m.d.sync += self.scalar.eq(self._moduli.choose(self.modulus, lambda q: q - 1))
            with m.Elif(op.is_such(lambda each: self._plans[each].w is Factor.REGISTER)):
                m.d.sync += self.scalar.eq(op.value)
            if tabled := [each for each, plan in self._plans.items() if callable(plan.w)]:
                m.d.sync += [
                    current.tabled.eq(op.is_any(*tabled)),
                    back.eq(op.is_any(*tabled) & op.last),
                ]
        return m

    def _retire_early(self, m: Module, held: Signal) -> None:
        """A pointwise operation or a base case writes its rows in order, and no reader of rows in
        order can overtake that. So it retires a cycle after its last beat.

        Only a forward transform reads across the rows, and is `held` until they are written.
        """
        beat, finished, engine = self.beat, self.finished, self.engine
        ends = beat.valid & beat.last & ~is_transform(beat)
        retires, tag = Signal(), Signal(TAG)
        m.d.sync += [retires.eq(ends), tag.eq(beat.tag)]
        with m.If(~is_transform(finished) | retires):
            m.d.comb += [engine.retire.valid.eq(retires), engine.retire.payload.eq(tag)]

        with m.If(ends):
            m.d.sync += engine.draining.eq(1)
        with m.Elif(finished.valid & finished.last & ~is_transform(finished)):
            m.d.sync += engine.draining.eq(0)

        op, written = engine.issue.payload, beat.target.slot
        forward = op.is_such(lambda each: self._plans[each].kind is Kind.FORWARD)
        follows = fires(engine.issue) & forward & (op.a[: len(written)] == written)
        m.d.sync += held.eq((held | follows) & engine.draining)

    def _follow_up(self, m: Module) -> Any:
        """Retire each instruction whose last pass finishes, and queue the others' next passes."""
        g, finished = self._geometry, self.finished
        layout = {"tag": TAG, "kind": Kind, "slot": range(g.slots), "digit": range(g.digits)}
        m.submodules.resume = resume = Fifo(data.StructLayout(layout), IN_FLIGHT)

        digit, forward = finished.target.digit, finished.kind == Kind.FORWARD
        more = is_transform(finished) & (digit != Mux(forward, 0, g.digits - 1))
        ends = finished.valid & finished.last
        m.d.comb += [
            resume.i.valid.eq(ends & more),
            resume.i.payload.tag.eq(finished.tag),
            resume.i.payload.kind.eq(finished.kind),
            resume.i.payload.slot.eq(finished.target.slot),
            resume.i.payload.digit.eq(Mux(forward, digit - 1, digit + 1)),
            self.engine.retire.valid.eq(ends & ~more),
            self.engine.retire.payload.eq(finished.tag),
        ]
        return resume.o
