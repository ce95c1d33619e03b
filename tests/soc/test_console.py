"""The console, on a stand-in for the simulator."""

import pytest
from pqc_hw.soc.console import Console

from pqc_hw.errors import CommandError

SIMULATOR = r"""#!/bin/sh
printf '\033[92;1mlitex\033[0m> '
read command
echo "half an answer"
kill -KILL $$
"""


def test_a_killed_simulator_is_an_error_and_not_an_answer(tmp_path):
    (simulator := tmp_path / "simulator").write_text(SIMULATOR)
    simulator.chmod(0o755)
    with Console(simulator, tmp_path, timeout=60) as console:
        with pytest.raises(CommandError, match="the simulator ended with status -9") as raised:
            console.run("pqc_selftest")
    assert raised.value.output == "half an answer\n"
