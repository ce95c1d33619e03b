"""The codec as a whole, held to the model, with instructions that follow each other closely."""

from itertools import pairwise

import pytest

from pqc_hw.gateware.engines.codec.engine import Codec
from pqc_hw.gateware.memory.geometry import Geometry
from pqc_hw.isa.buffer import MemoryMap
from pqc_hw.isa.machine import Machine

from ....built_in import DSA_Q, KEM_Q, LANGUAGE, TABLE
from ...harness import bench_of, hold, seeded, send, watch
from ...memories import (
    from_rows,
    serve_reads,
    serve_row_reads,
    serve_row_writes,
    serve_writes,
    to_rows,
)
from ...ops import CODEC_OP
from ...values import residues
from .formats import NUMBERED, NUMBERS, WIDTH

SPAN = 1024  # each instruction has its own, and its own slot, so that none conflict


def codec(radix, lanes):
    return Codec(CODEC_OP, Geometry(radix, WIDTH, slots=16), lanes)


def run(shape, q, lines, rng, stalls=True):
    """Checks `lines`, each a mnemonic and its format, bound or size. Returns when each retired."""
    bench, dut = bench_of(codec, *shape)
    geometry = Geometry(shape[0], WIDTH, slots=16)
    model = Machine(LANGUAGE, len(lines), MemoryMap(0, 0, 0))
    model.modulus, model.flag, model.block = q, False, bytearray(32)
    model.slots = [residues(rng, q) for _ in lines]
    model.buffer = bytearray(rng.randbytes(SPAN * len(lines)))
    for n, (mnemonic, operand) in enumerate(lines):
        if mnemonic == "compare":  # random bytes would always differ
            TABLE["pack"].model(model, n, SPAN * n, NUMBERED[NUMBERS[operand]])
    slots, buffer = [to_rows(poly, geometry) for poly in model.slots], bytearray(model.buffer)

    ops, flags = [], []
    for n, (mnemonic, operand) in enumerate(lines):
        op = {"d": n, "a": n, "address": SPAN * n, "size": operand, "value": operand}
        values = {role: op.get(role) for role in TABLE[mnemonic].roles}
        op = values | {"code": CODEC_OP.codes[mnemonic], "tag": n % 4}
        if "variant" in values:
            values["variant"] = form = NUMBERED[NUMBERS[operand]]
            op |= {"variant": NUMBERS[operand], "size": form.size}
        TABLE[mnemonic].model(model, **values)
        ops.append(op)
        flags.append(model.flag)

    async def retirements(ctx):
        for n, flag in enumerate(flags):
            (tag,) = await ctx.tick().sample(retire.payload).until(retire.valid)
            assert (tag, ctx.get(dut.flag)) == (n % 4, flag), lines[n]

    retire, cycles, pace = dut.engine.retire, [], rng if stalls else None
    background = [
        hold(dut.q, q),
        watch(cycles, retire.valid),
        serve_reads(dut.reads[0], buffer, pace),
        serve_writes(dut.write, buffer, pace),
        serve_row_reads(dut.rows_in, slots, pace),
        serve_row_writes(dut.rows_out, slots, pace),
    ]
    bench.run(send(dut.engine.issue, ops, pace), retirements, background=background, limit=20_000)
    assert buffer == model.buffer
    assert [from_rows(rows, geometry) for rows in slots] == model.slots
    return cycles


@pytest.mark.parametrize(
    "shape", [(16, 4), *(pytest.param(s, marks=pytest.mark.slow) for s in [(4, 1), (4, 2), (4, 4)])]
)
@seeded(1)
def test_runs_of_instructions_under_stalls(shape, rng):
    lines = [
        *[("unpack", "z18")] * 2,
        ("compare", "t1"),
        *[("compare", "t0")] * 2,
        *[("makehint", "high6")] * 2,
        ("load", 8),
        *[("pack", "hint4")] * 2,
        ("select", 32),
        ("store", 24),
        ("match", 16),
        ("select", 16),
        ("store", 32),
    ]
    run(shape, DSA_Q, lines, rng)


@seeded(1)
def test_alike_instructions_leave_no_gap(rng):
    kinds = ("pack", "d10"), ("compare", "d4"), ("unpack", "mod12"), ("norm", 1665)
    lines = [*(each for each in kinds for _ in range(2)), ("norm", 1664)]
    first, *gaps = (b - a for a, b in pairwise([0, *run((16, 4), KEM_Q, lines, rng, False)]))
    assert first <= 72
    assert gaps[::2] == [64] * len(kinds)
    assert max(gaps) <= 70
    assert gaps[-1] > 64  # another bound must wait until the pipeline is empty
