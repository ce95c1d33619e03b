"""Builds examples/device with a report, for `make boards`: `python -m docs.measure_device DIR`."""

import sys
from pathlib import Path

from pqc_hw.boards import find
from pqc_hw.boards.build import Build
from pqc_hw.soc import Builder, tools

from examples.device import target
from pqc_hw import Accelerator
from pqc_hw.cli.progress import ProgressDisplay


def measure(directory: Path) -> None:
    with Accelerator("small", "model", progress=False) as model:
        keys = [model.ml_dsa(44).keygen(bytes([number]) * 32)[0] for number in range(2)]
    soc = target.board(keys)
    board, mhz = find("ulx3s", "25F"), round(soc.sys_clk_freq / 1e6)
    build = Build(board=board, config=soc.pqc.config, cpu=True, mhz=mhz, directory=directory)
    build.clear()
    builder = Builder(soc, output_dir=directory)
    with tools.quiet():
        builder.build(run=False)
    assert builder.design
    with ProgressDisplay() as display:
        result = build.finish(builder.design, display.begin, route=True)
    print(result.summary())
    result.check_timing()


if __name__ == "__main__":
    measure(Path(sys.argv[1]))
