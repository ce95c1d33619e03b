"""A ROM that runs only signed firmware."""

from pathlib import Path
from typing import Any, Literal

from migen import Module

from ..errors import ConfigError, InvalidKeyError
from ..firmware.header import escaped
from ..formats.keys import PublicKey, read_key
from ..isa.registers import Algorithm
from ..params import DSAS, FALCONS, SLH_DSAS, DsaParams, FalconParams, SlhParams, lookup
from .builder import Builder
from .peripheral import Peripheral

_Signature = DsaParams | SlhParams | FalconParams
_SCHEMES: tuple[_Signature, ...] = (*DSAS, *SLH_DSAS, *FALCONS)
_BRIDGES = ("uartbone", "jtagbone", "etherbone", "spibone")


class _Audit(Module):
    """Refuses a SoC with a way round the check. It looks last, when nothing more can be added."""

    def __init__(self, soc: Any, debug: bool) -> None:
        self._soc, self._debug = soc, debug

    def do_finalize(self) -> None:
        soc = self._soc
        if not isinstance(getattr(soc, "builder", None), Builder) or soc.integrated_rom_initialized:
            raise ConfigError("secure boot is part of the BIOS that pqc_hw.soc.Builder builds")
        holes = [name for name in soc.bus.masters if name.startswith(_BRIDGES)]
        if "debug" in soc.cpu.variant:
            holes.append("the CPU's debug port")
        if soc.integrated_rom_size and "w" in soc.bus.regions["rom"].mode:
            holes.append("a writable ROM")
        if holes and not self._debug:
            raise ConfigError(f"{holes[0]} would bypass secure boot; remove it, or give debug=True")


def _read(key: bytes | str | Path, algorithm: str | None) -> tuple[_Signature, bytes]:
    schemes = [each for each in _SCHEMES if algorithm is None or each == lookup(algorithm)]
    if not schemes:
        raise ConfigError(f"{algorithm} is not a signature scheme")
    if not isinstance(key, bytes):
        found = read_key(Path(key), PublicKey, schemes)
        key, schemes = found.data, [each for each in schemes if each == found.scheme]
    match [each for each in schemes if len(key) == each.public_size]:
        case [scheme]:
            return scheme, key
        case []:
            raise InvalidKeyError(f"no {algorithm or 'signature'} public key has {len(key)} bytes")
    raise ConfigError("a raw SLH-DSA key does not name its parameter set; give algorithm=")


def add_secure_boot(
    soc: Any,
    public_key: bytes | str | Path,
    source: Literal["flash", "serial"],
    *,
    algorithm: str | None = None,
    debug: bool = False,
) -> None:
    """Make the BIOS copy an image to `main_ram`, verify it there, and jump to it.

    `public_key` is an ML-DSA, SLH-DSA or Falcon key, or its file. `algorithm` is the parameter set
    of a raw SLH-DSA key. Flash is read at the constant `FLASH_BOOT_ADDRESS`.
    With `debug`, a refused image leads on to LiteX's own boot paths and its console.
    """
    scheme, key = _read(public_key, algorithm)
    core = getattr(soc, "pqc", None)
    if not isinstance(core, Peripheral) or scheme not in core.config.schemes:
        raise ConfigError(f"secure boot needs a core with {scheme.name}; call add_pqc first")
    if "verify" not in core.config.operations:
        raise ConfigError("secure boot needs a core whose operations include verify")
    if source not in ("flash", "serial"):
        raise ConfigError(f"source must be 'flash' or 'serial', not {source!r}")
    if source == "flash" and "FLASH_BOOT_ADDRESS" not in soc.constants:
        raise ConfigError("say where the image is: soc.add_constant('FLASH_BOOT_ADDRESS', ...)")
    if source == "serial" and not hasattr(soc, "uart"):
        raise ConfigError("the SoC has no UART to take an image from")
    if "main_ram" not in soc.bus.regions:
        raise ConfigError("secure boot loads the image into main_ram, which this SoC lacks")
    if isinstance(scheme, SlhParams) and soc.bus.regions["main_ram"].size <= scheme.signature_size:
        raise ConfigError(
            f"main_ram must hold the firmware and {scheme.signature_size:,} bytes more"
        )

    soc.add_constant("PQC_BOOT_KEY", escaped(key))
    soc.add_constant("PQC_BOOT_ALGORITHM", int(Algorithm.of(scheme)))
    soc.add_constant("PQC_BOOT_SIGNATURE_SIZE", scheme.signature_size)
    soc.add_constant(f"PQC_BOOT_WITH_{scheme.family.replace('-', '_')}")
    soc.add_constant(f"PQC_BOOT_FROM_{source}")
    if not debug:
        soc.add_constant("PQC_BOOT_LOCKED")
        soc.add_config("BIOS_NO_BOOT", check_duplicate=False)
    soc.submodules += _Audit(soc, debug)
