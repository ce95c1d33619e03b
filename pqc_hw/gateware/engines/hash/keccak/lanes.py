"""Keccak-f[1600] a lane per cycle, with the state in RAM."""

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, memory, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ....lib.expressions import lookup
from ....lib.streams import next_index
from ....tech.ram import WIPE, Ram
from .permutation import ROUNDS, rho_pi, round_constants

# A step names the words to read, and says what to do with those that the step before it read.
# Lanes and columns are numbered from 1, since word 0 of each RAM stays zero.
_STEP = data.StructLayout(
    {"lane": 5, "column": 3, "rotation": 6, "adds": 1, "new_lane": 5, "new_column": 3}
)


def _round() -> list[dict[str, int]]:
    steps: list[dict[str, int]] = [{}]

    def read(lane: int, column: int, **use: int) -> None:
        steps[-1] |= {"lane": lane + 1, "column": column}
        steps.append(use)

    # Theta. In this order, each column's parity and the one before it give a D.
    columns = [0, 2, 4, 1, 3, 0]
    for x in columns:
        for y in range(5):
            read(x + 5 * y, 0, adds=y > 0)
    # Rho, pi and chi. A row's first two lanes are read again for its last two results.
    for row in range(0, 25, 5):
        for x in range(7):
            source, rotation = rho_pi()[row + x % 5]
            read(source, source % 5 + 1, rotation=rotation, new_lane=(row + x - 1) * (x >= 2))
    for n, x in enumerate(columns[:-1]):
        steps[5 * n + 11]["new_column"] = (x + 1) % 5 + 1
    return steps


STEPS = len(_round())


class LanePermutation(wiring.Component):
    """Permutes in 24 rounds of `STEPS` cycles. Between permutations it gives a byte at a time.

    Members
    -------
    start : In
        Pulses to begin, while it is not busy.
    busy : Out
        High from the next cycle until the state is permuted.
    position : In
        A byte of the state. For a read or a write, it must be steady from the cycle before, and
        that cycle must not write.
    writing : In
        The byte is to be changed, and not read. It must be as steady.
    clearing : In
        A write zeroes the byte. It must be as steady.
    octet : Out
        The byte, unless `writing`.
    write : In
        Pulses to XOR `change` into it.
    change : In
        Belongs to that.
    wipe : In
        Clears the RAMs. That must have happened once.
    """

    start: In(1)
    busy: Out(1)
    position: In(range(200))
    writing: In(1)
    clearing: In(1)
    octet: Out(8)
    write: In(1)
    change: In(8)
    wipe: In(WIPE)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        m.submodules.state = state = Ram(64, 64, granularity=8)  # rounds alternate between halves
        m.submodules.theta = theta = Ram(64, 8)
        m.submodules.steps = rom = memory.Memory(shape=_STEP, depth=STEPS + 1, init=[{}, *_round()])
        for ram in (state, theta):
            connect(m, flipped(self.wipe), ram.wipe)

        port = rom.read_port()
        step = port.data
        number, round_ = Signal(range(STEPS + 1)), Signal(range(ROUNDS))
        m.d.sync += [number.eq(port.addr), self.busy.eq(port.addr.any())]
        with m.If(number == STEPS):
            m.d.comb += port.addr.eq(round_ != ROUNDS - 1)
            m.d.sync += round_.eq(next_index(round_, ROUNDS))
        with m.Elif(self.busy | self.start):
            m.d.comb += port.addr.eq(number + 1)

        lane = Mux(self.busy, 0, self.position[3:] + 1)[:5]
        byte = self.position[:3]
        lowering = Signal(3)  # the rotation, in bytes, that brings `octet` to the bottom
        m.d.sync += lowering.eq(Mux(self.busy | self.start | self.writing, 0, -byte))
        m.d.comb += [
            state.read.addr.eq(Cat(step.lane | Mux(self.clearing, 0, lane), round_[0])),
            theta.read.addr.eq(step.column),
        ]
        # A change enters here, where the LUTs have an input to spare. Nothing rotates it.
        change = Mux(self.writing & ~self.busy, self.change, 0).replicate(8)
        mixed = state.read.data ^ theta.read.data ^ change
        newest = _rotate_left(m, mixed, step.rotation | lowering << 3)

        last, older = Signal(64), Signal(64)  # zero between permutations, so chi passes `newest`
        with m.If(~self.busy):
            m.d.sync += [last.eq(0), older.eq(0)]
        with m.Elif(step.adds):
            m.d.sync += last.eq(last ^ newest)
        with m.Else():
            m.d.sync += [last.eq(newest), older.eq(last)]

        iota = Mux(step.new_lane == 1, lookup(round_, round_constants()), 0)
        m.d.comb += [
            self.octet.eq(newest),
            state.write.en.eq(step.new_lane.any().replicate(8) | self.write << byte),
            state.write.addr.eq(Cat(step.new_lane | lane, self.busy & ~round_[0])),
            state.write.data.eq(older ^ ~last & newest ^ iota),
            theta.write.en.eq(step.new_column.any()),
            theta.write.addr.eq(step.new_column),
            theta.write.data.eq(older ^ last.rotate_left(1)),
        ]
        return m


def _rotate_left(m: Module, lane: Value, amount: Value) -> Value:
    for level, bit in enumerate(amount[:6]):
        rotated = Signal(64, name=f"rotated{level}")
        m.d.comb += rotated.eq(Mux(bit, lane.rotate_left(1 << level), lane))
        lane = rotated
    return lane
