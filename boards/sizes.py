"""What the profiles were measured to take, for choosing one before any tool has run."""

from collections import Counter
from collections.abc import Mapping, Sequence

from ..config import PROFILES, Config
from ..errors import FitError
from .devices import RESOURCES, Device

# Each core with its bus shell, the largest first. `make boards` prints the whole designs.
CORES: dict[str, dict[str, dict[str, int]]] = {
    "ecp5": {
        "fast": {"TRELLIS_COMB": 60_400, "MULT18X18D": 136, "DP16KD": 104},
        "compact": {"TRELLIS_COMB": 30_000, "MULT18X18D": 20, "DP16KD": 40},
    },
    "ice40": {},
}
# A VexRiscv with its BIOS and a DRAM controller.
SOC = {"ecp5": {"TRELLIS_COMB": 8000, "MULT18X18D": 4, "DP16KD": 50}, "ice40": {}}


def fitting(device: Device, *, cpu: bool, beside: Sequence[Config] = ()) -> list[str]:
    """The profiles that fit, the largest first. Other cores count as their nearest profile."""
    cores = CORES[device.family]
    taken = Counter(SOC[device.family] if cpu else {})
    for config in beside:
        taken.update(cores.get(_nearest(config), {}))
    return [name for name in cores if not _exhausted(taken + Counter(cores[name]), device.capacity)]


def clock(config: Config, device: Device) -> int:
    """In MHz, at which the nearest profile meets timing."""
    return 48 if device.family == "ecp5" else 12


def _nearest(config: Config) -> str:
    return "fast" if config.radix > 4 else "compact" if config.radix > 1 else "tiny"


def check_profile(config: Config, device: Device, *, cpu: bool) -> None:
    """Refuse a profile whose core alone is known to be too large."""
    for name, used in CORES[device.family].items():
        if config == PROFILES[name] and (short := _exhausted(used, device.capacity)):
            raise FitError(
                f"{name} does not fit the {device.name}: it needs about {short}"
                + advice(device, [config], cpu=cpu)
            )


def check_count(used: Mapping[str, int], available: Mapping[str, int], device: Device) -> None:
    """Refuse a design by nextpnr's own count."""
    if short := _exhausted(used, available):
        raise FitError(f"the design does not fit the {device.name}: it needs {short}")


def advice(device: Device, tried: list[Config], *, cpu: bool) -> str:
    """The end of a sentence that says that the cores `tried` are too large."""
    smallest = min(config.radix for config in tried)
    for name in fitting(device, cpu=cpu):
        if PROFILES[name].radix <= smallest and PROFILES[name] not in tried:
            return f"; the profile {name} would fit"
    return "; leave out algorithms or operations, or choose a larger device"


def _exhausted(used: Mapping[str, int], available: Mapping[str, int]) -> str:
    return " and ".join(
        f"{count:,} {RESOURCES.get(cell, 'cells')} ({cell}) of {available[cell]:,}"
        for cell, count in used.items()
        if count > available[cell]
    )
