"""Valid signatures that the core cannot make, or not quickly. `samples.json` names their makers."""

import json
from base64 import b64decode
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from .params import Scheme


@dataclass(frozen=True)
class Sample:
    """A signed message of 32 bytes, with no context."""

    public: bytes
    message: bytes
    signature: bytes


@cache
def samples(scheme: Scheme) -> tuple[Sample, ...]:
    """There are some for Falcon and for SLH-DSA-SHAKE-128s, and none for the other schemes."""
    stored = json.loads((files("pqc_hw") / "samples.json").read_bytes()).get(scheme.name, {})
    return tuple(
        Sample(*map(b64decode, (stored["public"], each["message"], each["signature"])))
        for each in stored.get("signed", ())
    )
