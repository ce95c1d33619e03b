"""What LMS and XMSS share: one scheme for all parameter sets, since a public key names its own."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from ..scheme import Signature


@dataclass(frozen=True)
class SelfDescribing(Signature):
    """It only verifies. A subclass also gives `public_sizes`."""

    operations = ("verify",)
    has_context = False

    type_size: ClassVar[int]
    """The bytes at a public key's start that name its set."""
    signature_size_by_type: ClassVar[Mapping[int, int]]

    @property
    def public_size(self) -> int:
        return max(self.public_sizes.values())

    @property
    def signature_size(self) -> int:
        return max(self.signature_size_by_type.values())

    @property
    def signature_sizes(self) -> range:
        return range(min(self.signature_size_by_type.values()), self.signature_size + 1)

    def longest_signature(self, public: bytes) -> int | None:
        return self.signature_size_by_type.get(int.from_bytes(public[: self.type_size], "big"))

    def regions(self) -> dict[str, int]:
        return {"public": self.public_size}
