import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from pqc_hw.firmware import header, intrinsics, tables
from pqc_hw.soc import calls
from pqc_hw.soc.builder import FIRMWARE

from .library import Library

HERE = Path(__file__).parent
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
BUILDS = {"plain": [], "cfu": ["-DPQC_CFU_EMULATE"]}


def compile_for_host(directory, sources, options, optimise):
    """A program from `sources` and the library. `options` are for both."""
    for name, module in {"map": header, "cfu": intrinsics, "tables": tables}.items():
        (directory / f"pqc_{name}.h").write_text(module.generate())
    settings = ["CROSS=", f"TARGET={' '.join(options)}", f"OPTIMISE={optimise}"]
    make = ["make", "-s", "-f", FIRMWARE / "software" / "Makefile", *settings]
    subprocess.run(make, cwd=directory, check=True)
    includes = [f"-I{FIRMWARE / name}" for name in ("driver", "software", "benchmark")]
    link = ["gcc", "-Wall", "-Wextra", "-Werror", *options, "-I.", *includes, *sources]
    subprocess.run([*link, "libpqc_software.a"], cwd=directory, check=True)
    return directory / "a.out"


@contextmanager
def serving(program):
    with subprocess.Popen(program, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def serve(call):
            process.stdin.write(call.encode())
            process.stdin.flush()
            line = process.stdout.readline().decode()
            assert line, "the program has stopped; see its standard error"
            return calls.parse(line)

        yield serve
        process.communicate(calls.encode([]))
    assert process.returncode == 0


@pytest.fixture(scope="session", params=BUILDS)
def library(request, tmp_path_factory):
    """On the host, under the sanitizers. The cfu build runs on the instructions' fall-backs."""
    sources = [HERE / "host.c", FIRMWARE / "benchmark" / "calls.c"]
    options = SANITIZERS + BUILDS[request.param]
    with serving(
        compile_for_host(tmp_path_factory.mktemp("host"), sources, options, "-Og")
    ) as serve:
        yield Library(serve)
