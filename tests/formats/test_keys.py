import base64
import datetime
import textwrap

import pytest
import slhdsa
from asn1crypto import core
from cryptography import x509
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import ec, ed25519, mldsa, mlkem, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PrivateFormat, PublicFormat
from hypothesis import given
from hypothesis import strategies as st

from pqc_hw import InputError, InvalidKeyError
from pqc_hw.formats import der
from pqc_hw.formats.keys import PrivateKey, PublicKey, dump, holds_key, read_key, usable
from pqc_hw.params import DSAS, FALCONS, KEMS, ML_SCHEMES, SCHEMES, SLH_DSAS, lookup

DSA = lookup("ML-DSA-44")
SEED = bytes(range(32))
THEIRS = mldsa.MLDSA44PrivateKey.from_seed_bytes(SEED)
PUBLIC = THEIRS.public_key().public_bytes_raw()
CLASSES = {
    "ML-KEM-768": mlkem.MLKEM768PrivateKey,
    "ML-KEM-1024": mlkem.MLKEM1024PrivateKey,
    "ML-DSA-44": mldsa.MLDSA44PrivateKey,
    "ML-DSA-65": mldsa.MLDSA65PrivateKey,
    "ML-DSA-87": mldsa.MLDSA87PrivateKey,
}


def private_file(key, encoding=Encoding.PEM, form=PrivateFormat.PKCS8, password=None):
    if password:
        return key.private_bytes(encoding, form, serialization.BestAvailableEncryption(password))
    return key.private_bytes(encoding, form, serialization.NoEncryption())


def public_file(key, encoding=Encoding.PEM):
    return key.public_key().public_bytes(encoding, PublicFormat.SubjectPublicKeyInfo)


def certificate(encoding):
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "example")])
    day = datetime.datetime(2026, 1, 1)
    builder = x509.CertificateBuilder(name, name, THEIRS.public_key(), 1, day, day)
    return builder.sign(THEIRS, None).public_bytes(encoding)


def sequence(*parts):
    return core.Sequence(contents=b"".join(part.dump() for part in parts))


def pkcs8(body, oid="2.16.840.1.101.3.4.3.17"):
    algorithm = sequence(core.ObjectIdentifier(oid))
    return sequence(core.Integer(0), algorithm, core.OctetString(body)).dump()


@pytest.fixture
def read(tmp_path):
    def read(data, kind=PrivateKey, schemes=DSAS):
        (tmp_path / "key").write_bytes(data)
        return read_key(tmp_path / "key", kind, schemes)

    return read


@pytest.mark.parametrize("name", CLASSES)
@pytest.mark.parametrize(("form", "encoding"), [("pem", Encoding.PEM), ("der", Encoding.DER)])
def test_files_equal_those_of_cryptography(read, name, form, encoding):
    scheme = lookup(name)
    seed = bytes(range(scheme.seed_size))
    theirs = CLASSES[name].from_seed_bytes(seed)
    for key, data in (
        (PrivateKey(scheme, seed), private_file(theirs, encoding)),
        (PublicKey(scheme, theirs.public_key().public_bytes_raw()), public_file(theirs, encoding)),
    ):
        assert dump(key, form) == data
        assert read(data, type(key), SCHEMES) == key


@pytest.mark.parametrize("scheme", ML_SCHEMES, ids=lambda scheme: scheme.name)
@pytest.mark.parametrize("form", ["pem", "der"])
def test_the_ietf_examples_load(vectors, model, scheme, form):
    def load(suffix, kind):
        return read_key(vectors / "keys" / f"{scheme.name}{suffix}.{form}", kind, SCHEMES)

    seed = bytes(range(scheme.seed_size))
    keygen = (model.ml_kem if scheme in KEMS else model.ml_dsa)(scheme.name).keygen
    public, expanded = keygen(seed)
    assert load(".pub", PublicKey) == PublicKey(scheme, public)
    assert load("-seed.priv", PrivateKey) == PrivateKey(scheme, seed)
    assert load("-expanded.priv", PrivateKey) == PrivateKey(scheme, None, expanded)
    assert load("-both.priv", PrivateKey) == PrivateKey(scheme, seed, expanded)


@pytest.mark.parametrize("scheme", SLH_DSAS, ids=lambda scheme: scheme.name)
def test_slh_dsa_files_equal_those_of_another_library(read, tmp_path, monkeypatch, scheme):
    monkeypatch.setattr("slhdsa.lowlevel.slhdsa.validate_secretkey", lambda *_: True)  # it is slow
    whole = bytes(range(scheme.private_size))
    theirs = slhdsa.SecretKey.from_digest(whole, getattr(slhdsa, f"shake_{scheme.name[-4:]}"))
    for ours, other in (
        (PrivateKey(scheme, expanded=whole), theirs),
        (PublicKey(scheme, whole[2 * scheme.n :]), theirs.pubkey),
    ):
        other.to_pkcs(tmp_path / "theirs")
        data = (tmp_path / "theirs").read_bytes()
        assert dump(ours, "pem") == data
        assert read(data, type(ours), SCHEMES) == ours
        assert read(dump(ours, "raw"), type(ours), [scheme]) == ours


@pytest.mark.parametrize(("n", "arcs"), [(0, (6, 11, 16)), (1, (9, 14, 19))])
def test_falcon_keys_have_the_identifiers_of_open_quantum_safe(read, n, arcs):
    key = PublicKey(FALCONS[n], bytes(FALCONS[n].public_size))
    for arc in arcs:
        algorithm = sequence(core.ObjectIdentifier(f"1.3.9999.3.{arc}"))
        data = sequence(algorithm, core.OctetBitString(key.data)).dump()
        assert read(data, PublicKey, SCHEMES) == key


def test_the_halves_of_a_key_must_agree(read, model):
    keygen = model.ml_dsa(44).keygen
    expanded = keygen(SEED)[1]

    def both(seed):
        halves = core.OctetString(seed).dump() + core.OctetString(expanded).dump()
        return read(pkcs8(core.Sequence(contents=halves).dump()))

    assert usable(both(SEED), keygen) == expanded
    with pytest.raises(InvalidKeyError, match="does not give its expanded form"):
        usable(both(bytes(32)), keygen)


def rewrapped(text):
    head, *body, tail = text.splitlines()
    return "\n".join([head, *textwrap.wrap("".join(body), 50), tail])


SAVED = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a bom": lambda text: text.encode("utf-16-be"),
    "text above": lambda text: f"Clé de test\n-----\n{text}".encode("cp1252"),
    "no final newline": lambda text: text.strip().encode(),
    "indented": lambda text: textwrap.indent(text, "\t  ").encode(),
    "one line": lambda text: text.replace("\n", " ").encode(),
    "rewrapped": lambda text: rewrapped(text).encode(),
    "no armour": lambda text: "\n".join(text.splitlines()[1:-1]).encode(),
}


@pytest.mark.parametrize("save", SAVED.values(), ids=SAVED)
def test_pem_as_people_save_it(read, save):
    assert read(save(private_file(THEIRS).decode())).seed == SEED
    assert read(save(public_file(THEIRS).decode()), PublicKey).data == PUBLIC


SPELLED = {
    "raw": bytes,
    "hex": lambda data: data.hex().encode() + b"\n",
    "upper-case hex": lambda data: f"0x{data.hex().upper()}\r\n".encode("utf-16"),
    "hex with colons": lambda data: data.hex(":").encode(),
    "base64": base64.encodebytes,
    "base64url": lambda data: base64.urlsafe_b64encode(data).rstrip(b"="),
}


@pytest.mark.parametrize("spell", SPELLED.values(), ids=SPELLED)
def test_raw_keys_are_known_by_their_length(read, spell):
    assert read(spell(PUBLIC), PublicKey) == PublicKey(DSA, PUBLIC)
    assert read(spell(SEED * 80)) == PrivateKey(DSA, expanded=SEED * 80)
    assert read(spell(SEED), schemes=[DSA]) == PrivateKey(DSA, SEED)


def test_hex_whose_line_ends_give_it_the_length_of_another_key(read):
    key = bytes(1568)
    text = (textwrap.fill(key.hex(), 100) + "\n").encode()
    assert len(text) == KEMS[2].private_size
    assert read(text, PublicKey, KEMS) == PublicKey(KEMS[2], key)


def test_a_raw_seed_that_looks_like_hex_is_still_raw(read):
    assert read(b"0" * 64, schemes=KEMS[:1]).seed == b"0" * 64


@pytest.mark.parametrize("encoding", [Encoding.PEM, Encoding.DER])
def test_a_certificate_gives_its_public_key(read, encoding):
    assert read(certificate(encoding), PublicKey) == PublicKey(DSA, PUBLIC)


def test_a_bundle_gives_the_kind_that_is_wanted(read):
    bundle = certificate(Encoding.PEM) + private_file(THEIRS)
    assert read(bundle).seed == SEED
    assert read(bundle, PublicKey).data == PUBLIC


RSA = rsa.generate_private_key(65537, 1024)
REFUSED = [
    (private_file(THEIRS, password=b"x"), "encrypted"),
    (private_file(THEIRS, Encoding.DER, password=b"x"), "encrypted"),
    (public_file(THEIRS), "ML-DSA-44 public key, but a private ML-DSA key is needed"),
    (PUBLIC, "ML-DSA-44 public key, but a private"),
    (private_file(mlkem.MLKEM768PrivateKey.generate()), "this is an ML-KEM-768 private key"),
    (bytes(2400), "this is an ML-KEM-768 private key"),
    (private_file(RSA), "an RSA key"),
    (private_file(RSA, form=PrivateFormat.TraditionalOpenSSL), "RSA PRIVATE KEY"),
    (private_file(ec.generate_private_key(ec.SECP256R1()), Encoding.DER), "elliptic-curve"),
    (private_file(ed25519.Ed25519PrivateKey.generate()), "Ed25519"),
    (pkcs8(bytes(99), "1.3.6.1.4.1.2.267.7.4.4"), "pre-standard Dilithium"),
    (bytes(2528), "pre-standard Dilithium"),
    (pkcs8(bytes(64), "2.16.840.1.101.3.4.3.20"), "an SLH-DSA key with SHA2"),
    (pkcs8(bytes(48), "2.16.840.1.101.3.4.3.26"), "must be 64 bytes long, not 48"),
    (pkcs8(bytes(64), "1.3.9999.6.7.13"), "pre-standard SPHINCS"),
    (pkcs8(bytes(99), "1.3.9999.3.11"), "only verifies"),
    (pkcs8(bytes(99), "1.2.3.4"), "algorithm 1.2.3.4"),
    (pkcs8(SEED), "not in seed, expanded or both form"),
    (pkcs8(b"\x80\x1f" + SEED[1:]), "must be 32 bytes long, not 31"),
    (private_file(THEIRS)[:60], "damaged or cut short"),
    (SEED, "give --algorithm"),
    (b"", "has 0 bytes"),
    (bytes(1 << 21), "limit of 1 MiB"),
]


@pytest.mark.parametrize(("data", "message"), REFUSED, ids=[message for _, message in REFUSED])
def test_a_refusal_names_the_file_and_the_cause(read, data, message):
    with pytest.raises(InputError, match=f"key: .*{message}"):
        read(data)


@given(
    st.sampled_from([private_file(THEIRS, Encoding.DER), public_file(THEIRS, Encoding.DER)]),
    st.dictionaries(st.integers(0, 21), st.integers(0, 255), min_size=1, max_size=3),
)
def test_damaged_der_never_gives_other_key_bytes(data, damage):
    try:
        key = der.load(bytes(damage.get(index, byte) for index, byte in enumerate(data)))
    except InputError:
        key = None
    assert key is None or dump(key, "raw") in (SEED, PUBLIC)


def test_key_files_are_recognised(tmp_path):
    def holds(data):
        (tmp_path / "file").write_bytes(data)
        return holds_key(tmp_path / "file")

    assert holds(private_file(THEIRS, Encoding.DER))
    assert holds(private_file(RSA))
    assert not holds(THEIRS.sign(b""))


def test_a_private_key_does_not_show_itself():
    assert "secret" not in repr(PrivateKey(DSA, b"secret", b"secret"))
