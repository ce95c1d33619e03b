"""The parameter sets of FIPS 202 to 205, and of Falcon."""

from dataclasses import dataclass

from .errors import InputError

N = 256  # coefficients in a polynomial
KEM_Q = 3329
DSA_Q = 8380417
FALCON_Q = 12289
DSA_D = 13  # bits that Power2Round drops from t


@dataclass(frozen=True)
class KemParams:
    """An ML-KEM parameter set (FIPS 203, tables 2 and 3). Sizes are in bytes."""

    name: str
    k: int
    eta1: int
    eta2: int
    du: int
    dv: int

    family = "ML-KEM"
    operations = ("keygen", "encaps", "decaps")
    q = KEM_Q
    seed_size = 64  # d || z
    secret_size = 32

    @property
    def public_size(self) -> int:
        return 384 * self.k + 32

    @property
    def private_size(self) -> int:
        return 768 * self.k + 96

    @property
    def ciphertext_size(self) -> int:
        return 32 * (self.du * self.k + self.dv)


@dataclass(frozen=True)
class DsaParams:
    """An ML-DSA parameter set (FIPS 204, tables 1 and 2). Sizes are in bytes."""

    name: str
    k: int
    l: int
    eta: int
    tau: int
    gamma1: int
    gamma2: int
    omega: int
    challenge_size: int  # lambda / 4

    family = "ML-DSA"
    operations = ("keygen", "sign", "verify")
    q = DSA_Q
    seed_size = 32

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
        return ((DSA_Q - 1) // (2 * self.gamma2) - 1).bit_length()

    @property
    def public_size(self) -> int:
        return 32 + 320 * self.k

    @property
    def private_size(self) -> int:
        return 128 + 32 * ((self.k + self.l) * self.eta_bits + self.k * DSA_D)

    @property
    def signature_size(self) -> int:
        return self.challenge_size + 32 * self.l * self.z_bits + self.omega + self.k


@dataclass(frozen=True)
class SlhParams:
    """An SLH-DSA parameter set with SHAKE (FIPS 205, table 2). Sizes are in bytes."""

    name: str
    n: int
    h: int
    d: int
    a: int
    k: int

    family = "SLH-DSA"
    operations = ("keygen", "sign", "verify")

    @property
    def height(self) -> int:
        """h', that of one XMSS tree."""
        return self.h // self.d

    @property
    def chains(self) -> int:
        """len, for w = 16."""
        return 2 * self.n + 3

    @property
    def seed_size(self) -> int:
        return 3 * self.n  # SK.seed || SK.prf || PK.seed

    @property
    def public_size(self) -> int:
        return 2 * self.n

    @property
    def private_size(self) -> int:
        return 4 * self.n

    @property
    def signature_size(self) -> int:
        return self.n * (1 + self.k * (1 + self.a) + self.h + self.d * self.chains)


@dataclass(frozen=True)
class FalconParams:
    """A parameter set of Falcon 1.2, as submitted to NIST (table 3.3). Sizes are in bytes."""

    name: str
    n: int
    bound: int  # on a signature's squared norm
    padded_size: int
    signature_size: int  # the most: no signature within the bound compresses to more

    family = "Falcon"
    operations = ("verify",)
    q = FALCON_Q
    nonce_size = 40

    @property
    def log_n(self) -> int:
        return self.n.bit_length() - 1

    @property
    def public_size(self) -> int:
        return 1 + 14 * self.n // 8


@dataclass(frozen=True)
class HashParams:
    """A FIPS 202 function. Sizes are in bytes; a SHAKE has no `digest_size`."""

    name: str
    rate: int
    digest_size: int | None = None

    @property
    def suffix(self) -> int:
        """The domain bits, followed by the first bit of pad10*1."""
        return 0x1F if self.digest_size is None else 0x06


KEMS = (
    KemParams("ML-KEM-512", k=2, eta1=3, eta2=2, du=10, dv=4),
    KemParams("ML-KEM-768", k=3, eta1=2, eta2=2, du=10, dv=4),
    KemParams("ML-KEM-1024", k=4, eta1=2, eta2=2, du=11, dv=5),
)
DSAS = (
    DsaParams("ML-DSA-44", 4, 4, 2, 39, 1 << 17, (DSA_Q - 1) // 88, omega=80, challenge_size=32),
    DsaParams("ML-DSA-65", 6, 5, 4, 49, 1 << 19, (DSA_Q - 1) // 32, omega=55, challenge_size=48),
    DsaParams("ML-DSA-87", 8, 7, 2, 60, 1 << 19, (DSA_Q - 1) // 32, omega=75, challenge_size=64),
)
SLH_DSAS = (
    SlhParams("SLH-DSA-SHAKE-128s", n=16, h=63, d=7, a=12, k=14),
    SlhParams("SLH-DSA-SHAKE-128f", n=16, h=66, d=22, a=6, k=33),
    SlhParams("SLH-DSA-SHAKE-192s", n=24, h=63, d=7, a=14, k=17),
    SlhParams("SLH-DSA-SHAKE-192f", n=24, h=66, d=22, a=8, k=33),
    SlhParams("SLH-DSA-SHAKE-256s", n=32, h=64, d=8, a=14, k=22),
    SlhParams("SLH-DSA-SHAKE-256f", n=32, h=68, d=17, a=9, k=35),
)
FALCONS = (
    FalconParams("Falcon-512", 512, 34_034_726, padded_size=666, signature_size=752),
    FalconParams("Falcon-1024", 1024, 70_265_242, padded_size=1280, signature_size=1462),
)
SHAKE128 = HashParams("SHAKE128", 168)
SHAKE256 = HashParams("SHAKE256", 136)
HASHES = (
    *(HashParams(f"SHA3-{8 * size}", 200 - 2 * size, size) for size in (28, 32, 48, 64)),
    SHAKE128,
    SHAKE256,
)

MlScheme = KemParams | DsaParams
Scheme = MlScheme | SlhParams | FalconParams
Params = Scheme | HashParams
ML_SCHEMES: tuple[MlScheme, ...] = (*KEMS, *DSAS)
SCHEMES: tuple[Scheme, ...] = (*ML_SCHEMES, *SLH_DSAS, *FALCONS)
ALGORITHMS: tuple[Params, ...] = (*SCHEMES, *HASHES)


def fold(name: str) -> str:
    """The form in which names are compared: lower case, with no `-` or `_`."""
    return name.lower().replace("-", "").replace("_", "")


def lookup(name: object) -> Params:
    """The parameter set that `name` stands for, in any letter case, with or without `-`."""
    if isinstance(name, bytes | bytearray):  # perhaps a secret, in the wrong place
        raise InputError("an algorithm's name must be text, not bytes")
    for params in ALGORITHMS:
        if fold(params.name) == fold(str(name)):
            return params
    if fold(str(name)).startswith(fold("SLH-DSA-SHA2")):
        raise InputError(f"{name} is unsupported: of SLH-DSA, the core has the SHAKE sets")
    known = ", ".join(params.name for params in ALGORITHMS)
    raise InputError(f"unknown algorithm {name!r}; choose from {known}")
