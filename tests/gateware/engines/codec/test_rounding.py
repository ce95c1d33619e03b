"""Each division, in Python's integers, on every input that could tell it from its definition."""

import pytest
from dilithium_py.utilities.utils import decompose

from pqc_hw.gateware.engines.codec.rounding import COARSE_BITS, divisions
from pqc_hw.isa.encodings import Transform

from ....built_in import DSA_Q, FORMATS, KEM_Q
from .formats import OTHER_MODULI, encode

STEP = 1 << COARSE_BITS
# Both ends of each run of inputs that share an operand.
RUN_ENDS = [x for start in range(0, DSA_Q, STEP) for x in (start, start + 1) if x < DSA_Q]


def each_format(transform):
    forms = [form for form in FORMATS if form.transform is transform]
    return pytest.mark.parametrize("form", forms, ids=lambda form: form.name)


def quotients(form, operands, among=FORMATS):
    fit = divisions(among)[form]
    return [operand * fit.factor + fit.addend >> fit.shift for operand in operands]


def coarse_quotients(form):
    return quotients(form, [x // STEP * 2 + (x % STEP > 0) for x in RUN_ENDS])


@each_format(Transform.COMPRESSED)
def test_compress(form):
    found = [quotient % 2**form.width for quotient in quotients(form, range(KEM_Q))]
    assert found == [encode(form, x) for x in range(KEM_Q)]


@each_format(Transform.T1)
def test_power2round(form):
    assert coarse_quotients(form) == [encode(form, x) for x in RUN_ENDS]


@each_format(Transform.HIGH)
def test_decompose(form):
    parts = (DSA_Q - 1) // (2 * form.parameter)
    for x, quotient in zip(RUN_ENDS, coarse_quotients(form), strict=True):
        high, low = decompose(x, 2 * form.parameter, DSA_Q)
        assert (quotient // 2 % parts, quotient % 2) == (high, low > 0), x


@pytest.mark.parametrize("q", [257, 7681, 12289, pytest.param(64513, marks=pytest.mark.slow)])
def test_compress_under_other_moduli(q):
    for form in (formats := OTHER_MODULI[(q,)].formats.values()):
        if form.transform is Transform.COMPRESSED:
            found = quotients(form, range(q), formats)
            # The nearest integer to x 2^d / q, which is never a tie since q is odd.
            assert all(2 * abs(y * q - (x << form.width)) < q for x, y in enumerate(found))
