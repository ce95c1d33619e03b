"""Builds examples/device with a report, for `make boards`: `python -m docs.measure_device DIR`."""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from pqc_hw.boards import find
from pqc_hw.boards.build import Build
from pqc_hw.soc import script

from pqc_hw.synth.progress import silent

TARGET = Path(__file__).parents[1] / "examples/device/target.py"


def release_keys(folder: Path) -> list[Path]:
    """The two public files. Each has its `.key` beside it, from a seed that is no secret."""
    files = [folder / f"release-{number}.pub" for number in range(2)]
    for number, public in enumerate(files):
        options = ["--seed", f"{number:02x}" * 32, "--backend", "model"]
        options += ["--public", str(public), "--private", str(public.with_suffix(".key"))]
        subprocess.run(
            [sys.executable, "-m", "pqc_hw", "keygen", "ML-DSA-44", *options], check=True
        )
    return files


def measure(directory: Path) -> None:
    """By the tutorial's own command: Migen names nets by their callers, and names steer placing."""
    with TemporaryDirectory() as work:
        command = [sys.executable, TARGET, "--build", directory, "soc", *release_keys(Path(work))]
        subprocess.run(command, check=True)
    design = script.load(directory / "gateware/radiona_ulx3s.design")
    (config,) = design.cores.values()
    board, mhz = find("ulx3s", "25F"), round(design.mhz)
    build = Build(board=board, config=config, cpu=True, mhz=mhz, directory=directory)
    build.finish(design, silent, route=True)  # which finds the routing done


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
