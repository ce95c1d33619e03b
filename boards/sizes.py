"""What the cores take, for choosing one before any tool has run.

A core's figures are those of a measured build, less an estimate of its CPU. nextpnr's own count
has the last word.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from ..config import PROFILES, Config
from ..errors import FitError
from ..scheme import Kem
from ..synth import measured
from ..synth.devices import RESOURCES, Device


def _ecp5(logic: int, dsp: int, ram: int) -> Counter[str]:
    return Counter(TRELLIS_COMB=logic, MULT18X18D=dsp, DP16KD=ram)


def _ice40(logic: int, dsp: int = 0, ram: int = 0) -> Counter[str]:
    return Counter(ICESTORM_LC=logic, ICESTORM_DSP=dsp, ICESTORM_RAM=ram)


@dataclass(frozen=True)
class Choice:
    """A core, and the cells that it takes with its bus shell or its UART bridge."""

    name: str
    config: Config
    build: str
    """The measured one that has it."""

    @cached_property
    def cells(self) -> Counter[str]:
        row = measured.read()[self.build]
        return Counter(row.used) - _host(row.device, row.cpu, not self.config.sequential)


_KEM_ONLY = "tiny with ML-KEM only"
_LAST_ADVICE = "; leave out algorithms or operations, or choose a larger device"


@cache
def _choices() -> dict[str, list[Choice]]:
    """For each family, the largest first."""
    compact, small, tiny = map(Config.profile, ("compact", "small", "tiny"))
    kems = replace(tiny, algorithms=tuple(s.name for s in tiny.schemes if isinstance(s, Kem)))
    return {
        "ecp5": [
            Choice("fast", Config(), "ecpix5"),
            Choice("compact", compact, "ecpix5-45f"),
            Choice("small", small, "colorlight-i5"),
            Choice("tiny", tiny, "colorlight-i5-tiny"),
            Choice(_KEM_ONLY, replace(kems, slots=16, window_bytes=8192), "colorlight-i5-kem"),
        ],
        "ice40": [Choice(_KEM_ONLY, kems, "icebreaker")],
    }


# A VexRiscv with its BIOS and a DRAM controller: as a stock target has them, with `LITE_OPTIONS`,
# and from `pqc_hw.soc.lean`.
SOC = {"ecp5": _ecp5(7600, 4, 61), "ice40": _ice40(2500, 0, 8)}
_LITE_SOC, _LEAN_SOC = _ecp5(5500, 0, 41), _ecp5(5000, 0, 24)
_CFU = _ecp5(6000, 6, 0)  # the custom function unit, and what its CPU has more
CFU_MHZ = 48  # which a SoC with the unit and no core meets on any ECP5
_DOUBT = 1.1  # nearer to a device's size than this, only nextpnr can tell
# A DRAM without byte masks needs an L2 cache. One of 16 lines takes LUT RAM and no RAM block.
LEAN_L2_SIZE = 256
LITE_OPTIONS = {"cpu_variant": "lite", "l2_size": LEAN_L2_SIZE}


def needs_lean_soc(device: Device) -> bool:
    """Whether a stock SoC would leave no room for any core."""
    return device.family == "ecp5" and bool(_exhausted(SOC["ecp5"], device.capacity))


def beside(device: Device, *, cpu: bool) -> Counter[str]:
    """The most cells that a design of `pqc-hw build` takes besides the bare core."""
    return _host(device, cpu, lean=False) + _PORTS[device.family, cpu]


_PORTS = {  # the bus shell, or the UART bridge
    ("ecp5", True): _ecp5(1500, 0, 0),
    ("ecp5", False): _ecp5(600, 0, 2),
    ("ice40", True): _ice40(1500),
    ("ice40", False): _ice40(450, 0, 2),
}


def _host(device: Device, cpu: bool, lean: bool) -> Counter[str]:
    if not cpu:
        return Counter()
    if not needs_lean_soc(device):
        return SOC[device.family]
    return _LEAN_SOC if lean else _LITE_SOC


def fitting(
    device: Device,
    *,
    cpu: bool,
    cfu: bool = False,
    lean: bool = True,
    others: Sequence[Config] = (),
) -> list[Choice]:
    """The cores that fit, the largest first. Each of `others` counts as the one nearest to it.

    `lean` says whether the SoC may be made lean for a core that is not sequential.
    """
    # The fullest ECP5 that has been routed has a twelfth of its logic free. The unit was never
    # routed beside a core, so it leaves a fifth.
    free = device.capacity.get("TRELLIS_COMB", 0) // (5 if cfu else 12)
    choices, taken = _choices()[device.family], Counter(TRELLIS_COMB=free)
    if cfu:
        taken = taken + _CFU
    for config in others:
        taken = taken + next(c for c in choices if c.config.radix <= config.radix).cells

    def fits(choice: Choice) -> bool:
        host = _host(device, cpu, lean and not choice.config.sequential)
        return not _exhausted(host + taken + choice.cells, device.capacity)

    return [*filter(fits, choices)]


def name_of(config: Config) -> str | None:
    """The same with the generator as without."""
    names = {each.config: each.name for choices in _choices().values() for each in choices}
    names |= {Config.profile(name).without_gate_cells(): name for name in PROFILES}
    return names.get(_without_generator(config))


def _without_generator(config: Config) -> Config:
    """Unless masking needs it."""
    return replace(config, entropy=config.masking)


def clock(device: Device, config: Config | None = None) -> int:
    """In MHz, at which this core or any should meet timing, even on the clock of a SoC's bus."""
    if device.family == "ice40":
        return 12
    if device.speed == 8:
        return 48
    return 40 if config and name_of(config) == "small" else 32


def check_profile(config: Config, device: Device, *, cpu: bool, own_soc: bool = False) -> None:
    """Refuse a profile that is known to be too large, before minutes go to synthesis.

    A user's `own_soc` may be of any size, so it counts for nothing.
    """
    name = name_of(config)
    known = {each.name: each.cells for each in _choices()["ecp5"] if not each.config.sequential}
    known["asic"] = Counter(MULT18X18D=_choices()["ecp5"][0].cells["MULT18X18D"])  # the same array
    if name not in known:
        return
    cells = known[name]
    if device.family == "ice40":  # never synthesised for it, but its cells are no larger
        cells = _ice40(cells["TRELLIS_COMB"], cells["MULT18X18D"])
    cells = cells + _host(device, cpu and not own_soc, lean=True)
    if any(count > _DOUBT * device.capacity[cell] for cell, count in cells.items()):
        short = _exhausted(cells, device.capacity)
        raise FitError(
            f"{name} does not fit the {device.name}: it needs about {short}"
            + _advice(device, [config], cpu)
        )


def check_count(
    used: Mapping[str, int],
    available: Mapping[str, int],
    device: Device,
    cores: Sequence[Config],
    *,
    cpu: bool,
) -> None:
    """Refuse a design by nextpnr's own count."""
    if short := _exhausted(used, available):
        raise FitError(
            f"the design does not fit the {device.name}: it needs {short}"
            + _advice(device, cores, cpu)
            + _signature_advice(device, cores, cpu)
        )


def _advice(device: Device, cores: Sequence[Config], cpu: bool) -> str:
    if not cores:
        return ""
    if any(each.masking or each.fault_resistance for each in cores):  # no smaller one has those
        return _LAST_ADVICE
    *others, largest = sorted(map(_without_generator, cores), key=lambda each: each.radix)
    choices = fitting(device, cpu=cpu, others=others)
    configs = [each.config for each in choices]
    smaller = choices[configs.index(largest) + 1 :] if largest in configs else choices
    for each in smaller:
        if each.config.radix <= largest.radix:
            return f"; {'the profile ' * (each.name in PROFILES)}{each.name} would fit"
    if cpu and needs_lean_soc(device):
        return f"; {lean_advice(device)}"
    return _LAST_ADVICE


def _signature_advice(device: Device, cores: Sequence[Config], cpu: bool) -> str:
    """The smallest core there has no signatures, which secure boot needs."""
    only_kems = all(isinstance(scheme, Kem) for core in cores for scheme in core.schemes)
    if only_kems or not (cpu and needs_lean_soc(device)):
        return ""
    return "; for signatures, the profile small fits in a SoC from pqc_hw.soc.lean"


def lean_advice(device: Device) -> str:
    options = " and ".join(f"{name}={value!r}" for name, value in LITE_OPTIONS.items())
    return f"on the {device.name} the SoC needs {options} to leave RAM for a core"


def _exhausted(used: Mapping[str, int], available: Mapping[str, int]) -> str:
    return " and ".join(
        f"{count:,} {RESOURCES.get(cell, 'cells')} ({cell}) of {available.get(cell, 0):,}"
        for cell, count in used.items()
        if count > available.get(cell, 0)
    )
