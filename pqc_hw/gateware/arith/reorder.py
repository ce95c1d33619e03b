"""Between the memory's banks and the array's lanes."""

from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ...isa.ring import reverse_bits
from ...params import KEM_Q
from ..memory.geometry import Geometry
from .beat import Kind, beat_layout, is_transform
from .passes import OPERANDS

_BASE_WIDTH = KEM_Q.bit_length()


def _reverse_if(condition: Value, lanes: Sequence[Value]) -> list[Value]:
    bits = len(lanes).bit_length() - 1
    return [Mux(condition, lanes[reverse_bits(n, bits)], lane) for n, lane in enumerate(lanes)]


def _bank_is_odd(geometry: Geometry, beat: Any) -> Value:
    """Which bank of each pair a base-case beat's results belong to."""
    return geometry.swizzle(beat.target.row)[0] ^ beat.odd


class Gather(wiring.Component):
    """Collects a beat's operands as they are read. Lane n is bank n, but in a forward NTT.

    `beat_out` follows `beat` by 2 cycles, and the operands follow that by one. A base case on
    pairs a, b and c gets, for its even and odd results, y = (a0, a1), w = (b0, b1) and then
    (b1, b0), x = (c0, 0) and then (0, c1); each pair is in the order of its banks.
    """

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        beat, width, radix = beat_layout(geometry), geometry.width, geometry.radix
        super().__init__(
            {
                "beat": In(beat),
                "reads": In(len(OPERANDS)),
                "scalar": In(width),
                "granted": In(len(OPERANDS)),
                "data": In(width).array(len(OPERANDS), radix),
                "beat_out": Out(beat),
                **{name: Out(width).array(radix) for name in OPERANDS},
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        g, beat = self._geometry, self.beat_out

        def later(value: Any, name: str) -> Any:
            m.d.sync += (register := Signal.like(value, name=name)).eq(value)
            return register

        m.d.sync += beat.eq(later(self.beat, "reading"))
        _, has_w, has_x = later(later(self.reads, "reads1"), "reads2")
        scalar = later(later(self.scalar, "scalar1"), "scalar2")

        y, w, x = held = [[Signal(g.width, name=name) for _ in range(g.radix)] for name in OPERANDS]
        for arriving, words, banks in zip(
            later(self.granted, "arriving"), held, self.data, strict=True
        ):
            with m.If(arriving):
                m.d.sync += [word.eq(bank) for word, bank in zip(words, banks, strict=True)]

        base = beat.kind == Kind.BASE
        y = _reverse_if(beat.kind == Kind.FORWARD, y)
        with m.If(beat.valid):
            for n in range(g.radix):
                low = Mux(beat.odd, w[n ^ 1], w[n])[:_BASE_WIDTH]
                adds = has_x & (~base | (_bank_is_odd(g, beat) == n % 2))
                m.d.sync += [
                    self.y[n].eq(y[n]),
                    self.w[n].eq(Mux(has_w, Cat(low, w[n][_BASE_WIDTH:]), scalar)),
                    self.x[n].eq(Mux(adds, x[n], 0)),
                ]
        return m


class Scatter(wiring.Component):
    """Puts a beat's results in bank order, and writes each complete row in the next cycle."""

    def __init__(self, geometry: Geometry) -> None:
        self._geometry = geometry
        width, radix = geometry.width, geometry.radix
        super().__init__(
            {
                "beat": In(beat_layout(geometry)),
                "transformed": In(width).array(radix),
                "pointwise": In(width).array(radix),
                "base": In(_BASE_WIDTH).array(radix // 2),
                "port": Out(geometry.write_port),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        g, beat, request = self._geometry, self.beat, self.port.request
        transformed = _reverse_if(beat.kind == Kind.FORWARD, self.transformed)

        base, point = beat.kind == Kind.BASE, beat.kind == Kind.POINT
        halved = point & (g.radix == 2)
        complete = Mux(base, beat.odd, ~halved | beat.half)
        m.d.sync += request.valid.eq(beat.valid & complete)
        with m.If(beat.valid):
            m.d.sync += request.payload.eq(beat.target)
            for n, word in enumerate(self.port.data):
                with m.If(
                    Mux(base, _bank_is_odd(g, beat) == n % 2, ~halved | (beat.half == n % 2))
                ):
                    other = Mux(base, self.base[n // 2], self.pointwise[n])
                    m.d.sync += word.eq(Mux(is_transform(beat), transformed[n], other))
        return m
