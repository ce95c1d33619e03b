from itertools import combinations
from typing import NamedTuple

import pytest
from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In

from pqc_hw.gateware.control.scoreboard import Scoreboard, describe
from pqc_hw.gateware.op import OpLayout

from ...built_in import LANGUAGE, TABLE
from ..harness import CYCLE, bench_of, hold, paced, seeded, send, transfers, watch

OP, ENGINES = OpLayout.decoded(LANGUAGE), ("hash", "array", "codec")
MNEMONICS = {e: [name for name, each in TABLE.items() if each.engine == e] for e in ENGINES}


class Described(wiring.Component):
    """The scoreboard, taking plain instructions."""

    def __init__(self, overlap):
        self.board = Scoreboard(LANGUAGE, overlap, slots=128, words=5)
        self.engines = [getattr(self.board.engines, name) for name in ENGINES]
        super().__init__({"i": In(stream.Signature(OP))})

    def elaborate(self, platform):
        m = Module()
        m.submodules.board = board = self.board
        m.d.comb += [
            board.i.payload.eq(describe(m, self.i.payload)),
            board.i.valid.eq(self.i.valid),
            self.i.ready.eq(board.i.ready),
        ]
        return m


class Op(NamedTuple):
    mnemonic: str
    fields: dict

    @classmethod
    def random(cls, rng, number):
        """It has few slots and addresses to choose from, and its `number` as its value."""
        fields = {role: rng.choice([0, 1, 64, 127]) for role in "dab"}
        fields |= {"address": 8 * rng.randrange(4), "size": rng.choice([1, 8, 9, 16])}
        return cls(rng.choice(MNEMONICS[rng.choice(ENGINES)]), fields | {"value": number})

    @property
    def definition(self):
        return TABLE[self.mnemonic]

    @property
    def payload(self):
        return self.fields | {"code": OP.codes[self.mnemonic]}

    def places(self, roles):
        slots = {("slot", self.fields[role]) for role in roles & set("dab")}
        span = range(self.fields["address"], self.fields["address"] + self.fields["size"])
        octets = {("byte", n) for n in span if roles & {"address", "seed"}}
        return slots | octets | roles & {"streams"}

    def disturbs(self, other):
        touched = other.places(other.definition.reads | other.definition.writes)
        return bool(self.places(self.definition.writes) & touched)

    def conflicts(self, other):
        return self.disturbs(other) or other.disturbs(self)


def engine(port, ops, issued, retired, rng):
    """An endless task that retires its instructions in any order, and notes the cycles."""

    async def task(ctx):
        running = []
        async for op in transfers(ctx, port.issue, paced(rng)):
            if op is not None:
                assert op.value not in issued and op.tag not in {each.tag for each in running}
                assert op.code == port.issue.payload.shape().codes[ops[op.value].mnemonic]
                issued[op.value] = ctx.get(CYCLE) - 1
                running.append(op)
            ctx.set(port.retire.valid, retires := bool(running) and rng.random() < 0.25)
            if retires:
                op = running.pop(rng.randrange(len(running)))
                ctx.set(port.retire.payload, op.tag)
                retired[op.value] = ctx.get(CYCLE)

    return task


@pytest.mark.parametrize("overlap", [False, True])
@seeded(4)
def test_an_instruction_waits_for_those_that_it_conflicts_with(overlap, rng):
    bench, dut = bench_of(Described, overlap)
    ops, issued, retired = [Op.random(rng, number) for number in range(50)], {}, {}

    async def task(ctx):
        await send(dut.i, [op.payload for op in ops], rng)(ctx)
        await ctx.tick().until(~dut.board.busy.as_value().any())
        assert len(retired) == len(ops)

    bench.run(task, background=[engine(port, ops, issued, retired, rng) for port in dut.engines])
    for (early, first), (late, second) in combinations(enumerate(ops), 2):
        if first.conflicts(second) or not overlap:
            assert retired[early] < issued[late], (first, second)
        if first.definition.engine == second.definition.engine:
            assert issued[early] < issued[late]


@seeded(200)
def test_only_a_conflict_holds_an_instruction_up(rng):
    bench, dut = bench_of(Described, True)
    first, second, issued = Op.random(rng, 0), Op.random(rng, 1), []
    ports = [port.issue for port in dut.engines]

    async def task(ctx):
        await send(dut.i, [first.payload, second.payload])(ctx)
        await ctx.tick().repeat(4)

    background = [hold(port.ready, 1) for port in ports]
    background += [watch(issued, port.valid, port.payload.value) for port in ports]
    bench.run(task, background=background)
    assert issued == ([0] if first.conflicts(second) else [0, 1]), (first, second)


def test_a_waiting_instruction_is_issued_in_the_cycle_after_the_retirement():
    bench, dut = bench_of(Described, True)
    port = dut.board.engines.array

    async def task(ctx):
        ctx.set(port.issue.ready, 1)
        await send(dut.i, [{"code": OP.codes["ntt"]}] * 2)(ctx)
        await ctx.tick().repeat(3)
        ctx.set(port.retire.valid, 1)
        assert not ctx.get(port.issue.valid)
        await ctx.tick()
        assert ctx.get(port.issue.valid)

    bench.run(task)
