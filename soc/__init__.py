"""The core in a LiteX SoC. It needs the `soc` extra."""

from importlib.util import find_spec

from ..errors import ToolError
from ..extras import install_command

if not find_spec("litex"):
    raise ToolError(f"the SoC needs LiteX: {install_command('soc')}")

from .attach import add_pqc
from .builder import Builder, compile_firmware
from .cfu import add_pqc_cfu
from .console import Console
from .flash import add_guarded_flash
from .flash_chip import PowerCut
from .identity import Identity
from .lean import lean
from .secure_boot import add_secure_boot
from .sim_soc import SimSoC
from .simulation import Simulation
from .software import compile_with_library

__all__ = [
    "Builder",
    "Console",
    "Identity",
    "PowerCut",
    "SimSoC",
    "Simulation",
    "add_guarded_flash",
    "add_pqc",
    "add_pqc_cfu",
    "add_secure_boot",
    "compile_firmware",
    "compile_with_library",
    "lean",
]
