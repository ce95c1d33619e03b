"""The cost of one task in each build of the C library."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from ...config import Config

# In the order of the hardware that they add.
BUILDS = {"plain": "Software", "cfu": "Instructions", "offload": "Offload", "core": "Core"}


@dataclass(frozen=True)
class Cost:
    cycles: int
    instructions: int
    code_size: int  # bytes, with constants


@dataclass(frozen=True)
class Row:
    """A kernel, or a scheme as the sum of its `operations`. A build may have no cost."""

    name: str
    costs: Mapping[str, Cost]
    operations: Sequence["Row"] = ()
    attempts: int | None = None  # of a signature

    def speed_up(self, build: str) -> float:
        return self.costs["plain"].cycles / self.costs[build].cycles


# By a pattern for the start of a task's name.
_PUBLISHED = {
    ("keccak", "cfu"): "7.2 x, Lee et al.",
    ("ntt", "cfu"): "1.8 to 2.0 x, Lee et al.",
    ("binomial", "cfu"): "1.6 to 2.0 x, Lee et al.",
    ("rejection-3329", "cfu"): "4.4 x, Lee et al.",
    ("karatsuba", "cfu"): "7.6 x, Lee et al.",
    ("reed-solomon", "cfu"): "2.9 x, Lee et al.",
    ("syndrome", "cfu"): "1.6 x, Lee et al.",
    ("ML-KEM-512$", "plain"): "2,830,000, PQRV's reference C",
    ("ML-KEM-512$", "cfu"): "548,119, RISQ-V",
    ("ML-DSA.* keygen", "offload"): "8.7 to 12.5 x, Mao et al.",
    ("ML-DSA.* sign", "offload"): "6.3 to 7.3 x, Mao et al.",
    ("ML-DSA.* verify", "offload"): "9.1 to 12.2 x, Mao et al.",
}


def published(task: str, build: str) -> str:
    """What another design reports for the like, if any does."""
    for (pattern, its_build), text in _PUBLISHED.items():
        if its_build == build and re.match(pattern, task):
            return text
    return ""


def added_luts(config: Config, progress: Callable[[str], None]) -> dict[str, int]:
    """Of an ECP5. The core's are the sum of its blocks, without its bus interface and DMA."""
    from ...synth import area, targets
    from .. import ecp5

    unit = ecp5.fit_unit(config.cfu_groups).used["TRELLIS_COMB"]
    core = area.total(area.measure(config, [targets.ECP5], progress=progress))["luts"]
    return {"plain": 0, "cfu": unit, "offload": core, "core": core}
