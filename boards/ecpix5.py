"""LambdaConcept's ECPIX-5. The serial line is on the debug USB port."""

from typing import Any

from .board import Board


def _soc(variant: str) -> Any:
    from litex_boards.targets.lambdaconcept_ecpix5 import BaseSoC

    class SoC(BaseSoC):
        def __init__(self, **options: Any) -> None:
            super().__init__(device=variant, uart_name="serial", **options)

    return SoC


def _platform(variant: str) -> Any:
    from amaranth_boards import ecpix5

    return {"85F": ecpix5.ECPIX585Platform, "45F": ecpix5.ECPIX545Platform}[variant]()


BOARD = Board(
    name="ecpix5",
    parts={size: f"LFE5UM5G-{size}-8BG554I" for size in ("85F", "45F")},
    loader="ecpix5",
    other_cables=("ft4232",),  # r03, whose name as a board Debian 12's openFPGALoader lacks
    platform=_platform,
    soc=_soc,
    dram_mhz=50,  # the slowest at which others run LiteDRAM here; the stock target has 75
    fast_mhz=60,
)
