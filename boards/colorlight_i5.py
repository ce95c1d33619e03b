"""The Colorlight i5 v7.0. The serial line is on the USB port of its extension board."""

from typing import Any

from .board import Board


def _soc(variant: str) -> Any:
    from litex_boards.targets.colorlight_i5 import BaseSoC

    class SoC(BaseSoC):
        def add_spi_flash(self, **options: Any) -> None:
            """The BIOS's code for it would take the RAM blocks that the core needs."""

    return SoC


def _platform(variant: str) -> Any:
    from amaranth.build import Attrs, Clock, Pins, Resource
    from amaranth.vendor import LatticePlatform
    from amaranth_boards.resources import UARTResource

    levels = Attrs(IO_TYPE="LVCMOS33")

    class Platform(LatticePlatform):  # amaranth-boards lacks this board
        device, package, speed = "LFE5U-25F", "BG381", "6"
        default_clk = "clk25"
        connectors = ()
        resources = (
            Resource("clk25", 0, Pins("P3", dir="i"), Clock(25e6), levels),
            UARTResource(0, rx="H18", tx="J17", attrs=levels),
        )

    return Platform()


BOARD = Board(
    name="colorlight-i5",
    parts={"25F": "LFE5U-25F-6BG381C"},
    loader="colorlight-i5",
    platform=_platform,
    soc=_soc,
)
