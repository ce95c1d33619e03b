"""Mean cycle counts over seeded inputs, by the core's own counter."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from random import Random
from statistics import fmean

from ..config import Config
from ..driver.accelerator import Accelerator
from ..errors import DeviceError, InputError
from ..params import DsaParams, KemParams, Scheme
from .kernels import KERNELS
from .published import PUBLISHED, TOTAL, Published

RUNS = 20
SIGNATURES = 200  # the number of attempts varies widely, so signing needs many more


@dataclass(frozen=True)
class Result:
    """A mean over `runs`. Signing also has its mean number of `attempts`."""

    algorithm: str
    operation: str
    cycles: float
    runs: int = 1
    attempts: float | None = None

    @property
    def published(self) -> Published | None:
        return PUBLISHED.get((self.algorithm, self.operation))


def measure(hw: Accelerator) -> Result:
    """The command that just ran."""
    run = hw.last_run
    if run is None or run.cycles is None:
        raise InputError(f"the {hw.backend} backend counted no cycles; use verilator or pysim")
    attempts = run.result if run.operation == "sign" else None
    return Result(run.algorithm, run.operation, run.cycles, attempts=attempts)


def operation_runs(scheme: Scheme, runs: int | None = None) -> dict[str, int]:
    """How often `run_operations` runs each operation."""
    return {name: runs or (SIGNATURES if name == "sign" else RUNS) for name in scheme.operations}


def kernel_runs(scheme: Scheme, runs: int | None = None) -> dict[str, int]:
    """How often `run_kernels` runs each kernel."""
    return {kernel.name: runs or RUNS for kernel in KERNELS.get(scheme.name, ())}


def run_operations(hw: Accelerator, scheme: Scheme, runs: int | None = None) -> Iterator[Result]:
    """Each run of a scheme's operations. The answers are checked against each other."""
    counts, rng = operation_runs(scheme, runs), Random(scheme.name)
    if isinstance(scheme, KemParams):
        ran = _ml_kem(hw, scheme, counts, rng)
    else:
        ran = _ml_dsa(hw, scheme, counts, rng)
    return (measure(hw) for operation in ran if operation in hw.config.operations)


def run_kernels(hw: Accelerator, scheme: Scheme, runs: int | None = None) -> Iterator[Result]:
    """Each run of a scheme's kernels: the whole program, with nothing subtracted."""
    counts, rng = kernel_runs(scheme, runs), Random(scheme.name)
    for kernel in KERNELS.get(scheme.name, ()) if hw.config.queue_depth else ():
        program = kernel.program(scheme, hw.config)
        share = kernel.count if kernel.mean else 1
        for _ in range(counts[kernel.name]):
            hw.run(program, {name: rng.randbytes(r.size) for name, r in program.inputs.items()})
            yield Result(scheme.name, kernel.name, measure(hw).cycles / share)


def summarise(runs: Iterable[Result]) -> list[Result]:
    """The means of one scheme's single runs, with a total after its three operations."""
    groups = defaultdict(list)
    for run in runs:
        groups[run.operation].append(run)
    means = [_mean(group) for group in groups.values()]
    three = means[:3]
    if tuple(mean.operation for mean in three) in (KemParams.operations, DsaParams.operations):
        cycles, fewest = sum(mean.cycles for mean in three), min(mean.runs for mean in three)
        means.insert(3, Result(three[0].algorithm, TOTAL, cycles, fewest))
    return means


def _mean(runs: list[Result]) -> Result:
    attempts = [run.attempts for run in runs if run.attempts is not None]
    return Result(
        runs[0].algorithm,
        runs[0].operation,
        fmean(run.cycles for run in runs),
        len(runs),
        fmean(attempts) if attempts else None,
    )


def _cores(hw: Accelerator, scheme: Scheme) -> list[Accelerator]:
    """Who runs each operation. The model makes the inputs that a core with fewer cannot."""
    if set(scheme.operations) <= set(hw.config.operations):
        return [hw] * len(scheme.operations)
    model = Accelerator(config=Config(algorithms=(scheme.name,)), backend="model", progress=False)
    return [hw if name in hw.config.operations else model for name in scheme.operations]


def _ml_kem(
    hw: Accelerator, scheme: KemParams, counts: dict[str, int], rng: Random
) -> Iterator[str]:
    generator, sender, receiver = (core.ml_kem(scheme.name) for core in _cores(hw, scheme))
    for _ in range(counts["keygen"]):
        ek, dk = generator.keygen(rng.randbytes(scheme.seed_size))
        yield "keygen"
        secret, ciphertext = sender.encaps(ek, randomness=rng.randbytes(32))
        yield "encaps"
        if receiver.decaps(dk, ciphertext) != secret:
            raise DeviceError(f"{scheme.name}: the core decapsulated a wrong secret")
        yield "decaps"


def _ml_dsa(
    hw: Accelerator, scheme: DsaParams, counts: dict[str, int], rng: Random
) -> Iterator[str]:
    generator, signer, verifier = (core.ml_dsa(scheme.name) for core in _cores(hw, scheme))
    keys = []
    for _ in range(counts["keygen"]):
        keys.append(generator.keygen(rng.randbytes(scheme.seed_size)))
        yield "keygen"
    for index in range(counts["sign" if "sign" in hw.config.operations else "verify"]):
        pk, sk = keys[index % len(keys)]
        message = rng.randbytes(32)
        signature = signer.sign(sk, message, randomness=rng.randbytes(32))
        yield "sign"
        if index < counts["verify"]:
            if not verifier.verify(pk, message, signature):
                raise DeviceError(f"{scheme.name}: the core rejected a valid signature")
            yield "verify"
