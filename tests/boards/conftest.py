import os
import shlex
import shutil

import pytest

from pqc_hw import tools
from pqc_hw.cli import main
from tests.cli.conftest import Ended


@pytest.fixture
def yowasp(monkeypatch):
    """Hides any native FPGA tools from the search."""
    which = shutil.which
    monkeypatch.setattr(
        shutil, "which", lambda name, **how: None if name in tools.NAMES else which(name, **how)
    )
    for name in tools.NAMES:
        monkeypatch.delenv(name.upper().replace("-", "_"), raising=False)


@pytest.fixture
def loader(monkeypatch, tmp_path):
    """Stands in for openFPGALoader. It writes its arguments, and the file it got, beside itself."""
    folder = tmp_path / "loader"
    folder.mkdir()
    program = folder / "openFPGALoader"
    program.write_text(f'#!/bin/sh\necho "$@" > {folder}/arguments\ncp "$3" {folder}/loaded\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("OPENFPGALOADER", raising=False)
    return folder


@pytest.fixture
def build(tmp_path, monkeypatch, capsys):
    """Runs `pqc-hw build` in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def build(line):
        return Ended(main(["build", *shlex.split(line)]), *capsys.readouterr())

    return build
