from itertools import pairwise

import pytest

from pqc_hw.config import KECCAK_CYCLES
from pqc_hw.gateware import Sponge
from pqc_hw.gateware.engines.hash.keccak.sliced_sponge import SlicedSponge

from ....harness import bench_of, paced, receive, seeded, send, transfers
from ....reference import digest
from ....values import from_pieces, pieces

# FIPS 202's rate and digest size, in bytes.
FUNCTIONS = {
    "SHA3_224": (144, 28),
    "SHA3_256": (136, 32),
    "SHA3_384": (104, 48),
    "SHA3_512": (72, 64),
    "SHAKE128": (168, None),
    "SHAKE256": (136, None),
}
VARIANTS = {
    "round": lambda: Sponge(1),
    "double-round": lambda: Sponge(2),
    "folded": lambda: Sponge(folds=4),
    "sliced": SlicedSponge,
}


def requests(jobs, rng=None):
    """The pieces of each job: a function's name, a message and an output length."""
    return [
        # Only the last piece's length counts.
        piece | {"function": Sponge.Function[name], "length": length if piece["last"] else 1}
        for name, message, length in jobs
        for piece in pieces(message, rng)
    ]


def check(jobs, rng, variant="round"):
    bench, sponge = bench_of(VARIANTS[variant])
    expected = [digest(*job) for job in jobs]
    words = [piece for output in expected for piece in pieces(output)]
    sent, got = bench.run(
        send(sponge.i, requests(jobs, rng), rng), receive(sponge.o, len(words), rng), limit=50_000
    )
    assert from_pieces(got.payloads) == expected
    assert [word.size for word in got.payloads] == [word["size"] for word in words]
    return sent, got


@pytest.mark.parametrize("name", FUNCTIONS)
@seeded(1)
def test_messages_around_the_rate(name, rng):
    rate, size = FUNCTIONS[name]
    lengths = [0, 7, 8, rate - 8, rate - 1, rate, rate + 1, 2 * rate - 1]
    check([(name, rng.randbytes(length), size or 32) for length in lengths], rng)


@seeded(1)
def test_the_sliced_sponge_around_the_rate(rng):
    jobs = [("SHA3_512", rng.randbytes(length), 64) for length in (0, 64, 70, 71, 72, 73)]
    check([*jobs, ("SHAKE128", bytes(167), 0), ("SHAKE128", bytes(1), 169)], rng, "sliced")


@pytest.mark.slow
@pytest.mark.parametrize("variant", ["double-round", "sliced"])
@pytest.mark.parametrize("name", FUNCTIONS)
@seeded(1)
def test_every_message_length(name, variant, rng):
    for first in range(0, 360, 20):
        check([(name, rng.randbytes(first + n), 28) for n in range(20)], rng, variant)


@pytest.mark.parametrize("name", ["SHAKE128", "SHAKE256"])
@seeded(1)
def test_outputs_around_the_rate(name, rng):
    rate, _ = FUNCTIONS[name]
    lengths = [0, 1, 8, 9, rate - 1, rate, rate + 1, 2 * rate, 2 * rate + 8]
    check([(name, rng.randbytes(5), length) for length in lengths], rng)


@pytest.mark.parametrize("variant", VARIANTS)
@seeded(2)
def test_a_mix_of_functions(variant, rng):
    jobs = [
        (name, rng.randbytes(rng.randrange(200)), FUNCTIONS[name][1] or rng.randrange(300))
        for name in rng.sample(sorted(FUNCTIONS), len(FUNCTIONS))
    ]
    check(jobs, rng, variant)


@pytest.mark.parametrize("variant", VARIANTS)
@seeded(1)
def test_skip_ends_an_output_and_spares_the_next(variant, rng):
    bench, sponge = bench_of(VARIANTS[variant])
    # Of two blocks of 17 words: at each end of each block, and anywhere.
    counts = [1, 17, 18, 34, rng.randint(1, 34), 33, 2]
    jobs = [("SHAKE256", rng.randbytes(rng.randrange(150)), 8 * 34) for _ in counts]

    async def take(ctx):
        source = transfers(ctx, sponge.o, paced(rng))
        for job, count in zip(jobs, counts, strict=True):
            for n, expected in enumerate(pieces(digest(*job))[:count], 1):
                ctx.set(sponge.skip, n == count)
                while (word := await anext(source)) is None:
                    pass
                assert word.data == expected["data"]

    bench.run(send(sponge.i, requests(jobs, rng), rng), take)


def gaps(cycles):
    return {later - earlier for earlier, later in pairwise(cycles)}


@pytest.mark.parametrize(("variant", "period"), [("round", 24), ("double-round", 12)])
def test_short_messages_take_a_permutation_each(variant, period):
    sent, got = check([("SHA3_256", bytes([n] * 32), 32) for n in range(4)], None, variant)
    assert got.cycles[0] - sent.cycles[3] == period + 3
    assert gaps(got.cycles[::4]) == {period}


def test_the_sliced_sponge_gives_a_block_for_each_permutation():
    _, got = check([("SHAKE128", bytes(34), 2 * 168)] * 2, None, "sliced")
    assert gaps(got.cycles[::21]) == {KECCAK_CYCLES["sliced"]}


def test_blocks_take_a_permutation_each():
    rate, _ = FUNCTIONS["SHAKE128"]
    sent, got = check([("SHAKE128", bytes(4 * rate), 2 * rate), ("SHAKE128", b"", 8)], None)
    assert gaps(sent.cycles[2 * rate // 8 : -1 : rate // 8]) == {24}
    assert gaps(got.cycles[:: rate // 8]) == {24}


@seeded(1)
def test_fields_that_were_left_out_or_are_too_large(rng):
    bench, sponge = bench_of(VARIANTS["round"])
    jobs = [("SHA3_512", bytes(80), 0), ("SHA3_256", b"abc", 33), ("SHA3_224", bytes(9), 1 << 20)]
    payloads = []
    for job in jobs:
        first, *later = requests([job])
        payloads += [first, *(each | {"function": Sponge.Function.SHAKE128} for each in later)]
    payloads[0]["size"] = 15
    _, got = bench.run(send(sponge.i, payloads, rng), receive(sponge.o, 16, rng))
    expected = [digest(name, message, FUNCTIONS[name][1]) for name, message, _ in jobs]
    assert from_pieces(got.payloads) == expected
