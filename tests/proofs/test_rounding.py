"""The codec's arithmetic on every coefficient, against the formulas of FIPS 203 and FIPS 204."""

import pytest
from amaranth import Const, Mux

from pqc_hw.gateware.engines.codec.decoder import Decoder
from pqc_hw.gateware.engines.codec.encoder import Encoder
from pqc_hw.isa.encodings import Transform

from ..built_in import DSA_Q, FORMATS, KEM_Q
from ..gateware.engines.codec.formats import NUMBERED, NUMBERS, WIDTH
from .prover import Proof

SLOW = pytest.mark.slow
QUICK = ("d11", "key12", "eta2", "hint6")  # the rest run in `make proofs`


def each_of(forms):
    cases = (pytest.param(f, id=f.name, marks=[] if f.name in QUICK else SLOW) for f in forms)
    return pytest.mark.parametrize("form", list(cases))


def centred(x, modulus):
    """x mod± modulus."""
    rest = x % modulus
    return Mux(rest > modulus // 2, rest - modulus, rest)


def decompose(x, gamma2):
    """Algorithm 36."""
    low = centred(x, 2 * gamma2)
    high = x // (2 * gamma2) + (low < 0)  # (x - low) / (2 gamma2)
    wraps = x - low == DSA_Q - 1
    return Mux(wraps, 0, high), Mux(wraps, low - 1, low)


def use_hint(hint, x, gamma2):
    """Algorithm 40."""
    parts, (high, low) = (DSA_Q - 1) // (2 * gamma2), decompose(x, gamma2)
    return Mux(hint, Mux(low > 0, high + 1, high + parts - 1)[:7] % parts, high)


def packed(form, x, hint):
    match form.transform:
        case Transform.COMPRESSED:
            return (x[:12] * (2 << form.width) + KEM_Q) // (2 * KEM_Q)
        case Transform.CENTRED:
            return form.parameter - centred(x, DSA_Q)
        case Transform.T0:
            return 2**12 - centred(x, 2**13)
        case Transform.T1:
            return x - centred(x, 2**13) >> 13
        case Transform.HIGH:
            return decompose(x, form.parameter)[0]
        case Transform.HINTED:
            return use_hint(hint, x, form.parameter)
    return x


def unpacked(form, value):
    match form.transform:
        case Transform.REDUCED | Transform.CHECKED:
            return value % KEM_Q
        case Transform.COMPRESSED:
            return 2 * value * KEM_Q + (1 << form.width) >> form.width + 1
        case Transform.CENTRED | Transform.T0:
            return (DSA_Q + form.parameter - value).as_unsigned()[: WIDTH + 1] % DSA_Q
        case Transform.T1:
            return value << 13
    return value


def flowing(dut, form):
    """A proof in which a value enters in every cycle, once the format has settled."""
    proof = Proof(dut)
    proof.m.d.comb += [
        dut.format.eq(NUMBERS[form.name]),
        dut.i.valid.eq(proof.past(Const(1))),
        dut.o.ready.eq(1),
    ]
    return proof


def encoding(form, q):
    """A proof, the encoder in it, and the coefficient and hint that its output belongs to."""
    proof = flowing(dut := Encoder(NUMBERED, WIDTH, lanes=1), form)
    proof.m.d.comb += dut.q.eq(q)
    proof.assume(dut.i.payload.lanes[0] < q)
    proof.assume(~dut.hints | (form.transform is Transform.HINTED))
    return proof, dut, proof.past(dut.i.payload.lanes[0], 3), proof.past(dut.hints, 3)


@each_of(FORMATS)
def test_packing(form):
    proof, dut, x, hint = encoding(form, form.modulus or DSA_Q)
    expected = packed(form, x, hint)[: form.width]
    proof.claim(dut.o.payload.lanes[0] == expected, when=dut.o.valid)
    proof.prove(seen=dut.o.valid)


@SLOW
@pytest.mark.parametrize(
    ("name", "q"), [("u16", KEM_Q), ("u16", DSA_Q), ("high4", DSA_Q), ("high6", DSA_Q)]
)
def test_norms_under_every_bound(name, q):
    form = FORMATS[NUMBERS[name]]
    proof, dut, x, _ = encoding(form, q)
    low = decompose(x, form.parameter)[1] if form.parameter else centred(x, q)
    proof.m.d.comb += dut.bound.eq(proof.fixed(len(dut.bound)))
    proof.claim(dut.o.payload.over == (abs(low) >= dut.bound), when=dut.o.valid)
    proof.prove(seen=dut.o.valid)


@each_of(form for form in FORMATS if form.unpacks)
def test_unpacking(form):
    proof = flowing(dut := Decoder(NUMBERED, WIDTH, lanes=1), form)
    proof.assume(dut.i.payload[0] >> form.width == 0)
    value = proof.past(dut.i.payload[0][: form.width])
    largest = {"key12": KEM_Q - 1, "eta2": 4, "eta4": 8}.get(form.name, 2**form.width)
    proof.claim(dut.o.payload.lanes[0] == unpacked(form, value)[:WIDTH], when=dut.o.valid)
    proof.claim(dut.bad == (value > largest), when=dut.o.valid)
    proof.prove(seen=dut.o.valid)
