"""Switching activity, which stands in for power: clock edges at registers, and their toggles.

It counts the registers as they are written, before synthesis, and neither logic nor RAM.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from ...backends.verilator import VerilatorBackend
from ...config import Config
from ...driver.accelerator import Accelerator
from ...driver.progress import Progress
from ...errors import InputError
from ...gateware.probes import GATED, GROUPS, HEADER

BLOCKS = tuple(group for group in GROUPS if group != GATED)


@dataclass(frozen=True)
class Activity:
    """Of one command, by block."""

    cycles: int
    bits: Counter[str]
    clocked: Counter[str]  # bits times the clock edges that reached them
    toggles: Counter[str]

    def total(self, *blocks: str) -> int:
        return sum(self.clocked[block] + self.toggles[block] for block in blocks)


def require_gating(config: Config) -> None:
    if config.sequential or len({q.bit_length() for q in config.instructions.primes}) < 2:
        raise InputError("clock gating needs an array, and schemes whose moduli differ in width")


def connect(config: Config, gated: bool, progress: Progress | bool = False) -> Accelerator:
    """A core on Verilator that shows its registers: with the clock gate cell, or with no gating."""
    require_gating(config)
    config = replace(config, clock_gating="cell" if gated else "none")
    return Accelerator(backend=VerilatorBackend(config, registers=True), progress=progress)


def measure(hw: Accelerator, command: Callable[[], object]) -> Activity:
    """Of the last command that `command` gives a core from `connect`."""
    core = hw.device.backend
    assert isinstance(core, VerilatorBackend)
    core.record(1 << HEADER["running"].offset | 1 << HEADER["tick"].offset)
    try:
        command()
    finally:
        samples = core.recorded()

    headers = [HEADER.from_bits(sample % (1 << HEADER.size)) for sample in samples]
    running = [False, *(header.running for header in headers)]
    start = max(n for n, edge in enumerate(pairwise(running)) if edge == (False, True))
    end = running.index(False, start + 1) - 1
    edges = sum(a.gated_tick != b.gated_tick for a, b in pairwise(headers[start : end + 1]))
    changes = [a ^ b for a, b in pairwise(samples[start : end + 1])]

    found = Activity(len(changes) + 1, Counter(), Counter(), Counter())
    widths = list(headers[0].widths)
    offsets = accumulate(widths, initial=HEADER.size)
    for group, width, offset in zip(GROUPS, widths, offsets, strict=False):
        block, mask = "array" if group == GATED else group, (1 << width) - 1 << offset
        found.bits[block] += width
        found.clocked[block] += width * (edges if group == GATED else len(changes))
        found.toggles[block] += sum((change & mask).bit_count() for change in changes)
    return found
