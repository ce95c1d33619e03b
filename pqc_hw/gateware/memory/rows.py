"""Between the memory's rows and streams of a few coefficients, in the order of their indices.

The sampler and the codec move whole rows, so they need a port only every few cycles.
"""

from amaranth import Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from ...params import N
from ..lib.expressions import at_least, select, select_of_four, xor_permute
from ..lib.streams import fires
from .geometry import Geometry


def coefficients(width: int, lanes: int) -> stream.Signature:
    """A stream in which a polynomial is 256 / `lanes` transfers.

    Members
    -------
    lanes
        The next coefficients, with the lowest index in lane 0.
    last
        They end the polynomial.
    """
    return stream.Signature(data.StructLayout({"lanes": data.ArrayLayout(width, lanes), "last": 1}))


def _locate(geometry: Geometry, lanes: int, index: Value) -> tuple[Value, Value, Value, Value]:
    """For transfer `index`: its row, whether it ends it, its run of banks, and their swizzle."""
    lane_bits = lanes.bit_length() - 1
    within, row = index[: geometry.digit_bits - lane_bits], index[geometry.digit_bits - lane_bits :]
    swizzle = geometry.swizzle(row)[: geometry.digit_bits]
    return row, within.all(), within ^ swizzle[lane_bits:], swizzle[:lane_bits]


class RowWriter(wiring.Component):
    """Collects each polynomial into rows, and writes them.

    Members
    -------
    slot : In
        Where it goes. It is read with each transfer on `i`.
    i : In
        The polynomial. Its transfers are counted, and `last` is ignored.
    port : Out
        To the memory. A row is offered a cycle after the transfer that completes it.
    done : Out
        Pulses as the last row is taken.
    """

    def __init__(self, geometry: Geometry, lanes: int) -> None:
        self._geometry, self._lanes = geometry, lanes
        super().__init__(
            {
                "slot": In(range(geometry.slots)),
                "i": In(coefficients(geometry.width, lanes)),
                "port": Out(geometry.write_port),
                "done": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        request = self.port.request
        index = Signal(range(N // self._lanes))
        row, ends_row, run, swizzle = _locate(self._geometry, self._lanes, index)
        lanes = xor_permute(list(self.i.payload.lanes), swizzle)

        m.d.comb += [
            self.i.ready.eq(~request.valid | request.ready),
            self.done.eq(fires(request) & request.payload.row.all()),
        ]
        with m.If(request.ready):
            m.d.sync += request.valid.eq(0)
        with m.If(fires(self.i)):
            m.d.sync += [
                index.eq(index + 1),
                request.valid.eq(ends_row),
                request.payload.slot.eq(self.slot),
                request.payload.row.eq(row),
            ]
            for bank, word in enumerate(self.port.data):
                with m.If(run == bank // self._lanes):
                    m.d.sync += word.eq(lanes[bank % self._lanes])
        return m


class RowReader(wiring.Component):
    """Streams out polynomials.

    It holds one row, and asks for the next in time to arrive as that one leaves. If a stall comes
    in between, it asks again. A row takes at least 2 cycles, so more than half the radix in `lanes`
    gains nothing.

    Members
    -------
    start : In
        A stream of slots. One is taken once all rows of the last have arrived.
    port : Out
        To the memory, one read at a time.
    o : Out
        Each slot's polynomial, from 4 cycles after `start` if the memory is prompt.
    """

    def __init__(self, geometry: Geometry, lanes: int) -> None:
        self._geometry, self._lanes = geometry, lanes
        super().__init__(
            {
                "start": In(stream.Signature(range(geometry.slots))),
                "port": Out(geometry.read_port),
                "o": Out(coefficients(geometry.width, lanes)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        g, lanes, request = self._geometry, self._lanes, self.port.request
        runs = g.radix // lanes  # transfers in a row
        index = Signal(range(N // lanes))
        # These steer every bit of the multiplexers, so they are worked out a transfer ahead.
        _, _, next_run, next_swizzle = _locate(g, lanes, (index + 1)[: len(index)])
        run, swizzle = Signal(range(runs)), Signal(range(lanes))
        lower = Signal(init=1)
        within = index[: len(run)]
        ends_row = within.all()

        held = [Signal(g.width, name=f"held{bank}") for bank in range(g.radix)]
        reading = Signal()  # some rows of the slot have yet to arrive
        arriving, has_row = Signal(), Signal()
        sends, accepts = Signal(), Signal()
        m.d.comb += [
            self.start.ready.eq(~reading),
            sends.eq(has_row & (~self.o.valid | self.o.ready)),
            accepts.eq(arriving & (~has_row | sends & ends_row)),
        ]

        row = request.payload.row
        goes_on = Mux(reading, ~(accepts & row.all()), self.start.valid)
        near_end = at_least(within, max(runs - 3, 0))
        due = Mux(accepts, runs <= 2, ~has_row | sends & near_end)  # at most two transfers remain
        m.d.sync += [
            reading.eq(goes_on),
            request.valid.eq(Mux(request.valid, ~request.ready, goes_on & due)),
            arriving.eq(fires(request)),
        ]
        with m.If(fires(self.start)):
            m.d.sync += request.payload.slot.eq(self.start.payload)

        columns = [held[lane::lanes] for lane in range(lanes)]
        chosen = [
            select_of_four(run, lower, column) if runs == 4 else select(run, column)
            for column in columns
        ]
        with m.If(self.o.ready):
            m.d.sync += self.o.valid.eq(0)
        with m.If(sends):
            m.d.sync += [
                index.eq(index + 1),
                run.eq(next_run),
                lower.eq(~next_run[1:2].any()),
                swizzle.eq(next_swizzle),
                has_row.eq(~ends_row),
                self.o.valid.eq(1),
                self.o.payload.last.eq(index.all()),
            ]
            for lane, value in zip(self.o.payload.lanes, xor_permute(chosen, swizzle), strict=True):
                m.d.sync += lane.eq(value)
        with m.If(accepts):
            m.d.sync += [has_row.eq(1), row.eq(row + 1)]
            m.d.sync += [word.eq(self.port.data[bank]) for bank, word in enumerate(held)]
        return m
