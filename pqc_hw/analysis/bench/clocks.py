"""The clocks that nextpnr reports for the profiles that have been routed."""

from dataclasses import dataclass, replace

from ...config import Config
from ...synth import measured

ROUTED = {"fast": "ecpix5", "asic": "ecpix5-asic", "compact": "ecpix5-45f", "small": "ulx3s-device"}
"""The measured build that stands for each profile."""


@dataclass(frozen=True)
class Clock:
    mhz: float
    source: str


def routed_clock(config: Config) -> Clock | None:
    """None unless this is one of those profiles, whole or as it was routed."""
    rows = measured.read()
    for name, build in ROUTED.items():
        row, profile = rows[build], Config.profile(name)
        if config in (profile, replace(profile, algorithms=tuple(row.algorithms))):
            source = f"routed as {row.core} on an {row.device.name}"
            source += f" of speed grade {row.device.speed}" + ", beside a VexRiscv" * row.cpu
            source += ", with enables for clock gates" * (profile != profile.without_gate_cells())
            return Clock(row.limit_mhz, source)
    return None
