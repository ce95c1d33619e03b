"""Puts a build among the measured ones: `python -m pqc_hw.boards.record NAME/report.json`."""

import json
import sys
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from filelock import FileLock

from ..analysis.bench import measure as bench
from ..config import Config
from ..driver.accelerator import Accelerator
from ..errors import Error, InputError
from ..synth import measured

_RUNS = 5


def record(path: Path) -> None:
    """The row is named after the report's folder, and has the rates that the others have."""
    report = json.loads(path.read_bytes())
    if not report["bitstream"]:
        raise InputError(f"{path} is of a build that gave no bitstream")
    folder = path.absolute().parent
    with FileLock(folder.with_name("record.lock")):  # for `make -j`
        rows = measured.read()
        rates = {rate for row in rows.values() for rate in row.per_second}
        measured.write((rows | {folder.name: _row(folder, report, rates)}).values())


def _row(folder: Path, report: dict[str, Any], rates: Collection[str]) -> measured.Row:
    config, mhz, has_core = Config(**report["config"]), report["mhz"], report["has_core"]
    # Clocks of other frequencies drive only the reset logic and the DRAM's start-up.
    near = (each for each in report["clocks"].values() if 0.99 < each["constraint"] / mhz < 1.02)
    cycles = _cycles(config, rates) if has_core else {}
    soc = folder / "csr.json"
    return measured.Row(
        name=folder.name,
        board=report["board"],
        part=report["part"],
        core=(report["core"] or _subset(config)) if has_core else None,
        algorithms=list(config.algorithms) if has_core else [],
        cpu=bool(report["cpu"]),
        cfu=report["cfu"],
        secure_boot=soc.is_file() and "pqc_boot_key" in json.loads(soc.read_bytes())["constants"],
        used={cell: count["used"] for cell, count in report["resources"].items()},
        mhz=mhz,
        limit_mhz=round(min(each["achieved"] for each in near), 1),
        per_second={rate: round(mhz * 1e6 / cycles[rate]) for rate in cycles if rate in rates},
        tools=report["tools"],
    )


def _subset(config: Config) -> str:
    """A family is named by its set, if it has just one."""
    sets = Counter(scheme.family for scheme in config.schemes)
    names = dict.fromkeys(s.family if sets[s.family] > 1 else s.name for s in config.schemes)
    if all({*scheme.operations} <= {*config.operations} for scheme in config.schemes):
        return f"{', '.join(names)} only"
    return f"{', '.join(config.operations)} only: {', '.join(names)}"


def _cycles(config: Config, rates: Collection[str]) -> dict[str, float]:
    with Accelerator(config=config, backend="verilator", progress=False) as hw:
        return {
            f"{mean.algorithm} {mean.operation}": mean.cycles
            for scheme in config.schemes
            if scheme.name in {rate.split()[0] for rate in rates}
            for mean in bench.summarise(bench.run_operations(hw, scheme, _RUNS))
        }


if __name__ == "__main__":
    try:
        record(Path(sys.argv[1]))
    except (Error, OSError) as error:
        sys.exit(f"pqc-hw: {error}")
