"""Time the two simulators on `fast`, in CPU seconds: `python -m docs.speed`."""

import os
import subprocess
import sys
from collections.abc import Iterator
from tempfile import TemporaryDirectory

from pqc_hw import Accelerator
from pqc_hw.analysis.bench.measure import run_operations
from pqc_hw.catalog import lookup

SCHEMES = "ML-KEM-768", "ML-DSA-44"
RUNS = 20


def _now() -> float:
    """The time that this process and its children have had."""
    return sum(os.times()[:4])


def _demo() -> float:
    start = _now()
    command = [sys.executable, "-m", "pqc_hw", "demo", "--backend", "pysim"]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
    return _now() - start


def _figures() -> Iterator[tuple[str, str]]:
    yield "pqc-hw demo --backend pysim, the first time", f"{_demo():.1f} s"
    yield "The same, from the cache", f"{_demo():.1f} s"
    start = _now()
    with Accelerator(backend="verilator", progress=False) as hw:
        yield "Verilator's build", f"{_now() - start:.1f} s"
        start = _now()
        runs = [run for name in SCHEMES for run in run_operations(hw, lookup(name), RUNS)]
        # The time includes the driver and its transfers, whose cycles the core does not count.
        speed = sum(run.cycles for run in runs) / (_now() - start)
        yield "Verilator through the driver", f"{speed:,.0f} cycles/s"


if __name__ == "__main__":
    with TemporaryDirectory() as cache:
        os.environ["PQC_HW_CACHE"] = cache
        for name, figure in _figures():
            print(f"{name:<46}{figure:>18}", flush=True)
