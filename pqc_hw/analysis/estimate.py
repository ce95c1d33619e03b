"""Rough times on Amaranth's simulator, to warn before long work. Never reported as results."""

from contextlib import suppress

from ..config import Config
from ..errors import InputError
from ..formats.acvp import Case
from ..formats.acvp.answers import CHAIN, CHECKPOINTS
from ..params import HashParams, KemParams, Scheme
from .bench import KEPT, kept_key_runs, kernel_runs, operation_runs

_CYCLES_PER_SECOND = 220
_KERNEL_CYCLES = 500
_HASH_CYCLES = 80
_BYTES_PER_CYCLE = 4


def bench_seconds(scheme: Scheme, runs: int | None, config: Config | None = None) -> float:
    counts = operation_runs(scheme, runs, config)
    counts |= kept_key_runs(scheme, runs, config) if config else {}
    cycles = sum(
        n * _cycles(scheme, name.removesuffix(KEPT) == "sign") for name, n in counts.items()
    )
    cycles += _KERNEL_CYCLES * sum(kernel_runs(scheme, runs, config).values())
    return cycles / _CYCLES_PER_SECOND


def case_seconds(case: Case) -> float:
    cycles = 0
    with suppress(InputError):  # such a case is skipped
        if isinstance(params := case.params, HashParams):
            cycles = _HASH_CYCLES + len(case.hex("msg")) // _BYTES_PER_CYCLE
            cycles *= CHECKPOINTS * CHAIN if case.get("testType", str) == "MCT" else 1
        else:
            cycles = _cycles(params, case.get("mode", str) == "sigGen")
    return cycles / _CYCLES_PER_SECOND


def _cycles(scheme: Scheme, signing: bool) -> int:
    """Fitted to `fast`, where the size of the matrix decides most of it."""
    if isinstance(scheme, KemParams):
        return 450 + 150 * scheme.k**2
    return (400 + 140 * scheme.k * scheme.l) * (4 if signing else 1)
