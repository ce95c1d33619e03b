"""Building a SoC's software: the BIOS with this package's commands, and the user's firmware."""

import json
import shlex
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from litex.build.yosys_nextpnr_toolchain import YosysNextPNRToolchain
from litex.soc.integration import builder
from litex.soc.integration.common import get_mem_data

from ..boards import flow, sizes
from ..boards.design import Design
from ..errors import ConfigError, ToolError
from ..firmware import intrinsics
from . import compiler, memories, rom, script, tools
from .cfu import unit_of
from .compiler import FIRMWARE
from .design import describe, open_device
from .peripheral import Peripheral, peripherals


class Builder(builder.Builder):
    """LiteX's builder, which also builds `libpqc` and adds the commands to the BIOS.

    For an ECP5 or a UP5K it runs the tools as `pqc-hw build` does, and so does the script that it
    leaves. It then raises `FitError` or `TimingError` and leaves no bitstream, unless the design
    fits and meets timing.

    A SoC that has the custom function unit and no core gets none of the commands.

    `insecure_seed` is 32 bytes from which `pqc_exchange` takes its randomness. Whoever has the
    bitstream then knows every secret.
    """

    compile_software: bool

    def __init__(self, soc: Any, *, insecure_seed: bytes | None = None, **options: Any) -> None:
        super().__init__(soc, **options)
        self.design: Design | None = None
        """After `build`, what the flow takes, if it knows the FPGA."""
        if insecure_seed is not None:
            if len(insecure_seed) != 32:
                raise ConfigError(f"insecure_seed must be 32 bytes, not {len(insecure_seed)}")
            soc.add_constant("PQC_INSECURE_SEED", insecure_seed.hex())
        if hasattr(self, "libc_mode"):
            self.libc_mode = "full"  # the minimal one lacks even memcmp
        self._coreless = bool(unit_of(soc)) and not peripherals(soc)
        verifies = "PQC_BOOT_KEY" in soc.constants
        if verifies or not self._coreless or hasattr(soc, "guarded_flash"):
            self._add_library("libpqc_device", "device")
        if not self._coreless:
            self._add_library("libpqc", "driver")
        elif verifies:
            self._add_library(compiler.SOFTWARE, "software")
        else:
            return
        self.add_software_package("libpqc_bios", str(FIRMWARE / "bios"))
        # Nothing names the commands or secure boot. LiteX 2024.12 links every library whole.
        whole = {"always_link": True} if hasattr(self, "software_always_link_libraries") else {}
        self.add_software_library("libpqc_bios", **whole)

    def _add_library(self, name: str, folder: str) -> None:
        self.add_software_package(name, str(FIRMWARE / folder))
        self.add_software_library(name)

    def build(self, **options: Any) -> Any:
        soc, run = self.soc, options.get("run", self.compile_gateware)
        memories.check_byte_stores(soc)
        if soc.cpu_type is not None and self.compile_software:
            if not (self._coreless or isinstance(getattr(soc, "pqc", None), Peripheral)):
                raise ConfigError("the SoC has no core called 'pqc'; call add_pqc(soc) first")
            tools.require(soc.cpu.gcc_triple, simulator=False)
            tools.require_plain(self.software_dir, builder.soc_directory, FIRMWARE)
        if "PQC_BOOT_LOCKED" in soc.constants:
            self.bios_console = "disable"
        elif "PQC_LEAN" in soc.constants and self.bios_console == "full":
            self.bios_console = "no-autocomplete"
        if isinstance(soc.platform.toolchain, YosysNextPNRToolchain):
            options["timingstrict"] = True
        device = open_device(soc.platform) if self.build_backend == "litex" else None
        if device:
            options["run"] = False
        if device and run:
            flow.require(device)
            for each in peripherals(soc):
                sizes.check_profile(each.config, device, cpu=soc.cpu_type is not None, own_soc=True)

        with tools.environment(), self._own_compilation():
            names = super().build(**options)
        compiler.write_headers(self)  # a SoC without a ROM has none yet
        if device:
            self.design = describe(soc, Path(self.gateware_dir))
            script.write(self.design)
            if run:
                script.implement(self.design)
        return names

    @contextmanager
    def _own_compilation(self) -> Iterator[None]:
        """LiteX compiles nothing. It calls a SoC's `init_mems` between its headers and Verilog."""
        soc, wanted, earlier = self.soc, self.compile_software, compiler.settings(self)
        theirs = getattr(soc, "init_mems", lambda **options: None)

        def init_mems(**options: Any) -> None:
            compiles = wanted and soc.cpu.use_rom
            bios = compiles and not soc.integrated_rom_initialized
            compiler.write_headers(self)
            if bios:
                soc.check_bios_requirements()
            if compiles:
                if earlier not in (None, compiler.settings(self)):
                    compiler.forget(self)
                core = None if self._coreless else soc.pqc.config
                compiler.compile_packages(self, core, bios=bios)
            theirs(**options)
            if bios:
                self._fill_rom()

        self.compile_software, soc.init_mems = False, init_mems
        try:
            yield
        finally:
            self.compile_software, soc.init_mems = wanted, theirs

    def _fill_rom(self) -> None:
        soc, bios = self.soc, self.get_bios_filename()
        key = bytes.fromhex(soc.constants.get("PQC_BOOT_KEY", ""))
        if key not in Path(bios).read_bytes():
            raise ToolError("this LiteX has left secure boot out of the BIOS")
        if key:
            rom.check_stack(soc, compiler.data_end(self))
        if not soc.integrated_rom_size:
            return
        if not soc.rom.mem.init:
            words = get_mem_data(bios, data_width=soc.bus.data_width, endianness=soc.cpu.endianness)
            keep = {} if getattr(self, "integrated_rom_auto_size", True) else {"auto_size": False}
            soc.init_rom(name="rom", contents=words, **keep)
        elif key:
            raise ConfigError("secure boot is part of the BIOS, and the ROM holds something else")


def compile_firmware(
    output_dir: str | Path, sources: Sequence[str | Path], options: Sequence[str] = ()
) -> bytes:
    """A program for the start of `main_ram`, from C files, for the SoC built in `output_dir`.

    `options` are for the compiler, such as `-O2`, and `-DPQC_CFU` for the custom instructions.
    The data and the stack are in the SRAM, or in `main_ram` if the SoC has left that small.
    """
    with linked(output_dir, sources, options) as program:
        return program.with_suffix(".bin").read_bytes()


@contextmanager
def linked(
    output_dir: str | Path, sources: Sequence[str | Path], options: Sequence[str]
) -> Iterator[Path]:
    """The ELF file of `compile_firmware`, with the binary beside it."""
    built = Path(output_dir).absolute()
    products = (f"include/{intrinsics.FILE}", "libbase/libbase.a")
    if not all((built / "software" / each).exists() for each in products):
        raise ConfigError(f"{output_dir} holds no SoC that was built with pqc_hw.soc.Builder")
    described = json.loads((built / "csr.json").read_text())
    ram = rom.firmware_ram(described)
    files = [str(Path(source).absolute()) for source in sources]
    if "config_cpu_has_pqc_cfu" in described["constants"]:
        files.append(str(FIRMWARE / "start_cfu.c"))
        options = [*options, "-Wl,--wrap=isr"]
    script = []
    if rom.leaves_small_sram(described):
        script = [f"SCRIPT={FIRMWARE}/main_ram.ld"]
        options = [f"-Wl,--defsym=_fstack={ram.stop:#x}", *options]
    tools.require_plain(built, *files)
    paths = " ".join(files)
    with tempfile.TemporaryDirectory(prefix="pqc-hw-") as work:
        command = ["make", "-f", f"{FIRMWARE}/program.mk", f"BUILD_DIR={built}", f"SOURCES={paths}"]
        command += [*script, f"OPTIONS={shlex.join(options).replace('$', '$$')}"]
        tools.run("compile the firmware", command, Path(work))
        yield Path(work, "program.elf")
