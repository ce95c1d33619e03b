"""HintBitPack and HintBitUnpack (FIPS 204, algorithms 20 and 21), one row at a time.

A hint list is omega indices, and then a running count for each row.
"""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...lib.expressions import any_of, below
from ...lib.streams import fires
from ...memory.buffer import READ_PORT, WRITE_PORT
from ...op import OpLayout
from . import instructions as ins
from .block import SLICE, SLICE_PORT


class HintCoder(wiring.Component):
    """Runs `gethint` and `puthint`.

    Members
    -------
    op : In
        The instruction. It is taken when it is done, and is steady until then.
    read, write : Out
        To the buffer: an access for each byte of the list, one at a time. Between instructions,
        the data to write is zero.
    block : Out
        To the block register, a slice per cycle at most.
    bad : Out
        Pulses at a flaw in the list, or at a hint that finds no room.
    working : Out
        High while it walks through the block register.
    """

    def __init__(self, op: OpLayout) -> None:
        super().__init__(
            {
                "op": In(stream.Signature(op)),
                "read": Out(READ_PORT),
                "write": Out(WRITE_PORT),
                "block": Out(SLICE_PORT),
                "bad": Out(1),
                "working": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        op, block = self.op.payload, self.block
        omega = op.value[:7]
        count = Signal(8)  # the hints so far, and so the offset of the next
        end = Signal(8)
        previous = Signal(signed(9), init=-1)  # the row's last index so far
        bits = Signal(SLICE)  # of the current slice: those found so far, or those still to write

        row_count = Signal(8)  # the offset of a row's count. This row's ends the span.
        has_room = Signal()
        offset = Signal(8)
        byte_in, byte_out = Signal(8), Signal(8)
        has_byte = Signal()
        asked = Signal()
        m.d.comb += [
            self.working.eq(block.index.any()),
            block.write.eq(bits),
            has_room.eq(below(count, omega)),
            self.read.request.payload.eq(op.address[3:] + offset[3:]),
            self.write.payload.addr.eq(self.read.request.payload),
            self.write.payload.data.eq(byte_out.replicate(8)),
            self.write.payload.mask.eq(1 << offset[:3]),
        ]
        with m.If(fires(self.read.request)):
            m.d.sync += asked.eq(1)
        with m.If(self.read.response.valid & asked):
            byte = self.read.response.payload.word_select(offset[:3], 8)
            m.d.sync += [byte_in.eq(byte), has_byte.eq(1), asked.eq(0)]

        lowest = Signal(range(SLICE))
        for n in reversed(range(SLICE)):
            with m.If(bits[n]):
                m.d.comb += lowest.eq(n)
        flips = Signal()  # a hint enters `bits` from the list, or leaves for it
        with m.If(flips):
            place = Mux(has_byte, byte_in[:4], lowest)
            m.d.sync += [bits.eq(bits ^ 1 << place), count.eq(count + 1)]

        def read() -> None:
            """Fill `byte_in`, unless it is full. Clearing `has_byte` consumes it."""
            m.d.comb += self.read.request.valid.eq(~asked & ~has_byte)

        def write(value: Any, when: Any = 1) -> None:
            m.d.comb += [byte_out.eq(value), self.write.valid.eq(when)]

        def take_slice() -> None:
            m.d.comb += block.reads.eq(1)
            m.d.sync += [bits.eq(block.read), block.index.eq(block.index + 1)]

        def finish() -> None:
            m.d.comb += self.op.ready.eq(1)
            m.d.sync += [count.eq(0), previous.eq(-1)]
            m.next = "idle"

        def begin() -> None:
            m.d.sync += row_count.eq(op.size - 1)
            with m.If(op.is_any(ins.puthint)):
                take_slice()
                m.next = "put"
            with m.Else():
                m.next = "get count"

        with m.FSM() as fsm:
            with m.State("idle"), m.If(self.op.valid):
                with m.If(op.row.any()):
                    m.d.sync += row_count.eq(op.size - 2)
                    m.next = "previous count"
                with m.Else():
                    begin()
            with m.State("previous count"):
                read()
                with m.If(has_byte):
                    m.d.sync += [count.eq(byte_in), has_byte.eq(0)]
                    begin()

            with m.State("get count"):
                read()
                with m.If(has_byte):
                    m.d.comb += self.bad.eq(below(byte_in, count) | below(omega, byte_in))
                    m.d.sync += [end.eq(Mux(self.bad, count, byte_in)), has_byte.eq(0)]
                    m.next = "get"
            with m.State("get"):
                with m.If(count != end):
                    read()
                with m.If(has_byte & ~below(previous, byte_in)):
                    m.d.comb += self.bad.eq(1)
                    m.d.sync += [end.eq(count), has_byte.eq(0)]
                with m.Elif(has_byte & (byte_in[4:] == block.index)):
                    m.d.comb += flips.eq(1)
                    m.d.sync += [previous.eq(byte_in), has_byte.eq(0)]
                with m.Elif(has_byte | (count == end)):
                    m.d.comb += block.writes.eq(1)
                    m.d.sync += [block.index.eq(block.index + 1), bits.eq(0)]
                    with m.If(block.index.all()):
                        m.next = "check padding"
            with m.State("check padding"):
                with m.If(op.last & has_room):
                    read()
                    with m.If(has_byte):
                        m.d.comb += self.bad.eq(byte_in.any())
                        m.d.sync += [count.eq(count + 1), has_byte.eq(0)]
                with m.Else():
                    finish()

            with m.State("put"):  # `block.index` is one slice ahead
                write(Cat(lowest, block.index - 1), when=bits.any() & has_room)
                with m.If(self.write.valid):
                    m.d.comb += flips.eq(self.write.ready)
                with m.Else():
                    m.d.comb += self.bad.eq(bits.any())
                    with m.If(block.index.any()):
                        take_slice()
                    with m.Else():
                        m.d.sync += bits.eq(0)
                        m.next = "put count"
            with m.State("put count"):
                write(count)
                with m.If(self.write.ready):
                    m.next = "pad"
            with m.State("pad"):
                write(0, when=op.last & has_room)
                with m.If(self.write.valid):
                    m.d.sync += count.eq(count + self.write.ready)
                with m.Else():
                    finish()

        at_count = any_of(fsm.ongoing(f"{verb} count") for verb in ("previous", "get", "put"))
        m.d.comb += offset.eq(Mux(at_count, row_count, count))
        return m
