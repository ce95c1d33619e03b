"""Collecting a message into padded blocks, while the permutation works on the block before."""

from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, enum, stream, wiring
from amaranth.lib.wiring import In, Out

from .....params import SPONGES
from ....lib.expressions import select
from ....lib.streams import BYTES, fires

Function: Any = enum.Enum("Function", [f.name.upper().replace("-", "_") for f in SPONGES], start=0)

BLOCK_WORDS = max(each.rate for each in SPONGES) // 8
MESSAGE = data.StructLayout({**BYTES.members, "function": Function, "length": 32})
"""A piece of a message for a sponge.

Members
-------
data, size, last
    See `BYTES`.
function
    The hash function, the same in each piece.
length
    In the last piece: the bytes of output.
"""
CHAINED_MESSAGE = data.StructLayout({**MESSAGE.members, "repeats": 8})
"""Likewise, for a sponge that runs chains.

Members
-------
data, size, last, function, length
    See `MESSAGE`.
repeats
    In the last piece: how often to hash again, as in the instruction `chain`.
"""
BLOCK = data.StructLayout({"first": 1, "last": 1, "rate": 8, "length": 32, "repeats": 8})
"""What goes with a block of a message.

Members
-------
first, last
    It begins the message, or ends it and so has the padding.
rate
    Its bytes.
length
    With `last`: the bytes of output.
repeats
    How often it is still to come again.
"""
CHAIN_WORDS = 4  # in the longest output that can be hashed again


class Absorber(wiring.Component):
    """Takes a piece of the message per cycle, and a cycle more if the last one fills a word.

    Members
    -------
    i : In
        The message. Nothing is taken while a block waits.
    o : Out
        A `BLOCK`, from the cycle after its last word.
    words : Out
        Belongs to that: the block's lanes, and zero past the rate.
    digest : In
        With `chains`, it is taken after a block that has `repeats`. That comes again a cycle later,
        with this in place of its message's end.
    wrong_length : Out
        High until a reset, once a message to repeat had another length than a chain's.
    """

    def __init__(self, chains: bool = False) -> None:
        self._chains = chains
        super().__init__(
            {
                "i": In(stream.Signature(CHAINED_MESSAGE if chains else MESSAGE)),
                "digest": In(stream.Signature(data.ArrayLayout(64, CHAIN_WORDS))),
                "o": Out(stream.Signature(BLOCK, payload_init={"first": 1})),
                "words": Out(64).array(BLOCK_WORDS),
                "wrong_length": Out(1),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        piece, block = self.i.payload, self.o.payload
        words = [Signal(64, name=f"word{n}") for n in range(BLOCK_WORDS)]
        index = Signal(range(BLOCK_WORDS))
        carry = Signal(56)  # the bytes that do not fill a word yet
        carried = Signal(range(8))
        padding = Signal()  # the last word is still to be written
        late_suffix = Signal(8)  # for which the last piece had no room

        # The suffix follows the last piece's bytes, and its word is written even if not full.
        size, suffix = Signal.like(piece.size), Signal(8)
        own_suffix = Mux(piece.last, select(piece.function, (each.suffix for each in SPONGES)), 0)
        octets = (
            Mux(size > n, piece.data.word_select(n, 8), Mux(size == n, suffix, 0)) for n in range(8)
        )
        merged = Signal(120)
        total = carried + size
        m.d.comb += [
            size.eq(Mux(padding, 0, piece.size)),
            suffix.eq(Mux(padding, late_suffix, own_suffix)),
            merged.eq(carry | Cat(octets) << Cat(Const(0, 3), carried)),
            self.i.ready.eq(~self.o.valid & ~padding & ~self.digest.ready),
        ]
        pads = padding & ~self.o.valid | fires(self.i) & piece.last & ~total[3]
        rate = select(piece.function, (each.rate for each in SPONGES))

        with m.If(fires(self.i)):
            m.d.sync += [
                carry.eq(Mux(total[3], merged[64:], merged)),
                carried.eq(total),
                padding.eq(piece.last),
                late_suffix.eq(Mux(size[3], own_suffix, 0)),
                block.rate.eq(rate),
                block.length.eq(piece.length),
            ]
        with m.If(pads | fires(self.i) & total[3]):
            m.d.sync += [index.eq(index + 1), self.o.valid.eq(pads | (index + 1 == rate >> 3))]
            for n, word in enumerate(words):
                with m.If(index == n):
                    m.d.sync += word.eq(merged)
        with m.If(pads):
            m.d.sync += [carry.eq(0), carried.eq(0), padding.eq(0), block.last.eq(1)]
        if self._chains:
            with m.If(pads):
                m.d.sync += (whole_words := Signal()).eq(total == 0)
            fits = block.first & whole_words & (index == 2 * block.length[3:6] + 5)
            self._repeat(m, words, pads, fits)
        with m.If(fires(self.o) & ~block.repeats.any()):
            m.d.sync += [word.eq(0) for word in words]
            m.d.sync += [
                self.o.valid.eq(0),
                index.eq(0),
                block.first.eq(block.last),
                block.last.eq(0),
            ]

        m.submodules.final_bit = final_bit = Module()  # the closing 1 of pad10*1
        for n, (output, word) in enumerate(zip(self.words, words, strict=True)):
            if any(each.rate == 8 * (n + 1) for each in SPONGES):
                word = word | (block.last & (block.rate == 8 * (n + 1))) << 63
            final_bit.d.comb += output.eq(word)
        return m

    def _repeat(self, m: Module, words: list[Signal], pads: Value, fits: Value) -> None:
        """The message is a seed, an address of 4 words that ends with a count, and a value."""
        block = self.o.payload
        repeats = Signal.like(block.repeats)  # a block before the padding's is not repeated
        with m.If(fires(self.i)):
            m.d.sync += repeats.eq(self.i.payload.repeats)
        with m.If(pads):
            m.d.sync += block.repeats.eq(Mux(self.i.ready, self.i.payload.repeats, repeats))
        with m.If(fires(self.o) & block.repeats.any()):
            m.d.sync += [self.o.valid.eq(0), self.digest.ready.eq(1)]
            m.d.sync += self.wrong_length.eq(self.wrong_length | ~fits)
        with m.If(fires(self.digest)):
            m.d.sync += [self.o.valid.eq(1), self.digest.ready.eq(0)]
            m.d.sync += block.repeats.eq(block.repeats - 1)
            for size in range(1, CHAIN_WORDS + 1):
                count, value = words[size + 3][-8:], words[size + 4 :][:size]
                with m.If(block.length[3:6] == size):
                    m.d.sync += count.eq(count + 1)
                    m.d.sync += [word.eq(self.digest.payload[n]) for n, word in enumerate(value)]
