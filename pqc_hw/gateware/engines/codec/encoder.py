"""From coefficients to packed values and norm verdicts."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value, signed
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....isa.encodings import CENTRED, Format, Transform
from ...lib.expressions import any_of, at_least, one_of
from ...memory.rows import coefficients
from .formats import number_bits, recipe
from .instructions import BOUND_BITS
from .rounding import COARSE_BITS, SPLITS, divisions

_LATENCY = 3
_HIGH_BITS = 6


class Encoder(wiring.Component):
    """Packs `lanes` coefficients per cycle into values.

    A lane has three stages. It divides x, subtracts a multiple of the divisor to leave the low
    part, and then compares that with the bound. BitPack's subtraction shares the comparator.

    Members
    -------
    format : In
        Its number in `formats`. Steady from a cycle before a polynomial until its end.
    q : In
        The modulus. Steady from the polynomial's first transfer until its end.
    bound : In
        The least magnitude that is too large, likewise.
    i : In
        The coefficients.
    hints : In
        Belongs to the transfer on `i`: a bit for each lane. It must be zero unless the format is
        HINTED.
    o : Out
        The values in `lanes`, and `last`, 3 cycles later. `over` tells whether any coefficient has
        a magnitude of `bound` or more: of its low part under a HIGH format, and of the whole under
        a RAW one.
    """

    def __init__(self, formats: Mapping[int, Format], width: int, lanes: int) -> None:
        self._formats, self._width = formats, width
        self._divisions = divisions(formats.values())
        result = {"lanes": data.ArrayLayout(width, lanes), "over": 1, "last": 1}
        super().__init__(
            {
                "format": In(number_bits(formats)),
                "q": In(width),
                "bound": In(BOUND_BITS),
                "i": In(coefficients(width, lanes)),
                "hints": In(lanes),
                "o": Out(stream.Signature(data.StructLayout(result))),
            }
        )

    def _constants(self, form: Format) -> dict[str, int]:
        """What makes one datapath serve every format. A mask picks the value from its source."""
        q, mask = form.modulus or 0, (1 << min(form.width, self._width)) - 1
        division = self._divisions.get(form)
        splits = form.transform in SPLITS
        constants = {
            "fine": form.transform is Transform.COMPRESSED,  # divide x itself, not the coarse x
            "factor": division.factor if division else 0,
            "addend": division.addend if division else 0,
            "splits": splits,
            "parts": splits and q // (2 * form.parameter),  # how many values HighBits takes
            "step": 2 * form.parameter * splits >> COARSE_BITS,
            "base": (form.parameter + 1) * (form.transform in CENTRED),
            "high_mask": mask * splits,
            "bit_pack_mask": mask * (form.transform in CENTRED),
            "low_mask": mask * (not division and form.transform not in CENTRED),
        }
        if form.transform is Transform.CENTRED:  # like a split into one part
            constants |= {f"centres{q}": 1, "step": q >> COARSE_BITS}
        if division and splits:
            constants[f"splits{division.shift}"] = 1
        elif division:
            constants[f"mask{division.shift}"] = mask
        return constants

    def _shifts(self, *, splits: bool) -> list[int]:
        chosen = (each for f, each in self._divisions.items() if (f.transform in SPLITS) == splits)
        return sorted({each.shift for each in chosen})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        constants = recipe(m, self.format, self._formats, self._constants)
        valid, last, loads = Signal(_LATENCY), Signal(_LATENCY), Signal(_LATENCY)
        with m.If(self.i.ready):
            m.d.sync += valid.eq(Cat(self.i.valid, valid))
            m.d.sync += last.eq(Cat(self.i.payload.last, last))
            m.d.comb += loads.eq(Cat(self.i.valid, valid))

        bound = self.bound
        if len(bound) > self._width:
            bound = Cat(bound[: self._width], bound[self._width :].any())
        # The low part is large from `upper` on, and below minus `lower`. The whole of x is large
        # between the two.
        upper, lower = Signal(max(len(bound), len(constants.base))), Signal(signed(self._width + 2))
        m.d.sync += [
            upper.eq(Mux(constants.bit_pack_mask[:1].any(), constants.base, bound)),
            lower.eq(bound + Mux(constants.splits.any(), 0, Cat(~self.q, 1).as_signed())),
        ]

        over = Signal.like(self.hints)
        for n, value in enumerate(self.o.payload.lanes):
            m.submodules[f"lane{n}"] = lane = Module()
            x, hint = self.i.payload.lanes[n], self.hints[n]
            low, high, scaled = self._divide(lane, constants, loads, x, hint)
            # One less than `upper - low`, by a borrow from below.
            margin = Signal(signed(self._width + 2))
            lane.d.comb += margin.eq(
                (upper.shift_left(1) - Cat(1, low).as_signed())[1:].as_signed()
            )
            above, below = margin[-1], (low + lower)[-1]
            parts = constants.parts
            wrapped = Mux(high[-1], parts - 1, Mux(high == parts, 0, high))
            quotients = (scaled[s:] & constants[f"mask{s}"] for s in self._shifts(splits=False))
            with lane.If(loads[2]):
                verdict, result = Signal(), Signal.like(value)
                lane.d.sync += [
                    verdict.eq(Mux(constants.splits.any(), above | below, above & below)),
                    result.eq(
                        low & constants.low_mask
                        | margin & constants.bit_pack_mask
                        | wrapped & constants.high_mask
                        | any_of(quotients)
                    ),
                ]
            m.d.comb += [over[n].eq(verdict), value.eq(result)]
        m.d.comb += [
            self.i.ready.eq(~self.o.valid | self.o.ready),
            self.o.valid.eq(valid[-1]),
            self.o.payload.last.eq(last[-1]),
            self.o.payload.over.eq(over.any()),
        ]
        return m

    def _divide(
        self, m: Module, constants: Any, loads: Value, x: Value, hint: Value
    ) -> tuple[Signal, Signal, Signal]:
        """A lane's first two stages: Decompose and UseHint (FIPS 204, algorithms 36 and 40).

        Returns the low part, the high part before it wraps, and the division's product. A low part
        of a split that is not positive is one too small, so that its complement is its magnitude.
        """

        def moduli(transform: Transform) -> list[int]:
            forms = self._formats.values()
            return sorted({form.modulus or 0 for form in forms if form.transform is transform})

        fine = x[: max(moduli(Transform.COMPRESSED), default=0).bit_length()]
        coarse = Cat(x[:COARSE_BITS].any(), x[COARSE_BITS:])
        if all(form.transform is Transform.COMPRESSED for form in self._divisions):
            dividend = fine
        else:
            dividend = Mux(constants.fine.any(), fine, coarse)
        centres = ((constants[f"centres{q}"], q // 2 + 1) for q in moduli(Transform.CENTRED))
        x1, hinted, negative = Signal.like(x), Signal(), Signal()
        scaled1 = Signal(max((each.width for each in self._divisions.values()), default=0))
        with m.If(loads[0]):
            m.d.sync += [
                x1.eq(x),
                hinted.eq(hint),
                negative.eq(any_of(chosen & at_least(x, half) for chosen, half in centres)),
                scaled1.eq(dividend * constants.factor + constants.addend),
            ]

        positive, whole = Signal(), Signal(_HIGH_BITS)
        shifts = self._shifts(splits=True)
        # With one shift, no gate is needed: other formats have no step, or no factor.
        quotients = ((constants[f"splits{s}"] | (len(shifts) == 1), scaled1[s:]) for s in shifts)
        m.d.comb += Cat(positive, whole).eq(one_of(quotients))
        splits = constants.splits.any()
        wraps = negative | splits & (whole == constants.parts)  # q is 1 more than the multiple
        rounds_down = splits & ~positive
        units = Cat(wraps ^ rounds_down, wraps & rounds_down, Const(0, COARSE_BITS - 2))
        low, high = Signal(signed(len(x) + 1)), Signal(_HIGH_BITS + 1)
        scaled2 = Signal.like(scaled1)
        with m.If(loads[1]):
            m.d.sync += [
                low.eq(x1 - Cat(units, (whole | negative) * constants.step)),
                high.eq(whole + Cat(hinted, hinted & ~positive).as_signed()),
                scaled2.eq(scaled1),
            ]
        return low, high, scaled2
