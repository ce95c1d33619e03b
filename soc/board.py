"""The SoC of `pqc-hw build`: a board's stock target, with a VexRiscv and a core or the unit."""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..boards import sizes
from ..boards.build import Build
from ..boards.flow import Design
from ..errors import ConfigError
from . import tools
from .attach import add_pqc
from .builder import Builder
from .cfu import add_pqc_cfu
from .design import describe


def create(build: Build) -> Any:
    """It has no source of entropy, and no fixed seed in the place of one."""
    board = build.board
    assert board.soc
    options = sizes.LEAN_OPTIONS if sizes.needs_lean_soc(board.device) else {}
    if build.cfu:
        options = options | {"cpu_variant": "full"}
    try:
        soc = board.soc(
            board.variant,
            sys_clk_freq=build.mhz * 1_000_000,
            cpu_type="vexriscv",
            integrated_rom_size=0x2_0000,
            **options,
        )
        _round_up(soc.crg.pll)
    except (AssertionError, ValueError):
        raise ConfigError(f"the SoC of {board.name} cannot make {build.mhz} MHz") from None
    if build.core:
        add_pqc(soc, build.config, clock="sys")
    if build.cfu:
        add_pqc_cfu(soc, build.config)
    return soc


def generate(build: Build) -> Design:
    """Write the SoC's Verilog, pin constraints and BIOS."""
    tools.require(simulator=False)
    with tools.quiet():
        soc = create(build)
        build.clear()
        if tools.plain(build.directory.absolute()):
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
