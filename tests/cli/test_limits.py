"""Files past the limits, and the worst ones within them, under caps on memory and CPU time."""

import gzip
import hashlib
import resource
import subprocess
import sys
from random import Random

import pytest

from pqc_hw.formats.reading import KIB, MIB

from ..oracles import DILITHIUM

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits and /proc")

# `ru_maxrss` would count this process's memory too, from before the child's exec.
MEASURED = """
import pathlib, sys
from pqc_hw.cli import main
status = main()
print(pathlib.Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
sys.exit(status)
"""


def run(folder, line, seconds):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (512 * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (seconds,) * 2)

    command = [sys.executable, "-c", MEASURED, *line.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, preexec_fn=cap)


def der(tag, body):
    return bytes([tag, 0x83]) + len(body).to_bytes(3, "big") + body


KEY, CONFIG = "encaps --ciphertext c --secret s --key", "doctor --config"
ENDLESS = None
REFUSED = {
    "endless key": (KEY, ENDLESS, "limit of 1 MiB"),
    "DER with a long tag": (KEY, lambda: b"\x3f" + b"\xff" * 120_000 + b"\1\0", "not a key"),
    "DER with a long identifier": (
        KEY,
        lambda: der(0x30, der(0x30, der(6, b"\xff" * 1_000_000 + b"\1")) + der(3, b"\0")),
        "not a key",
    ),
    "nested DER": (KEY, lambda: b"\x30\x80" * 60_000, "not a key"),
    "PEM that only begins": (KEY, lambda: b"-----BEGIN A-----" * 60_000, "this is a PEM A"),
    "endless Config": (CONFIG, ENDLESS, "limit of 64 KiB"),
    "one dotted name": (CONFIG, lambda: b"a." * 30_000 + b"a = 1", "line 1 is longer than"),
    "many dotted names": (
        CONFIG,
        lambda: b"".join(b"a%d%s = 1\n" % (n, b".a" * 490) for n in range(64)),
        "nested deeper than the limit of 32",
    ),
    "endless program": ("run", ENDLESS, "limit of 1 MiB"),
    "program of spaces": ("run", lambda: b"halt 1" + b" " * 1000 * KIB + b"+", "line 1 is longer"),
    "endless ACVP file": ("acvp", ENDLESS, "limit of 128 MiB"),
    "gzip of 4 GiB": ("acvp", lambda: gzip.compress(bytes(4 * MIB)) * 1024, "limit of 128 MiB"),
    "many values": ("acvp", lambda: gzip.compress(b"[]," * MIB) * 40, "1,000,000 JSON values"),
    "nested JSON": (
        "acvp",
        lambda: b'{"testGroups": [], "algorithm": %s}' % (b"[" * 900 + b"]" * 900),
        "nested deeper than the limit of 32",
    ),
    "long digest": ("hash SHAKE128 --length 4000000000", bytes, "above the limit"),
}


@pytest.mark.parametrize(("command", "contents", "message"), REFUSED.values(), ids=REFUSED)
def test_a_quick_refusal(tmp_path, command, contents, message):
    if contents is ENDLESS:
        (tmp_path / "file").symlink_to("/dev/zero")
    else:
        (tmp_path / "file").write_bytes(contents())
    ended = run(tmp_path, f"{command} file --backend model", seconds=20)
    assert ended.returncode == 2, ended.stderr
    assert message in ended.stderr.splitlines()[-1]


def test_the_longest_program_runs(tmp_path):
    (tmp_path / "file").write_text("halt 7\n" + "wait ; to fill up\n" * (MIB // 18 - 1))
    assert "result 7" in run(tmp_path, "run file --backend model", seconds=60).stdout


@pytest.mark.usefixtures("hw")  # so that the build is not measured
@pytest.mark.parametrize(
    "command", ["hash", *(pytest.param(n, marks=pytest.mark.slow) for n in ("sign", "verify"))]
)
def test_a_message_streams_in_constant_memory(tmp_path, command):
    oracle, peaks = DILITHIUM["ML-DSA-44"], []
    pk, sk = oracle.key_derive(bytes(32))
    for size in (10**6, 10**7):
        message = Random(size).randbytes(size)
        signature = oracle.sign(sk, message, deterministic=True)
        for name, data in {"message": message, "pk": pk, "sk": sk, "theirs": signature}.items():
            (tmp_path / name).write_bytes(data)
        options = {
            "hash": "SHAKE128",
            "sign": "--key sk --deterministic --signature ours",
            "verify": "--key pk --signature theirs",
        }
        ended = run(tmp_path, f"{command} {options[command]} message --backend verilator", 150)
        assert ended.returncode == 0, ended.stderr
        if command == "hash":
            assert ended.stdout.startswith(hashlib.shake_128(message).hexdigest(32))
        if command == "sign":
            assert (tmp_path / "ours").read_bytes() == signature
        peaks.append(KIB * int(ended.stdout.split()[-1]))
    assert peaks[1] - peaks[0] < 2 * MIB
