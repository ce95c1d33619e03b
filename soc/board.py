"""The SoC of `pqc-hw build`: a board's stock target, with a VexRiscv and one core."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..boards.build import Build
from ..boards.flow import Design
from ..errors import ConfigError
from . import tools
from .attach import add_pqc
from .builder import Builder
from .design import describe


def generate(build: Build) -> Design:
    """Write the SoC's Verilog, pin constraints and BIOS."""
    assert build.board.soc
    with tools.quiet():
        try:
            soc = build.board.soc(
                build.board.variant,
                sys_clk_freq=build.mhz * 1_000_000,
                cpu_type="vexriscv",
                integrated_rom_size=0x2_0000,
            )
            _round_up(soc.crg.pll)
        except (AssertionError, ValueError):
            raise ConfigError(
                f"the PLL of {build.board.name} cannot make {build.mhz} MHz"
            ) from None
        add_pqc(soc, build.config, clock="sys")

        if " " not in str(build.directory.absolute()):
            return _generate(soc, build.directory)
        with tempfile.TemporaryDirectory(prefix="pqc-hw-") as work:  # for LiteX's makefiles
            design = _generate(soc, Path(work))
            shutil.copytree(work, build.directory, dirs_exist_ok=True)
        return replace(design, directory=build.directory / "gateware")


def _generate(soc: Any, directory: Path) -> Design:
    builder = Builder(soc, output_dir=directory)
    builder.build(run=False)
    return describe(soc, Path(builder.gateware_dir))


def _round_up(pll: Any) -> None:
    """LiteX takes the first frequency within a margin, even a lower one. Shift that margin up."""
    clock, frequency, phase, margin, dynamic = pll.clkouts[0]
    pll.clkouts[0] = clock, frequency * (1 + margin / 2), phase, margin / 2, dynamic
    outputs = dict(pll.clkouts)
    pll.compute_config()  # raises now what it would raise in the middle of the build
    pll.clkouts = outputs
