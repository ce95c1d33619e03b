"""Radiona's ULX3S. The serial line is on the USB port US1."""

from typing import Any

from .board import Board


def _soc(variant: str) -> Any:
    from litex_boards.targets.radiona_ulx3s import BaseSoC

    class SoC(BaseSoC):
        def __init__(self, **options: Any) -> None:
            super().__init__(device=f"LFE5U-{variant}", **options)

    return SoC


def _platform(variant: str) -> Any:
    from amaranth_boards import ulx3s

    return getattr(ulx3s, f"ULX3S_{variant}_Platform")()


BOARD = Board(
    name="ulx3s",
    parts={size: f"LFE5U-{size}-6BG381C" for size in ("85F", "45F", "25F")},
    loader="ulx3s",
    platform=_platform,
    soc=_soc,
    # The ESP32 resets the FPGA if its GPIO0 is low. That is on L2 up to v3.0, where F1 is the
    # ESP32's enable, and on F1 from v3.1.
    held={"L2": 1, "F1": 1},
)
