"""The build script that a `Builder` leaves, which runs the same flow as the `Builder` would."""

import pickle
import shlex
import sys
import time
from dataclasses import replace
from pathlib import Path

from ..boards import flow
from ..boards.design import Design
from ..errors import Error


class _Stages:
    """Prints each stage of the flow, and its latest step twice a minute."""

    def __init__(self) -> None:
        self._stage, self._printed = "", 0.0

    def __call__(self, line: str) -> None:
        stage = line.partition(",")[0]
        if stage != self._stage or time.monotonic() > self._printed + 30:
            self._stage, self._printed = stage, time.monotonic()
            print(f"... {line}", file=sys.stderr, flush=True)


def implement(design: Design) -> None:
    result = flow.implement(design, _Stages())
    print(result.summary())
    result.check_timing()


def write(design: Design) -> None:
    """In the place of LiteX's, which would write a bitstream that nothing has checked."""
    saved = f"{design.top}.design"
    (design.directory / saved).write_bytes(pickle.dumps(replace(design, directory=Path())))
    command = shlex.join([sys.executable, "-c", f"from {__name__} import main; main()", saved])
    text = f'set -e\ncd "$(dirname "$0")"\nexec {command}\n'
    (design.directory / f"build_{design.top}.sh").write_text(text)


def load(saved: Path) -> Design:
    design: Design = pickle.loads(saved.read_bytes())
    return replace(design, directory=saved.absolute().parent)


def main() -> None:
    try:
        implement(load(Path(sys.argv[1])))
    except Error as error:
        sys.exit(f"pqc-hw: {error}")
