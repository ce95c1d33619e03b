"""`pqc_cfu.h` against the model: its portable C on the host, and its macros on the CPU."""

import struct
from random import Random

import pytest
from pqc_hw.firmware import intrinsics
from pqc_hw.soc import compile_firmware

from pqc_hw import ToolError
from pqc_hw.cfu.model import Model
from pqc_hw.cfu.table import TABLE
from pqc_hw.config import CfuGroup

from .runners import PROGRAMS, SOFTWARE, on_cpu, on_host
from .stimuli import command, commands, dump, fill

COMMANDS, EVERY_CODE, CLEAR, SWITCH, INTERRUPTED = range(1, 6)
SOURCES = [PROGRAMS / "commands.c", SOFTWARE / "cfu_context.c"]
KNOWN = [function for each in TABLE.values() for function in each.functions]


@pytest.fixture(scope="module")
def calls(tmp_path_factory):
    """A directory with calls.h."""
    lines = []
    for each in TABLE.values():
        for function, immediate in each.variants:
            arguments = [str(immediate)] * bool(each.values) + list(each.operands)
            call = f"pqc_cfu_{each.mnemonic}({', '.join(arguments)})"
            lines.append(f"case {function}: {'return' * each.returns} {call}; break;\n")
    directory = tmp_path_factory.mktemp("calls")
    (directory / "calls.h").write_text("".join(lines))
    return directory


@pytest.fixture(scope="module")
def host(calls):
    return on_host(calls, SOURCES)


@pytest.fixture(scope="module")
def cpu(cfu_soc, calls):
    return on_cpu(cfu_soc, SOURCES, ["-DPQC_CFU", f"-I{calls}"])


@pytest.fixture(params=["host", "cpu"])
def run(request):
    return request.getfixturevalue(request.param)


def job(program, kind=COMMANDS):
    return kind, b"".join(struct.pack("<III", *each.values()) for each in program)


def responses(program):
    model = Model()
    return b"".join(struct.pack("<I", model.execute(**each)) for each in program)


def busy(rng):
    """Noise in all of the state, with a T that is reduced, as a context needs."""
    return [*fill(rng), command("bfmul", 12289, rng.getrandbits(32), 0x3000_2FFF)]


def test_every_intrinsic_does_what_the_model_does(run):
    rng = Random(1)
    program = fill(rng) + commands(rng, KNOWN * 6) + dump()
    assert run([job(program)])[0].output == responses(program)


def test_clearing_leaves_no_state(run):
    *_, after = run([job(busy(Random(2))), (CLEAR, b""), job(dump())])
    assert after.output == bytes(4 * len(dump()))


def test_a_context_holds_all_of_the_state(run):
    start = busy(Random(3))
    before, _, after = run([job(start), (SWITCH, b""), job(dump())])
    assert before.output + after.output == responses(start + dump())


def test_a_handler_that_saves_the_context_goes_unnoticed(cpu):
    rng = Random(4)
    other_moduli = {
        TABLE[name].function(q) for name in ("bfmul", "bfadd") for q in (12289, 8380417)
    }
    left_out = other_moduli | {TABLE["bfmull"].function(12289), TABLE["clrcr"].function()}
    program = commands(rng, [each for each in KNOWN if each not in left_out] * 3)
    for each in program:
        if each["function"] % 8 == TABLE["bfmul"].funct3:
            each["rs1"] &= 0x07FF_07FF  # reduced
            each["rs2"] &= 0x07FF_07FF
    (result,) = cpu([job(program + dump(), INTERRUPTED)])
    assert int.from_bytes(result.output[:4], "little") > 100
    assert result.output[4:] == responses(program + dump())


def test_no_function_code_hangs_the_cpu(cpu):
    (result,) = cpu([(EVERY_CODE, b"")])
    assert 1024 < result.cycles < 5000  # most of which is fetching them


def test_an_immediate_out_of_range_does_not_compile(cfu_soc, tmp_path):
    for call in ("pqc_cfu_rdcr(64)", "pqc_cfu_bfadd(7681, 0)"):
        source = tmp_path / "main.c"
        source.write_text(f"#include <pqc_cfu.h>\nint main(void) {{ return {call}; }}\n")
        with pytest.raises(ToolError, match="no such immediate"):
            compile_firmware(cfu_soc.directory, [source], ["-DPQC_CFU"])


def test_a_group_that_the_unit_lacks_is_portable_c(cfu_soc, calls, tmp_path):
    source = tmp_path / "fewer.c"
    includes = "".join(f'#include "{path}"\n' for path in SOURCES)
    source.write_text(intrinsics.generate([CfuGroup.AES, CfuGroup.SHA2]) + includes)
    run = on_cpu(cfu_soc, [source], ["-DPQC_CFU", "-Os", f"-I{calls}"])
    # The second job overwrites the unit's own state, so what survives is the portable C's.
    program = [command("wrcr", 0, 1, 2), command("aes32esi", 0, 0, 0)]
    first, _, last = run([job(program), (EVERY_CODE, b""), job(dump())])
    assert first.output + last.output == responses(program + dump())
