"""The supported boards, and the flow from Verilog to a bitstream."""

from ..errors import InputError
from . import colorlight_i5, ecpix5, icebreaker, orangecrab, ulx3s
from .board import Board

__all__ = ["BOARDS", "Board", "find"]

BOARDS = {
    each.BOARD.name: each.BOARD for each in (ulx3s, orangecrab, ecpix5, colorlight_i5, icebreaker)
}


def find(name: str, device: str | None = None) -> Board:
    """The board of this name, with the chosen one of its FPGAs or else the first."""
    board = BOARDS.get(name.lower().replace("_", "-"))
    if board is None:
        raise InputError(f"unknown board {name!r}; choose from {', '.join(BOARDS)}")
    return board if device is None else board.with_device(device)
