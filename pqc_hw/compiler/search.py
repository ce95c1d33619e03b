"""A long search for quick orders of the built-in routines, by simulated annealing.

`python -m pqc_hw.compiler.search fast ML-KEM-768` goes on from the orders on record, and records
its own. Run it after a change to a program or to an engine's timing.
"""

from argparse import ArgumentParser
from itertools import pairwise
from math import exp
from random import Random

from ..config import PROFILES, Config
from ..isa.definition import HASH
from ..scheme import Scheme
from .dependencies import Block, Step
from .orders import Found, block_name, record
from .rom import RomBuilder
from .schedule import Outcome, Scheduler

_SHORTEST = 12  # steps in a block that is worth a search
_HOT, _COLD = 0.4, 0.02  # temperatures, in passes over a polynomial
_EAGERNESS = 0.2  # the weight of the mean end, which guides the search where the cost is level


def _moved(order: Block, rng: Random) -> Block | None:
    """One step moves past some of its engine's, and takes along all that it must not pass."""
    earlier = rng.random() < 0.5
    line = order[::-1] if earlier else order
    start = rng.randrange(len(line))
    step, passes = line[start], 1 + int(rng.expovariate(0.5))
    # It may not stop in the middle of a hash.
    inner = {each.successor if earlier else each for each in order if each.successor}
    moving: Block = [step]
    passed: Block = []
    for other in line[start + 1 :]:
        if any(other in each.after if earlier else each in other.after for each in moving):
            moving.append(other)
            continue
        passed.append(other)
        passes -= other.engine == step.engine and other not in inner
        if not passes:
            break
    if not any(other.engine == step.engine for other in passed):
        return None
    line = [*line[:start], *passed, *moving, *line[start + len(passed) + len(moving) :]]
    return line[::-1] if earlier else line


def _hashes_are_whole(order: Block) -> bool:
    parts = (step for step in order if step.engine == HASH)
    return all(step.successor in (None, following) for step, following in pairwise(parts))


def anneal(scheduler: Scheduler, best: Outcome, effort: int, rows: int, rng: Random) -> Outcome:
    """The best that it meets on a walk from `best`, during which it times `effort` steps."""

    def energy(outcome: Outcome) -> float:
        ends = sum(end for _, end in outcome.times)
        return outcome.cost + _EAGERNESS * ends / len(outcome.times)

    current, trials = best, effort // len(best.order)
    for trial in range(trials):
        orders = (_moved(current.order, rng) for _ in range(100))
        if not (order := next((o for o in orders if o and _hashes_are_whole(o)), None)):
            break
        outcome, heat = scheduler.follow(order), rows * _HOT * (_COLD / _HOT) ** (trial / trials)
        if rng.random() < exp(min(0, energy(current) - energy(outcome)) / heat):
            current = outcome
            best = min(best, current, key=energy)
    return best


def search(scheme: Scheme, config: Config, effort: int, seed: int) -> list[tuple[str, Found]]:
    """The orders of a scheme's blocks, by their names."""
    found, rng = [], Random(seed)

    def refine(scheduler: Scheduler, start: Outcome) -> Outcome:
        block = scheduler.block
        if len(block) < _SHORTEST:
            return start
        best = anneal(scheduler, start, effort, config.rows, rng)
        print(f"{scheme.name}, {len(block)} steps: from {start.cost} to {best.cost}", flush=True)
        position: dict[Step, int] = {step: n for n, step in enumerate(block)}
        found.append(
            (block_name(block), Found(best.cost, tuple(map(position.__getitem__, best.order))))
        )
        return best

    scheme.write_programs(RomBuilder(config, refine))
    return found


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("profile", choices=PROFILES)
    parser.add_argument("algorithms", nargs="+")
    parser.add_argument("--effort", type=int, default=1_000_000, help="steps timed for each block")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    config = Config.profile(args.profile)
    schemes = {scheme.name: scheme for scheme in config.schemes}
    if unknown := set(args.algorithms) - set(schemes):
        parser.error(f"{args.profile} has no {min(unknown)}; choose from {', '.join(schemes)}")
    for name in args.algorithms:
        record(f"{args.profile} {name}", search(schemes[name], config, args.effort, args.seed))


if __name__ == "__main__":
    main()
