"""What a later user of the core can find of an earlier one's secrets."""

import logging
import traceback
from contextlib import suppress

import pytest

from pqc_hw import Accelerator, Error, InvalidKeyError, KeySlot

from ..oracles import DILITHIUM, KYBER, flip

SEED, COINS = bytes(range(100, 164)), bytes(range(200, 232))
EK, DK = KYBER["ML-KEM-512"].key_derive(SEED)
SECRET, CIPHERTEXT = KYBER["ML-KEM-512"]._encaps_internal(EK, COINS)
_, SK = DILITHIUM["ML-DSA-44"].key_derive(SEED[:32])
SECRETS = [SEED, COINS, SECRET, DK[:768], SK[32:64], SK[128:]]

OPERATIONS = {
    "ML-KEM keygen": lambda hw: hw.ml_kem(512).keygen(SEED),
    "encaps": lambda hw: hw.ml_kem(512).encaps(EK, randomness=COINS),
    "encaps with a bad key": lambda hw: hw.ml_kem(512).encaps(b"\xff" * 800, randomness=COINS),
    "decaps": lambda hw: hw.ml_kem(512).decaps(DK, CIPHERTEXT),
    "decaps from a seed": lambda hw: hw.ml_kem(512).decaps(SEED, CIPHERTEXT),
    "decaps with a bad key": lambda hw: hw.ml_kem(512).decaps(flip(DK, -40), CIPHERTEXT),
    "ML-DSA keygen": lambda hw: hw.ml_dsa(44).keygen(SEED[:32]),
    "keygen in a slot": lambda hw: hw.ml_dsa(44).keygen_in_slot(0, SEED[:32], lock=False),
    "sign": lambda hw: hw.ml_dsa(44).sign(SK, b"", randomness=COINS),
    "sign from a seed": lambda hw: hw.ml_dsa(44).sign(SEED[:32], b"", randomness=COINS),
}


def window(core):
    return core.run(f".output window, {core.config.window_bytes}")["window"]


def words(data):
    return {data[start : start + 8] for start in range(0, len(data), 8)}


@pytest.mark.parametrize("operation", OPERATIONS)
def test_no_word_of_a_secret_stays_in_the_window(core, operation):
    core.zeroize()
    with suppress(InvalidKeyError):
        OPERATIONS[operation](core)
    assert words(window(core)).isdisjoint(words(b"".join(SECRETS)))


def test_zeroize_clears_the_window(core):
    size = core.config.window_bytes
    core.run(f".input window, {size}", {"window": b"\xff" * size})
    assert all(window(core))
    core.zeroize()
    assert window(core) == bytes(size)


def shows(text):
    """Whether the start of the seed is there, as bytes, in hex or as a list of numbers."""
    start = SEED[:6]
    return any(form in text for form in (start.decode(), start.hex(), str(list(start))[1:-1]))


MISTAKES = [
    lambda hw: hw.ml_kem(512).keygen(SEED[:63]),
    lambda hw: hw.ml_kem(512).keygen(SEED.hex()),
    lambda hw: hw.ml_kem(512).keygen(list(SEED)),
    lambda hw: hw.ml_kem(512).keygen_in_slot(SEED),
    lambda hw: hw.ml_kem(512).encaps(EK, randomness=SEED),
    lambda hw: hw.ml_kem(512).encaps(SEED),
    lambda hw: hw.ml_kem(512).decaps(SEED + DK[64:-64] + SEED, CIPHERTEXT),
    lambda hw: hw.ml_kem(512).decaps(CIPHERTEXT, SEED),
    lambda hw: hw.ml_kem(SEED),
    lambda hw: hw.ml_dsa(44).sign(SEED, b""),
    lambda hw: hw.ml_dsa(44).sign(SK, SEED.hex()),
    lambda hw: hw.ml_dsa(44).sign(SK, b"", SEED * 4),
    lambda hw: hw.ml_dsa(44).sign(SK, b"", prehash=SEED),
    lambda hw: hw.hash(SEED, "SHA3-256"),
    lambda hw: hw.hash("SHAKE128", b"", SEED),
    lambda hw: hw.run(".input key, 32", {"key": SEED}),
    lambda hw: hw.run(SEED),
    lambda hw: KeySlot(SEED),
]


@pytest.mark.parametrize("mistake", MISTAKES)
def test_an_error_does_not_show_a_secret(model, mistake):
    with pytest.raises(Error) as caught:
        mistake(model)
    assert not shows("".join(traceback.format_exception(caught.value)) + repr(caught.value))


def test_no_log_or_repr_shows_a_secret(caplog, capfd):
    """Not even the locals that a debugger or an error reporter would print, but for plain bytes."""
    reprs = []

    class Message:
        def read(self, size):
            frames = (frame for frame, _ in traceback.walk_stack(None))
            for frame in (each for each in frames if "pqc_hw" in each.f_code.co_filename):
                values = frame.f_locals.values()
                reprs.extend(repr(v) for v in values if type(v).__module__.startswith("pqc_hw"))
            return b""

    with caplog.at_level(logging.NOTSET), Accelerator(backend="model") as hw:
        hw.ml_dsa(44).sign(SEED[:32], Message(), randomness=SEED[:32])
        reprs += map(repr, (hw, hw.last_run, hw.ml_kem(512).keygen_in_slot(0, SEED)[1]))
    assert shows(repr(SEED))
    assert any("Job" in each for each in reprs)
    assert not shows("".join([*reprs, caplog.text, *capfd.readouterr()]))
