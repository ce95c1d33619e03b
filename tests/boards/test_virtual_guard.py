"""The guarded flash in a routed SoC, with the board's own pins, PLL and reset."""

import inspect
import subprocess
from pathlib import Path
from select import select

import pytest
from litex.soc.integration.builder import soc_directory
from litex.soc.integration.common import get_mem_data
from pqc_hw.boards import colorlight_i5, ulx3s
from pqc_hw.soc import Builder, add_guarded_flash, tools
from pqc_hw.soc.compiler import FIRMWARE

from pqc_hw.formats.flash import Layout
from tests.boards.conftest import virtual_board

pytestmark = pytest.mark.slow

LAYOUT, BAUD, REFUSED = Layout(0x20_0000), 1_000_000, 65


def build(board, output, rom=None):
    """Without `rom`, only as far as the headers."""
    memories = {"integrated_rom_size": 0x1000, "integrated_main_ram_size": 0x400}
    options = {"cpu_variant": "minimal", "sys_clk_freq": 50e6, "uart_baudrate": BAUD}
    soc = board.soc("25F")(**memories, **options)
    add_guarded_flash(soc, LAYOUT)
    soc.init_rom("rom", rom or [0], auto_size=False)
    Builder(soc, output_dir=output, compile_software=False).build(run=bool(rom))
    return soc


def compile_rom(soc, output):
    gcc, elf, binary = tools.compiler(), output / "rom.elf", output / "rom.bin"
    folders = [output / "software/include", Path(soc_directory, "software/include")]
    folders += [FIRMWARE / "device", Path(inspect.getfile(type(soc.cpu))).parent]
    command = [gcc, "-march=rv32i2p0", "-mabi=ilp32", "-Os", "-ffreestanding"]
    command += ["-nostdlib", "-Wl,-N,--section-start=.init=0,-Ttext=0x20"]
    command += [f"-I{each}" for each in folders]
    sources = [Path(__file__).with_name("guarded_rom.c"), FIRMWARE / "device/flash.c"]
    subprocess.run([*command, *sources, "-o", elf], check=True)
    subprocess.run([gcc.removesuffix("gcc") + "objcopy", "-O", "binary", elf, binary], check=True)
    return get_mem_data(str(binary), endianness="little")


@pytest.mark.parametrize("board", [colorlight_i5.BOARD, ulx3s.BOARD], ids=lambda each: each.name)
def test_a_reboot_unlocks_and_the_chip_keeps_its_state(board, tmp_path):
    build(board, tmp_path, compile_rom(build(board, tmp_path), tmp_path))
    flash = tmp_path / "flash.bin"
    flash.write_bytes(bytes(LAYOUT.root.start) + b"R")
    with virtual_board(tmp_path, "--flash", flash, "--baud", str(BAUD)) as running:
        # pyserial would drop what is there already.
        with Path(running.port).open("rb", buffering=0) as port:
            for state in (0x7F, 0x3F):
                said = [port.read(1)[0] for _ in range(9) if select([port], [], [], 10)[0]]
                assert said == [0, 0, ord("R"), 0, state, 1, 0, REFUSED, state]
