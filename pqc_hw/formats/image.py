"""The signed boot image: a header, a signature, and the firmware.

The firmware is the signed message, and the header is its context. Falcon has no contexts, so it
signs the header followed by the firmware's digest. Its signature's length varies, and goes first.
"""

import struct
from dataclasses import astuple, dataclass
from typing import Self

from ..errors import InputError
from ..isa.registers import Algorithm
from ..params import FALCONS

MAGIC = int.from_bytes(b"PQCI", "little")
VERSION = 1
FALCON_DIGEST = "SHA3-512"


@dataclass(frozen=True, kw_only=True)
class Header:
    """Little-endian words of 32 bits, in this order."""

    magic: int = MAGIC
    version: int = VERSION
    algorithm: Algorithm
    length: int
    load: int
    entry: int

    @classmethod
    def describe(cls, firmware: bytes, algorithm: Algorithm, load: int, entry: int | None) -> Self:
        end = load + len(firmware)
        entry = load if entry is None else entry
        if not firmware:
            raise InputError("the firmware is empty")
        if firmware.startswith(b"\x7fELF"):
            raise InputError("an ELF file; make a raw binary of it with `objcopy -O binary`")
        if load < 0 or end > 1 << 32:
            raise InputError(f"{len(firmware):,} bytes at {load:#x} do not fit 32-bit addresses")
        if not load <= entry < end or entry % 2:
            raise InputError(
                f"the entry point must be even, and from {load:#x} to {end - 1:#x}, not {entry:#x}"
            )
        return cls(algorithm=algorithm, length=len(firmware), load=load, entry=entry)

    def __bytes__(self) -> bytes:
        words = astuple(self)
        return struct.pack(f"<{len(words)}I", *words)


def assemble(header: Header, signature: bytes, firmware: bytes) -> bytes:
    varies = header.algorithm in map(Algorithm.of, FALCONS)
    return bytes(header) + struct.pack("<I", len(signature)) * varies + signature + firmware
