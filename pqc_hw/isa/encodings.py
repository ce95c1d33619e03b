"""The byte forms of a polynomial: the codec's formats and codings, and the sampler's filters."""

import enum
from dataclasses import dataclass

from ..params import DSA_D, DSA_Q, KEM_Q, SHAKE128, SHAKE256, HashParams, N


class Transform(enum.Enum):
    """How a coefficient x becomes a packed value, and how a value v becomes a coefficient."""

    RAW = "x itself. Unpacking keeps the bits that a coefficient has, and does not reduce"
    REDUCED = "ByteEncode and ByteDecode, which reduces modulo q"
    CHECKED = "ByteEncode and ByteDecode; a value of q or more sets the flag"
    COMPRESSED = "Compress and Decompress"
    CENTRED = "BitPack and BitUnpack: {0} - x. Unpacking a value above twice {0} sets the flag"
    T0 = "The low part of Power2Round, as BitPack stores it"
    T1 = "The high part of Power2Round. Unpacking multiplies by 2^13"
    HIGH = "HighBits with gamma2 = {0}. Packs only"
    HINTED = "UseHint with gamma2 = {0} and the hints in the block register. Packs only"


@dataclass(frozen=True)
class Format:
    """`width` bits per coefficient, least significant first."""

    name: str
    transform: Transform
    width: int
    modulus: int | None = None  # None suits every modulus
    parameter: int = 0

    @property
    def size(self) -> int:
        """Bytes in a packed polynomial."""
        return N * self.width // 8

    @property
    def unpacks(self) -> bool:
        return self.transform not in (Transform.HIGH, Transform.HINTED)


# A format's number in an instruction is its position here, so new ones go at the end.
FORMATS = (
    *(Format(f"u{width}", Transform.RAW, width) for width in (16, 24, 32)),
    Format("mod12", Transform.REDUCED, 12, KEM_Q),
    Format("key12", Transform.CHECKED, 12, KEM_Q),
    *(Format(f"d{d}", Transform.COMPRESSED, d, KEM_Q) for d in (1, 4, 5, 10, 11)),
    Format("eta2", Transform.CENTRED, 3, DSA_Q, 2),
    Format("eta4", Transform.CENTRED, 4, DSA_Q, 4),
    Format("z18", Transform.CENTRED, 18, DSA_Q, 1 << 17),
    Format("z20", Transform.CENTRED, 20, DSA_Q, 1 << 19),
    Format("t0", Transform.T0, DSA_D, DSA_Q, 1 << DSA_D - 1),
    Format("t1", Transform.T1, 10, DSA_Q),
    Format("high6", Transform.HIGH, 6, DSA_Q, (DSA_Q - 1) // 88),
    Format("high4", Transform.HIGH, 4, DSA_Q, (DSA_Q - 1) // 32),
    Format("hint6", Transform.HINTED, 6, DSA_Q, (DSA_Q - 1) // 88),
    Format("hint4", Transform.HINTED, 4, DSA_Q, (DSA_Q - 1) // 32),
)


class Coding(enum.Enum):
    """Falcon's ways to write a coefficient, most significant bit first, numbered by position."""

    KEY = "14 bits. A value of q or more is reduced, and sets the flag"
    POINT = "16 bits modulo q, skipping values of 5 q or more: HashToPoint"
    COMPRESSED = (
        "A sign, 7 low bits, and the rest in unary: Decompress. Minus zero sets the flag. "
        "So do 16 zeros, for a magnitude above 2047, which end the coefficient and make it 0"
    )


class Distribution(enum.Enum):
    UR = "Uniform modulo q, by rejection: SampleNTT or RejNTTPoly"
    CBD = "Centred binomial with eta = {0}: SamplePolyCBD"
    UE = "Uniform in [-{0}, {0}], by rejection: RejBoundedPoly"
    UG = "Uniform in (-{0}, {0}]: one polynomial of ExpandMask"
    SIB = "{0} coefficients of 1 or -1: SampleInBall"


@dataclass(frozen=True)
class Filter:
    """Turns the output of `xof` into a polynomial, in candidates of `width` bits."""

    name: str
    distribution: Distribution
    width: int
    modulus: int
    parameter: int
    xof: HashParams
    nonce_size: int  # bytes hashed after the seed
    budget: int  # bytes of output that almost always suffice


# Numbered by position, like the formats. Number 15 is reserved for users.
FILTERS = (
    Filter("ur12", Distribution.UR, 12, KEM_Q, 0, SHAKE128, 2, 3 * 168),
    Filter("cbd2", Distribution.CBD, 4, KEM_Q, 2, SHAKE256, 1, 128),
    Filter("cbd3", Distribution.CBD, 6, KEM_Q, 3, SHAKE256, 1, 192),
    Filter("ur23", Distribution.UR, 24, DSA_Q, 0, SHAKE128, 2, 5 * 168),
    Filter("ue2", Distribution.UE, 4, DSA_Q, 2, SHAKE256, 2, 2 * 136),
    Filter("ue4", Distribution.UE, 4, DSA_Q, 4, SHAKE256, 2, 2 * 136),
    Filter("ug18", Distribution.UG, 18, DSA_Q, 1 << 17, SHAKE256, 2, 576),
    Filter("ug20", Distribution.UG, 20, DSA_Q, 1 << 19, SHAKE256, 2, 640),
    *(
        Filter(f"sib{tau}", Distribution.SIB, 8, DSA_Q, tau, SHAKE256, 0, 136)
        for tau in (39, 49, 60)
    ),
)
