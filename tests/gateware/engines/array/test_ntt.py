import pytest

from pqc_hw.gateware import NTT
from pqc_hw.params import N

from ....built_in import DSA_Q, KEM_Q
from ...harness import bench_of, receive, seeded, send
from ...reference import intt, ntt
from ...values import chunks, from_lanes, residues


def check(q, radix, lanes, depth, directions, rng, stalls):
    bench, dut = bench_of(NTT, q, radix=radix, lanes=lanes, depth=depth)
    payloads, expected = [], []
    for inverse in directions:
        poly = residues(rng, q)
        expected.append(intt(poly, q) if inverse else ntt(poly, q))
        poly = [x + q if x + q < 1 << q.bit_length() and rng.random() < 0.5 else x for x in poly]
        # Only the last transfer's bit counts.
        payloads += [{"lanes": group, "inverse": not inverse} for group in chunks(poly, lanes)]
        payloads[-1]["inverse"] = inverse
    sent, got = bench.run(
        send(dut.i, payloads, stalls), receive(dut.o, len(payloads), stalls), limit=10_000
    )
    assert from_lanes(got.payloads) == expected
    return sent, got


@pytest.mark.parametrize(
    ("q", "radix", "lanes", "depth"),
    [
        (KEM_Q, 2, 2, 2),
        (DSA_Q, 2, 1, 7),
        (KEM_Q, 4, 1, 3),
        (DSA_Q, 4, 4, 6),
        (KEM_Q, 16, 16, 4),
        (DSA_Q, 16, 1, 2),
    ],
)
@seeded(1)
def test_both_directions(q, radix, lanes, depth, rng):
    check(q, radix, lanes, depth, [True, False], rng, stalls=rng)


@pytest.mark.parametrize(("radix", "cycles"), [(2, 1102), (4, 318), (16, 86)])
@seeded(1)
def test_the_documented_latency(radix, cycles, rng):
    lanes = radix // 2
    sent, got = check(DSA_Q, radix, lanes, 5, [False], rng, stalls=None)
    first = sent.cycles[-1] + cycles
    assert sent.cycles == list(range(N // lanes))
    assert got.cycles == list(range(first, first + N // lanes))
