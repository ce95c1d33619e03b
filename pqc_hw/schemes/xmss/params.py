"""The single-tree parameter sets of XMSS: RFC 8391, with those that SP 800-208 adds."""

from collections.abc import Mapping
from dataclasses import dataclass

from ...isa.buffer import Region
from ...params import SHA2_256, SHA2_512, SHAKE128, SHAKE256, HashParams
from ..self_describing import SelfDescribing

HEIGHTS = (10, 16, 20)


@dataclass(frozen=True)
class Hashing:
    """A hash function and its output's size."""

    function: HashParams
    n: int
    first: int  # the OID of the first of `HEIGHTS`

    @property
    def heights(self) -> dict[int, int]:
        """h, by OID."""
        return dict(enumerate(HEIGHTS, self.first))

    @property
    def domain_size(self) -> int:
        """The bytes of the number that tells F, H, H_msg and PRF apart."""
        return 4 if self.n == 24 else self.n

    @property
    def chains(self) -> int:
        """len, for w = 16."""
        return 2 * self.n + 3

    def signature_size(self, height: int) -> int:
        return 4 + self.n * (1 + self.chains + height)


HASHINGS = (
    Hashing(SHA2_256, 32, 1),
    Hashing(SHA2_512, 64, 4),  # SP 800-208 approves none of these three
    Hashing(SHAKE128, 32, 7),
    Hashing(SHAKE256, 64, 10),
    Hashing(SHA2_256, 24, 13),
    Hashing(SHAKE256, 32, 16),
    Hashing(SHAKE256, 24, 19),
)
_PUBLIC_SIZES = {oid: 4 + 2 * each.n for each in HASHINGS for oid in each.heights}
_SIZES = {oid: each.signature_size(h) for each in HASHINGS for oid, h in each.heights.items()}


@dataclass(frozen=True)
class XmssParams(SelfDescribing):
    """Any parameter set. A public key is its OID, the root and the seed."""

    family = "XMSS"
    type_size = 4
    signature_size_by_type = _SIZES

    @property
    def public_sizes(self) -> Mapping[int, int]:
        return _PUBLIC_SIZES

    @property
    def window(self) -> dict[str, Region]:
        """The key is placed so that its root, after the OID, is aligned."""
        return {"public": Region(4, self.public_size)}

    def rough_cycles(self, operation: str) -> float:
        return 180_000
