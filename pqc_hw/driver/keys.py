"""Keys that stay in the core from one call to the next."""

from dataclasses import dataclass, field

from ..errors import InputError
from .arguments import Bytes, octets


@dataclass(frozen=True)
class KeySlot:
    """Stands for the private key that `keygen_in_slot` put in this key slot."""

    number: int

    def __post_init__(self) -> None:
        if type(self.number) is not int:
            raise InputError(f"a key slot must be a number, not {type(self.number).__name__}")


@dataclass(frozen=True, init=False)
class KeptKey:
    """A public key that the core need not expand again while calls with it follow one another."""

    data: bytes = field(repr=False)

    def __init__(self, key: Bytes) -> None:
        object.__setattr__(self, "data", octets(key, "a public key"))


PrivateKey = Bytes | KeySlot
PublicKey = Bytes | KeptKey
