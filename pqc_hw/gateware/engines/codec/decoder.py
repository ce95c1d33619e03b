"""From packed values to coefficients."""

from collections.abc import Mapping
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ....isa.encodings import CENTRED, ROUNDED_BITS, Format, Transform
from ...lib.expressions import any_of, at_least, one_of
from ...lib.streams import fires
from ...memory.rows import coefficients
from .formats import number_bits, recipe

_REDUCING = (Transform.REDUCED, Transform.CHECKED)


def _flag(form: Format) -> str:
    return f"is_{form.name}_{form.modulus}"


def _wraps_from(form: Format) -> int | None:
    """The least value whose coefficient needs q added or taken away."""
    if form.transform in CENTRED:
        return form.parameter + 1
    return form.modulus if form.transform in _REDUCING else None


def _bad_from(form: Format) -> int | None:
    if form.transform in CENTRED:
        return 2 * form.parameter + 1
    return form.modulus if form.transform is Transform.CHECKED else None


class Decoder(wiring.Component):
    """Unpacks `lanes` values per cycle.

    Most formats share one adder, which adds one of two constants to the value or its complement.

    Members
    -------
    format : In
        Its number in `formats`. Steady from a cycle before a polynomial until its end.
    i : In
        A packed value in each lane, with zeros above its width.
    o : Out
        Their coefficients, a cycle later. `last` is never set.
    bad : Out
        Belongs to the transfer on `o`: a checked value was out of range.
    """

    def __init__(self, formats: Mapping[int, Format], width: int, lanes: int) -> None:
        self._formats = {number: form for number, form in formats.items() if form.unpacks}
        self._width = width
        self._flipped = max((form.width for form in self._with(*CENTRED)), default=0)
        super().__init__(
            {
                "format": In(number_bits(formats)),
                "i": In(stream.Signature(data.ArrayLayout(width, lanes))),
                "o": Out(coefficients(width, lanes)),
                "bad": Out(1),
            }
        )

    def _with(self, *transforms: Transform) -> list[Format]:
        return [form for form in self._formats.values() if form.transform in transforms]

    def _constants(self, form: Format) -> dict[str, int]:
        q, flips = form.modulus or 0, form.transform in CENTRED
        offset = form.parameter + 1 - (1 << self._flipped) if flips else 0
        wrapped = offset + q * (flips - (form.transform in _REDUCING))
        return {
            _flag(form): 1,
            "adds": form.transform not in (Transform.COMPRESSED, Transform.T1),
            "flips": flips * ((1 << self._flipped) - 1),
            "offset": offset % (1 << self._width),
            "wrapped": wrapped % (1 << self._width),
        }

    def elaborate(self, platform: object) -> Module:
        m = Module()
        constants = recipe(m, self.format, self._formats, self._constants)
        m.d.comb += self.i.ready.eq(~self.o.valid | self.o.ready)
        with m.If(self.i.ready):
            m.d.sync += self.o.valid.eq(self.i.valid)

        def reaches(value: Value, limit_of: Any) -> Value:
            limits = ((form, limit_of(form)) for form in self._formats.values())
            return any_of(
                constants[_flag(form)] & at_least(value[: form.width], limit)
                for form, limit in limits
                if limit
            )

        bad = Signal(len(self.i.payload))
        m.d.comb += self.bad.eq(bad.any())
        moduli = sorted({form.modulus or 0 for form in self._with(Transform.COMPRESSED)})
        for value, x, flag in zip(self.i.payload, self.o.payload.lanes, bad, strict=True):
            offset = Mux(reaches(value, _wraps_from), constants.wrapped, constants.offset)
            terms = [(constants.adds.any(), (value ^ constants.flips) + offset)]
            terms += [
                (constants[_flag(form)], value << ROUNDED_BITS) for form in self._with(Transform.T1)
            ]
            decompressed = [self._decompress(m, constants, value, q) for q in moduli]
            with m.If(fires(self.i)):
                m.d.sync += x.eq(one_of(terms) | any_of(decompressed))
                m.d.sync += flag.eq(reaches(value, _bad_from))
        return m

    def _decompress(self, m: Module, constants: Any, value: Value, q: int) -> Value:
        """FIPS 203 (4.8), or zero under another format.

        With the value scaled up to q's top bit, one formula serves every d. The product has a term
        for each bit of q, of which the first and the last do not overlap.
        """
        top = q.bit_length() - 1
        aligned = Signal(top)
        m.d.comb += aligned.eq(
            one_of(
                (constants[_flag(form)], value[: form.width].shift_left(top - form.width))
                for form in self._with(Transform.COMPRESSED)
                if form.modulus == q
            )
        )
        product = Cat(aligned, aligned)
        for bit in range(1, top):
            term, half = aligned[: top * (q >> bit & 1)], int(bit == top - 1)
            if len(term) or half:  # the half that rounds enters as a carry
                upper = (Cat(half, product[bit:]) + Cat(half, term))[1:]
                m.d.comb += (total := Signal(2 * top + 1)).eq(Cat(product[:bit], upper))
                product = total
        return product[top:]
