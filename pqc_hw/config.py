"""The hardware Config, from which the gateware and its programs are generated."""

import enum
from collections.abc import Sequence
from dataclasses import dataclass, replace

from .errors import ConfigError, InputError
from .params import ML_SCHEMES, SCHEMES, FalconParams, N, Scheme, SlhParams, lookup

KECCAK_CYCLES = {"round": 24, "double-round": 12, "folded": 101, "lane-serial": 1584}
OPERATIONS = ("keygen", "encaps", "decaps", "sign", "verify")


class CfuGroup(enum.StrEnum):
    """A group of the custom instructions that a CPU can have in place of the core, or beside it."""

    KECCAK = "keccak"
    MODULAR = "modular"
    SAMPLING = "sampling"
    CARRYLESS = "carryless"
    AES = "aes"
    SHA2 = "sha2"

    def __repr__(self) -> str:
        return repr(self.value)


CHOICES: dict[str, Sequence[object]] = {
    "radix": (1, 2, 4, 16),
    "ale_depth": range(2, 8),
    "slots": range(4, 129),
    "slot_groups": (1, 2, 4),
    "keccak": tuple(KECCAK_CYCLES),
    "filter_lanes": (1, 2, 4, 8),
    "codec_lanes": (1, 2, 4),
    "buffer_width": (16, 32, 64),
    "window_bytes": range(1024, 32769, 8),
    "key_slots": range(17),
    "queue_depth": (0, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096),
    "overlap": (False, True),
    "logic": (False, True),
    "clock_gating": ("enable", "cell", "none"),
}

SUBSETS: dict[str, tuple[str, ...]] = {"operations": OPERATIONS, "cfu_groups": tuple(CfuGroup)}

ML_ONLY = tuple(scheme.name for scheme in ML_SCHEMES)

SEQUENTIAL = {"overlap": False, "slot_groups": 1, "clock_gating": "none"}  # what radix 1 needs


@dataclass(frozen=True, kw_only=True)
class Config:
    """One member of the processor family. The defaults are the `fast` profile.

    Every Config computes the same bytes; the fields trade area for cycles.
    """

    radix: int = 16
    """Memory banks. The array has radix / 2 rows and log2(radix) columns of ALEs. With 1, the
    core is sequential: it has one ALE, and runs one instruction at a time."""
    ale_depth: int = 5
    """Pipeline stages in an ALE."""
    slots: int = 128
    """Polynomials held on chip. Programs spill to the buffer when they need more."""
    slot_groups: int = 4
    """Groups of slots with their own read and write ports."""
    keccak: str = "round"
    """Keccak variant: a round or a double round per cycle, a round folded over four cycles, or
    a lane per cycle with the state in RAM."""
    filter_lanes: int = 8
    """Candidates that the sampling filters judge per cycle."""
    codec_lanes: int = 4
    """Coefficients that the codec handles per cycle."""
    buffer_width: int = 64
    """Bits that the buffer's RAM moves per cycle."""
    window_bytes: int = 12288
    """Size of the part of the buffer that the host can reach."""
    key_slots: int = 4
    """Private seeds that the core can hold."""
    queue_depth: int = 512
    """Instructions that the queue holds. A sequential core may have none: it then runs no program
    of yours, and has hardware only for what its built-in programs use."""
    overlap: bool = True
    """Whether instructions overlap, within an engine and between engines."""
    logic: bool = True
    """Whether the pointwise lanes also do plain arithmetic and logic."""
    clock_gating: str = "enable"
    """How the upper half of the array stops while q = 3329."""
    algorithms: tuple[str, ...] = tuple(scheme.name for scheme in SCHEMES)
    """The schemes with built-in programs. SHA-3 and SHAKE are always there. Naming all of them
    means all that the other fields allow."""
    operations: tuple[str, ...] = OPERATIONS
    """The operations with built-in programs."""
    cfu_groups: tuple[CfuGroup, ...] = tuple(CfuGroup)
    """What the custom function unit has, in an SoC that has one. The core does not depend on it."""

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            value = getattr(self, name)
            if type(value) is not type(choices[0]) or value not in choices:
                raise ConfigError(f"{name} must be {allowed(name)}, not {value!r}")
        for name in ("filter_lanes", "codec_lanes"):
            if getattr(self, name) > self.radix:
                raise ConfigError(
                    f"{name} ({getattr(self, name)}) cannot exceed radix ({self.radix})"
                )
        if self.slots % self.slot_groups:
            raise ConfigError(
                f"slots ({self.slots}) must be a multiple of slot_groups ({self.slot_groups})"
            )
        object.__setattr__(self, "algorithms", _scheme_names(self.algorithms))
        for name in SUBSETS:
            object.__setattr__(self, name, _subset(name, getattr(self, name)))
        if self.schemes == SCHEMES:
            possible = (s.name for s in SCHEMES if s in ML_SCHEMES or not self._obstacle(s))
            object.__setattr__(self, "algorithms", tuple(possible))
        for scheme in self.schemes:
            if obstacle := self._obstacle(scheme):
                raise ConfigError(f"{obstacle} {scheme.name}, which is in algorithms")
        for name, value in SEQUENTIAL.items() if self.sequential else ():
            if getattr(self, name) != value:
                raise ConfigError(f"radix 1 needs {name} = {value!r}")
        if not (self.sequential or self.queue_depth):
            raise ConfigError("queue_depth 0 needs radix 1")

    def _obstacle(self, scheme: Scheme) -> str | None:
        if not set(scheme.operations) & set(self.operations):
            return "operations leaves none for"
        if isinstance(scheme, FalconParams) and self.radix < 4:
            return "radix must be 4 or 16 for"
        if isinstance(scheme, SlhParams) and (self.sequential or self.keccak == "lane-serial"):
            return "radix must be 2 or more, and keccak not 'lane-serial', for"
        return None

    @classmethod
    def profile(cls, name: str) -> "Config":
        """The Config of a named profile."""
        if not isinstance(name, str) or name not in PROFILES:
            raise ConfigError(f"unknown profile {name!r}; choose from {', '.join(PROFILES)}")
        return PROFILES[name]

    def without_gate_cells(self) -> "Config":
        """With enables in their place, which behave the same, for tools that lack the cells."""
        return replace(self, clock_gating="enable") if self.clock_gating == "cell" else self

    @property
    def sequential(self) -> bool:
        """Whether the core has one ALE and one RAM port, and works a coefficient at a time."""
        return self.radix == 1

    @property
    def schemes(self) -> tuple[Scheme, ...]:
        return tuple(scheme for scheme in SCHEMES if scheme.name in self.algorithms)

    @property
    def families(self) -> frozenset[str]:
        return frozenset(scheme.family for scheme in self.schemes)

    @property
    def moduli(self) -> tuple[int, ...]:
        """The primes that the reducers and twiddles are generated for, smallest first."""
        return tuple(sorted({s.q for s in self.schemes if not isinstance(s, SlhParams)}))

    @property
    def width(self) -> int:
        """Bits in a coefficient. With SLH-DSA alone there are no polynomials, and no array."""
        return max(self.moduli, default=0).bit_length()

    @property
    def rows(self) -> int:
        """Rows of `radix` coefficients in a polynomial."""
        return N // self.radix


def allowed(field: str) -> str:
    """The values that a field may take, in words."""
    if field == "algorithms":
        return "any of " + ", ".join(scheme.name for scheme in SCHEMES)
    if field in SUBSETS:
        return "any of " + ", ".join(SUBSETS[field])
    choices = CHOICES[field]
    if isinstance(choices, range):
        step = f" in steps of {choices.step}" if choices.step > 1 else ""
        return f"from {choices[0]} to {choices[-1]}{step}"
    return "one of " + ", ".join(map(repr, choices))


def _scheme_names(names: object) -> tuple[str, ...]:
    """NIST's spelling of `names`, in a fixed order, so that equal Configs compare equal."""
    if not isinstance(names, tuple | list | set | frozenset):
        raise ConfigError(f"algorithms must be a list of names, not {names!r}")
    try:
        wanted = {lookup(name) for name in names}
    except InputError as error:
        raise ConfigError(f"algorithms: {error}") from None
    schemes = tuple(scheme.name for scheme in SCHEMES if scheme in wanted)
    if not schemes:
        raise ConfigError("algorithms must name at least one parameter set other than a hash")
    return schemes


def _subset(field: str, names: object) -> tuple[str, ...]:
    """Likewise."""
    if not isinstance(names, tuple | list | set | frozenset) or any(
        name not in SUBSETS[field] for name in names
    ):
        raise ConfigError(f"{field} must be a list of {allowed(field)}, not {names!r}")
    return tuple(name for name in SUBSETS[field] if name in names)


PROFILES = {
    "fast": Config(),
    "asic": Config(ale_depth=3, slots=8, slot_groups=2, clock_gating="cell", algorithms=ML_ONLY),
    "compact": Config(
        radix=4, slots=32, filter_lanes=2, codec_lanes=2, logic=False, algorithms=ML_ONLY
    ),
    "tiny": Config(
        radix=1,
        ale_depth=4,
        slots=32,
        slot_groups=1,
        keccak="lane-serial",
        filter_lanes=1,
        codec_lanes=1,
        buffer_width=32,
        key_slots=1,
        queue_depth=256,
        overlap=False,
        logic=False,
        clock_gating="none",
        algorithms=ML_ONLY,
    ),
}
