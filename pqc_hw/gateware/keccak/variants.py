"""The sponges that a Config can name."""

from ...config import KECCAK_CYCLES
from .byte_sponge import ByteSponge, LaneSponge, NarrowedSponge
from .permutation import ROUNDS
from .sponge import Sponge


def sponge_named(name: str) -> Sponge | LaneSponge:
    """One that takes and gives a word at a time."""
    return LaneSponge() if name == "lane-serial" else _parallel(name)


def byte_sponge_named(name: str) -> ByteSponge | NarrowedSponge:
    return ByteSponge() if name == "lane-serial" else NarrowedSponge(_parallel(name))


def _parallel(name: str) -> Sponge:
    cycles = KECCAK_CYCLES[name]
    return Sponge(folds=cycles // ROUNDS) if cycles > ROUNDS else Sponge(ROUNDS // cycles)
