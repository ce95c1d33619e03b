"""What the builds need to know of a board."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..config import Config
from ..errors import InputError
from ..synth.devices import Device, known
from . import sizes


@dataclass(frozen=True, kw_only=True)
class Board:
    """`soc` and `platform` import their libraries when called, since each is in an extra."""

    name: str
    parts: Mapping[str, str]
    """The part number of each FPGA that the board is sold with. The first is built for."""
    loader: str
    """openFPGALoader's name for the board."""
    other_cables: Sequence[str] = ()
    """Its names for the USB chips of the board's other revisions."""
    platform: Callable[[str], Any]
    """From a key of `parts`, an Amaranth platform with a `uart`."""
    soc: Callable[[str], Any] | None = None
    """From a key of `parts`, the class of a LiteX SoC that takes the options of `SoCCore`."""
    held: Mapping[str, int] = field(default_factory=dict)
    """The level of each 3.3 V pin that the board needs driven, whatever the design."""
    dram_mhz: int | None = None
    """The default clock, if the DRAM is not known to work at the FPGA's own default."""
    fast_mhz: int | None = None
    """The default clock for the profile `fast`, if that has been routed for a higher one here."""
    lean: bool = True
    """Whether a lean SoC leaves enough of a 25F free for `small` to route."""

    @property
    def variant(self) -> str:
        return next(iter(self.parts))

    @property
    def device(self) -> Device:
        return known(self.parts[self.variant])

    @property
    def mhz(self) -> int:
        """A clock that any core should meet."""
        return self.clock(None)

    def clock(self, config: Config | None) -> int:
        """The default for a design with this core, in MHz."""
        if self.fast_mhz and config and sizes.name_of(config) == "fast":
            return self.fast_mhz
        return self.dram_mhz or sizes.clock(self.device, config)

    def with_device(self, variant: str) -> "Board":
        key = variant.upper()
        if key not in self.parts:
            raise InputError(f"{self.name} comes with {', '.join(self.parts)}, not {variant!r}")
        return replace(self, parts={key: self.parts[key]})

    def default_config(self, *, cpu: bool, cfu: bool = False) -> Config:
        """The largest core that fits."""
        return sizes.fitting(self.device, cpu=cpu, cfu=cfu, lean=self.lean)[0].config
