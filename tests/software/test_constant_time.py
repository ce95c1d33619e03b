"""No branch or address depends on a secret, in what the host's compiler makes of the library."""

import shutil
import subprocess

import pytest

from .conftest import HERE, compile_for_host

pytestmark = pytest.mark.skipif(not shutil.which("valgrind"), reason="needs valgrind")


@pytest.mark.parametrize(
    "options",
    [[], pytest.param(["-DPQC_CFU_EMULATE"], marks=pytest.mark.slow)],
    ids=["plain", "cfu"],
)
def test_secrets_steer_nothing(tmp_path, options):
    options = [*options, "-include", str(HERE / "taint.h")]
    program = compile_for_host(tmp_path, [HERE / "taint.c"], options, "-O2")

    def reports(*arguments):
        command = ["valgrind", "-q", program, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=True).stderr

    assert reports() == ""
    assert "depends on uninitialised value" in reports("leak")
