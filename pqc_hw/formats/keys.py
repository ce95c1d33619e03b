"""Key files: PEM, DER or raw, told apart by their contents."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import starmap
from pathlib import Path
from typing import TypeVar

from asn1crypto import pem

from ..errors import InputError, InvalidKeyError
from ..params import SCHEMES, FalconParams, Scheme, SlhParams
from . import der
from .der import Key, PrivateKey, PublicKey
from .reading import MIB, decode, from_base64, naming, read_bytes, readings

__all__ = ["FORMATS", "PrivateKey", "PublicKey", "dump", "holds_key", "read_key", "usable"]

FORMATS = ("pem", "der", "raw")

_K = TypeVar("_K", PublicKey, PrivateKey)
_KINDS = {PublicKey: "public", PrivateKey: "private"}
_PEM_BLOCK = re.compile(r"-----BEGIN ([A-Z0-9 ]{1,40})-----([^-]*)")
_PEM_LABELS = ("PUBLIC KEY", "PRIVATE KEY", "ENCRYPTED PRIVATE KEY", "CERTIFICATE")
_DILITHIUM_SIZES = (2528, 4000, 4864)  # of private keys, before FIPS 204 lengthened tr
_FALCON_PRIVATE = {(1281, b"\x59"), (2305, b"\x5a")}  # the size and the header


def dump(key: Key, form: str) -> bytes:
    """The contents of a file in one of the FORMATS.

    A private key is written as its seed, except that of SLH-DSA, which is written whole.
    """
    if form == "raw":
        return key.data if isinstance(key, PublicKey) else _stored(key)
    data = der.dump(key)
    return data if form == "der" else pem.armor(f"{_KINDS[type(key)].upper()} KEY", data)


def read_key(path: Path, kind: type[_K], schemes: Sequence[Scheme]) -> _K:
    """The file's key of this `kind`, which must belong to one of the `schemes`."""
    data = read_bytes(path)
    with naming(path):
        keys = (key for key in _structured(data) if isinstance(key, kind))
        key = next(keys, None) or next(_structured(data), None) or _raw(data, schemes)
        if isinstance(key, kind) and key.scheme in schemes:
            return key
        found = f"{der.named(key.scheme)} {_KINDS[type(key)]} key"
        raise InputError(f"this is {found}, but a {_KINDS[kind]} {_names(schemes)} key is needed")


def usable(key: PrivateKey, keygen: Callable[[bytes], tuple[bytes, bytes]]) -> bytes:
    """What to give the core. If the key has both forms, the core's `keygen` checks them."""
    if key.expanded is None:
        return _seed(key)
    if key.seed is not None and keygen(key.seed)[1] != key.expanded:
        raise InvalidKeyError("the private key's seed does not give its expanded form")
    return key.expanded


def holds_key(path: Path) -> bool:
    """Whether a file is recognisably a key, of whatever algorithm. A raw one is not."""
    with naming(path), path.open("rb") as file:
        data = file.read(MIB)
    try:
        return any(_structured(data))
    except InputError:
        return True


def _stored(key: PrivateKey) -> bytes:
    return key.expanded if isinstance(key.scheme, SlhParams) and key.expanded else _seed(key)


def _seed(key: PrivateKey) -> bytes:
    if key.seed is None:
        raise InputError("an expanded private key cannot be turned back into its seed")
    return key.seed


def _structured(data: bytes) -> Iterator[Key]:
    """The keys in PEM blocks, or the one in DER. Lazy, so the rest of a chain is left alone."""
    blocks = _PEM_BLOCK.findall(decode(data))
    if not blocks:
        return filter(None, map(der.load, readings(data)))
    known = [(label, body) for label, body in blocks if label in _PEM_LABELS]
    if not known:
        raise InputError(f"this is a PEM {blocks[-1][0]}, not a key of {der.SUPPORTED}")
    return starmap(_unarmor, known)


def _unarmor(label: str, body: str) -> Key:
    try:
        key = der.load(from_base64(body))
    except ValueError:
        key = None
    if key is None:
        raise InputError(f"the PEM {label} is damaged or cut short")
    return key


def _raw(data: bytes, schemes: Sequence[Scheme]) -> Key:
    """A FIPS byte string, known by its length. Other schemes are tried for the error message."""
    options = list(readings(data))
    for candidates in (schemes, SCHEMES):
        for option in options:
            keys = [key for scheme in candidates for key in _sized(option, scheme)]
            if len(keys) == 1:
                return keys[0]
            if keys and candidates is schemes:
                raise InputError(
                    f"a raw key of {len(option)} bytes does not name its parameter set; "
                    "give --algorithm"
                )
    if any((len(option), option[:1]) in _FALCON_PRIVATE for option in options):
        raise InputError(der.VERIFY_ONLY)
    if any(len(option) in _DILITHIUM_SIZES for option in options):
        raise InputError("this has the length of a pre-standard Dilithium key, not of ML-DSA's")
    raise InvalidKeyError(
        f"not a key in PEM or DER, and no raw {_names(schemes)} key has {len(data)} bytes"
    )


def _names(schemes: Sequence[Scheme]) -> str:
    """One parameter set's name, or the families'."""
    *others, last = dict.fromkeys(each.family if schemes[1:] else each.name for each in schemes)
    return f"{', '.join(others)} or {last}" if others else last


def _sized(data: bytes, scheme: Scheme) -> Iterator[Key]:
    if len(data) == scheme.public_size:
        yield PublicKey(scheme, data)
    elif isinstance(scheme, FalconParams):
        return
    elif len(data) == scheme.private_size:
        yield PrivateKey(scheme, expanded=data)
    elif len(data) == scheme.seed_size:
        yield PrivateKey(scheme, seed=data)
