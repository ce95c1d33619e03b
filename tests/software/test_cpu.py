"""The software library on the simulated VexRiscv."""

import re
import subprocess
from dataclasses import replace

import pytest
from pqc_hw.soc import Simulation, benchmark, software

from pqc_hw import Config, ConfigError
from pqc_hw.errors import CommandError
from pqc_hw.params import SCHEMES, lookup

from ..oracles import DILITHIUM, KYBER, flip

SMALLEST = ("ML-KEM-512", "ML-DSA-44")


@pytest.fixture(scope="module")
def simulations():
    """The offload runs on the SoC of the driver's tests, whose CPU has no counters."""
    alone = Simulation.standard(Config(), cfu=True, core=False)
    return {"plain": alone, "cfu": alone, "offload": Simulation.standard(Config())}


def independent(scheme):
    """The benchmark's operations, which expect the model's outputs. Those are the oracles'."""
    keygen, second, third = tasks = benchmark.operations(scheme, Config())
    oracle = (KYBER | DILITHIUM)[scheme.name]
    assert keygen.expected == oracle.key_derive(*keygen.call.inputs)
    if scheme.name in KYBER:
        assert second.expected[::-1] == oracle._encaps_internal(*second.call.inputs)
        assert third.expected == second.expected[1:]
    else:
        message, _, sk, randomness = second.call.inputs
        assert second.expected == (oracle._sign_internal(sk, bytes(2) + message, randomness),)
    return tasks


@pytest.mark.parametrize(
    "scheme",
    [
        pytest.param(each, id=each.name, marks=() if each.name in SMALLEST else pytest.mark.slow)
        for each in SCHEMES
    ],
)
def test_each_operation_in_each_build(simulations, scheme):
    """At an odd address, which the benchmark leaves out. The last call has a forged input."""
    tasks = independent(scheme)
    calls = [replace(task.call, skew=1) for task in tasks]
    first, *rest = calls[-1].inputs
    calls.append(replace(calls[-1], inputs=(flip(first, 0), *rest)))
    for build, simulation in simulations.items():
        *replies, forged = benchmark.serve(simulation, build, calls)
        assert [(r.status, r.outputs) for r in replies] == [(0, task.expected) for task in tasks]
        if scheme.name in KYBER:
            assert forged.outputs == (KYBER[scheme.name].decaps(*calls[-1].inputs[::-1]),)
        else:
            assert forged.status


@pytest.mark.parametrize("build", ["plain", "cfu"])
def test_ml_kem_takes_the_same_time_for_any_secret(simulations, build):
    _, _, decaps = benchmark.operations(lookup("ML-KEM-512"), Config())
    ciphertext, sk = decaps.call.inputs
    cases = [(ciphertext, sk), (ciphertext, sk), (flip(ciphertext, -1), sk)]
    cases.append((ciphertext, bytes(768) + sk[768:]))
    calls = [replace(decaps.call, inputs=case) for case in cases]
    _, *replies = benchmark.serve(simulations[build], build, calls)  # the first fills the caches
    assert len({reply.outputs for reply in replies}) == 3
    assert len({(reply.cycles, reply.instructions) for reply in replies}) == 1


@pytest.mark.parametrize("build", ["plain", "cfu"])
def test_nothing_divides(simulations, build):
    """A divider's time may depend on its operands, though VexRiscv's does not."""
    archive = software.library(simulations[build].directory, build)
    prefix, _ = software._toolchain(simulations[build].directory)
    command = [f"{prefix}objdump", "-dr", archive]
    listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "\tmulhu\t" in listing
    assert not re.findall(r"\t(?:div|rem)u?\t|__u?(?:div|mod)[sd]i3", listing)


def test_a_build_needs_its_hardware(simulations):
    for build, lacking in (("cfu", "offload"), ("offload", "cfu"), ("fast", "cfu")):
        with pytest.raises(ConfigError, match="build"):
            software.library(simulations[lacking].directory, build)


def test_the_benchmark_notices_a_wrong_output(simulations):
    keygen = benchmark.operations(lookup("ML-KEM-512"), Config())[0]
    wrong = replace(keygen, expected=(keygen.expected[0], flip(keygen.expected[1], -1)))
    with pytest.raises(CommandError, match="pqc_kem_keygen .* other outputs in the cfu build"):
        benchmark.measure({"cfu": simulations["cfu"]}, {"ML-KEM-512": [wrong]})
