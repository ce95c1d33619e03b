"""Rough times on `pysim`, to warn before long work. Never reported as results."""

from contextlib import suppress

from ...config import Config
from ...errors import InputError
from ...formats.acvp import Case
from ...formats.acvp.hashes import CHAIN, CHECKPOINTS
from ...formats.acvp.keyed import ANSWERS
from ...params import HashParams
from ...scheme import Scheme
from .measure import KEPT, kept_key_runs, kernel_runs, operation_runs

VERILATOR_SPEEDUP = 80

_CYCLES_PER_SECOND = 4000
_KERNEL_CYCLES = 500
_HASH_CYCLES = 80
_KEYED_CYCLES = 4000
_BYTES_PER_CYCLE = 4
_OPERATIONS = {"keyGen": "keygen", "sigGen": "sign"}  # by ACVP's mode


def bench_seconds(
    scheme: Scheme, runs: int | None, config: Config | None = None, *, brief: bool = False
) -> float:
    counts = operation_runs(scheme, runs, config, brief=brief)
    counts |= kept_key_runs(scheme, runs, config) if config else {}
    cycles = sum(n * operation_cycles(scheme, name) for name, n in counts.items())
    cycles += _KERNEL_CYCLES * sum(kernel_runs(scheme, runs, config).values())
    return cycles / _CYCLES_PER_SECOND


def case_seconds(case: Case) -> float:
    return case_cycles(case) / _CYCLES_PER_SECOND


def operation_seconds(scheme: Scheme, operation: str) -> float:
    return operation_cycles(scheme, operation) / _CYCLES_PER_SECOND


def case_cycles(case: Case) -> float:
    with suppress(InputError):  # such a case is skipped
        if case.get("algorithm", str, "") in ANSWERS:
            return _KEYED_CYCLES
        if isinstance(params := case.params, HashParams):
            cycles = _HASH_CYCLES + len(case.hex("msg")) // _BYTES_PER_CYCLE
            return cycles * (CHECKPOINTS * CHAIN if case.get("testType", str) == "MCT" else 1)
        return operation_cycles(params, _OPERATIONS.get(case.get("mode", str), "verify"))
    return 0


def operation_cycles(scheme: Scheme, operation: str) -> float:
    return scheme.rough_cycles(operation.removesuffix(KEPT))
