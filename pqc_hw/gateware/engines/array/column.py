"""One column of ALEs, with its twiddle memory."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import pairwise

from amaranth import Module, Mux, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from ....isa.ring import Ring
from ...memory.geometry import Geometry
from .ale import ALE, Mode
from .beat import Kind, beat_layout, is_transform
from .moduli import Moduli
from .twiddle_memory import FORMS
from .twiddles import Table, Word, base_word, factor_word, tables, transform_word


@dataclass(frozen=True)
class Options:
    """How a column is built. See the Config's `ale_depth`, `clock_gating` and `twiddles`."""

    depth: int
    gating: str
    twiddles: str
    dsp: bool


class Column(wiring.Component):
    """radix / 2 ALEs that serve the given `kinds` of beat.

    `rings` gives each modulus its table of factors, if it has one.

    Members
    -------
    modulus : In
        The position of the current one. Steady while any beat is inside.
    next_in : In
        A beat, a cycle before its operands, so that its twiddles can be read.
    beat_in : Out
        That beat a cycle later, with its operands.
    x, y : In
        An operand for each ALE, in that cycle.
    w : In
        Likewise. A column that serves POINT reads it for all but the transforms and the plans with
        a table.
    next_out : Out
        The beat a cycle before its results, for the next column's `next_in`.
    beat_out : Out
        The beat with its results, `depth` cycles after `beat_in`.
    top, bottom : Out
        Each ALE's results.
    """

    def __init__(
        self,
        geometry: Geometry,
        rings: Mapping[Ring, Callable[[int, bool], int] | None],
        plain: bool,
        index: int,
        kinds: Collection[Kind],
        options: Options,
    ) -> None:
        self._rings, moduli = rings, Moduli(tuple(ring.q for ring in rings), plain)
        self._geometry, self._moduli, self._index, self._kinds = geometry, moduli, index, kinds
        self._options = options
        beat, rows = beat_layout(geometry), geometry.radix // 2
        super().__init__(
            {
                "modulus": In(moduli.shape),
                "next_in": In(beat),
                **{name: Out(beat) for name in ("beat_in", "next_out", "beat_out")},
                **{name: In(moduli.width).array(rows) for name in ("x", "y", "w")},
                **{name: Out(moduli.width).array(rows) for name in ("top", "bottom")},
            }
        )

    def _tables(self, ring: Ring) -> dict[Table, list[Word]]:
        g, index = self._geometry, self._index
        base, *transforms = tables(g)
        found = {
            table: [
                transform_word(g, index, ring, table, n << table.shift) for n in range(table.size)
            ]
            for table in transforms
            if table.kind in self._kinds
        }
        if Kind.BASE in self._kinds and ring.paired:
            found[base] = [base_word(g, ring, step) for step in range(base.size)]
        if Kind.POINT in self._kinds and (factor := self._rings[ring]):
            found[base] = [factor_word(g, index, factor, step) for step in range(base.size)]
        return found

    def elaborate(self, platform: object) -> Module:
        m = Module()
        moduli, beat, options = self._moduli, self.beat_in, self._options

        layout = data.StructLayout(
            {"w": data.ArrayLayout(moduli.width, len(self.w)), "swap": 1, "bypass": 1}
        )
        twiddles = FORMS[options.twiddles](m, self, layout, list(map(self._tables, self._rings)))

        between = [Signal.like(beat, name=f"beat{n}") for n in range(options.depth - 2)]
        line = [self.next_in, beat, *between, self.next_out, self.beat_out]
        m.d.sync += [later.eq(earlier) for earlier, later in pairwise(line)]

        mode = Signal(Mode)
        pointwise = ~is_transform(beat) if Kind.POINT in self._kinds else 0
        with m.If(pointwise):
            m.d.comb += mode.eq(beat.mode)
        with m.Elif(twiddles.bypass):
            m.d.comb += mode.eq(Mode.PASS)
        with m.Elif(beat.kind == Kind.INVERSE):
            m.d.comb += mode.eq(Mode.GS)

        for row, w in enumerate(self.w):
            ale = ALE(moduli, options.depth, options.gating, dsp=options.dsp)
            m.submodules[f"ale{row}"] = ale
            m.d.comb += [
                ale.modulus.eq(self.modulus),
                ale.valid.eq(beat.valid),
                ale.mode.eq(mode),
                ale.swap.eq(twiddles.swap),
                ale.x.eq(self.x[row]),
                ale.y.eq(self.y[row]),
                ale.w.eq(Mux(pointwise & ~beat.tabled, w, twiddles.w[row])),
                self.top[row].eq(ale.top),
                self.bottom[row].eq(ale.bottom),
            ]
        return m
