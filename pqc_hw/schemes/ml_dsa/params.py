"""ML-DSA's parameters (FIPS 204, tables 1 and 2)."""

from dataclasses import dataclass

from ...isa.encodings import ROUNDED_BITS
from ...isa.ring import Ring
from ...scheme import MESSAGE_BYTES, Signature, blocks

RING = Ring(8380417, root=1753, code=1)
NARROW_GAMMA2, WIDE_GAMMA2 = (RING.q - 1) // 88, (RING.q - 1) // 32

# The blocks that a rejection sampler reads. Only for eta = 2 is the mean far from a whole number.
_ENTRY_BLOCKS, _CHALLENGE_BLOCKS, _SECRET_BLOCKS = 5, 1, {2: 1.5, 4: 2}


@dataclass(frozen=True)
class DsaParams(Signature):
    k: int
    l: int
    eta: int
    tau: int
    gamma1: int
    gamma2: int
    omega: int
    challenge_size: int  # lambda / 4

    family = "ML-DSA"
    ring = RING

    @property
    def beta(self) -> int:
        return self.tau * self.eta

    @property
    def eta_bits(self) -> int:
        return (2 * self.eta).bit_length()

    @property
    def z_bits(self) -> int:
        return self.gamma1.bit_length()

    @property
    def w1_bits(self) -> int:
        return ((RING.q - 1) // (2 * self.gamma2) - 1).bit_length()

    @property
    def public_size(self) -> int:
        return 32 + 320 * self.k

    @property
    def private_size(self) -> int:
        return 128 + 32 * ((self.k + self.l) * self.eta_bits + self.k * ROUNDED_BITS)

    @property
    def signature_size(self) -> int:
        return self.challenge_size + 32 * self.l * self.z_bits + self.omega + self.k

    @property
    def prehash_size(self) -> int:
        return self.challenge_size

    @property
    def folds_loops(self) -> bool:
        return self.k > 4  # four rounds would save too little

    def regions(self) -> dict[str, int]:
        inputs = {"seed": self.seed_size, "randomness": 32, "mu": 64}
        keys = {"public": self.public_size, "private": self.private_size}
        return inputs | keys | {"signature": self.signature_size}

    def permutations(self, attempts: float) -> dict[str, float]:
        matrix, tr = _ENTRY_BLOCKS * self.k * self.l, blocks(self.public_size)
        mu = blocks(64 + 2 + MESSAGE_BYTES)
        challenge = blocks(64 + 32 * self.w1_bits * self.k) + _CHALLENGE_BLOCKS
        mask = self.l * blocks(66, 32 * self.z_bits)
        return {
            "keygen": blocks(34, 128) + matrix + (self.k + self.l) * _SECRET_BLOCKS[self.eta] + tr,
            "sign": mu + blocks(128) + matrix + attempts * (mask + challenge),
            "verify": tr + mu + matrix + challenge,
        }

    def rough_cycles(self, operation: str) -> float:
        return (400 + 140 * self.k * self.l) * (4 if operation == "sign" else 1)
