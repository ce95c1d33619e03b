"""A SoC that leaves as much of a small FPGA as it can to the core."""

from typing import Any

from litedram.core.controller import ControllerSettings

from ..boards.sizes import LITE_OPTIONS
from .memories import LEAN_SRAM, register_answers, register_data_answers, register_l2_tags

_OPTIONS = LITE_OPTIONS | {"integrated_sram_size": LEAN_SRAM}


def lean(target: Any) -> Any:
    """From the class of a LiteX target with DRAM, one that leaves an ECP5-25F room for `small`.

    Unless its options say otherwise, it has the `lite` VexRiscv, 4 KiB of SRAM and a small L2
    cache. Its BIOS is built for size, and the `pqc_` commands work at the end of `main_ram`.
    """

    class Lean(target):
        def __init__(self, **options: Any) -> None:
            super().__init__(**_OPTIONS | options)
            self.add_constant("PQC_LEAN")
            self.add_config("BIOS_NO_PROMPT", check_duplicate=False)  # which is the banner
            if self.bus.standard == "wishbone":  # in a full FPGA, that path takes 24 to 26 ns
                register_data_answers(self)

        def add_sdram(self, *arguments: Any, **options: Any) -> None:
            """Wishbone waits for each answer, so the controller has nothing to queue."""
            settings = ControllerSettings(cmd_buffer_depth=1, with_auto_precharge=False)
            super().add_sdram(*arguments, **{"controller_settings": settings} | options)
            if hasattr(self, "l2_cache") and self.bus.standard == "wishbone":
                # The path through the L2 cache's tags would be the next slowest.
                register_l2_tags(self)
                register_answers(self, "main_ram")

    return Lean
