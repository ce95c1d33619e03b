"""Builds a program of `programs` for the host or the simulated CPU, and runs jobs with it."""

import re
import struct
import subprocess
from pathlib import Path
from typing import NamedTuple

from pqc_hw.firmware import intrinsics
from pqc_hw.soc import compile_firmware
from pqc_hw.soc.builder import FIRMWARE

PROGRAMS = Path(__file__).with_name("programs")
SOFTWARE = FIRMWARE / "software"
WARNINGS = ["-Wall", "-Wextra", "-Werror"]
_JOBS_OFFSET = 0x10000


class Result(NamedTuple):
    output: bytes
    cycles: int  # 0 on the host


def _encode(jobs):
    padded = (struct.pack("<II", k, len(data)) + data + bytes(-len(data) % 4) for k, data in jobs)
    return b"".join(padded) + bytes(8)


def _decode(text, jobs):
    lines = re.findall(r"^\s*job (\d+) (\w*)\.", text, re.MULTILINE)
    assert len(lines) == len(jobs), text[-500:]
    return [Result(bytes.fromhex(output), int(cycles)) for cycles, output in lines]


def on_host(directory, sources, options=()):
    """Under the address and undefined-behaviour sanitizers."""
    (directory / intrinsics.FILE).write_text(intrinsics.generate())
    program = directory / "program"
    sanitizers = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    includes = [f"-I{directory}", f"-I{SOFTWARE}"]
    subprocess.run(
        ["gcc", *WARNINGS, *sanitizers, *includes, *options, *sources, "-o", program], check=True
    )

    def run(jobs):
        ended = subprocess.run([program], input=_encode(jobs), capture_output=True, timeout=300)
        assert ended.returncode == 0, ended.stderr.decode()
        return _decode(ended.stdout.decode(), jobs)

    return run


def on_cpu(simulation, sources, options=()):
    program = compile_firmware(simulation.directory, sources, ["-O2", *WARNINGS, *options])
    assert len(program) <= _JOBS_OFFSET

    def run(jobs):
        image = program.ljust(_JOBS_OFFSET, b"\0") + _encode(jobs)
        return _decode(simulation.run(image, timeout=900), jobs)

    return run
