"""Adding the unit to a SoC, and what it takes of an FPGA."""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from pqc_hw.boards import find
from pqc_hw.boards.build import Build
from pqc_hw.soc import SimSoC, add_pqc_cfu, compile_firmware, compile_with_library
from pqc_hw.soc.board import create

from pqc_hw import Config, ConfigError
from pqc_hw.analysis.ecp5 import fit
from pqc_hw.cfu.export import unit_verilog
from pqc_hw.cli import main
from pqc_hw.config import CfuGroup

MANUAL = Path(__file__).parents[2] / "docs" / "cfu.md"


def sim(*arguments):
    command = [sys.executable, "-m", "pqc_hw", "soc", "sim", *arguments]
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"cpu_variant": "lite"}, "'standard' or 'full', not 'lite'"),
        ({"cpu_type": None, "integrated_rom_size": 0}, "need cpu_type='vexriscv'"),
    ],
)
def test_a_cpu_without_the_port_is_refused(options, cause):
    with pytest.raises(ConfigError, match=cause):
        add_pqc_cfu(SimSoC(**options))


def test_a_cpu_takes_one_unit():
    soc = SimSoC()
    assert add_pqc_cfu(soc, Config(cfu_groups=("aes",))).groups == (CfuGroup.AES,)
    assert soc.cpu.variant == "full+cfu"
    with pytest.raises(ConfigError, match="already has"):
        add_pqc_cfu(soc)


@pytest.mark.parametrize(("size", "profile"), [("85F", "compact"), ("45F", "small")])
def test_a_large_board_gets_the_unit_beside_a_smaller_core(size, profile, tmp_path):
    board = find("ecpix5", size)
    config = board.default_config(cpu=True, cfu=True)
    soc = create(Build(board=board, config=config, cpu=True, cfu=True, mhz=48, directory=tmp_path))
    assert (soc.pqc.config, soc.pqc_cfu.groups) == (Config.profile(profile), tuple(CfuGroup))


def test_the_manuals_program_runs_from_the_command_line(cfu_soc, tmp_path):
    source, *_ = re.findall(r"```c\n(.*?)```", MANUAL.read_text("utf-8"), re.DOTALL)
    (tmp_path / "main.c").write_text(source)
    for options in (["-DPQC_CFU"], []):
        program = compile_firmware(cfu_soc.directory, [tmp_path / "main.c"], options)
        (tmp_path / "ram").write_bytes(program)
        ended = sim("--cfu", "--no-core", "--ram", tmp_path / "ram", "--run", "boot 0x40000000")
        assert (ended.returncode, ended.stdout.split()[-2:]) == (0, ["1600", "400"]), ended.stderr


def test_no_core_needs_the_unit():
    ended = sim("--no-core")
    assert (ended.returncode, ended.stderr) == (2, "pqc-hw: --no-core needs --cfu\n")


@pytest.mark.slow
def test_the_core_works_beside_the_unit():
    ended = sim("--cfu", "--profile", "tiny", "--run", "pqc_kem 512")
    assert ended.returncode == 0, ended.stderr


@pytest.mark.slow
def test_the_unit_takes_at_most_6000_luts():
    used = fit(unit_verilog(tuple(CfuGroup), "top", preloaded=True)).used
    assert used["TRELLIS_COMB"] <= 6000 and used["DP16KD"] == 0


@pytest.mark.slow
def test_the_soc_meets_48_mhz_on_the_slowest_25f(tmp_path):
    assert main(["build", "colorlight-i5", "--cfu", "--output", str(tmp_path)]) == 0
    report = json.loads((tmp_path / "report.json").read_text())
    assert (report["mhz"], report["timing_met"], report["cfu"]) == (48, True, True)


def test_an_interrupt_handler_may_use_the_unit_and_the_mask(cfu_soc):
    source = Path(__file__).with_name("programs") / "handler.c"
    program = compile_firmware(cfu_soc.directory, [source], ["-O2", "-DPQC_CFU"])
    assert cfu_soc.run(program, timeout=20).endswith("1600 400 12345678")


def with_changes(cfu_soc, directory, name, old, new):
    """A copy of the built SoC, with one of its files edited."""
    shutil.copytree(cfu_soc.directory, directory, dirs_exist_ok=True)
    text = (directory / name).read_text()
    (directory / name).write_text(re.sub(old, new, text))
    return directory


def test_the_library_refuses_a_stack_that_would_overrun_the_program(cfu_soc, tmp_path):
    small = with_changes(cfu_soc, tmp_path / "soc", "csr.json", str(0x20_0000), str(0x2_0000))
    source = tmp_path / "main.c"
    text = "#include <pqc.h>\nint main(void) {{ return {}; }}\n"
    source.write_text(text.format("pqc_kem_decaps(0, 0, 0, 0, 0)"))
    assert compile_with_library(small, [source])
    source.write_text(text.format("pqc_dsa_sign(0, 0, 0, 0, 0, 0, 0, 0, 0)"))
    with pytest.raises(ConfigError, match="the stack may take 114,688 bytes"):
        compile_with_library(small, [source])
    assert compile_with_library(small, [source], stack=49 * 1024)


def test_the_library_counts_data_that_lies_below_the_stack(cfu_soc, tmp_path):
    """It does where a locked ROM has left the SRAM small."""
    soc = with_changes(cfu_soc, tmp_path / "soc", "csr.json", str(0x6000), str(0x2000))
    described = json.loads((soc / "csr.json").read_text())
    described["constants"]["pqc_boot_locked"] = None
    (soc / "csr.json").write_text(json.dumps(described))
    source = tmp_path / "main.c"
    source.write_text("volatile char data[0x1f0000];\nint main(void) { return data[1]; }\n")
    assert compile_with_library(soc, [source], stack=0x8000)
    with pytest.raises(ConfigError, match="the stack may take 65,536 bytes"):
        compile_with_library(soc, [source], stack=0x1_0000)


def test_the_library_refuses_a_cpu_without_a_multiplier(cfu_soc, tmp_path):
    variables = "software/include/generated/variables.mak"
    minimal = with_changes(cfu_soc, tmp_path, variables, r"-march=\S+", "-march=rv32i2p0")
    with pytest.raises(ConfigError, match="needs a CPU with a multiplier"):
        compile_with_library(minimal, [])
