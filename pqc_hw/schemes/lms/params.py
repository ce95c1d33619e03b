"""The parameter sets of LMS and HSS: RFC 8554, with those that SP 800-208 adds."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...isa.buffer import Region
from ...params import SHA2_256, SHAKE256, HashParams
from ..self_describing import SelfDescribing

HEIGHTS, WIDTHS = (5, 10, 15, 20, 25), (1, 2, 4, 8)
MOST_LEVELS = 8
ID_BYTES = 16  # of I


@dataclass(frozen=True)
class Hashing:
    """A hash function and its output's size. SP 800-208 allows a key only one, at all levels."""

    function: HashParams
    n: int
    first_tree: int  # the LMS type of the first of `HEIGHTS`
    first_ots: int  # the LM-OTS type of the first of `WIDTHS`

    @property
    def heights(self) -> dict[int, int]:
        """h, by LMS type."""
        return dict(enumerate(HEIGHTS, self.first_tree))

    @property
    def widths(self) -> dict[int, int]:
        """w, by LM-OTS type."""
        return dict(enumerate(WIDTHS, self.first_ots))

    @property
    def public_size(self) -> int:
        return 8 + ID_BYTES + self.n

    def checksum_digits(self, width: int) -> int:
        """v, of RFC 8554, appendix B."""
        return -(-(8 * self.n // width * (2**width - 1)).bit_length() // width)

    def chains(self, width: int) -> int:
        """p."""
        return 8 * self.n // width + self.checksum_digits(width)

    def signature_size(self, height: int, width: int) -> int:
        return 12 + self.n * (1 + self.chains(width) + height)


HASHINGS = (
    Hashing(SHA2_256, 32, 5, 1),
    Hashing(SHA2_256, 24, 10, 5),
    Hashing(SHAKE256, 32, 15, 9),
    Hashing(SHAKE256, 24, 20, 13),
)
_PUBLIC_SIZES = {code: each.public_size for each in HASHINGS for code in each.heights}
_SIZES = {  # of a signature, by the two types that begin a key
    tree << 32 | ots: each.signature_size(height, width)
    for each in HASHINGS
    for tree, height in each.heights.items()
    for ots, width in each.widths.items()
}
_LOWER_LEVEL = max(_PUBLIC_SIZES.values()) + max(_SIZES.values())  # at most


@dataclass(frozen=True)
class LmsParams(SelfDescribing):
    """One tree, of any parameter set. Its public key says which."""

    family = "LMS"
    type_size = 8
    signature_size_by_type = _SIZES

    @property
    def public_sizes(self) -> Mapping[int, int]:
        return _PUBLIC_SIZES

    def rough_cycles(self, operation: str) -> float:
        return 35_000


@dataclass(frozen=True)
class HssParams(LmsParams):
    """Up to eight levels of trees. Only the top one's parameter set is in the public key."""

    family = "HSS"
    type_offset = 4

    @property
    def public_sizes(self) -> Mapping[int, int]:
        return {code: 4 + size for code, size in _PUBLIC_SIZES.items()}

    @property
    def signature_size(self) -> int:
        return 4 + super().signature_size + (MOST_LEVELS - 1) * _LOWER_LEVEL

    def longest_signature(self, public: bytes) -> int | None:
        levels, top = int.from_bytes(public[:4], "big"), super().longest_signature(public[4:])
        return 4 + top + (levels - 1) * _LOWER_LEVEL if top and 0 < levels <= MOST_LEVELS else None

    @property
    def window(self) -> dict[str, Region]:
        """The key is placed so that the top tree's, after the number of levels, is aligned."""
        return {"public": Region(4, self.public_size)}

    def rough_cycles(self, operation: str) -> float:
        return 2 * super().rough_cycles(operation)
