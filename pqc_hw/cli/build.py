"""`build`."""

from .options import Commands


def register(commands: Commands) -> None:
    pass
