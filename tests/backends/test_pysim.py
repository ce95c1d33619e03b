"""Python runs the same gateware as Verilator: the same bytes, in the same cycles."""

import hashlib
from dataclasses import replace

import pytest

from pqc_hw import Accelerator, Config, UncheckedKey
from pqc_hw.backends import pysim_build
from pqc_hw.gateware.probes import PROBES

from ..oracles import DILITHIUM, KYBER


@pytest.fixture(scope="module")
def pysim():
    with Accelerator(backend="pysim", progress=False) as accelerator:
        yield accelerator


def test_ml_kem_decapsulation(pysim, hw):
    ek, dk = KYBER["ML-KEM-512"].key_derive(bytes(range(64)))
    secret, ciphertext = KYBER["ML-KEM-512"]._encaps_internal(ek, bytes(32))
    for accelerator in (pysim, hw):
        assert accelerator.ml_kem(512).decaps(UncheckedKey(dk), ciphertext) == secret
    assert pysim.last_run == hw.last_run


def test_ml_dsa_verification(pysim, hw):
    pk, sk = DILITHIUM["ML-DSA-44"].key_derive(bytes(range(32)))
    signature = DILITHIUM["ML-DSA-44"].sign(sk, b"message", deterministic=True)
    for accelerator in (pysim, hw):
        assert accelerator.ml_dsa(44).verify(pk, b"message", signature)
    assert pysim.last_run == hw.last_run


def test_both_streams(pysim, hw):
    assert pysim.hash("SHAKE128", bytes(201), 203) == hw.hash("SHAKE128", bytes(201), 203)
    assert pysim.last_run == hw.last_run


def every_cycle(backend, config):
    with Accelerator(backend=backend, config=config, progress=False) as accelerator:
        accelerator.device.backend.record((1 << PROBES.size) - 1)
        keys = accelerator.ml_kem(512).keygen(bytes(range(64)))
        return keys, accelerator.device.backend.recorded()


def test_every_cycle_is_as_in_the_verilog_that_yosys_writes():
    config = Config.profile("asic")
    assert config != config.without_gate_cells()  # so Verilator does not get the levelised design
    assert every_cycle("pysim", config) == every_cycle("verilator", config)


@pytest.mark.slow
def test_every_cycle_is_as_on_amaranth_s_simulator(monkeypatch):
    levelised = every_cycle("pysim", Config())
    monkeypatch.setattr(pysim_build, "cached_text", lambda *args, **kwargs: "")
    assert every_cycle("pysim", Config()) == levelised


def test_it_needs_no_cache(monkeypatch, tmp_path):
    (file := tmp_path / "file").touch()
    monkeypatch.setenv("PQC_HW_CACHE", str(file))
    config = replace(Config.profile("tiny"), algorithms=("ML-KEM-512",))
    with Accelerator(backend="pysim", config=config, progress=False) as accelerator:
        assert accelerator.hash("SHA3-256", b"") == hashlib.sha3_256().digest()
