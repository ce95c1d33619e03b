"""The scalar registers."""

from collections.abc import Mapping
from itertools import pairwise

from amaranth import Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ...isa.operands import SCALARS
from ..tech.ram import WIPE, Ram

GIVEN = 4  # registers to which a command gives a value


class Scalars(wiring.Component):
    """r0 to r7, in a small RAM for each port. `widths` has the bits that each port reads.

    Members
    -------
    start : In
        Pulses with r1 to r4. The rest become zero. Register n has its value n cycles later.
    filling : Out
        High from the cycle after that until all have theirs. Nothing may be written meanwhile.
    write : In
        Pulses to give register `index` a `value` at the clock edge. r0 stays zero.
    indices : In
        A register for each port.
    values : Out
        Their values, in the same cycle.
    wipe : In
        Clears them.
    """

    def __init__(self, widths: Mapping[str, int]) -> None:
        self._widths = widths
        write = data.StructLayout({"index": range(SCALARS), "value": 32})
        super().__init__(
            {
                "start": In(stream.Signature(data.ArrayLayout(32, GIVEN), always_ready=True)),
                "filling": Out(1),
                "write": In(stream.Signature(write, always_ready=True)),
                "indices": In(data.StructLayout(dict.fromkeys(widths, range(SCALARS)))),
                "values": Out(data.StructLayout(widths)),
                "wipe": In(WIPE),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        start, write = self.start, self.write.payload
        first, *others = start.payload
        waiting = [Signal(32, name=f"waiting{n}") for n in range(GIVEN - 1)]
        unfilled = Signal(range(SCALARS))  # the next register to fill, or 0
        m.d.sync += [value.eq(behind) for value, behind in pairwise(waiting)]
        m.d.sync += waiting[-1].eq(0)
        m.d.sync += unfilled.eq(unfilled + self.filling)
        with m.If(start.valid):
            m.d.sync += [value.eq(given) for value, given in zip(waiting, others, strict=True)]
            m.d.sync += unfilled.eq(2)

        en, index, value = Signal(), Signal.like(unfilled), Signal(32)
        m.d.comb += [
            self.filling.eq(unfilled.any()),
            en.eq(start.valid | self.filling | self.write.valid & write.index.any()),
            index.eq(Mux(start.valid, 1, Mux(self.filling, unfilled, write.index))),
            value.eq(Mux(start.valid, first, Mux(self.filling, waiting[0], write.value))),
        ]
        for name, width in self._widths.items():
            m.submodules[name] = ram = Ram(width, SCALARS, asynchronous=True)
            connect(m, flipped(self.wipe), ram.wipe)
            m.d.comb += [
                ram.write.en.eq(en),
                ram.write.addr.eq(index),
                ram.write.data.eq(value),
                ram.read.addr.eq(self.indices[name]),
                self.values[name].eq(ram.read.data),
            ]
        return m
