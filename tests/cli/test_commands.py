import base64
import hashlib
import json
import re
from importlib import metadata
from pathlib import Path

import pytest

from pqc_hw import __version__
from pqc_hw.backends import verilator
from pqc_hw.synth import measured

DIGEST = hashlib.sha3_256(b"\xab").hexdigest().upper()
PROGRAM = """
.input data, 8
.stream message
.output digest, 32
    hash sha3_256
    absorb data, 8
    absorbs message
    squeeze digest, 32
    halt r1+2
"""
RUN = "run program --input data=data --input message=message"


def write_set(name, *tests):
    numbered = [{"tcId": number, **test} for number, test in enumerate(tests, 1)]
    group = {"tgId": 1, "testType": "AFT", "tests": numbered}
    Path(name).write_text(json.dumps({"algorithm": "SHA3-256", "testGroups": [group]}))


@pytest.fixture
def program(cli):
    """Returns the digest that it should give."""
    Path("program").write_text(PROGRAM, "utf-16")
    Path("data").write_text(b"12345678".hex())
    Path("message").write_bytes(b"hello")
    return hashlib.sha3_256(b"12345678hello").digest()


@pytest.mark.parametrize(
    ("options", "digest"),
    [
        ("sha3_384", hashlib.sha3_384(b"hello").hexdigest()),
        ("SHAKE-128 --length 200", hashlib.shake_128(b"hello").hexdigest(200)),
    ],
    ids=["sha3", "shake"],
)
def test_hash_prints_hex_first(cli, options, digest):
    Path("file").write_bytes(b"hello")
    status, out, _ = cli(f"hash {options} file --backend verilator")
    assert (status, out.split()[0]) == (0, digest)
    assert re.search(r"on verilator: \d+ cycles", out)


def test_run_prints_or_saves_outputs(cli, program):
    assert f"result 2\ndigest: {program.hex()}\n" in cli(RUN).out
    assert program.hex() not in cli(f"{RUN} --output digest=digest").out
    assert Path("digest").read_bytes() == program


@pytest.mark.parametrize(
    ("size", "text", "value"),
    [
        (2, b"ab", b"ab"),  # a few bytes look like hex or base64 by chance
        (2, b"abcd", b"\xab\xcd"),
        (8, b"password", b"password"),
        (19, b"the quick brown fox", b"the quick brown fox"),
        (32, b"0123456789abcdef" * 2, None),
        (32, base64.b64encode(bytes(range(24))), None),
    ],
)
def test_an_input_s_form_does_not_follow_from_its_size(cli, size, text, value):
    Path("program").write_text(PROGRAM.replace(", 8", f", {size}"))
    Path("data").write_bytes(text)
    Path("message").touch()
    status, out, err = cli(RUN)
    if value:
        assert hashlib.sha3_256(value).hexdigest() in out
    else:
        assert (status, "must be 32 bytes long" in err, "the file is in" in err) == (2, True, True)


def test_the_version(cli):
    assert cli("--version") == (0, f"pqc-hw {__version__}\n", "")
    assert metadata.version("pqc-hw") == __version__


def test_run_as_json(cli, program):
    printed = json.loads(cli(f"{RUN} --argument 40 --json --backend verilator").out)
    assert printed.pop("cycles") > 24  # a permutation
    assert printed == {
        "profile": "fast",
        "backend": "verilator",
        "result": 42,
        "outputs": {"digest": program.hex()},
    }


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run message", "message: line 1"),
        ("run program", "needs the input 'data'"),
        ("run program --input data", "expected NAME=FILE"),
        (f"{RUN} --input data=message", "given twice"),
        (f"{RUN} --output other=file", "no output 'other'"),
        (f"{RUN} --output digest=program", "also an input"),
        ("hash SHA3-256 data --length 5", "gives 32 bytes"),
        ("hash SHAKE128 data --length -1", "at least 1"),
        ("hash SHA3-256 data --profile huge", "unknown profile 'huge'"),
        ("hash SHA3-256 data --config missing", "missing: No such file"),
        ("hash SHA3-256 data --config data --profile fast", "not allowed with"),
        ("hash SHA3-256 data --backend fpga", "unknown backend 'fpga'"),
        ("bench ML-KEM-512", "counted no cycles"),
        ("bench SHA3-256", "cannot use SHA3-256"),
        ("bench --runs 0", "at least 1"),
    ],
)
def test_bad_input_is_status_2(cli, program, line, message):
    status, out, err = cli(line)
    assert (status, out) == (2, "")
    assert message in err


def test_an_empty_program_is_not_a_success(cli):
    Path("program").touch()
    assert cli("run program") == (2, "", "pqc-hw: program: the file is empty\n")


def test_a_config_file_chooses_the_core(cli):
    Path("core.toml").write_text('algorithms = ["ML-KEM-768"]')
    status, out, _ = cli("demo --config core.toml")
    assert status == 0
    assert re.findall(r"ML-\S+", out) == ["ML-KEM-768"]


GOOD, ODD = {"msg": "AB", "len": 8}, {"msg": "AB", "len": 7}


@pytest.mark.parametrize(
    ("prompts", "results", "options", "status", "printed"),
    [
        ([GOOD], [DIGEST], "", 0, "SHA3-256 on model (fast): 1 passed, 0 failed, 0 skipped"),
        ([GOOD, GOOD], [DIGEST, "00"], "", 1, "failed (wrong md): tcId 2"),
        ([GOOD, ODD, ODD], [DIGEST] * 3, "", 0, "whole number of bytes): tcId 2, 3"),
        ([GOOD, ODD], [DIGEST] * 2, "--output response", 2, "1 answered, 0 failed, 1 skipped"),
        ([ODD], [DIGEST], "", 2, "every case was skipped"),
        ([GOOD], [], "", 2, "no expected md"),
        ([{}], [DIGEST], "", 2, "skipped (no field 'len'): tcId 1"),
        ([], [], "", 2, "no test cases"),
    ],
)
def test_acvp_statuses(cli, prompts, results, options, status, printed):
    write_set("prompt.json", *prompts)
    write_set("expectedResults.json", *({"md": digest} for digest in results))
    ended = cli(f"acvp prompt.json {options}")
    assert ended.status == status
    assert printed in ended.out + ended.err


def test_an_acvp_response_needs_no_expected_results(cli):
    write_set("prompt", GOOD)
    assert "give --expected" in cli("acvp prompt").err
    assert cli("acvp prompt --output response").status == 0
    [group] = json.loads(Path("response").read_text())["testGroups"]
    assert group == {"tgId": 1, "tests": [{"tcId": 1, "md": DIGEST}]}
    assert cli("acvp prompt --expected response").status == 0


def test_acvp_refuses_the_results_of_another_set(cli):
    write_set("prompt", GOOD)
    Path("other").write_text('{"algorithm": "SHA3-512", "testGroups": []}')
    assert "for SHA3-512, not SHA3-256" in cli("acvp prompt --expected other").err


def test_bench_as_json_and_as_a_table(cli):
    line = "bench ML-DSA-44 --runs 2 --backend verilator"
    printed = json.loads(cli(f"{line} --json").out)
    assert (printed["profile"], printed["backend"]) == ("fast", "verilator")
    keygen, sign, verify, total, *_ = printed["results"]
    assert [row["operation"] for row in (keygen, sign, verify)] == ["keygen", "sign", "verify"]
    assert (sign["algorithm"], sign["runs"]) == ("ML-DSA-44", 2)
    assert sign["attempts"] >= 1
    assert total["cycles"] == keygen["cycles"] + sign["cycles"] + verify["cycles"]
    assert total["floor"] < total["cycles"] == pytest.approx(27_426 / total["ratio"])
    row = (
        rf"total +{total['cycles']:,.1f} +2 +{total['floor']:,.0f} .* 27,426 +{total['ratio']:.2f}"
    )
    assert re.search(row, cli(line).out)


def test_bench_gives_times_only_at_a_known_clock(cli, monkeypatch):
    line = "bench ML-KEM-512 --runs 1 --backend verilator"
    monkeypatch.setattr("pqc_hw.analysis.bench.clocks.ROUTED", {})
    assert "No routed clock" in cli(line).out
    assert "microseconds" not in cli(f"{line} --json").out
    monkeypatch.setattr("pqc_hw.analysis.bench.clocks.ROUTED", {"fast": "ecpix5"})
    for option, mhz in ("", measured.read()["ecpix5"].limit_mhz), ("--clock 125", 125):
        keygen = json.loads(cli(f"{line} --json {option}").out)["results"][0]
        assert keygen["microseconds"] == keygen["cycles"] / mhz


def test_bench_draws_a_chart(cli):
    line = "bench ML-KEM-512 --runs 1 --backend verilator"
    total = json.loads(cli(f"{line} --json --chart c.svg").out)["results"][3]
    assert f">{total['cycles']:,.0f}<" in Path("c.svg").read_text()
    assert ">5,794, Kim et al." in Path("c.svg").read_text()
    Path("own.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"/>')
    assert "not a picture that pqc-hw drew" in cli(f"{line} --chart own.svg").err
    assert cli(f"{line} --chart c.pdf").status == 2


@pytest.mark.parametrize("line", ["bench", "acvp prompt --output response"])
def test_long_work_on_pysim_is_estimated_before_it_starts(cli, monkeypatch, line):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("pqc_hw.backends.connect", interrupt)
    write_set("prompt", GOOD | {"testType": "MCT"})
    status, _, err = cli(f"{line} --backend pysim")
    assert status == 130
    assert re.search(r"roughly \d+ (hours|minutes) on pysim.*verilator", err)
    assert "roughly" not in cli(f"{line} --backend verilator").err


def test_doctor_says_how_to_get_what_is_missing(cli, monkeypatch):
    assert re.search(
        r"verilator +ready.*Backend +verilator", cli("doctor --backend auto").out, re.S
    )
    monkeypatch.setattr(verilator, "missing_tools", lambda: ["g++"])
    status, out, _ = cli("doctor --backend auto")
    assert status == 0
    assert re.search(r"missing g\+\+.*install verilator.*Backend +pysim", out, re.S)


def test_a_narrowed_list_of_algorithms_is_told_once(cli):
    Path("narrow.toml").write_text(
        "radix = 2\nfilter_lanes = 1\ncodec_lanes = 1\noperations = ['verify']"
    )
    Path("empty").write_bytes(b"")
    ended = cli("hash SHA3-256 empty --config narrow.toml --backend model")
    assert ended.status == 0
    assert (
        ended.err.count("note: this Config leaves out Falcon-512, Falcon-1024: radix must be") == 1
    )
    assert "leaves out ML-KEM-512, ML-KEM-768, ML-KEM-1024: operations" in ended.err
