"""The ALE array: NTT, inverse NTT, pointwise operations and the products of pairs."""

from typing import Any

from amaranth import Cat, ClockDomain, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ....errors import ConfigError
from ....isa.ring import Ring
from ...lib.streams import fires
from ...memory.geometry import Geometry
from ...op import OpLayout, among, engine_port
from ...tech.gating import UPPER_DOMAIN, ClockGate
from .beat import SHALLOW, Kind, is_transform
from .column import Column, Options
from .moduli import Moduli
from .passes import OPERANDS, PassSequencer
from .plan import Plan
from .reorder import Gather, Scatter
from .twiddles import pairs


class ALEArray(wiring.Component):
    """radix / 2 rows by log2(radix) columns of ALEs, `depth` stages each.

    A transform runs through every column, log2(radix) layers per pass. Pointwise operations use the
    first two side by side. A base case does too, and the third then adds each pair's products; an
    array without a third gets one for that modulus alone.

    Members
    -------
    engine : In
        An `engine_port`. Instructions may retire out of order, each a cycle before its last write.
        If `early`, all but the transforms retire a cycle after their last beat starts.
    modulus : In
        The position of the current one. It may change only while the array is empty.
    operands : Out
        A read port of the polynomial memory for each of y, w and x. They may wait.
    results : Out
        Its write port, which must never wait. From its read to its write a beat takes `depth`
        cycles per column, plus 4, or plus 2 if `depth` is at most 3.
    working : Out
        A beat starts in this cycle.
    """

    def __init__(
        self,
        op: OpLayout,
        geometry: Geometry,
        depth: int,
        gating: str,
        twiddles: str = "wide",
        adder_columns: int = 0,
        early: bool = False,
    ) -> None:
        plans = op.run_by(Plan)
        op.require("the array", among(*plans))
        self._op, self._geometry, self._depth = op, geometry, depth
        self._twiddles, self._adder_columns, self._early = twiddles, adder_columns, early
        self._moduli = moduli = Moduli.of_core(op.instructions)
        self._gating = gating if moduli.narrow_width < moduli.width else "none"
        self._kinds = {plan.kind for plan in plans.values()}
        self._rings: dict[Any, Any] = dict.fromkeys(op.instructions.rings.values())
        for definition, plan in plans.items():
            if callable(plan.w):
                ring = definition.under
                free = isinstance(ring, Ring) and not (ring.paired or self._rings[ring])
                if not free or geometry.radix < 4:
                    raise ConfigError(
                        f"the table of {definition.mnemonic} needs radix 4 or 16, and a ring of "
                        "its own that is 1 modulo 512"
                    )
                self._rings[ring] = plan.w
        super().__init__(
            {
                "engine": In(engine_port(op)),
                "modulus": In(moduli.shape),
                "operands": Out(geometry.read_port).array(len(OPERANDS)),
                "results": Out(geometry.write_port),
                "working": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        g = self._geometry
        paired = {ring: None for ring in self._rings if ring.paired and Kind.BASE in self._kinds}
        base_width = sum(ring.q.bit_length() for ring in paired)
        m.submodules.sequencer = sequencer = PassSequencer(self._op, g, self._depth, self._early)
        m.submodules.gather = gather = Gather(g, base_width, registered=self._depth > SHALLOW)
        m.submodules.scatter = scatter = Scatter(g, base_width)
        connect(m, flipped(self.engine), sequencer.engine)
        connect(m, scatter.port, flipped(self.results))
        m.d.comb += [
            self.working.eq(sequencer.beat.valid),
            sequencer.modulus.eq(self.modulus),
            sequencer.finished.eq(scatter.beat),
            gather.beat.eq(sequencer.beat),
            gather.reads.eq(sequencer.reads),
            gather.scalar.eq(sequencer.scalar),
            gather.granted.eq(Cat(map(fires, sequencer.requests))),
        ]
        for request, port, banks in zip(
            sequencer.requests, self.operands, gather.data, strict=True
        ):
            connect(m, request, flipped(port.request))
            m.d.comb += [bank.eq(word) for bank, word in zip(banks, port.data, strict=True)]

        # A register amid the ALEs, all of which it must reach in a cycle.
        m.d.sync += (modulus := Signal.like(self.modulus)).eq(self.modulus)
        if self._gating == "cell":
            m.domains += (upper := ClockDomain(UPPER_DOMAIN, reset_less=True, local=True))
            m.submodules.gate = gate = ClockGate()
            m.d.comb += gate.narrow.eq(self._moduli.is_narrow(modulus))
            m.d.comb += upper.clk.eq(gate.clk)

        # The later connections override the transform's while their beats are there.
        columns = [self._column(m, index, modulus) for index in range(g.digit_bits)]
        m.submodules.wiring = wires = Module()
        self._connect_transform(wires, gather, columns, scatter)
        if Kind.POINT in self._kinds:
            self._connect_pointwise(wires, gather, columns[:2], scatter)
        if paired:
            if len(columns) < 3:
                tail = Column(g, paired, False, 0, {Kind.BASE}, self._options(len(columns), "none"))
                m.submodules.tail = tail
            self._connect_base(wires, columns[0], tail if len(columns) < 3 else columns[2], scatter)
        return m

    def _options(self, index: int, gating: str) -> Options:
        return Options(self._depth, gating, self._twiddles, dsp=index >= self._adder_columns)

    def _column(self, m: Module, index: int, modulus: Value) -> Column:
        extra = {Kind.POINT} if index < 2 else {Kind.BASE} if index == 2 else set()
        kinds = {Kind.FORWARD, Kind.INVERSE} | extra & self._kinds
        plain = self._moduli.plain and Kind.POINT in kinds
        options = self._options(index, self._gating)
        column = Column(self._geometry, self._rings, plain, index, kinds, options)
        m.submodules[f"column{index}"] = column
        m.d.comb += column.modulus.eq(modulus)
        return column

    def _connect_transform(
        self, m: Module, gather: Gather, columns: list[Column], scatter: Scatter
    ) -> None:
        beat, lanes = gather.beat_out, list(gather.y)
        for index, column in enumerate(columns):
            m.d.comb += [
                column.next_in.eq(beat),
                column.next_in.valid.eq(beat.valid & is_transform(beat)),
            ]
            for row, (x, y) in enumerate(pairs(self._geometry, index)):
                m.d.comb += [column.x[row].eq(lanes[x]), column.y[row].eq(lanes[y])]
                lanes[x], lanes[y] = column.top[row], column.bottom[row]
            beat = column.next_out
        m.d.comb += [word.eq(lane) for word, lane in zip(scatter.transformed, lanes, strict=True)]
        beat = columns[-1].beat_out
        m.d.comb += [scatter.beat.eq(beat), scatter.beat.valid.eq(beat.valid & is_transform(beat))]

    def _connect_pointwise(
        self, m: Module, gather: Gather, columns: list[Column], scatter: Scatter
    ) -> None:
        """The first column takes the odd lanes, whose y it has anyway, and the second the even."""
        for index, column in enumerate(columns):
            with m.If(gather.beat_out.valid & ~is_transform(gather.beat_out)):
                m.d.comb += column.next_in.eq(gather.beat_out)

            def lane(words: list[Value], row: int, index: int = index) -> Value:
                if len(columns) == 1:
                    return Mux(columns[0].beat_in.half, words[1], words[0])
                return words[2 * row + 1 - index]

            for row, w in enumerate(column.w):
                m.d.comb += w.eq(lane(gather.w, row))
                with m.If(~is_transform(column.beat_in)):
                    m.d.comb += column.x[row].eq(lane(gather.x, row))
                    m.d.comb += column.y[row].eq(lane(gather.y, row))

        for n, word in enumerate(scatter.pointwise):
            m.d.comb += word.eq(columns[0 if n % 2 else -1].top[n // 2])
        beat = columns[0].beat_out
        with m.If(beat.valid & (beat.kind == Kind.POINT)):
            m.d.comb += scatter.beat.eq(beat)

    def _connect_base(self, m: Module, first: Column, tail: Column, scatter: Scatter) -> None:
        beat, products = first.next_out, list(scatter.pointwise)
        if self._geometry.radix == 2:  # the even product came out a beat earlier
            products[0] = Signal.like(products[0], name="even_product")
            with m.If(first.beat_out.valid):
                m.d.sync += products[0].eq(scatter.pointwise[0])
        with m.If(beat.valid & (beat.kind == Kind.BASE) & (beat.half | (len(products) > 2))):
            m.d.comb += tail.next_in.eq(beat)

        width = len(scatter.base[0])
        for row, result in enumerate(scatter.base):
            m.d.comb += result.eq(tail.top[row])
            with m.If(tail.beat_in.kind == Kind.BASE):
                m.d.comb += tail.x[row][:width].eq(products[2 * row])
                m.d.comb += tail.y[row][:width].eq(products[2 * row + 1])
        with m.If(tail.beat_out.valid & (tail.beat_out.kind == Kind.BASE)):
            m.d.comb += scatter.beat.eq(tail.beat_out)
