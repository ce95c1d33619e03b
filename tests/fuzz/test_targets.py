"""Keeps the fuzzer's targets in step with the parsers. `make fuzz` does the fuzzing."""

import pytest

from .targets import TARGETS


@pytest.mark.parametrize("name", TARGETS)
def test_the_seeds_are_accepted_and_their_halves_do_no_harm(name, tmp_path):
    target, file = TARGETS[name], tmp_path / "file"
    for seed in target.seeds:
        file.write_bytes(seed)
        target.parse(file)
        target.run(seed[: len(seed) // 2], file)
