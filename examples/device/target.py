"""The device's SoC, for a ULX3S with an ECP5-25F and for simulation, and its firmware.

python target.py soc release-0.pub release-1.pub    # the bitstream, in build/board
python target.py firmware 1                         # firmware-1.bin, for that SoC
"""

import argparse
import logging
import shutil
import sys
import tempfile
from pathlib import Path

from litex.build.generic_platform import IOStandard, Pins
from litex_boards.targets.radiona_ulx3s import BaseSoC
from pqc_hw.soc import (
    Builder,
    Identity,
    SimSoC,
    add_guarded_flash,
    add_pqc,
    add_secure_boot,
    compile_firmware,
    lean,
)

from pqc_hw import Error
from pqc_hw.formats.flash import Layout

logging.disable(logging.INFO)  # LiteX describes every step

FLASH = Layout(16 << 20)
IDENTITY = Identity("ML-DSA-44", organization="Example Ltd", model="Sensor")
CPU = {"cpu_type": "vexriscv", "cpu_variant": "lite", "integrated_sram_size": 0x1000}


def make_device(soc, release_keys):
    """All that a device needs beyond a stock SoC."""
    add_pqc(soc, "small", clock="sys")
    add_guarded_flash(soc, FLASH)
    add_secure_boot(soc, release_keys, "slots", identity=IDENTITY)
    soc.add_constant("UART_POLLING")  # at 1 Mbaud, an interrupt for each byte would be too slow
    return soc


def board(release_keys):
    soc = lean(BaseSoC)(
        device="LFE5U-25F",
        sys_clk_freq=40e6,
        uart_baudrate=1_000_000,
        integrated_rom_size=0x2_0000,  # the build shrinks it to the BIOS's size
        with_led_chaser=False,
        **CPU,
    )
    # The ESP32 resets the FPGA if its GPIO0 is low. LiteX drives only the pin of v3.1 and later.
    soc.platform.add_extension([("esp32_gpio0", 0, Pins("L2"), IOStandard("LVCMOS33"))])
    soc.comb += soc.platform.request("esp32_gpio0").eq(1)
    # These save ROM and time. The bitstream has a CRC of its own.
    soc.add_config("BIOS_NO_CRC")
    soc.add_constant("MEMTEST_DATA_SIZE", 0x1000)
    return make_device(soc, release_keys)


def simulated(release_keys):
    return make_device(SimSoC(**CPU), release_keys)


def firmware(build, release):
    """For the SoC that was built in `build`."""
    options = [f"-DRELEASE={release:d}", "-Wextra", "-Werror"]
    with tempfile.TemporaryDirectory() as work:  # LiteX's makefiles take no space in a path
        sources = shutil.copytree(Path(__file__).with_name("firmware"), Path(work, "firmware"))
        return compile_firmware(build, sorted(sources.glob("*.c")), options)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--build", default="build/board", help="the SoC's folder")
    commands = parser.add_subparsers(dest="command", required=True)
    soc = commands.add_parser("soc", help="build the ROM and the bitstream")
    soc.add_argument("keys", nargs="+", help="the public release keys, from number 0")
    program = commands.add_parser("firmware", help="compile firmware-RELEASE.bin")
    program.add_argument("release", type=int, help="the number in its greeting")
    args = parser.parse_args()

    if args.command == "soc":
        Builder(board(args.keys), output_dir=args.build).build()
    else:
        binary = firmware(args.build, args.release)
        Path(f"firmware-{args.release}.bin").write_bytes(binary)


if __name__ == "__main__":
    try:
        main()
    except (Error, OSError) as error:
        sys.exit(f"error: {error}")
