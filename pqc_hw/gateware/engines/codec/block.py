"""The block register: 32 bytes, or a bit for each coefficient."""

from itertools import pairwise

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from ....isa.definition import BLOCK_BYTES
from ...lib.expressions import any_of, one_of

WORDS = BLOCK_BYTES // 8
SLICE = 16  # bits

WORD_PORT = wiring.Signature({"first": In(64), "turn": Out(1), "replace": Out(1), "word": Out(64)})
"""The register as a ring of words, from its user's side. A user turns it all the way round.

Members
-------
first
    The word whose turn it is, the lowest at first.
turn
    Moves on to the next at the clock edge.
replace
    With `turn`: `word` takes the place of `first`.
word
    The new word.
"""

SLICE_PORT = wiring.Signature(
    {
        "index": Out(range(8 * BLOCK_BYTES // SLICE)),
        "read": In(SLICE),
        "reads": Out(1),
        "write": Out(SLICE),
        "writes": Out(1),
    }
)
"""Likewise as slices. A user reads them all or writes them all, in order.

Members
-------
index
    Which slice, and zero between uses. Slice 0 has the lowest bits of the first byte.
read
    Its value, in the same cycle.
reads
    Pulses once for each slice, as the user is done with that.
write
    Its new value.
writes
    Pulses once for each slice, to write that.
"""


class BlockRegister(wiring.Component):
    """256 bits, which a reset clears. As a ring, only one word of it needs multiplexers.

    Members
    -------
    words : In
        A `WORD_PORT`.
    slices : In
        An array of `SLICE_PORT`. Of all the ports, one is in use at a time.
    sliced : In
        High while slices are written, and low while anything else is done. Synthesis keeps the
        small form of the multiplexers only if this comes from a register.
    """

    def __init__(self, slice_ports: int) -> None:
        ports = {"words": In(WORD_PORT), "slices": In(SLICE_PORT).array(slice_ports)}
        super().__init__(ports | {"sliced": In(1)})

    def elaborate(self, platform: object) -> Module:
        m = Module()
        ring = [Signal(64, name=f"word{n}") for n in range(WORDS)]
        within, choice = Signal(range(64 // SLICE)), Signal(SLICE)
        reads = any_of(port.reads for port in self.slices)
        writes = any_of(port.writes for port in self.slices)
        m.d.comb += [
            within.eq(any_of(port.index for port in self.slices)),
            self.words.first.eq(ring[0]),
            *(port.read.eq(ring[0].word_select(within, SLICE)) for port in self.slices),
            # It is the slice to write, or else chooses between two words: one LUT for each bit.
            choice.eq(
                one_of((port.writes, port.write) for port in self.slices)
                | self.words.replace.replicate(SLICE)
            ),
        ]

        turns = self.words.turn | reads & within.all()
        with m.If(turns | writes & ~within.any()):  # slices are gathered in the last word
            m.d.sync += [word.eq(behind) for word, behind in pairwise(ring)]
        for n in range(64 // SLICE):
            old, new, last = (w.word_select(n, SLICE) for w in (ring[0], self.words.word, ring[-1]))
            with m.If(turns | writes & (within == n)):
                m.d.sync += last.eq(Mux(self.sliced, choice, new & choice | old & ~choice))
        return m
