"""1BitSquared's iCEBreaker, which has no room for a CPU. The serial line is on its USB port."""

from typing import Any

from .board import Board


def _platform(variant: str) -> Any:
    from amaranth_boards.icebreaker import ICEBreakerPlatform

    return ICEBreakerPlatform()


BOARD = Board(
    name="icebreaker",
    parts={"UP5K": "ice40-up5k-sg48"},
    loader="ice40_generic",
    platform=_platform,
)
