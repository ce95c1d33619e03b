"""The bitstreams of the small boards, each on its virtual board. `make virtual-boards` runs these.

They are built where `make boards` builds them, so neither repeats the other's routing.
"""

import re
from pathlib import Path

import pytest
import serial
from pqc_hw.boards import sizes
from pqc_hw.soc import memories

from pqc_hw import Accelerator
from pqc_hw.cli import main
from tests.boards.conftest import virtual_board
from tests.oracles import DILITHIUM, KYBER

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
PROMPT = b"litex\x1b[0m> "


def built(name, *arguments):
    output = ROOT / "build" / "boards" / name
    assert main(["build", *map(str, arguments), "--output", str(output)]) == 0
    return output


def smallest(hw, oracles):
    """The driver and the oracle of the first of these sets that the core has."""
    name = next(each for each in hw.config.algorithms if each in oracles)
    return hw.scheme(name), oracles[name]


def exchange_keys(hw):
    (kem, oracle), seed = smallest(hw, KYBER), bytes(range(64))
    ek, dk = oracle.key_derive(seed)
    assert kem.keygen(seed=seed) == (ek, dk)
    secret, ciphertext = oracle._encaps_internal(ek, seed[:32])
    assert kem.encaps(ek, randomness=seed[:32]) == (secret, ciphertext)
    assert kem.decaps(dk, ciphertext) == secret


def verify(hw):
    dsa, oracle = smallest(hw, DILITHIUM)
    pk, sk = oracle.key_derive(bytes(32))
    signature = oracle.sign(sk, b"firmware", deterministic=True)
    assert dsa.verify(pk, b"firmware", signature)
    assert not dsa.verify(pk, b"firmwarE", signature)


def sign(hw):
    dsa, oracle = smallest(hw, DILITHIUM)
    pk, sk = oracle.key_derive(bytes(32))
    assert dsa.keygen(seed=bytes(32)) == (pk, sk)
    expected = oracle.sign(sk, b"firmware", deterministic=True)
    assert dsa.sign(sk, b"firmware", deterministic=True) == expected


@pytest.mark.parametrize(
    ("name", "arguments", "jobs"),
    [
        ("icebreaker", ["icebreaker"], [exchange_keys]),
        (
            "icebreaker-verify",
            ["icebreaker", "--config", ROOT / "examples/boards/ml-dsa-verify.toml"],
            [verify],
        ),
        (
            "icebreaker-both",
            ["icebreaker", "--config", ROOT / "examples/boards/ml-kem-and-verify.toml"],
            [exchange_keys, verify],
        ),
        (
            "icebreaker-sign",
            ["icebreaker", "--config", ROOT / "examples/boards/ml-dsa-sign.toml"],
            [sign],
        ),
        (
            "colorlight-i5-tiny",
            ["colorlight-i5", "--no-cpu", "--profile", "tiny"],
            [exchange_keys, verify],
        ),
    ],
)
def test_the_serial_backend(name, arguments, jobs):
    with virtual_board(built(name, *arguments)) as board:
        with Accelerator(backend=board.backend, progress=False) as hw:
            for job in jobs:
                job(hw)


def test_an_icebreaker_makes_a_key_from_its_rings():
    config = ROOT / "examples/boards/ml-kem-entropy.toml"
    with virtual_board(built("icebreaker-entropy", "icebreaker", "--config", config)) as board:
        with Accelerator(backend=board.backend, progress=False) as hw:
            assert 1830 < int.from_bytes(hw.noise()).bit_count() < 2270  # of 4,096
            kem = hw.ml_kem(512)
            ek, dk = kem.keygen_in_slot(0)
            secret, ciphertext = KYBER["ML-KEM-512"].encaps(ek)
            assert kem.decaps(dk, ciphertext) == secret
    assert "A model of noise stands in for 5 ring oscillators" in board.errors


def until(port, end):
    text = b""
    while not text.endswith(end):
        byte = port.read()
        assert byte, text.decode(errors="replace")
        text += byte
    return text.decode(errors="replace")


def boot(port):
    text = until(port, b"Memtest at") + until(port, b"====")
    port.write(b"Q")  # instead of the wait for a serial boot
    return text + until(port, PROMPT)


@pytest.mark.parametrize(("name", "sets"), [("colorlight-i5", 6), ("orangecrab", 3)])
def test_the_bios_boots_and_tests_itself(name, sets):
    with virtual_board(built(name, name)) as board, serial.Serial(board.port, timeout=900) as port:
        text = boot(port)
        assert "Memtest OK" in text and "Byte and half-word stores OK" in text, text
        port.write(b"pqc_selftest\n")
        text = until(port, PROMPT)
        port.write(b"pqc_noise\n")
        (samples,) = re.findall(r"noise: (\w{1024})", until(port, PROMPT))
    assert 1830 < int(samples, 16).bit_count() < 2270
    assert text.count(" ok: keygen") == sets and "Self-test passed" in text, text
    assert "SDRAM:" not in board.errors


def test_a_colorlight_without_an_l2_cache_fails_its_memory_test(monkeypatch):
    monkeypatch.setitem(sizes.LITE_OPTIONS, "l2_size", 0)
    monkeypatch.setattr(memories, "check_byte_stores", lambda soc: None)
    with virtual_board(built("colorlight-i5-no-l2", "colorlight-i5")) as board:
        with serial.Serial(board.port, timeout=900) as port:
            text = until(port, b"Memory initialization failed")
    assert "Memtest OK" in text and "Byte and half-word stores KO" in text, text
