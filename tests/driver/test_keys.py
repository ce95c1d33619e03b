"""Keys that stay in the core: private ones in slots, and public ones that are kept."""

import pytest

from pqc_hw import Accelerator, Config, ConfigError, InputError, InvalidKeyError, KeptKey, KeySlot

from ..oracles import DILITHIUM, KYBER, flip

SEED, COINS = bytes(range(64)), bytes(range(100, 132))
NTT = "modulus 8380417 \n sample p0, ue2, 0 \n ntt p1, p0"

# Bounds on `fast`, for a call that follows another with the same key.
CYCLES = {
    "ML-KEM-512": {"encaps": 820, "decaps": 1290},
    "ML-KEM-768": {"encaps": 1100, "decaps": 1650},
    "ML-KEM-1024": {"encaps": 1425, "decaps": 2130},
    "ML-DSA-44": {"verify": 1450},
    "ML-DSA-65": {"verify": 1900},
    "ML-DSA-87": {"verify": 2700},
}


@pytest.fixture(autouse=True)
def unlock(hw, model):
    yield
    hw.zeroize()
    model.zeroize()


def repeat_kem(hw, name):
    """Three of each operation in a row, against kyber-py. Yields each one's run."""
    kem, oracle = hw.ml_kem(name), KYBER[name]
    ek, dk = oracle.key_derive(SEED)
    assert kem.keygen_in_slot(0, SEED) == (ek, KeySlot(0))
    for n in range(3):
        secret, ciphertext = kem.encaps(KeptKey(ek), randomness=flip(COINS, n))
        assert (secret, ciphertext) == oracle._encaps_internal(ek, flip(COINS, n))
        yield hw.last_run
    for each in (ciphertext, flip(ciphertext, 0), ciphertext):
        assert kem.decaps(KeySlot(0), each) == oracle.decaps(dk, each)
        yield hw.last_run


def repeat_dsa(hw, name):
    """Likewise. The first and the last message are the same."""
    dsa, oracle = hw.ml_dsa(name), DILITHIUM[name]
    pk, sk = oracle.key_derive(SEED[:32])
    assert dsa.keygen_in_slot(0, SEED[:32]) == (pk, KeySlot(0))
    for message in (b"a", b"b", b"a"):
        signature = dsa.sign(KeySlot(0), message, deterministic=True)
        assert signature == oracle.sign(sk, message, deterministic=True)
        yield hw.last_run
    for message in (b"a", b"b", b"a"):
        assert dsa.verify(KeptKey(pk), message, signature) == (message == b"a")
        yield hw.last_run


def repeat(hw, name):
    return list((repeat_kem if name in KYBER else repeat_dsa)(hw, name))


@pytest.mark.parametrize("name", CYCLES)
def test_a_repeated_key_gives_the_same_bytes_sooner(hw, name):
    runs = repeat(hw, name)
    for first, again in ((runs[0], runs[2]), (runs[3], runs[5])):
        assert again.cycles < CYCLES[name].get(again.operation, first.cycles - 4000)
        assert again.cycles < first.cycles


@pytest.mark.parametrize(
    ("name", "slots"),
    [
        ("ML-KEM-1024", 4),
        ("ML-KEM-1024", 64),
        ("ML-DSA-44", 8),
        ("ML-DSA-44", 64),
        ("ML-DSA-65", 64),
        ("ML-DSA-87", 76),
    ],
)
def test_with_fewer_slots(name, slots):
    repeat(Accelerator(config=Config(slots=slots, algorithms=[name]), backend="model"), name)


@pytest.mark.parametrize("profile", ["asic", "compact", "small", "tiny"])
def test_a_small_core_at_least_keeps_the_seed_expanded(profile):
    with Accelerator(profile, "verilator", progress=False) as hw:
        *_, first, _, again = repeat(hw, "ML-KEM-512")
    assert again.cycles < 0.7 * first.cycles


def test_a_locked_key_signs_after_a_transform_in_between(core):
    dsa, oracle = core.ml_dsa(44), DILITHIUM["ML-DSA-44"]
    pk, sk = dsa.keygen_in_slot(1)
    assert oracle.verify(pk, b"first", dsa.sign(sk, b"first"))
    core.run(NTT)
    assert oracle.verify(pk, b"second", dsa.sign(sk, b"second"))


def test_keys_take_turns(core):
    kem, oracle = core.ml_kem(512), KYBER["ML-KEM-512"]
    pairs = [kem.keygen_in_slot(slot) for slot in range(2)]
    order = [pairs[n] for n in (0, 0, 1, 1, 0)]
    exchanges = [kem.encaps(KeptKey(ek), randomness=COINS) for ek, _ in order]
    assert exchanges == [oracle._encaps_internal(ek, COINS) for ek, _ in order]
    for (_, dk), (secret, ciphertext) in zip(order, exchanges, strict=True):
        assert kem.decaps(dk, ciphertext) == secret


def test_a_plain_key_in_between_is_not_taken_for_the_kept_one(core):
    dsa = core.ml_dsa(44)
    (pk, _), (other, sk) = dsa.keygen(), dsa.keygen()
    signature = dsa.sign(sk, b"")
    verdicts = [dsa.verify(key, b"", signature) for key in (KeptKey(pk), other, KeptKey(pk))]
    assert verdicts == [False, True, False]


def test_a_message_after_an_external_mu(core):
    """With mu, the core had no need to hash the key."""
    dsa = core.ml_dsa(44)
    pk, sk = DILITHIUM["ML-DSA-44"].key_derive(COINS)
    assert not dsa.verify_mu(KeptKey(pk), bytes(64), signature := dsa.sign(sk, b""))
    assert dsa.verify(KeptKey(pk), b"", signature)


def test_a_bad_key_is_refused_each_time(core):
    for _ in range(2):
        with pytest.raises(InvalidKeyError):
            core.ml_kem(512).encaps(KeptKey(b"\xff" * 800))


def test_only_an_unlocked_slot_takes_a_new_key(core):
    kem = core.ml_kem(512)
    for lock in (False, True):
        ek, dk = kem.keygen_in_slot(0, lock=lock)
        secret, ciphertext = kem.encaps(ek)
        assert kem.decaps(dk, ciphertext) == secret
    with pytest.raises(InputError, match="locked"):
        kem.keygen_in_slot(0)
    assert kem.decaps(dk, ciphertext) == secret
    core.zeroize()
    with pytest.raises(InputError, match="holds no key"):
        kem.decaps(dk, ciphertext)


@pytest.mark.parametrize("slot", [-1, 4, 16, True, "0", SEED])
def test_no_such_slot(model, slot):
    with pytest.raises(InputError, match="key slot must be"):
        model.ml_kem(512).keygen_in_slot(slot)


def test_a_config_without_key_slots():
    hw = Accelerator(config=Config(key_slots=0, algorithms=["ML-KEM-512"]), backend="model")
    with pytest.raises(ConfigError, match="no key slots"):
        hw.ml_kem(512).keygen_in_slot(0)
