"""The array on a real polynomial memory, with the test in the scoreboard's place."""

import operator
from itertools import combinations
from typing import NamedTuple

import pytest
from amaranth import Cat, Elaboratable, Module
from amaranth.lib.wiring import connect

from pqc_hw.gateware.engines.array.array import ALEArray
from pqc_hw.gateware.engines.array.moduli import Moduli
from pqc_hw.gateware.memory.geometry import Geometry
from pqc_hw.gateware.memory.polynomials import PolynomialMemory
from pqc_hw.gateware.op import TAG, OpLayout
from pqc_hw.params import N

from ....built_in import DSA_Q, FALCON_Q, KEM_Q, LANGUAGE
from ...harness import bench_of, paced, put, seeded, stall, watch
from ...memories import from_rows, row_writes, to_rows
from ...ops import without
from ...reference import intt, multiply_ntts, ntt
from ...values import residues

MODULI = Moduli((KEM_Q, FALCON_Q, DSA_Q), plain=True)
KEM, FALCON, DSA, PLAIN = range(4)
SLOTS = 8

POINTWISE = {
    "ADD": lambda a, b, d, value: a + b,
    "SUB": lambda a, b, d, value: a - b,
    "MUL": lambda a, b, d, value: a * b,
    "MAC": lambda a, b, d, value: d + a * b,
    "MOV": lambda a, b, d, value: a,
    "NEG": lambda a, b, d, value: -a,
    "SCALE": lambda a, b, d, value: a * value,
    "BAND": lambda a, b, d, value: a & b,
    "BOR": lambda a, b, d, value: a | b,
    "BXOR": lambda a, b, d, value: a ^ b,
}


class Step(NamedTuple):
    name: str
    d: int
    a: int
    b: int
    value: int

    def result(self, slots, q):
        a, b, d = slots[self.a], slots[self.b], slots.get(self.d, [0] * N)
        match self.name:
            case "NTT":
                poly = ntt(a, q)
            case "INTT":
                poly = intt(a, q)
            case "TWIST":
                poly = (x * pow(7, -j if self.value % 2 else j, q) for j, x in enumerate(a))
            case "BASEMUL":
                poly = multiply_ntts(a, b)
            case "BASEMAC":
                poly = map(operator.add, d, multiply_ntts(a, b))
            case name:
                poly = (POINTWISE[name](*each, self.value) for each in zip(a, b, d, strict=True))
        return [x % q for x in poly]


class ArrayWithMemory(Elaboratable):
    def __init__(self, radix, depth, groups, gating, *options):
        self.geometry = Geometry(radix, MODULI.width, SLOTS)
        self.op = OpLayout.of_engine(LANGUAGE if radix > 2 else without("twist"), "array")
        self.array = ALEArray(self.op, self.geometry, depth, gating, *options)
        self.memory = PolynomialMemory(self.geometry, groups, 1 + len(self.array.operands), 1)

    def elaborate(self, platform):
        m = Module()
        m.submodules.array, m.submodules.memory = self.array, self.memory
        connect(m, self.array.results, self.memory.write)
        for ours, theirs in zip(self.array.operands, self.memory.reads[1:], strict=True):
            connect(m, ours, theirs)
        return m

    async def load(self, ctx, slot, poly):
        port = row_writes(self.memory.shared_writes[0])
        for row, banks in enumerate(to_rows(poly, self.geometry)):
            await put(ctx, port, {"main": {"slot": slot, "row": row}, "banks": banks})

    async def fetch(self, ctx, slot):
        """Uses the first read port, so it also makes the array's reads wait."""
        port, rows = self.memory.reads[0], []
        for row in range(self.geometry.rows):
            await put(ctx, port.request, {"slot": slot, "row": row})
            rows.append(ctx.get(Cat(port.data)))
        return from_rows(rows, self.geometry)


def check(parameters, position, names, rng):
    """Runs the instructions `names` at once, as far as their slots allow, and checks each result.

    Slots 0 to 2 are the inputs. A result that has been checked may be an operand, or be replaced.
    """
    bench, dut = bench_of(ArrayWithMemory, *parameters)
    q, engine = MODULI.values[position], dut.array.engine
    slots = {slot: residues(rng, q) for slot in range(3)}
    running, retired = {}, []  # steps by tag, until they are checked; and tags

    def choose(name):
        """A step that conflicts with no running one, if there is any."""
        written = {step.d for step in running.values()}
        read = {slot for step in running.values() for slot in (step.a, step.b)}
        sources = sorted(set(slots) - written)
        targets = sorted(set(sources if "MAC" in name else range(SLOTS)) - written - read)
        if sources and targets and len(running) < len(TAG):
            a, b = rng.sample(sources * 2, 2)
            return Step(name, rng.choice(targets), a, b, rng.randrange(q))
        return None

    async def issue(ctx):
        ctx.set(dut.array.modulus, position)
        for slot, poly in slots.items():
            await dut.load(ctx, slot, poly)
        pace = paced(rng)
        for name in names:
            await stall(ctx, engine.issue, pace, rng)
            while not (step := choose(name)):
                await ctx.tick()
            tag = min(set(TAG) - set(running))
            running[tag], slots[step.d] = step, step.result(slots, q)
            operands = {role: getattr(step, role) for role in ("d", "a", "b", "value")}
            operands["last"] = step.value % 2
            await put(
                ctx, engine.issue, {"tag": tag, "code": dut.op.codes[name.lower()], **operands}
            )

    async def verify(ctx):
        for _ in names:
            while not retired:
                await ctx.tick()
            await ctx.tick()  # the scoreboard's own delay
            step = running[tag := retired.pop(0)]
            assert await dut.fetch(ctx, step.d) == slots[step.d], step
            del running[tag]

    retirements = watch(retired, engine.retire.valid, engine.retire.payload)
    limit = len(names) * ((dut.geometry.digits + 4) * dut.geometry.rows + 80)
    bench.run(issue, verify, background=[retirements], limit=limit)


@pytest.mark.parametrize(
    "depth", [5, *(pytest.param(n, marks=pytest.mark.slow) for n in (2, 3, 4))]
)
@seeded(1)
def test_a_result_may_be_used_as_soon_as_it_retires_early(depth, rng):
    bench, dut = bench_of(ArrayWithMemory, 16, depth, 4, "enable", "wide", 0, True)
    engine, slots = dut.array.engine, {slot: residues(rng, KEM_Q) for slot in range(2)}
    names = ["BASEMUL", "ADD", "NTT", "BASEMUL", "NTT", "SUB", "INTT", "BASEMUL", "INTT", "ADD"]

    async def chain(ctx):
        for slot, poly in slots.items():
            await dut.load(ctx, slot, poly)
        for name in names:
            slots[0] = Step(name, 0, 0, 1, 0).result(slots, KEM_Q)
            await put(ctx, engine.issue, {"code": dut.op.codes[name.lower()], "b": 1})
            await ctx.tick().until(engine.retire.valid)
        assert ctx.get(engine.draining)
        assert await dut.fetch(ctx, 0) == slots[0]
        assert not ctx.get(engine.draining)

    bench.run(chain, limit=700)


TRANSFORMS, BASE = ["NTT", "INTT"], ["BASEMUL", "BASEMAC"]
ARITHMETIC, LOGIC = list(POINTWISE)[:7], list(POINTWISE)[7:]
INSTRUCTIONS = {
    KEM: TRANSFORMS + BASE + ARITHMETIC,
    FALCON: TRANSFORMS + ARITHMETIC + ["TWIST"] * 4,
    DSA: TRANSFORMS + ARITHMETIC,
    PLAIN: ARITHMETIC + LOGIC,
}
QUICK = [(16, 5, 4, "enable", "wide", 0, True), (4, 3, 1, "enable", "packed", 1), (2, 2, 2, "none")]
SWEEP = [
    (radix, depth, 1 << depth % 3, "enable", ("wide", "packed")[depth % 2], depth // 6)
    for radix in (2, 4, 16)
    for depth in range(2, 8)
]


@pytest.mark.parametrize("position", INSTRUCTIONS, ids=MODULI.values)
@pytest.mark.parametrize(
    "parameters",
    QUICK + [pytest.param(each, marks=pytest.mark.slow) for each in SWEEP if each not in QUICK],
    ids=str,
)
@seeded(1)
def test_every_instruction_interleaved(parameters, position, rng):
    names = [name for name in INSTRUCTIONS[position] if name != "TWIST" or parameters[0] > 2]
    check(parameters, position, rng.sample(names, len(names)), rng)


@pytest.mark.parametrize(
    "parameters",
    [(16, 2, 4, "none", "packed"), (4, 7, 2, "none")]
    + [pytest.param(each, marks=pytest.mark.slow) for each in SWEEP],
    ids=str,
)
@seeded(1)
def test_each_kind_of_beat_follows_each_other(parameters, rng):
    kinds = ["NTT", "INTT", "BASEMUL", "MOV"]
    names = [name for first, second in combinations(kinds, 2) for name in (first, second, first)]
    check(parameters, KEM, names, rng)
