"""`bench`."""

import json
from argparse import Namespace
from dataclasses import asdict
from itertools import chain
from typing import Any

from ..analysis import bench
from ..analysis.estimate import bench_seconds
from .options import Commands, add_command, at_least, choose, connect, core_config, core_name
from .report import print_results, warn_if_slow
from .status import SUCCESS


def register(commands: Commands) -> None:
    parser = add_command(commands, "bench", count_cycles)
    parser.add_argument("algorithms", metavar="ALG", nargs="*", help="(default: all in the Config)")
    parser.add_argument(
        "--runs",
        metavar="N",
        type=at_least(1),
        help=f"of each operation (default: {bench.RUNS}, and {bench.SIGNATURES} of signing)",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def count_cycles(args: Namespace) -> int:
    """Measure mean cycle counts, beside published ones."""
    available = core_config(args).schemes
    schemes = dict.fromkeys([choose(name, available) for name in args.algorithms] or available)
    warn_if_slow(args.backend, sum(bench_seconds(scheme, args.runs) for scheme in schemes))
    results = []
    with connect(args) as (hw, activity):
        for scheme in schemes:
            runs = chain(
                bench.run_operations(hw, scheme, args.runs),
                bench.run_kernels(hw, scheme, args.runs),
            )
            counts = bench.operation_runs(scheme, args.runs)
            if hw.config.queue_depth:
                counts |= bench.kernel_runs(scheme, args.runs)
            absent = set(scheme.operations) - set(hw.config.operations)
            total = sum(count for name, count in counts.items() if name not in absent)
            results += bench.summarise(activity.track(scheme.name, runs, total))

    if args.json:
        core = {"profile": core_name(args), "backend": hw.backend, "config": asdict(hw.config)}
        print(json.dumps(core | {"results": [_row(result) for result in results]}, indent=2))
    else:
        print(f"Mean cycles of {core_name(args)} on {hw.backend}\n")
        print_results(results)
    return SUCCESS


def _row(result: bench.Result) -> dict[str, Any]:
    fields = asdict(result) | {"published": result.published and asdict(result.published)}
    return {name: value for name, value in fields.items() if value is not None}
