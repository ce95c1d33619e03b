"""The polynomial memory serves a whole butterfly group in one cycle, for every radix."""

from functools import reduce
from operator import xor

import pytest
from amaranth import Array, Cat, Signal

from pqc_hw.config import CHOICES
from pqc_hw.gateware.memory.geometry import Geometry
from pqc_hw.gateware.memory.polynomials import PolynomialMemory

from .prover import Proof


def holds(geometry, request, index):
    """An access holds the coefficients that differ only in `digit` from its row's in bank 0."""
    access, bits = request.payload, geometry.digit_bits
    row_digits = [access.row.word_select(n, bits) for n in range(geometry.digits - 1)]
    first = enumerate([reduce(xor, row_digits), *row_digits])
    agree = Cat((access.digit == n) | (index.word_select(n, bits) == digit) for n, digit in first)
    return request.valid & agree.all()


@pytest.mark.parametrize("radix", [radix for radix in CHOICES["radix"] if radix > 1])
def test_any_access_finds_a_coefficient_where_any_other_left_it(radix):
    """The array's ports never wait, and no write disturbs a coefficient that it does not hold."""
    geometry = Geometry(radix, width=1, slots=1)
    proof = Proof(dut := PolynomialMemory(geometry, groups=1, reads=1, shared_writes=1))
    read, write, bits = dut.reads[0], dut.write, geometry.digit_bits
    proof.assume(~dut.wipe.en & ~dut.shared_writes[0].request.valid)
    proof.claim(read.request.ready & write.request.ready)

    index, expected = proof.fixed(8), Signal()
    bank = reduce(xor, (index.word_select(n, bits) for n in range(geometry.digits)))
    with proof.m.If(holds(geometry, write.request, index)):
        proof.m.d.sync += expected.eq(Array(write.data)[bank])
    answered = proof.past(holds(geometry, read.request, index))
    proof.claim(Array(read.data)[bank] == proof.past(expected), when=answered)

    words = Array(proof.word(f"group0.bank{n}.memory", index[bits:]) for n in range(radix))
    proof.claim(words[bank] == expected)
    proof.prove(seen=answered & expected, depth=3)
