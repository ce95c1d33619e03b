import hashlib

import pytest
from cryptography.hazmat.primitives.asymmetric.mlkem import (
    MLKEM768PrivateKey,
    MLKEM1024PrivateKey,
)
from hypothesis import given
from hypothesis import strategies as st

from pqc_hw import Accelerator, InvalidKeyError, UncheckedKey
from pqc_hw.isa.machine import Machine

from ..built_in import KEM_Q, KEMS, PROFILES
from ..effort import few
from ..oracles import KYBER, check_kem, flip, octets

SEED = bytes(range(64))

each_set = pytest.mark.parametrize("p", KEMS, ids=lambda p: p.name)


@each_set
@few
@given(seed=octets(64), randomness=octets(32))
def test_against_kyber_py(hw, p, seed, randomness):
    check_kem(hw.ml_kem(p.name), seed, randomness)


@pytest.mark.parametrize("profile", ["fast", "compact"])
@each_set
def test_each_word_of_an_output_is_written_once(monkeypatch, profile, p):
    """The DMA takes a word as soon as it is written."""
    config, words, write = PROFILES[profile], [], Machine.write

    def note(machine, address, data):
        words.extend(range(address // 8, (address + len(data) + 7) // 8))
        write(machine, address, data)

    def written(name):
        region = range(p.window[name].address // 8, p.window[name].end // 8)
        return sorted(word for word in words if word in region) == [*region]

    with Accelerator(config=config, backend="model") as model:
        kem = model.ml_kem(p.name)
        monkeypatch.setattr(Machine, "write", note)
        ek, _ = kem.keygen(SEED)
        assert p.writes_once and written("private")
        kem.encaps(ek)
        assert written("ciphertext")


@pytest.mark.parametrize(("size", "kind"), [(768, MLKEM768PrivateKey), (1024, MLKEM1024PrivateKey)])
@few
@given(seed=octets(64))
def test_exchange_with_cryptography(hw, size, kind, seed):
    kem, theirs = hw.ml_kem(size), kind.from_seed_bytes(seed)
    ek, dk = kem.keygen(seed)
    assert ek == theirs.public_key().public_bytes_raw()
    secret, ciphertext = kem.encaps(ek)
    assert theirs.decapsulate(ciphertext) == secret
    secret, ciphertext = theirs.public_key().encapsulate()
    assert kem.decaps(dk, ciphertext) == secret


def test_keys_and_secrets_are_fresh_by_default(hw):
    kem = hw.ml_kem(512)
    ek, _ = kem.keygen()
    assert kem.keygen()[0] != ek
    assert kem.encaps(ek)[0] != kem.encaps(ek)[0]


@pytest.mark.parametrize(("size", "d"), [(512, 0x28), (768, 0x02), (1024, 0x00)])
def test_a_matrix_that_needs_a_fourth_block(hw, size, d):
    check_kem(hw.ml_kem(size), bytes([d] * 32) + bytes(32), bytes(32))


@each_set
def test_implicit_rejection_looks_like_success(hw, p):
    kem = hw.ml_kem(p.name)
    ek, dk = kem.keygen(SEED)
    _, ciphertext = kem.encaps(ek, randomness=bytes(32))
    kem.decaps(dk, ciphertext)
    success = hw.last_run

    # The lowest bit at each end of u and of v, which is too small to change the message.
    u_bits, v_bits = 256 * p.k * p.du, 256 * p.dv
    for bit in (0, u_bits - p.du, u_bits, u_bits + v_bits - p.dv):
        forged = flip(ciphertext, *divmod(bit, 8))
        assert KYBER[p.name]._k_pke_decrypt(dk[: 384 * p.k], forged) == bytes(32)
        assert kem.decaps(dk, forged) == hashlib.shake_256(SEED[32:] + forged).digest(32)
        assert hw.last_run == success


@few
@given(st.randoms(use_true_random=True))
def test_cycles_do_not_depend_on_secrets(hw, rng):
    kem = hw.ml_kem(512)
    ek, dk = kem.keygen(SEED)

    def runs(dk, message):
        _, ciphertext = kem.encaps(ek, randomness=message)
        encaps = hw.last_run
        kem.decaps(UncheckedKey(dk), ciphertext)
        return encaps, hw.last_run

    other = rng.randbytes(768) + dk[768:-32] + rng.randbytes(32)
    assert runs(other, rng.randbytes(32)) == runs(dk, bytes(32))


@each_set
@pytest.mark.parametrize("value", [3328, 3329, 4095])
@pytest.mark.parametrize("end", ["first", "last"])
def test_the_modulus_check(hw, p, end, value):
    kem = hw.ml_kem(p.name)
    ek, _ = kem.keygen(SEED)
    shift = 0 if end == "first" else 12 * (256 * p.k - 1)
    number = int.from_bytes(ek, "little") & ~(0xFFF << shift) | value << shift
    ek = number.to_bytes(len(ek), "little")
    if value < KEM_Q:
        assert kem.encaps(ek, randomness=bytes(32)) == KYBER[p.name]._encaps_internal(ek, bytes(32))
    else:
        with pytest.raises(InvalidKeyError, match="not reduced"):
            kem.encaps(ek)


@each_set
@pytest.mark.parametrize("index", [-65, -64, -33], ids=["ek", "start of hash", "end of hash"])
def test_the_hash_check(hw, p, index):
    kem = hw.ml_kem(p.name)
    ek, dk = kem.keygen(SEED)
    secret, ciphertext = kem.encaps(ek)
    with pytest.raises(InvalidKeyError, match="wrong hash"):
        kem.decaps(UncheckedKey(flip(dk, index)), ciphertext)
    assert kem.decaps(dk, ciphertext) == secret
