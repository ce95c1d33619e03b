"""M', the message as FIPS 204 (5.2 to 5.4) and FIPS 205 (10.2 and 10.3) frame it."""

import hashlib
from collections.abc import Iterable
from itertools import chain
from typing import Any

from ..errors import InputError
from ..params import fold
from .arguments import Bytes, Message, chunks, octets

_OID_PREFIX = bytes.fromhex("06096086480165030402")  # NIST's hash algorithms, in DER

# In the order of their object identifiers, from 1: hashlib's name, and a SHAKE's output length.
PREHASHES: dict[str, tuple[str, tuple[int, ...]]] = {
    "SHA2-256": ("sha256", ()),
    "SHA2-384": ("sha384", ()),
    "SHA2-512": ("sha512", ()),
    "SHA2-224": ("sha224", ()),
    "SHA2-512/224": ("sha512_224", ()),
    "SHA2-512/256": ("sha512_256", ()),
    "SHA3-224": ("sha3_224", ()),
    "SHA3-256": ("sha3_256", ()),
    "SHA3-384": ("sha3_384", ()),
    "SHA3-512": ("sha3_512", ()),
    "SHAKE128": ("shake_128", (32,)),
    "SHAKE256": ("shake_256", (64,)),
}


def frame(message: Message, context: Bytes, prehash: str | None) -> Iterable[bytes]:
    context = octets(context, "the context")
    if len(context) > 255:
        raise InputError(f"the context must be at most 255 bytes long, not {len(context)}")
    prefix = bytes([prehash is not None, len(context)]) + context
    if prehash is None:
        return chain([prefix], chunks(message))

    if not isinstance(prehash, str):
        raise InputError(f"the pre-hash must be a name, not {type(prehash).__name__}")
    for number, (name, (function, length)) in enumerate(PREHASHES.items(), 1):
        if fold(prehash) in (fold(name), fold(function)):
            state: Any = hashlib.new(function)
            for chunk in chunks(message):
                state.update(chunk)
            return [prefix + _OID_PREFIX + bytes([number]) + state.digest(*length)]
    raise InputError(f"unknown pre-hash {prehash!r}; choose from {', '.join(PREHASHES)}")
