import pytest
from amaranth import Cat, Elaboratable, Module
from amaranth.lib.wiring import connect
from dilithium_py.ml_dsa import ML_DSA_44, ML_DSA_65

from pqc_hw.gateware.engines.codec.block import BlockRegister
from pqc_hw.gateware.engines.codec.hints import HintCoder
from pqc_hw.params import N

from ...harness import bench_of, seeded, send, watch
from ...memories import serve_reads, serve_writes
from ...ops import CODEC_OP
from ...values import join, split
from .hint_lists import MALFORMED, hints, listed, packed_by_oracle

ADDRESS = 16
SCHEMES = pytest.mark.parametrize("dsa", [ML_DSA_44, ML_DSA_65], ids=["44", "65"])


class CoderWithBlock(Elaboratable):
    def __init__(self):
        self.coder, self.block = HintCoder(CODEC_OP), BlockRegister(1)

    def elaborate(self, platform):
        m = Module()
        m.submodules.coder, m.submodules.block = self.coder, self.block
        connect(m, self.coder.block, self.block.slices[0])
        m.d.comb += self.block.sliced.eq(self.coder.block.writes)
        return m

    async def exchange(self, ctx, bits):
        """Puts `bits` in the block register, and returns what it held."""
        port, words = self.block.words, []
        for word in split(join(bits, 1), 64, 4):
            ctx.set(port.word, word)
            ctx.set(Cat(port.turn, port.replace), 0b11)
            words.append(ctx.get(port.first))
            await ctx.tick()
        ctx.set(Cat(port.turn, port.replace), 0)
        return split(join(words, 64), 1, N)


def run(dsa, code, packed, rows, rng):
    """An instruction on each of `rows`. Returns the list, the rows, and whether any was bad."""
    bench, dut = bench_of(CoderWithBlock)
    margin = rng.randbytes(ADDRESS)
    buffer, flaws = bytearray(margin + packed + margin), []

    async def task(ctx):
        results = []
        for row, bits in enumerate(rows):
            await dut.exchange(ctx, bits)
            op = {"address": ADDRESS, "value": dsa.omega, "row": row, "last": row == dsa.k - 1}
            await send(dut.coder.op, [op | {"code": code, "size": dsa.omega + row + 1}], rng)(ctx)
            results.append(await dut.exchange(ctx, bits))
        return results

    background = [
        serve_reads(dut.coder.read, buffer, rng),
        serve_writes(dut.coder.write, buffer, rng),
        watch(flaws, dut.coder.bad),
    ]
    (results,) = bench.run(task, background=background)
    assert buffer[:ADDRESS] == buffer[-ADDRESS:] == margin
    return buffer[ADDRESS:-ADDRESS], results, bool(flaws)


def unpack(dsa, packed, rng):
    """The rows of a list, or None if it is refused."""
    after, rows, bad = run(dsa, CODEC_OP.codes["gethint"], packed, [[1] * N] * dsa.k, rng)
    assert after == packed
    return None if bad else rows


def pack(dsa, rows, rng):
    """The list for `rows`, or None if they are refused."""
    packed, after, bad = run(
        dsa, CODEC_OP.codes["puthint"], rng.randbytes(dsa.omega + dsa.k), rows, rng
    )
    assert after == rows
    return None if bad else packed


@SCHEMES
@seeded(1)
def test_well_formed_lists(dsa, rng):
    for count in 0, rng.randrange(dsa.omega), dsa.omega:
        rows = hints(dsa, count, rng)
        packed = packed_by_oracle(dsa, rows)
        assert pack(dsa, rows, rng) == packed
        assert unpack(dsa, packed, rng) == rows


@SCHEMES
@seeded(1)
def test_more_than_omega_hints_are_refused(dsa, rng):
    assert pack(dsa, hints(dsa, dsa.omega + 1, rng), rng) is None
    assert pack(dsa, [[1] * N] * dsa.k, rng) is None


@pytest.mark.parametrize("flaw", MALFORMED)
@seeded(1)
def test_malformed_lists_are_refused(flaw, rng):
    assert unpack(ML_DSA_44, MALFORMED[flaw], rng) is None


@seeded(1)
def test_an_index_may_repeat_across_an_empty_row(rng):
    empty, fifth = split(0, 1, N), split(1 << 5, 1, N)
    assert unpack(ML_DSA_44, listed([5, 5], [0, 1, 1, 2]), rng) == [empty, fifth, empty, fifth]


@seeded(6)
def test_a_list_with_a_changed_byte_gets_the_oracles_verdict(rng):
    dsa = ML_DSA_65
    packed = bytearray(packed_by_oracle(dsa, hints(dsa, dsa.omega - 5, rng)))
    packed[rng.randrange(len(packed))] ^= 1 << rng.randrange(8)
    try:
        vector = dsa._unpack_h(packed)
        expected = [vector[row, 0].coeffs for row in range(dsa.k)]
    except ValueError:
        expected = None
    assert unpack(dsa, packed, rng) == expected
