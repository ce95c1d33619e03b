"""The sponge as a block of its own."""

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import connect, flipped

from .....params import HASHES
from ....lib.expressions import at_least
from ....lib.streams import fires
from .absorber import Function
from .f1600 import require_variant
from .sponge import WordSponge


class Sponge(wiring.Component):
    """SHA3-224, SHA3-256, SHA3-384, SHA3-512, SHAKE128 and SHAKE256, of one message after another.

    Its arguments are those of `KeccakF1600`. A `function` is such as `Sponge.Function.SHA3_256`,
    and a `length` is below 2^32. The empty message is one piece of size 0. For SHAKE, a `length` of
    0 gives one empty word. An output's bytes above `size` mean nothing.

    From an idle sponge, the output of a message shorter than a block starts a permutation and at
    most 3 cycles after its last piece. The next block or message loads meanwhile, so short hashes
    follow each other a permutation apart. At one round per cycle, so do the blocks of SHAKE128.

    Members
    -------
    i : In
        A stream. A message is any number of pieces: the low `size` bytes of `data`, first byte
        lowest, and at most 8. The first piece gives the `function`, and the one marked `last` the
        `length` of the output in bytes. For SHA-3, 0 or more than the digest's size means that
        size.
    o : Out
        A stream of each output, with `data`, `size` and `last`: whole words and then the rest,
        marked `last`.
    skip : In
        A word taken from `o` while this is high ends that output early.
    """

    Function = Function

    def __init__(self, rounds_per_cycle: int = 1, *, folds: int = 1) -> None:
        require_variant(rounds_per_cycle, folds)  # a part that refused would warn that it is unused
        self._sponge = WordSponge(rounds_per_cycle, folds)
        super().__init__(self._sponge.signature)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.sponge = inner = self._sponge
        connect(m, flipped(self), inner)
        given, piece = self.i.payload, Signal.like(self.i.payload)
        m.d.comb += [piece.eq(given), inner.i.payload.eq(piece)]
        begun, function = Signal(), Signal(Function)
        with m.If(fires(self.i)):
            m.d.sync += [begun.eq(~given.last), function.eq(piece.function)]
        m.d.comb += [
            piece.function.eq(Mux(begun, function, given.function)),
            piece.size.eq(Mux(given.size[3], 8, given.size)),
        ]
        for number, each in enumerate(HASHES):
            if size := each.digest_size:
                whole = (given.length == 0) | at_least(given.length, size)
                with m.If((piece.function == number) & whole):
                    m.d.comb += piece.length.eq(size)
        return m
