"""One core over many calls."""

import hashlib
import io
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import pytest

from pqc_hw import Accelerator, DeviceError, KeptKey, ProgramError
from pqc_hw.isa import Assembler, Reg

from ..oracles import DILITHIUM, KYBER, flip

SEED = bytes(range(32))


def test_last_run(hw, model):
    for accelerator in (hw, model):
        accelerator.ml_kem("ml_kem_768").keygen()
        run = accelerator.last_run
        assert (run.algorithm, run.operation) == ("ML-KEM-768", "keygen")
    assert (hw.backend, model.backend) == ("verilator", "model")
    assert hw.last_run.cycles > 0
    assert model.last_run.cycles is None
    hw.ml_dsa(44).verify(bytes(1312), b"", b"too short")
    assert hw.last_run is None


def test_each_operation_runs_as_on_a_fresh_core(hw):
    pk, sk = DILITHIUM["ML-DSA-65"].key_derive(SEED)
    signature = DILITHIUM["ML-DSA-65"].sign(sk, b"", deterministic=True)
    operations = [
        lambda hw: hw.ml_dsa(65).keygen(SEED),
        lambda hw: hw.ml_dsa(65).sign(sk, b"", deterministic=True),
        lambda hw: hw.ml_dsa(65).verify(pk, b"", flip(signature, -1)),
        lambda hw: hw.ml_dsa(65).verify(pk, b"", signature),
        lambda hw: hw.ml_dsa(44).sign(SEED, b"", deterministic=True),
        lambda hw: hw.ml_kem(512).keygen(2 * SEED),
        lambda hw: hw.run("modulus 3329 \n sample p0, cbd2, 0 \n ntt p0, p0"),
    ]
    for operation in operations:
        with Accelerator(backend="verilator", progress=False) as fresh:
            assert (operation(hw), hw.last_run) == (operation(fresh), fresh.last_run)


def test_threads_take_turns(hw):
    messages = [bytes([number]) * 5000 for number in range(40)]
    with ThreadPoolExecutor(4) as pool:
        digests = list(pool.map(lambda message: hw.hash("SHA3-256", message), messages))
    assert digests == [hashlib.sha3_256(message).digest() for message in messages]


def test_threads_keep_their_own_keys():
    oracle = KYBER["ML-KEM-512"]

    def exchange(slot):
        ek, dk = kem.keygen_in_slot(slot)
        for n in range(6):
            secret, ciphertext = kem.encaps(KeptKey(ek), randomness=bytes([n]) * 32)
            assert (secret, ciphertext) == oracle._encaps_internal(ek, bytes([n]) * 32)
            assert kem.decaps(dk, ciphertext) == secret

    with Accelerator(backend="verilator", progress=False) as hw, ThreadPoolExecutor(4) as pool:
        kem = hw.ml_kem(512)
        list(pool.map(exchange, range(4)))


def test_a_call_from_inside_a_call_is_refused(core):
    class Nested:
        def read(self, size):
            return core.hash("SHA3-256", b"inner")

    with pytest.raises(DeviceError, match="inside"):
        core.hash("SHA3-256", Nested())
    assert core.hash("SHA3-256", b"") == hashlib.sha3_256().digest()


@pytest.mark.parametrize("kind", ["file", bytearray])
@pytest.mark.parametrize("size", [10**6, pytest.param(10**7, marks=pytest.mark.slow)])
def test_a_message_streams_in_constant_memory(hw, tmp_path, size, kind):
    dsa = hw.ml_dsa(44)
    message = (SEED * (size // 32))[:size]
    (tmp_path / "message").write_bytes(message)
    with (tmp_path / "message").open("rb") as file:
        source = file if kind == "file" else kind(message)
        tracemalloc.start()
        try:
            signature = dsa.sign(SEED, source, deterministic=True)
            _, peak = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
    assert DILITHIUM["ML-DSA-44"].verify(dsa.keygen(SEED)[0], message, signature)
    assert peak < 900_000


@pytest.mark.parametrize("length", [511, 512, 513, 1700])
def test_a_program_may_be_longer_than_the_queue(core, length):
    asm = Assembler()
    asm.hash("SHA3-256")
    for number in range(length - 3):
        asm.absorbv(number, 2, "big")
    asm.emit(32)
    message = b"".join(number.to_bytes(2, "big") for number in range(length - 3))
    assert core.run(asm.assemble()) == {"stream": hashlib.sha3_256(message).digest()}


@pytest.mark.parametrize("position", [3, 515, 1030])
def test_the_rest_of_a_long_program_is_dropped_at_a_fault(core, position):
    with pytest.raises(ProgramError, match="check"):
        core.run("wait\n" * position + "fail check\n" + "halt 1\n" * 1000)
    core.run("halt 2")
    assert core.last_run.result == 2


def test_streams_are_served_in_the_order_asked_for(core):
    asm = Assembler()
    first, second = asm.stream("first"), asm.stream("second")
    for stream in (second, first, first):
        asm.hash("SHAKE128")
        asm.absorbs(stream)
        asm.emit(Reg(1))
    outputs = core.run(asm.assemble(), {"first": b"1", "second": io.BytesIO(b"2")}, argument=5)
    expected = b"".join(hashlib.shake_128(data).digest(5) for data in (b"2", b"1", b"1"))
    assert outputs == {"stream": expected}
