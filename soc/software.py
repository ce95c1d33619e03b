"""The software library of ML-KEM and ML-DSA, for a SoC that was built."""

import re
import shutil
import tempfile
from collections.abc import Sequence
from json import loads
from pathlib import Path

from ..cache import cached, contents
from ..errors import ConfigError
from ..firmware import intrinsics, tables
from . import tools
from .builder import FIRMWARE, compile_firmware

BUILDS = ("plain", "cfu", "offload")

_HEADERS = ("pqc_map.h", intrinsics.FILE)
_ARCHIVE, _TABLES = "libpqc_software.a", "pqc_tables.h"


def _toolchain(built: Path) -> tuple[str, str]:
    """The prefix of the tools' names, and the options for the CPU."""
    text = (built / "software" / "include" / "generated" / "variables.mak").read_text()
    variables = dict(re.findall(r"^(\w+)=(.*)$", text, re.MULTILINE))
    return f"{variables['TRIPLE']}-", variables["CPUFLAGS"]


def library(output_dir: str | Path, build: str) -> Path:
    """The archive of one of the `BUILDS`, compiled now unless the cache has it."""
    built = Path(output_dir).absolute()
    include = built / "software" / "include"
    if build not in BUILDS:
        raise ConfigError(f"build must be one of {', '.join(BUILDS)}, not {build!r}")
    if not (include / intrinsics.FILE).exists():
        raise ConfigError(f"{output_dir} holds no SoC that was built with pqc_hw.soc.Builder")
    described = loads((built / "csr.json").read_text())
    if build == "cfu" and "config_cpu_has_pqc_cfu" not in described["constants"]:
        raise ConfigError("the cfu build needs a SoC with add_pqc_cfu")
    if build == "offload" and "pqc" not in described["memories"]:
        raise ConfigError("the offload build needs a SoC with add_pqc")
    headers = {name: (include / name).read_text() for name in _HEADERS}
    headers[_TABLES] = tables.generate()
    prefix, target = _toolchain(built)

    def make(directory: Path) -> None:
        with tempfile.TemporaryDirectory(prefix="pqc-hw-") as work:
            for name, text in headers.items():
                Path(work, name).write_text(text)
            options = [f"BUILD={build}", f"CROSS={prefix}", f"TARGET={target}"]
            command = ["make", "-f", f"{FIRMWARE}/software/Makefile", *options]
            tools.run("compile the software library", command, Path(work))
            for name in (_ARCHIVE, _TABLES):
                shutil.copy(Path(work, name), directory)

    compiler = Path(shutil.which(f"{prefix}gcc") or "")
    sources = contents(FIRMWARE, ["software/*.[ch]", "software/Makefile", "driver/*.[ch]"])
    inputs = build, headers, sources, target, compiler, compiler.stat().st_mtime
    return cached("software", inputs, make) / _ARCHIVE


def compile_with_library(
    output_dir: str | Path, sources: Sequence[str | Path], build: str = "plain"
) -> bytes:
    """As `compile_firmware`, but with the software library's `build` in place of the driver's
    ML-KEM and ML-DSA. The stack is at the top of `main_ram`, since signing outgrows the SRAM.
    """
    archive = library(output_dir, build)
    options = ["-O2", f"-I{archive.parent}", stack_option(output_dir)]
    return compile_firmware(output_dir, [*sources, archive], options)


def stack_option(output_dir: str | Path) -> str:
    ram = loads(Path(output_dir, "csr.json").read_text())["memories"].get("main_ram")
    if ram is None:
        raise ConfigError("firmware runs from main_ram, which this SoC lacks")
    return f"-Wl,--defsym=_fstack={ram['base'] + ram['size']:#x}"


def code_size(output_dir: str | Path, archives: Sequence[Path], functions: Sequence[str]) -> int:
    """The bytes of code and constants that a linker takes from `archives` for these functions."""
    prefix, target = _toolchain(Path(output_dir))
    roots = [f"-Wl,--require-defined={name}" for name in functions]
    # The C library's memset and the like are left out, and so are unresolved.
    options = ["-nostdlib", "-Wl,-N,--gc-sections,--unresolved-symbols=ignore-all"]
    link = [f"{prefix}gcc", *target.split(), *options, "-e", functions[0], *roots]
    link += map(str, archives)
    with tempfile.TemporaryDirectory(prefix="pqc-hw-") as work:
        tools.run("link for size", link, Path(work))
        tools.run("link for size", [f"{prefix}objcopy", "-O", "binary", "a.out"], Path(work))
        return Path(work, "a.out").stat().st_size
