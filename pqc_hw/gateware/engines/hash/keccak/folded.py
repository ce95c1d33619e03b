"""Keccak-f[1600] with a round spread over several cycles."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import wiring

from ....lib.expressions import any_of, lookup
from .permutation import PERMUTATION, ROUNDS, chi, named, parities, rho_pi, round_constants


class FoldedPermutation(wiring.Component):
    """A `Permutation` with logic for 64 / `folds` slices. It takes 25 `folds` + 1 cycles.

    Only rho crosses slices, and it is wiring. So a pass shifts the lanes through one round's chi
    and iota and the next one's theta, and ends with rho and pi. The first of the 25 passes absorbs
    in place of chi and iota, and the last has only those.

    Members
    -------
    start, keep, absorb, block, absorbed, busy, state
        See `PERMUTATION`. The block is `absorbed` `folds` cycles after `start`.
    """

    def __init__(self, folds: int) -> None:
        self._folds = folds
        super().__init__(PERMUTATION)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        width = 64 // self._folds
        fold = Signal(range(self._folds))
        passes = Signal(range(ROUNDS + 1))
        first, last = Signal(), Signal()
        absorbing = Signal(self._folds)  # a bit for the fold of `block` that enters
        constant = Signal(64)
        m.d.comb += constant.eq(lookup(passes, [0, *round_constants()]))

        def before_theta(name: str, old: list[Value], iota: Value, new: list[Value]) -> list[Value]:
            lanes = [Mux(first, a, b) ^ c for a, b, c in zip(old, chi(old), new, strict=True)]
            return named(m, name, [lanes[0] ^ iota, *lanes[1:]])

        entering = [
            any_of(Mux(now, lane.word_select(n, width), 0) for n, now in enumerate(absorbing))
            for lane in self.block
        ]
        low = [lane[:width] for lane in self.state]
        slices = before_theta("slices", low, constant.word_select(fold, width), entering)
        parity = named(m, "parity", parities(slices))

        # Theta needs the slice below. For slice 0 that is slice 63, which has not had its turn.
        entering = [lane[-1] & absorbing[0] for lane in self.block]
        top = before_theta("top", [lane[-1] for lane in self.state], constant[-1], entering)
        carried = Signal(5)
        below = Mux(fold.any(), carried, Cat(parities(top)))
        mixed = (parity[x - 1] ^ Cat(below[x - 4], parity[x - 4][:-1]) for x in range(5))
        theta = named(m, "theta", [Mux(last, 0, column) for column in mixed])
        shifted = [Cat(lane[width:], slices[n] ^ theta[n % 5]) for n, lane in enumerate(self.state)]
        moved = [shifted[source].rotate_left(by) for _, (source, by) in sorted(rho_pi().items())]

        m.d.comb += self.absorbed.eq(absorbing[-1])
        with m.If(self.busy):
            for lane, a, b in zip(self.state, moved, shifted, strict=True):
                m.d.sync += lane.eq(Mux(fold.all() & ~last, a, b))
            m.d.sync += [
                fold.eq(fold + 1),
                absorbing.eq(absorbing << 1),
                carried.eq(Cat(column[-1] for column in parity)),
            ]
            with m.If(fold.all()):
                m.d.sync += [passes.eq(passes + 1), first.eq(0), last.eq(passes == ROUNDS - 1)]
                m.d.sync += self.busy.eq(~last)
        with m.Elif(self.start):
            m.d.sync += [self.busy.eq(1), passes.eq(0), first.eq(1), absorbing.eq(self.absorb)]
        with m.If(self.start & ~self.busy & ~self.keep):
            m.d.sync += [lane.eq(0) for lane in self.state]
        return m
