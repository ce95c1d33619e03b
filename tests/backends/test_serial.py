"""The serial backend, against the simulated top level through its pins and a pseudo-terminal."""

import hashlib
import random
from dataclasses import replace

import pytest

from pqc_hw import Accelerator, ConfigError, InvalidKeyError
from pqc_hw.backends import serial_link
from pqc_hw.isa import link

from ..gateware.configs import CONFIGS
from ..oracles import KYBER, check_scheme
from .board import Board, compile_core

CONFIG = replace(CONFIGS["narrow"], keccak="round", queue_depth=64, algorithms=("ML-KEM-512",))
DIVISOR = 4
SEED = bytes(range(64))
KEYS = KYBER["ML-KEM-512"].key_derive(SEED)
MESSAGE = bytes(range(256)) * 3  # with flags and escapes among it


@pytest.fixture
def board():
    with Board(compile_core(CONFIG, DIVISOR), DIVISOR) as board:
        yield board


@pytest.fixture
def hw(board):
    with Accelerator(backend=board.backend, progress=False) as hw:
        yield hw


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(serial_link, "TIMEOUT", 0.5)


class Noise:
    """Loses, damages, doubles or adds a byte, once in some `spacing` bytes."""

    def __init__(self, seed, spacing):
        self._rng, self._spacing = random.Random(seed), spacing
        self.faults = 0

    def __call__(self, data):
        return b"".join(bytes(self._pass(byte)) for byte in data)

    def _pass(self, byte):
        rng = self._rng
        if rng.randrange(self._spacing):
            return [byte]
        self.faults += 1
        other = rng.choice([link.FLAG, link.ESCAPE, 0, rng.randrange(256)])
        return rng.choice([[], [byte ^ 1 << rng.randrange(8)], [other], [byte] * 2, [byte, other]])


def after(size, action):
    """A line that calls `action` once, as its byte number `size` passes."""
    passed = 0

    def line(data):
        nonlocal passed
        if passed < size <= passed + len(data):
            action()
        passed += len(data)
        return data

    return line


def test_the_board_tells_its_config_and_runs_a_scheme(board, hw):
    assert (hw.config, hw.backend) == (CONFIG, board.backend)
    check_scheme(hw, "ML-KEM-512")
    with pytest.raises(InvalidKeyError, match="not reduced"):
        hw.ml_kem(512).encaps(b"\xff" * 800)
    with pytest.raises(ConfigError, match="leaves out ML-KEM-768"):
        hw.ml_kem(768)


@pytest.mark.parametrize("size", [0, 1, 248, 249, 600])
def test_streams_of_any_length(hw, size):
    message = MESSAGE[:size]
    assert hw.hash("SHAKE128", message, size) == hashlib.shake_128(message).digest(size)


def test_results_survive_a_noisy_line(board, hw):
    noises = board.to_board, board.to_host = Noise(1, 800), Noise(2, 800)
    check_scheme(hw, "ML-KEM-512")
    assert hw.hash("SHAKE256", MESSAGE, 700) == hashlib.shake_256(MESSAGE).digest(700)
    assert min(noise.faults for noise in noises) >= 5
