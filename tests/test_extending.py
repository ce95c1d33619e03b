"""The guide to extending the core, followed on a copy of the package."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
GUIDE = (ROOT / "docs" / "extending.md").read_text("utf-8")
BLOCKS = re.findall(r'^```(\w+)(?: title="(.*?)")?\n(.*?)^```', GUIDE, re.DOTALL | re.MULTILINE)


def patch(folder, diff):
    """Each hunk goes where its old lines are, which must be one place."""
    for name, hunks in re.findall(r"^--- a/(\S+)\n.*?\n(.*?)(?=^--- |\Z)", diff, re.S | re.M):
        text = (folder / name).read_text("utf-8")
        for hunk in re.split(r"^@@.*\n", hunks, flags=re.MULTILINE)[1:]:
            lines = hunk.splitlines(keepends=True)
            old, new = ("".join(x[1:] for x in lines if x[0] != other) for other in "+-")
            assert text.count(old) == 1, f"{name} no longer has:\n{old}"
            text = text.replace(old, new)
        (folder / name).write_text(text, "utf-8")


def run(folder, script):
    """`python -m` puts the copy ahead of the installed package."""
    script = re.sub(r"^pqc-hw ", '"$PYTHON" -m pqc_hw ', script, flags=re.MULTILINE)
    script = re.sub(r"^pytest ", '"$PYTHON" -m pytest ', script, flags=re.MULTILINE)
    ended = subprocess.run(
        ["sh", "-ec", script],
        cwd=folder,
        env=os.environ | {"PYTHON": sys.executable},
        capture_output=True,
        text=True,
        timeout=900,
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def stated(row):
    (figure,) = re.findall(rf"^\| {re.escape(row)} \| ([\d,]+) \|", GUIDE, re.MULTILINE)
    return int(figure.replace(",", ""))


def test_the_guide(tmp_path):
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "pqc_hw", tmp_path / "pqc_hw", ignore=unwanted)
    for package in ("boards", "firmware", "soc"):
        shutil.copytree(ROOT / package, tmp_path / "pqc_hw" / package, ignore=unwanted)

    printed = ""
    for language, name, text in BLOCKS:
        if name:
            (tmp_path / name).write_text(text)
        elif language == "diff":
            patch(tmp_path, text)
        else:
            printed += run(tmp_path, text)

    assert "3 passed" in printed
    assert f": {stated('Cycles of the program'):,} cycles" in printed
    picture = (tmp_path / "horner.svg").read_text()
    for instruction in ("sample p0, ternary, 0", "horner p0, p1, p2"):
        ((start, end),) = re.findall(rf"{instruction}: cycles (\d+) to (\d+)", picture)
        assert int(end) - int(start) == stated(f"Cycles of `{instruction}`")

    before, after = (
        {block["name"]: block["gates"] for block in json.loads(path.read_text())["blocks"]}
        for path in (tmp_path / "before.json", tmp_path / "after.json")
    )
    # Versions of Yosys differ a little.
    assert sum(before.values()) == pytest.approx(stated("Gates before"), rel=0.05)
    assert sum(after.values()) == pytest.approx(sum(before.values()), rel=0.005)
    blocks = "datapath.hash.sampler", "datapath.hash.feeder"
    added = sum(after[name] - before[name] for name in blocks)
    assert 0 < added < 3 * stated("Gates added to the sampler and its feeder")
