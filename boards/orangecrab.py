"""The OrangeCrab r0.2. It has no USB serial chip, so the line is on pins 0 (rx) and 1 (tx)."""

from typing import Any

from .board import Board

_DRAMS = {"25F": "MT41K64M16", "85F": "MT41K256M16"}  # the larger needs longer for a refresh


def _soc(variant: str) -> Any:
    from litex_boards.platforms.gsd_orangecrab import feather_serial
    from litex_boards.targets.gsd_orangecrab import BaseSoC

    class SoC(BaseSoC):
        def __init__(self, **options: Any) -> None:
            super().__init__(device=variant, sdram_device=_DRAMS[variant], **options)

        def add_uart(self, **options: Any) -> None:
            """The target insists on a USB console, whose core is not on PyPI."""
            self.platform.add_extension(feather_serial)
            super().add_uart(**options | {"uart_name": "serial"})

    return SoC


def _platform(variant: str) -> Any:
    from amaranth.build import Attrs
    from amaranth_boards import orangecrab_r0_2
    from amaranth_boards.resources import UARTResource

    platform = getattr(orangecrab_r0_2, f"OrangeCrabR0_2_{variant}Platform")()
    levels = Attrs(IO_TYPE="LVCMOS33", PULLMODE="UP")
    platform.add_resources([UARTResource(0, rx="0", tx="1", conn=("io", 0), attrs=levels)])
    return platform


BOARD = Board(
    name="orangecrab",
    parts={size: f"LFE5U-{size}-8MG285C" for size in ("25F", "85F")},
    loader="orangeCrab",
    platform=_platform,
    soc=_soc,
    held={"V17": 1},  # wired to PROGRAMN, for which r0.2 has no pull-up resistor
    lean=False,  # its DDR3 takes over a thousand cells more than an SDRAM
)
