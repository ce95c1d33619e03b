"""How results are worded and laid out."""

import json
import sys
from collections.abc import Container, Iterable, Mapping, Sequence

from ..analysis.bench.estimate import VERILATOR_SPEEDUP, operation_seconds
from ..analysis.bench.measure import Result
from ..backends import resolve
from ..driver.accelerator import Accelerator
from ..scheme import Scheme, Signature

_LONG = 120  # seconds on Verilator that deserve a warning


def ran(hw: Accelerator) -> str:
    """Such as `ML-DSA-44 sign on verilator: 8,000 cycles, 3 attempts`."""
    run = hw.last_run
    if run is None:
        return f"nothing ran on {hw.backend}"
    return f"{run.algorithm} {run.operation} on {hw.backend}: {cost(hw)}"


def cost(hw: Accelerator) -> str:
    run = hw.last_run
    if run is None or run.cycles is None:
        return "no cycle count"
    attempted = run.operation == "sign" and run.result  # SLH-DSA makes no attempts
    attempts = f", {count(run.result, 'attempt')}" if attempted else ""
    return count(run.cycles, "cycle") + attempts


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def wrong_length(scheme: Signature, signature: bytes) -> str | None:
    sizes = scheme.signature_sizes
    if len(signature) in sizes:
        return None
    right = f"{sizes[0]:,} to " * scheme.length_varies + f"{sizes[-1]:,}"
    return f"{len(signature):,} bytes, where {scheme.name} has {right}"


def print_json(report: Mapping[str, object]) -> None:
    print(json.dumps(report, indent=2))


def print_results(results: Iterable[Result], mhz: float | None = None) -> None:
    """Columns that no row fills are left out."""
    rows = [_cells(result, mhz) for result in results]
    headings = [name for name in rows[0] if any(row[name] for row in rows)] if rows else []
    figures = set(headings) - {"Algorithm", "Operation", "By"}
    print_table(headings, ([row[name] for name in headings] for row in rows), figures)


def print_table(
    headings: Sequence[str], rows: Iterable[Sequence[str]], figures: Container[str]
) -> None:
    """The columns of `figures` are aligned on the right."""
    from rich.box import SIMPLE_HEAD  # slow to load
    from rich.console import Console
    from rich.table import Column, Table

    columns = (Column(name, justify="right" if name in figures else "left") for name in headings)
    table = Table(*columns, box=SIMPLE_HEAD, show_edge=False)
    table.pad_edge, table.collapse_padding = False, True
    for row in rows:
        table.add_row(*row)
    # Narrowing would cut digits off, and rich ends the process if it meets a closed pipe itself.
    console = Console(width=1000)
    with console.capture() as capture:
        console.print(table)
    print("\n".join(line.rstrip() for line in capture.get().splitlines()))


def _cells(result: Result, mhz: float | None) -> dict[str, str]:
    published = result.published
    return {
        "Algorithm": result.algorithm,
        "Operation": result.operation,
        "Cycles": f"{result.cycles:,.1f}",
        "Runs": str(result.runs),
        "Attempts": f"{result.attempts:.2f}" if result.attempts else "",
        "Floor": f"{result.floor:,.0f}" if result.floor else "",
        "Microseconds": f"{result.cycles / mhz:,.2f}" if mhz else "",
        "Per second": f"{1e6 * mhz / result.cycles:,.0f}" if mhz else "",
        "Published": f"{published.cycles:,}" if published else "",
        "Ratio": f"{result.ratio:.2f}" if result.ratio else "",
        "By": published.source if published else "",
    }


def warn_if_slow(backend: str, seconds: float) -> None:
    """Before work that would take about `seconds` on `pysim`."""
    backend, advice = resolve(backend), ""
    if backend == "pysim":
        advice = " The verilator backend is far faster; see `pqc-hw doctor`."
    elif backend != "verilator" or (seconds := seconds / VERILATOR_SPEEDUP) < _LONG:
        return
    units = ((86400, "day"), (3600, "hour"), (60, "minute"))
    size, unit = next((each for each in units if seconds >= 2 * each[0]), (1, "second"))
    time = count(round(seconds / size), unit)
    print(f"This will take roughly {time} on {backend}, after start-up.{advice}", file=sys.stderr)


def warn_if_long(backend: str, scheme: Scheme, operation: str) -> None:
    """Likewise before one operation. Most take no more than a minute or so."""
    if scheme.is_long:
        warn_if_slow(backend, operation_seconds(scheme, operation))
