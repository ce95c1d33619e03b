"""The sponges that a Config can name."""

from functools import partial

from .byte_sponge import ByteSponge, LaneSponge, NarrowedSponge
from .sponge import Sponge

_PARALLEL = {
    "round": partial(Sponge, 1),
    "double-round": partial(Sponge, 2),
    "folded": partial(Sponge, folds=4),
}


def sponge_named(name: str) -> Sponge | LaneSponge:
    """One that takes and gives a word at a time."""
    return LaneSponge() if name == "lane-serial" else _PARALLEL[name]()


def byte_sponge_named(name: str) -> ByteSponge | NarrowedSponge:
    return ByteSponge() if name == "lane-serial" else NarrowedSponge(_PARALLEL[name]())
