"""One sequential unit on a `Span`, with stand-ins for the memories."""

from collections import defaultdict
from dataclasses import dataclass, field

from amaranth import Elaboratable, Module, ResetInserter
from amaranth.lib.wiring import connect

from pqc_hw.gateware.sequential.span import Span
from pqc_hw.params import N

from ..harness import bench_of, put, watch
from ..memories import serve_reads, serve_writes

ADDRESS = 16


class Rig(Elaboratable):
    def __init__(self, make, *arguments):
        self.unit, self.span = make(*arguments), Span()

    def elaborate(self, platform):
        m = Module()
        op = self.unit.op
        m.submodules.unit = ResetInserter(~op.valid)(self.unit)
        m.submodules.span = ResetInserter(~op.valid)(self.span)
        if hasattr(self.unit, "span"):
            connect(m, self.unit.span, self.span.port)
        m.d.comb += [self.span.address.eq(op.payload.address), self.span.size.eq(op.payload.size)]
        return m


@dataclass
class State:
    """What an instruction works on. `octets` stand in the buffer between two margins."""

    octets: bytes = b""
    slots: dict = field(default_factory=dict)
    block: list = field(default_factory=lambda: [0] * N)
    bad: bool = False


def serve_cells(unit, port, slots):
    """A single-port RAM, whose output a write spoils."""

    async def task(ctx):
        signals = unit.op.valid, port.slot, port.index, port.read, port.write, port.value
        async for _, _, valid, slot, index, read, write, value in ctx.tick().sample(*signals):
            if valid and write:
                assert not read
                slots[slot][index] = value
                ctx.set(port.data, -1)
            elif valid and read:
                ctx.set(port.data, slots[slot][index])

    return task


def run(make, mnemonic, state, rng, *, tasks=lambda unit: [], **operands):
    """Runs an instruction on the unit that `make` describes, and returns the new `State`.

    `tasks` gives the endless tasks that serve the unit's other ports.
    """
    bench, rig = bench_of(Rig, *make)
    unit, margin, flaws = rig.unit, rng.randbytes(ADDRESS), []
    buffer, block = bytearray(margin + state.octets + margin), list(state.block)
    slots = defaultdict(lambda: [1] * N, {slot: list(poly) for slot, poly in state.slots.items()})
    order = {"hits": {mnemonic: 1}, "address": ADDRESS, "size": len(state.octets), **operands}

    async def issue(ctx):
        ctx.set(unit.op.payload, order)
        await ctx.tick()
        await put(ctx, unit.op, order)
        await ctx.tick().repeat(2)

    background = [
        serve_reads(rig.span.read, buffer, rng),
        serve_writes(rig.span.write, buffer, rng),
        *tasks(unit),
    ]
    for name, contents in ("cells", slots), ("block", {0: block}):
        if hasattr(unit, name):
            background.append(serve_cells(unit, getattr(unit, name), contents))
    if hasattr(unit, "bad"):
        background.append(watch(flaws, unit.bad & unit.op.valid))
    bench.run(issue, background=background, limit=20_000)
    assert buffer[:ADDRESS] == buffer[-ADDRESS:] == margin
    return State(bytes(buffer[ADDRESS:-ADDRESS]), dict(slots), block, bool(flaws))
