"""A lean SoC, whose BIOS is built for size and whose commands work in the DRAM."""

from dataclasses import replace

import pytest
from litedram.modules import M12L64322A
from litedram.phy.model import SDRAMPHYModel
from pqc_hw.boards import find
from pqc_hw.boards.build import Build
from pqc_hw.boards.sizes import LEAN_L2_SIZE
from pqc_hw.soc import SimSoC, Simulation, add_pqc, board, compile_firmware, lean

from pqc_hw import Config

from .conftest import PROGRAMS
from .test_rom import KIB, big

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def simulation(tmp_path_factory):
    """With the DRAM of a Colorlight i5."""
    soc = lean(SimSoC)(integrated_main_ram_size=0)
    module = M12L64322A(48e6, "1:1")
    soc.sdrphy = SDRAMPHYModel(module, data_width=32, clk_freq=48e6, we_granularity=0)
    soc.add_sdram("sdram", phy=soc.sdrphy, module=module, l2_cache_size=LEAN_L2_SIZE)
    soc.add_constant("MEMTEST_DATA_SIZE", 0x400)
    add_pqc(soc, "small")
    return Simulation.build(soc, tmp_path_factory.mktemp("lean"))


def test_the_commands_work_and_their_stack_stays_clear_of_the_data(simulation):
    sram = simulation.memories["sram"]
    assert len(sram) == 4 * KIB
    mark = f"{sram.start + 2 * KIB + 256:#x}"
    with simulation.boot(timeout=900) as console:
        assert b"Byte and half-word stores OK" in console.read_until()
        console.run(f"mem_write {mark} 0x5a5a5a5a 4")
        assert console.run("pqc_selftest").count(" ok: keygen") == 6
        assert "Both sides have" in console.run("pqc_kem 1024")
        assert "The signature is valid" in console.run("pqc_sign 87 616263")
        assert console.run("pqc_noise").startswith("noise: ")
        assert "1952 to 48 bytes" in console.run("pqc_bench")
        assert "5a " * 16 in console.run(f"mem_read {mark} 16")


def test_firmware_s_data_goes_to_the_dram(simulation, tmp_path):
    assert compile_firmware(simulation.directory, [PROGRAMS / "hello.c", big(tmp_path, 64 * KIB)])


def test_the_largest_bios_takes_18_ram_blocks(monkeypatch, tmp_path):
    """The OrangeCrab's also calibrates its DDR3."""
    monkeypatch.setattr("pqc_hw.soc.peripheral.Peripheral.do_finalize", lambda self: None)
    config = replace(Config.profile("small"), entropy=True)
    board.generate(
        Build(board=find("orangecrab"), config=config, cpu=True, mhz=48, directory=tmp_path)
    )
    assert (tmp_path / "software/bios/bios.bin").stat().st_size <= 40 * KIB
