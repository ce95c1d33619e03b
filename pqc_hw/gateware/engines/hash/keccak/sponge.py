"""The sponge: SHA3-224, SHA3-256, SHA3-384, SHA3-512, SHAKE128 and SHAKE256."""

from amaranth import Cat, Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ....lib.expressions import select
from ....lib.streams import BYTES, fires
from .absorber import BLOCK_WORDS, CHAINED_MESSAGE, MESSAGE, Absorber
from .control import SpongeControl
from .f1600 import variant


class WordSponge(wiring.Component):
    """Hashes one message after another.

    One block fills and another drains while the permutation runs, so with prompt neighbours it
    never waits, even between messages. With `chains` it runs WOTS+ chains (FIPS 205 algorithm 5),
    at a permutation and a cycle a step.

    Members
    -------
    i : In
        A piece of a `MESSAGE` per cycle, or with `chains` of a `CHAINED_MESSAGE`.
    o : Out
        Each output, a word per cycle: whole words and then the rest, marked `last`.
    skip : In
        A word taken while this is high ends that output early.
    wrong_length
        With `chains`: see `Absorber`.
    """

    def __init__(self, rounds_per_cycle: int, folds: int, chains: bool = False) -> None:
        self._permutation, self._chains = variant(rounds_per_cycle, folds), chains
        pieces = stream.Signature(CHAINED_MESSAGE if chains else MESSAGE)
        ports = {"i": In(pieces), "o": Out(stream.Signature(BYTES)), "skip": In(1)}
        super().__init__(ports | ({"wrong_length": Out(1)} if chains else {}))

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.absorber = absorber = Absorber(self._chains)
        m.submodules.permutation = permutation = self._permutation
        connect(m, flipped(self.i), absorber.i)
        m.submodules.block = wires = Module()
        wires.d.comb += [permutation.block[n].eq(word) for n, word in enumerate(absorber.words)]
        if self._chains:
            m.d.comb += absorber.digest.valid.eq(~permutation.busy)
            m.d.comb += absorber.digest.payload.eq(Cat(permutation.state))
            m.d.comb += self.wrong_length.eq(absorber.wrong_length)

        m.submodules.control = control = SpongeControl()
        m.d.comb += [
            control.block.valid.eq(absorber.o.valid),
            control.block.payload.eq(absorber.o.payload),
            control.busy.eq(permutation.busy),
            control.skip.eq(self.skip),
            permutation.start.eq(control.start),
            permutation.keep.eq(control.keep),
            permutation.absorb.eq(control.absorb),
            absorber.o.ready.eq(permutation.absorbed),
        ]

        # The block that drains. Each word in turn moves to the first place, which is the output.
        words = [Signal(64, name=f"word{n}") for n in range(BLOCK_WORDS)]
        index = Signal(range(BLOCK_WORDS))
        m.d.comb += [
            self.o.valid.eq(control.o.valid),
            self.o.payload.data.eq(words[0]),
            self.o.payload.size.eq(control.o.payload.size),
            self.o.payload.last.eq(control.o.payload.last),
            control.o.ready.eq(self.o.ready),
        ]
        with m.If(fires(self.o)):
            m.d.sync += [words[0].eq(select(index, words[1:])), index.eq(index + 1)]
        with m.If(control.copies):
            m.d.sync += [word.eq(permutation.state[n]) for n, word in enumerate(words)]
            m.d.sync += index.eq(0)
        return m
