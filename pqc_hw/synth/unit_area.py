"""The area of the custom function unit, with a block for each group of instructions."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import partial

from ..config import CfuGroup
from .area import Block, for_each_part, synthesise
from .parts import Part, split
from .progress import Progress, silent
from .targets import GATES, Target


def resources(family: Target) -> tuple[str, ...]:
    return (*{**family.resources, **GATES.resources},)


def block_name(path: str) -> str:
    return path.partition(".")[2] or "control"


def parts_of(groups: Collection[CfuGroup], *, preloaded: bool = False) -> dict[str, Part]:
    from amaranth.back import rtlil  # slow to load

    from ..cfu.gateware import Cfu

    text = rtlil.convert(Cfu(groups, preloaded=preloaded), name="top", emit_src=False)
    return split(text, lambda path, leaf: path.count(".") == 1)


def measure(
    groups: Collection[CfuGroup],
    targets: Sequence[Target],
    jobs: int = 1,
    progress: Progress = silent,
) -> list[Block]:
    """The resources of each of `targets`. The gates are a chip's, with all of the state."""
    used: dict[str, Counter[str]] = defaultdict(Counter)
    for target in targets:
        parts = parts_of(groups, preloaded=target is not GATES)
        found = for_each_part(
            parts, partial(synthesise, target=target), target.name, jobs, progress
        )
        for path, counts in found.items():
            used[block_name(path)].update({name: counts[name] for name in target.resources})
    return [Block(name, 1, each) for name, each in sorted(used.items())]
