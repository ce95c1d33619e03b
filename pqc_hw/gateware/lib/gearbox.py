"""Between words and chunks of another size, least significant bit first.

The chunk size is an input, one of a fixed set. It stays constant through a run of chunks, which
begins with a word. So a size that is a multiple of 8 never needs a shift by 4, and each step of a
shifter is only as wide as the sizes that use it.
"""

from collections.abc import Collection
from math import gcd

from amaranth import Cat, Module, Mux, Signal, Value, signed
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped
from amaranth.utils import exact_log2

from .streams import fires


def _granule_bits(word: int, sizes: Collection[int]) -> int:
    """All offsets are multiples of 2 to this power."""
    return gcd(word, *sizes).bit_length() - 1


def _reach(word: int, sizes: Collection[int], limit: int) -> int:
    """How far a chunk can reach from an offset below `limit`, if its offsets can be that fine."""
    return max(size + limit - gcd(word, size) for size in sizes if gcd(word, size) <= limit)


class Unpacker(wiring.Component):
    """Words to chunks. It moves a word or a chunk in every cycle.

    Members
    -------
    size : In
        The bits in a chunk: one of `sizes`. Steady from a run's first word to its last chunk.
    clear : In
        Pulses to drop the bits left over, and a word that is taken in that cycle.
    i : In
        The words. One is taken only when the next chunk needs it.
    o : Out
        The chunks, each a cycle after the word that completes it. A chunk stands in the top `size`
        bits of the payload, where it takes least shifting; `lanes` picks it out.
    """

    def __init__(self, sizes: Collection[int], word: int = 64) -> None:
        self._sizes, self._word = sizes, word
        super().__init__(
            {
                "size": In(range(max(sizes) + 1), init=max(sizes)),
                "clear": In(1),
                "i": In(stream.Signature(word)),
                "o": Out(stream.Signature(max(sizes))),
            }
        )

    def lanes(self, count: int, width: int) -> list[Value]:
        """The output as `count` values of `width` bits, for when `size` is their product."""
        chunk = self.o.payload[-count * width :]
        return [chunk.word_select(lane, width) for lane in range(count)]

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word, sizes = self._word, self._sizes
        granule = _granule_bits(word, sizes)
        bits = Signal(_reach(word, sizes, word))  # the newest word is at the top
        # These two count granules. The slack is the level less one chunk. It is less than a word,
        # since one enters only when it is needed.
        level = Signal(range((len(bits) >> granule) + 1))
        slack = Signal(signed(len(level) + 1), init=-1)

        # Coarse steps first, so that each multiplexer is narrower than the last.
        window = bits
        for step in reversed(range(granule, exact_log2(word))):
            width = _reach(word, sizes, 1 << step)
            top = Mux(slack[step - granule], window[: -(1 << step)][-width:], window[-width:])
            shifted = Signal.like(window, name=f"shifted{step}")
            m.d.comb += shifted.eq(Cat(window[:-width], top))
            window = shifted
        size, spare = self.size[granule:], Signal.like(slack, init=0)
        m.d.comb += [
            spare.eq(slack - size),
            self.o.payload.eq(window[-max(sizes) :]),
            self.o.valid.eq(~slack[-1]),
            self.i.ready.eq(~self.o.valid | self.o.ready & spare[-1]),
        ]

        added = fires(self.i).shift_left(exact_log2(word) - granule)
        m.d.sync += [
            level.eq(Mux(fires(self.o), slack, level) + added),
            slack.eq(Mux(fires(self.o), spare, level - size) + added),
        ]
        with m.If(fires(self.i)):
            m.d.sync += bits.eq(Cat(bits[word:], self.i.payload))
        with m.If(self.clear):
            m.d.sync += [level.eq(0), slack.eq(-1)]
        return m


class Packer(wiring.Component):
    """Chunks to words. It moves a chunk or a word in every cycle.

    Members
    -------
    size : In
        The bits in the chunk on `i`: one of `sizes`. It may change only between whole words.
    i : In
        The chunks. One stands in the low `size` bits of the payload, and the bits above must be
        zero.
    o : Out
        The words, each a cycle after the chunk that completes it. Bits that fill no word stay
        behind. With none, the payload is zero.
    """

    def __init__(self, sizes: Collection[int], word: int = 64) -> None:
        self._sizes, self._word = sizes, word
        super().__init__(
            {
                "size": In(range(max(sizes) + 1), init=max(sizes)),
                "i": In(stream.Signature(max(sizes))),
                "o": Out(stream.Signature(word)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        word, sizes = self._word, self._sizes
        if 2 * max(sizes) <= word:
            return self._in_halves(m)
        granule = _granule_bits(word, sizes)
        bits = Signal(_reach(word, sizes, word))
        level = Signal(range((len(bits) >> granule) + 1))  # in granules
        offset, words = level[: exact_log2(word) - granule], level[exact_log2(word) - granule :]
        m.d.comb += [
            self.o.payload.eq(bits),
            self.o.valid.eq(words.any()),
            self.i.ready.eq(~self.o.valid | self.o.ready & ~words[1:].any()),
        ]

        # Fine steps first, for the same reason.
        m.d.comb += (placed := Signal.like(bits)).eq(self.i.payload)
        for step, shifts in enumerate(offset, granule):
            width = _reach(word, sizes, 1 << step) + (1 << step)
            low = Mux(shifts, placed.shift_left(1 << step), placed)[:width]
            shifted = Signal.like(placed, name=f"shifted{step}")
            m.d.comb += shifted.eq(Cat(low, placed[width:]))
            placed = shifted
        with m.If(fires(self.i) | fires(self.o)):
            kept = Cat(offset, Mux(self.o.valid, words - 1, 0))
            m.d.sync += [
                bits.eq(Mux(self.o.valid, bits >> word, bits) | Mux(fires(self.i), placed, 0)),
                level.eq(kept + Mux(fires(self.i), self.size[granule:], 0)),
            ]
        return m

    def _in_halves(self, m: Module) -> Module:
        """Half words keep up with chunks this short, and take a smaller shifter."""
        m.submodules.halves = halves = Packer(self._sizes, self._word // 2)
        connect(m, flipped(self.i), halves.i)
        low, has_low = Signal(self._word // 2), Signal()
        m.d.comb += [
            halves.size.eq(self.size),
            halves.o.ready.eq(~has_low | self.o.ready),
            self.o.valid.eq(halves.o.valid & has_low),
            self.o.payload.eq(Cat(low, halves.o.payload)),
        ]
        with m.If(fires(halves.o)):
            m.d.sync += [low.eq(halves.o.payload), has_low.eq(1)]
        with m.If(fires(self.o)):
            m.d.sync += [low.eq(0), has_low.eq(0)]
        return m
