"""The generator and the noise, on the model and on gateware, against an independent HMAC_DRBG."""

import hashlib
from contextlib import closing
from dataclasses import replace
from random import Random

import pytest

from pqc_hw import Accelerator, Config, EntropyError, InputError
from pqc_hw.backends import connect
from pqc_hw.entropy import RESEED_INTERVAL, Health, unpacked
from pqc_hw.hostmap import registers as regs
from pqc_hw.hostmap.registers import KeySource, Operation, SeedSource
from pqc_hw.hostmap.services import SIZES
from pqc_hw.isa.status import Fault
from pqc_hw.params import GENERATOR, HMAC_DRBG

from ..oracles import KYBER, Drbg
from .host import Algorithm, Host

SMALL = replace(Config.profile("tiny"), algorithms=["ML-KEM-512"], entropy=True)
CORES = [
    ("model", SMALL),
    ("verilator", SMALL),
    pytest.param(("verilator", Config(entropy=True)), marks=pytest.mark.slow),
    pytest.param(("verilator", replace(SMALL, buffer_width=16)), marks=pytest.mark.slow),
]
PERIOD = unpacked(b"pattern")[:53]  # a seed's samples are one of its rotations


def seeds():
    for start in range(len(PERIOD)):
        bits = "".join(map(str, PERIOD * 80))[start:][:4096]
        yield int(bits[::-1], 2).to_bytes(512, "little")


class Drawing(Host):
    """It follows the generator with each state that the noise could have given it."""

    def __init__(self, backend):
        backend.set_noise(PERIOD)
        super().__init__(backend)
        self.hw = Accelerator(backend=backend, progress=False)
        self.twin = None

    def draw(self, additional=None):
        self.write(regs.ARGUMENT, SIZES.pack(output=2, key=additional is not None))
        assert not self.command(GENERATOR.number, message=additional)
        return self.backend.read_window(0, 64)

    def follow(self, output, additional=b""):
        """After a draw that must have taken a seed."""
        twins = [Drbg(seed + additional, self.twin) for seed in seeds()]
        (self.twin,) = (twin for twin in twins if twin.generate(64) == output)


@pytest.fixture(params=CORES, ids=lambda core: f"{core[0]}-{core[1].radix}-{core[1].buffer_width}")
def host(request):
    with closing(connect(*request.param)) as backend:
        yield Drawing(backend)


def test_it_is_hmac_drbg_of_the_samples_and_the_host_s_input(host):
    digest = hashlib.sha3_256(b"mine").digest()
    host.follow(host.draw(b"mine"), digest)
    assert host.draw() == host.twin.generate(64)
    assert host.draw(b"mine") == host.twin.generate(64, digest)


def test_its_state_outlives_all_but_a_zeroize(host):
    host.follow(host.draw())
    assert not host.run("halt 0")
    host.control("abort")
    host.hw.hmac_drbg(bytes(32)).generate(32)
    assert host.hw.noise() in seeds()
    host.write(regs.ARGUMENT, SIZES.pack(output=1))
    assert not host.command(HMAC_DRBG.number)
    assert host.draw() == host.twin.generate(64)
    host.control("zeroize")
    host.twin = None
    host.follow(host.draw())


def test_a_request_that_was_cut_short_is_followed_by_a_new_seed(host):
    host.follow(host.draw())
    host.write(regs.ARGUMENT, SIZES.pack(output=2, key=1))
    host.start(GENERATOR.number)
    assert host.settle()["want"]
    host.control("abort")
    host.follow(host.draw())
    assert host.draw() == host.twin.generate(64)


@pytest.mark.parametrize("core", [CORES[0], CORES[2]])
def test_it_takes_a_new_seed_after_its_interval(core):
    host = Drawing(connect(*core))
    host.follow(host.draw())
    for _ in range(RESEED_INTERVAL - 1):
        assert host.draw() == host.twin.generate(64)
    host.follow(host.draw())


def test_a_slot_s_key_is_born_inside(host):
    host.follow(host.draw())
    host.backend.write_window(0, bytes(64))
    fields = {"key_source": KeySource.SLOT, "seed_source": SeedSource.GENERATOR}
    host.write(regs.ARGUMENT, 0)
    assert not host.command(Algorithm.ML_KEM_512, Operation.KEYGEN, **fields)
    seed = host.twin.generate(64)
    assert host.get(Algorithm.ML_KEM_512, "public") == KYBER["ML-KEM-512"].key_derive(seed)[0]
    assert not any(seed[n : n + 8] in host.window() for n in range(0, 64, 8))

    kem = host.hw.ml_kem(512)
    public, slot = kem.keygen_in_slot(0)
    secret, ciphertext = kem.encaps(public)
    assert kem.decaps(slot, ciphertext) == secret


def test_no_program_finds_a_seed_s_samples(host):
    host.follow(host.draw())
    scratch = host.backend.config.window_bytes
    assert not host.run(f"load {scratch}, 32 \n store 0, 32")
    assert not any(host.backend.read_window(0, 32))


@pytest.mark.parametrize("core", [CORES[1], CORES[2]])
def test_a_draw_does_not_end_a_key_s_reuse_unless_it_takes_a_seed(core):
    with Accelerator(config=core[1], backend=core[0], progress=False) as hw:
        kem = hw.ml_kem(512)
        public, slot = kem.keygen_in_slot(0, bytes(64))
        (secret, ciphertext), cycles = kem.encaps(public), []
        for between in None, None, hw.random, hw.random, None:
            if between:
                between(1)
            assert kem.decaps(slot, ciphertext) == secret
            cycles.append(hw.last_run.cycles)
    first, again = cycles[:2]
    assert again < first
    assert cycles == [first, again, first, again, again]


def drifting():
    """More and more ones, but never so many in a row that it looks stuck."""
    rng = Random(2)
    return [int(n % 99 and rng.random() < min(0.5 + n / 3000, 0.99)) for n in range(9000)]


@pytest.mark.parametrize(
    ("noise", "health", "cause"),
    [
        ([1], Health.REPETITION, "stuck"),
        ([0] * 49 + [1], Health.PROPORTION, "biased"),
        (drifting(), Health.PROPORTION, "biased"),
        ([], Health.SILENT, "no sample"),
    ],
    ids=["stuck", "biased", "slowly failing", "silent"],
)
def test_a_failed_source_stops_the_generator_until_a_zeroize(host, noise, health, cause):
    hw, kem = host.hw, host.hw.ml_kem(512)
    public, slot = kem.keygen_in_slot(0, bytes(64), lock=False)
    host.backend.set_noise(noise)
    with pytest.raises(EntropyError, match=cause):
        hw.random(1)
    assert host.status()["entropy"] == health

    host.backend.set_noise(PERIOD)
    host.control("abort")
    for call in lambda: hw.random(1), lambda: kem.keygen_in_slot(0):
        with pytest.raises(EntropyError, match=cause):
            call()
    assert hw.noise() in seeds()
    secret, ciphertext = kem.encaps(public)
    assert kem.decaps(slot, ciphertext) == secret  # the slot was left alone
    hw.zeroize()
    host.follow(host.draw())


def test_a_source_that_fails_after_the_seed_stops_it_too():
    host = Drawing(connect(*CORES[1]))
    host.follow(host.draw())
    host.backend.set_noise([0])
    host.hw.hash("SHA3-256", b"")  # time passes
    assert host.status()["entropy"] == Health.REPETITION
    assert host.command(GENERATOR.number) == Fault.ENTROPY


def test_python_s_draws_differ_even_if_the_noise_does_not():
    outputs = set()
    for _ in range(2):
        hw = Drawing(connect(*CORES[0])).hw
        outputs |= {hw.random(600), hw.ml_kem(512).keygen_in_slot(0)[0]}
        assert not any(hw.device.backend.read_window(0, 96))
    assert sorted(map(len, outputs)) == [600, 600, 800, 800]
    with pytest.raises(InputError, match="the size"):
        hw.random(-1)


@pytest.mark.slow
def test_on_pysim():
    config = replace(SMALL, keccak="round")
    host = Drawing(connect("pysim", config))
    host.follow(host.draw())
