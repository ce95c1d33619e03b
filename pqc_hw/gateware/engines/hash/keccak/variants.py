"""The sponges that a Config can name."""

from .byte_sponge import ByteSponge, LaneSponge, NarrowedSponge
from .sliced_sponge import SlicedSponge
from .sponge import WordSponge

_PARALLEL = {"round": (1, 1), "double-round": (2, 1), "folded": (1, 4)}  # rounds per cycle, folds


def sponge_named(name: str, chains: bool = False) -> WordSponge | SlicedSponge | LaneSponge:
    """One that takes and gives a word at a time. Only a `WordSponge` has `chains`."""
    if name in _PARALLEL:
        return WordSponge(*_PARALLEL[name], chains)
    return SlicedSponge() if name == "sliced" else LaneSponge()


def byte_sponge_named(name: str) -> ByteSponge | NarrowedSponge:
    return ByteSponge() if name == "lane-serial" else NarrowedSponge(sponge_named(name))
