"""Fuzzes one parser with atheris: `python -m tests.fuzz TARGET [libFuzzer's options]`."""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pqc_hw", "asn1crypto", "tomllib"]):
    from .targets import TARGETS


def main(name: str = "", *options: str) -> None:
    if name not in TARGETS:
        sys.exit(f"choose a target from {', '.join(TARGETS)}")
    target, folder = TARGETS[name], Path("build", "fuzz", name)
    (corpus := folder / "corpus").mkdir(parents=True, exist_ok=True)  # a later run builds on it
    for number, seed in enumerate(target.seeds):
        (corpus / f"seed{number}").write_bytes(seed)
    limits = ["-timeout=10", "-rss_limit_mb=1024", f"-artifact_prefix={folder}/"]
    file = folder / "input"
    arguments = [sys.argv[0], str(corpus), *limits, *options]
    atheris.Setup(arguments, lambda data: target.run(data, file))
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
