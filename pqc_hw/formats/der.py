"""Keys in DER: PKCS#8 and SubjectPublicKeyInfo, as the IETF's LAMPS profiles define them."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from asn1crypto import core

from ..errors import InputError, InvalidKeyError
from ..params import DSAS, FALCONS, KEMS, SLH_DSAS, FalconParams, Scheme, SlhParams
from .reading import KIB

_NIST = "2.16.840.1.101.3.4"
_OIDS: dict[Scheme, str] = {
    **{scheme: f"{_NIST}.4.{number}" for number, scheme in enumerate(KEMS, 1)},
    **{scheme: f"{_NIST}.3.{number}" for number, scheme in enumerate(DSAS, 17)},
    **{scheme: f"{_NIST}.3.{number}" for number, scheme in enumerate(SLH_DSAS, 26)},
    # Falcon has no standard identifier. These are Open Quantum Safe's.
    FALCONS[0]: "1.3.9999.3.11",
    FALCONS[1]: "1.3.9999.3.14",
}
_SCHEMES: dict[str, Scheme] = {
    **{oid: scheme for scheme, oid in _OIDS.items()},
    # Its earlier ones, and those that announce padded signatures.
    **dict.fromkeys(("1.3.9999.3.6", "1.3.9999.3.16"), FALCONS[0]),
    **dict.fromkeys(("1.3.9999.3.9", "1.3.9999.3.19"), FALCONS[1]),
}
SUPPORTED = "ML-KEM (FIPS 203), ML-DSA (FIPS 204), SLH-DSA with SHAKE (FIPS 205) or Falcon"
VERIFY_ONLY = "this is a Falcon private key, and the core only verifies Falcon's signatures"

# By the start of the object identifier, to tell people what they have.
_FOREIGN = {
    "1.2.840.113549.1.1": "an RSA key",
    "1.2.840.10040.4": "a DSA key",
    "1.2.840.10045.2": "an elliptic-curve key",
    "1.3.101.110": "an X25519 key",
    "1.3.101.111": "an X448 key",
    "1.3.101.112": "an Ed25519 key",
    "1.3.101.113": "an Ed448 key",
    "1.3.6.1.4.1.2.267.7": "a pre-standard Dilithium key",
    "1.3.6.1.4.1.2.267.12": "a pre-standard Dilithium key",
    "1.3.6.1.4.1.2.267.8": "a pre-standard Kyber key",
    "1.3.6.1.4.1.22554.5.6": "a pre-standard Kyber key",
    "1.3.9999.6": "a pre-standard SPHINCS+ key",
    **{f"{_NIST}.3.{number}": "an SLH-DSA key with SHA2" for number in range(20, 26)},
    **{f"{_NIST}.3.{number}": "a key for pre-hash signatures only" for number in range(32, 47)},
}


@dataclass(frozen=True)
class PublicKey:
    scheme: Scheme
    data: bytes


@dataclass(frozen=True, repr=False)  # it holds secrets
class PrivateKey:
    """A seed, an expanded key, or both."""

    scheme: Scheme
    seed: bytes | None = None
    expanded: bytes | None = None


Key = PublicKey | PrivateKey


def _sequence(*fields: tuple[Any, ...]) -> Any:
    return type("Sequence", (core.Sequence,), {"_fields": list(fields)})


# asn1crypto's own key types refuse algorithms that it does not know.
_Algorithm = _sequence(("oid", core.ObjectIdentifier), ("parameters", core.Any, {"optional": True}))
_PublicKeyInfo = _sequence(("algorithm", _Algorithm), ("key", core.OctetBitString))
_PrivateKeyInfo = _sequence(
    ("version", core.Integer), ("algorithm", _Algorithm), ("key", core.OctetString)
)
_EncryptedKeyInfo = _sequence(("algorithm", _Algorithm), ("data", core.OctetString))
_Both = _sequence(("seed", core.OctetString), ("expanded", core.OctetString))


class _PrivateKeyChoice(core.Choice):
    _alternatives: Any = (
        ("seed", core.OctetString, {"implicit": 0}),
        ("expanded", core.OctetString, {}),
        ("both", _Both, {}),
    )


_MALFORMED = (ValueError, TypeError, LookupError, RecursionError)  # as asn1crypto raises them

# asn1crypto takes quadratic time over a long tag or identifier. No key is as long as this one.
_LONG_NUMBER = re.compile(rb"(?<![\x80-\xff])[\x80-\xff]{8192}")
LIMIT = 128 * KIB


def dump(key: Key) -> bytes:
    """A private key is written as its seed, the form that every other library reads.

    SLH-DSA's has no such form, and is written whole (RFC 9909).
    """
    algorithm = {"oid": _OIDS[key.scheme]}
    if isinstance(key, PublicKey):
        return _PublicKeyInfo({"algorithm": algorithm, "key": key.data}).dump()
    whole = isinstance(key.scheme, SlhParams)
    body = key.expanded if whole else _PrivateKeyChoice({"seed": key.seed}).dump()
    return _PrivateKeyInfo({"version": 0, "algorithm": algorithm, "key": body}).dump()


def named(scheme: Scheme) -> str:
    """With its article."""
    return f"{'a' if isinstance(scheme, FalconParams) else 'an'} {scheme.name}"


def load(data: bytes) -> Key | None:
    """The key, or a certificate's. None if `data` is no such structure."""
    if len(data) > LIMIT or _LONG_NUMBER.search(data):
        return None
    for parse in (_public, _private, _encrypted, _certificate):
        with suppress(*_MALFORMED):
            return parse(data)
    return None


def _public(data: bytes) -> PublicKey:
    info = _PublicKeyInfo.load(data, strict=True)
    oid, key = info["algorithm"]["oid"].dotted, info["key"].native
    scheme = _scheme(oid)
    _check_size(key, scheme.public_size, f"{named(scheme)} public key")
    return PublicKey(scheme, key)


def _private(data: bytes) -> PrivateKey:
    info = _PrivateKeyInfo.load(data, strict=True)
    oid, body = info["algorithm"]["oid"].dotted, info["key"].native
    scheme = _scheme(oid)
    if isinstance(scheme, FalconParams):
        raise InputError(VERIFY_ONLY)
    if isinstance(scheme, SlhParams):
        _check_size(body, scheme.private_size, f"{named(scheme)} private key")
        return PrivateKey(scheme, expanded=body)
    try:
        choice = _PrivateKeyChoice.load(body, strict=True)
        parts = choice.native if choice.name == "both" else {choice.name: choice.native}
    except _MALFORMED:
        raise InvalidKeyError(
            f"this {scheme.name} private key is not in seed, expanded or both form"
        ) from None
    sizes = {"seed": scheme.seed_size, "expanded": scheme.private_size}
    for name, size in sizes.items():
        if name in parts:
            _check_size(parts[name], size, f"the {name} form of an {scheme.name} private key")
    return PrivateKey(scheme, parts.get("seed"), parts.get("expanded"))


def _encrypted(data: bytes) -> Key:
    _EncryptedKeyInfo.load(data, strict=True).native  # noqa: B018 (reading it is the check)
    raise InputError("this private key is encrypted; decrypt it first, as `openssl pkey` does")


def _certificate(data: bytes) -> PublicKey:
    from asn1crypto.x509 import Certificate  # slow to load

    signed = Certificate.load(data, strict=True)["tbs_certificate"]
    return _public(signed["subject_public_key_info"].dump())


def _scheme(oid: str) -> Scheme:
    if oid in _SCHEMES:
        return _SCHEMES[oid]
    names = (name for start, name in _FOREIGN.items() if f"{oid}.".startswith(f"{start}."))
    name = next(names, f"a key of algorithm {oid[:60]}")
    raise InputError(f"this is {name}, not one of {SUPPORTED}")


def _check_size(data: bytes, size: int, what: str) -> None:
    if len(data) != size:
        raise InvalidKeyError(f"{what} must be {size} bytes long, not {len(data)}")
