"""examples/device as its tutorial runs it: in simulation, and as a bitstream."""

import os
import shutil
import subprocess
import sys

import pytest

from docs import measure_device
from tests.boards.conftest import virtual_board

from . import example


def copy_to(folder):
    unwanted = shutil.ignore_patterns("build", "__pycache__")
    return shutil.copytree(example.FOLDER, folder, ignore=unwanted, dirs_exist_ok=True)


def python(folder, line, **options):
    command = [sys.executable, *line.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, **options)


def succeed(folder, line):
    ended = python(folder, line)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout + ended.stderr


def test_a_missing_tool_is_named(tmp_path):
    ended = python(copy_to(tmp_path), "run.py", env=os.environ | {"PATH": ""})
    assert ended.returncode == 2 and "Traceback" not in ended.stderr
    assert "apt-get install gcc-riscv64-unknown-elf" in ended.stderr


@pytest.mark.slow
def test_the_simulation_runs_twice_in_a_copy(tmp_path):
    folder = copy_to(tmp_path / "my device")
    for _ in range(2):
        assert "All of it worked" in succeed(folder, "run.py")
    assert len({path.name for path in folder.glob("build/server-*/*.csr")}) == 2


@pytest.fixture(scope="module")
def built():
    """Where `make boards` builds it, so neither repeats the other's routing."""
    output = example.FOLDER.parents[1] / "build/boards/ulx3s-device"
    measure_device.measure(output)
    return output


@pytest.mark.slow
def test_the_25f_routes(built):
    """The flow leaves no bitstream unless it meets timing and passes its check."""
    assert (built / "gateware/radiona_ulx3s.bit").stat().st_size


@pytest.mark.slow
def test_the_virtual_board_enrols_and_authenticates(built, tmp_path):
    folder = copy_to(tmp_path / "device")
    (folder / "board").symlink_to(built)
    measure_device.release_keys(folder)
    succeed(folder, "target.py --build board firmware 1")
    image, chip = tmp_path / "firmware-1.img", tmp_path / "chip.bin"
    sign = f"--key release-0.key --security-version 1 --output {image}"
    succeed(folder, f"-m pqc_hw image {sign} firmware-1.bin --backend model")
    succeed(folder, f"-m pqc_hw flash board {image} --output {chip} --backend model")
    with virtual_board(built, "--chip", chip, "--baud", "1000000") as board:
        server = f"server.py --port {board.port} --folder {tmp_path} --timeout 7200"
        assert "Firmware 1 is ready" in succeed(folder, f"{server} --wait enrol")
        assert "Agreed on a secret" in succeed(folder, f"{server} exchange {image}")
