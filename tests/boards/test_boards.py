"""What needs no FPGA tool: the boards' descriptions, the choice of a core, and early refusals."""

import json
import re
from dataclasses import replace
from itertools import product
from pathlib import Path

import pytest
from pqc_hw.boards import BOARDS, find, sizes
from pqc_hw.boards.build import Build
from pqc_hw.boards.loader import load
from pqc_hw.boards.no_cpu import Top
from pqc_hw.boards.pll import Pll, settings
from pqc_hw.soc.board import create

from pqc_hw import Config, FitError, ToolError
from pqc_hw.synth import tools
from pqc_hw.synth.report import Report

VARIANTS = [(name, size) for name, board in BOARDS.items() for size in board.parts]


@pytest.mark.parametrize(("name", "size"), [each for each in VARIANTS if BOARDS[each[0]].soc])
def test_both_designs_agree_on_the_part_and_the_pins(name, size, tmp_path):
    """LiteX's and Amaranth's descriptions of a board come from different people."""
    board = find(name, size)
    config = replace(board.default_config(cpu=True), entropy=True)
    mhz = board.clock(config)
    soc = create(Build(board=board, config=config, cpu=True, mhz=mhz, directory=tmp_path))
    assert soc.platform.device == board.parts[size]
    assert "PQC_INSECURE_SEED" not in soc.constants
    theirs = {
        wire or resource: pins[0]
        for _, pins, _, (resource, _, wire) in soc.platform.constraint_manager.get_sig_constraints()
        if resource == soc.platform.default_clk_name
        or (resource == "serial" and wire in ("rx", "tx"))
    }

    platform = board.platform(size)
    assert f"{platform.device}-{platform.speed}{platform.package}" == board.parts[size][:-1]
    reference = platform.default_clk_frequency / 1e6
    assert reference == pytest.approx(1e3 / soc.platform.default_clk_period)
    pll = Pll("ecp5", settings("ecp5", reference, mhz))
    constraints = platform.prepare(Top(pll, board.held)).files["top.lpf"]
    ours = dict(re.findall(r'LOCATE COMP "\S*(clk|rx|tx)\S*" SITE "(\w+)"', constraints))
    assert ours == {"clk" if "clk" in wire else wire: pin for wire, pin in theirs.items()}

    driven = {pins[0] for _, pins, *_ in soc.platform.constraint_manager.get_sig_constraints()}
    assert board.held.keys() <= driven & set(re.findall(r'SITE "(\w+)"', constraints))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("arty", "unknown board 'arty'; choose from ulx3s, "),
        ("ecpix5 --device 25F", "ecpix5 comes with 85F, 45F, not '25F'"),
        ("ulx3s --profile huge", "unknown profile 'huge'"),
        (
            "ulx3s --device 45f --profile fast",
            r"DSP blocks \(MULT18X18D\) of 72.*compact would fit",
        ),
        ("colorlight-i5 --profile fast --no-cpu", "fast does not fit the ECP5-25F.*would fit"),
        ("colorlight-i5 --profile compact", "compact does not fit .*profile small would fit"),
        ("icebreaker --profile fast", "fast does not fit the iCE40 UP5K.*logic cells.*tiny"),
        ("icebreaker --profile asic", "asic does not fit the iCE40 UP5K.*DSP blocks.*tiny"),
        ("icebreaker --profile small", "small does not fit the iCE40 UP5K.*tiny"),
        ("icebreaker --clock 13", "cannot make 13 MHz"),
        ("ulx3s --clock 2000", "cannot make 2000 MHz"),
        ("icebreaker --cfu", "--cfu needs a CPU"),
        ("ulx3s --no-core", "--no-core needs --cfu"),
        ("colorlight-i5 --cfu --profile tiny", "--profile chooses a core, .* has none"),
        ("colorlight-i5 --cfu --entropy", "--entropy needs a core"),
        ("icebreaker --load", "apt-get install openfpgaloader"),
    ],
)
def test_a_refusal_comes_at_once_and_leaves_an_earlier_build(build, monkeypatch, line, cause):
    monkeypatch.setenv("OPENFPGALOADER", "no-such-program")
    Path("out").mkdir()
    Path("out/report.json").write_text("earlier")
    status, _, err = build(f"{line} --output out")
    assert status == 2
    assert re.search(cause, err), err
    assert [path.read_text() for path in Path("out").iterdir()] == ["earlier"]


@pytest.mark.parametrize(("size", "profile"), [("85F", "fast"), ("45F", "compact")])
def test_the_default_is_the_largest_core_that_fits(size, profile):
    board, expected = find("ecpix5", size), Config.profile(profile)
    assert board.default_config(cpu=True) == expected
    assert board.clock(replace(expected, entropy=True)) == {"fast": 60, "compact": 50}[profile]


@pytest.mark.parametrize(
    ("name", "mhz", "cpu"),
    [*product(["ulx3s", "colorlight-i5"], [40], [False, True]), ("orangecrab", 48, False)],
)
def test_a_25f_gets_small_at_its_own_clock(name, mhz, cpu):
    board, small = find(name, "25F"), Config.profile("small")
    assert board.default_config(cpu=cpu) == small
    assert board.clock(replace(small, entropy=cpu)) == mhz


def test_no_core_fits_a_up5k_beside_the_custom_instructions():
    assert not sizes.fitting(find("icebreaker").device, cpu=True, cfu=True)


@pytest.mark.parametrize("entropy", [False, True])
def test_a_25f_that_is_too_small_for_signatures_says_how_they_fit(entropy):
    device, tiny = find("colorlight-i5").device, replace(Config.profile("tiny"), entropy=entropy)
    assert sizes.name_of(tiny) == "tiny"
    with pytest.raises(FitError, match=r"ML-KEM only would fit; .* small fits in .*\.lean"):
        sizes.check_count({"DP16KD": 65}, device.capacity, device, [tiny], cpu=True)


def test_masked_is_built_with_its_rings(tmp_path):
    board, masked = find("ecpix5"), Config.profile("masked")
    assert sizes.name_of(masked) == "masked"
    sizes.check_profile(masked, board.device, cpu=True)
    build = Build(board=board, config=masked, cpu=True, mhz=board.clock(masked), directory=tmp_path)
    assert type(create(build).pqc.noise).__name__ == "Rings"
    with pytest.raises(FitError, match="or choose a larger device"):  # and no unprotected profile
        sizes.check_count({"DP16KD": 999}, board.device.capacity, board.device, [masked], cpu=True)


def test_the_output_must_be_a_directory(build):
    Path("file").touch()
    assert build("icebreaker --output file")[::2] == (2, "pqc-hw: file: is not a directory\n")


def test_a_native_tool_is_used_unless_it_is_too_old(monkeypatch, tmp_path):
    for version, chosen in (("0.60", "0.60"), ("0.23", "YoWASP")):
        (folder := tmp_path / version).mkdir()
        (folder / "yosys").write_text(f"#!/bin/sh\necho 'Yosys {version} (git sha1 0)'\n")
        (folder / "yosys").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))
        monkeypatch.delenv("YOSYS", raising=False)
        assert tools.find("yosys").version.startswith(chosen)


def test_a_path_that_nextpnr_cuts_at_a_dsp_block_is_timed_whole(tmp_path):
    ground = "$PACKER_GND_NET"
    paths = [("clk", "clk", 50), ("clk", ground, 45), (ground, "clk", 43.7)]
    report = {
        "utilization": {},
        "fmax": {name: {"achieved": 20, "constraint": 12} for name in ("clk", ground)},
        "critical_paths": [
            {"from": f"posedge {start}", "to": f"posedge {end}", "path": [{"delay": ns}]}
            for start, end, ns in paths
        ],
    }
    (tmp_path / "report.json").write_text(json.dumps(report))
    (clock,) = Report.read(tmp_path / "report.json").clocks.values()
    assert (clock.achieved, clock.met) == (pytest.approx(10), False)


@pytest.mark.parametrize(("ns", "met"), [(39, True), (41, False)])
def test_a_path_between_clocks_has_two_cycles_of_the_second(tmp_path, ns, met):
    paths = [("posedge sys", ns), ("negedge sys", 1), ("<async>", 99)]
    report = {
        "utilization": {},
        "fmax": {
            "sys": {"achieved": 80, "constraint": 75},
            "core": {"achieved": 60, "constraint": 50},
        },
        "critical_paths": [
            {"from": start, "to": "posedge core", "path": [{"delay": delay}]}
            for start, delay in paths
        ],
    }
    (tmp_path / "report.json").write_text(json.dumps(report))
    clocks = Report.read(tmp_path / "report.json").clocks
    assert (clocks["sys"].met, clocks["core"].met) == (True, met)


def test_an_ecpix5_is_loaded_through_the_cable_of_its_revision(loader, tmp_path):
    program, bitstream = loader / "openFPGALoader", tmp_path / "ecpix5.bit"
    program.write_text(f'#!/bin/sh\necho "$@" >> {loader}/arguments\ntest "$4" = ft4232\n')
    load(find("ecpix5"), bitstream)
    assert (loader / "arguments").read_text().splitlines() == [
        "--board ecpix5 ecpix5.bit",
        "--board ecpix5 --cable ft4232 ecpix5.bit",
    ]
    program.write_text('#!/bin/sh\necho "no device for $3"\nexit 1\n')
    with pytest.raises(ToolError, match=r"for ecpix5.bit\nwith --cable ft4232, .* for --cable"):
        load(find("ecpix5"), bitstream)
