"""The codec's instructions that move or compare whole words of the buffer."""

from amaranth import Module, Mux, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...memory.buffer import WRITE_PORT
from ...op import OpLayout
from . import instructions as ins
from .block import WORD_PORT, WORDS


class WordMover(wiring.Component):
    """Runs the instructions of `RUNS`, a word per cycle. `pack` and `compare` only end here.

    An instruction on the block register turns that all the way round, whatever its size.

    Members
    -------
    op : In
        The instruction. It is taken when it is done, and is steady until then.
    coming : In
        The kind of instruction that `op` has in the next cycle.
    packed : In
        The words of `pack` and `compare`. Under any other instruction, the payload must be zero.
    words : In
        The instruction's span of the buffer, if it reads one.
    write : Out
        To the buffer. Its data is zero unless one of `RUNS` gives it some.
    block : Out
        To the block register.
    flag : In
        The codec's flag, which lets `select` write.
    differed : Out
        Pulses a cycle after a word that differs from the buffer's.
    """

    RUNS = (ins.load, ins.select, ins.store, ins.match_, ins.pack, ins.compare)

    def __init__(self, op: OpLayout) -> None:
        super().__init__(
            {
                "op": In(stream.Signature(op)),
                "coming": In(op.kind),
                "packed": In(stream.Signature(64)),
                "words": In(stream.Signature(64)),
                "write": Out(WRITE_PORT),
                "block": Out(WORD_PORT),
                "flag": In(1),
                "differed": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        op, write, block = self.op.payload, self.write, self.block
        from_packer, from_block, writes, loads, selects = (Signal() for _ in range(5))
        m.d.sync += [
            from_packer.eq(self.coming.is_any(ins.pack, ins.compare)),
            from_block.eq(self.coming.is_any(ins.store, ins.match_)),
            writes.eq(self.coming.is_any(ins.pack, ins.store)),
            loads.eq(self.coming.is_any(ins.load)),
            selects.eq(self.coming.is_any(ins.select)),
        ]

        index = Signal(7)  # a polynomial has at most 128 words
        inside = Signal(init=1)  # the span has that word
        offered, moves, reads = Signal(), Signal(), Signal()
        ends_span = index + 1 == op.size[3:11]
        m.d.comb += [
            offered.eq(self.op.valid & (self.packed.valid | ~from_packer)),
            moves.eq(offered & (Mux(writes, write.ready, self.words.valid) | ~inside)),
            reads.eq(moves & inside & ~writes),
            self.packed.ready.eq(moves),
            self.words.ready.eq(reads),
            write.valid.eq(offered & inside & writes),
            write.payload.addr.eq(op.address[3:] + index),
            write.payload.data.eq(self.packed.payload | Mux(from_block, block.first, 0)),
            write.payload.mask.eq(-1),
            block.turn.eq(moves & ~from_packer),
            block.replace.eq(self.op.valid & inside & (loads | selects & self.flag)),
            block.word.eq(self.words.payload),
            self.op.ready.eq(moves & Mux(from_packer, ends_span, index == WORDS - 1)),
        ]
        with m.If(self.op.ready):
            m.d.sync += [index.eq(0), inside.eq(1)]
        with m.Elif(moves):
            m.d.sync += [index.eq(index + 1), inside.eq(inside & ~ends_span)]
        differs = write.payload.data != self.words.payload
        m.d.sync += self.differed.eq(reads & (from_packer | from_block) & differs)
        return m
