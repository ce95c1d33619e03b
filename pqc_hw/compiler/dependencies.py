"""Which instructions of a program must follow which."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from ..isa.assembler import Item
from ..isa.definition import HASH, Rule
from ..isa.instruction import Instruction
from ..isa.operands import ADDRESS, Reg

_LONGEST_BLOCK = 512  # steps, since the time to order a block grows with the square of their number


@dataclass(eq=False)
class Step:
    """An instruction, with its estimated place in time."""

    instruction: Instruction
    setup: Instruction | None = None  # the `seed` or `hash` that moves with it
    # What it follows, and whether it must wait for that one's end or only start after it.
    after: dict["Step", bool] = field(default_factory=dict)
    successor: "Step | None" = None  # the next part of its hash, which nothing may come before
    source: "Step | None" = None  # the `pack` whose bytes it absorbs as they are written
    start: int = 0
    end: int = 0
    work: int = 0  # the cycles for which it takes up its engine

    def __post_init__(self) -> None:
        self.engine = self.instruction.definition.engine


Block = list[Step]


class _Access(NamedTuple):
    register: int
    version: int  # how often the register has been written
    start: int
    end: int
    writes: bool
    step: Step


def _is_barrier(item: Item) -> bool:
    return not isinstance(item, Instruction) or item.definition.uses("flow")


def keeps_seed(item: Item, seed: Instruction | None) -> bool:
    """Whether `seed` is still sure to name the same bytes after `item`."""
    if seed is None or not isinstance(item, Instruction) or item.mnemonic == "call":
        return False
    address = seed.values["address"]
    written = item.values["rd"].index if "rd" in item.definition.writes else None
    return not (isinstance(address, Reg) and address.index == written)


def _with_setups(items: list[Item]) -> list[Step | Item] | None:
    """Steps that carry their own `seed` or `hash`, so that hashes can change places.

    None if a seed depends on the path to it, or a hash lasts past a branch or a label.
    """
    steps: list[Step | Item] = []
    seed: Instruction | None = None
    opening: Instruction | None = None  # a `hash` that has no part yet
    previous: Step | None = None  # the last part so far of a hash
    for item in items:
        hashing = opening or previous
        seed = seed if keeps_seed(item, seed) else None
        if _is_barrier(item):
            if hashing:
                return None
            steps.append(item)
            continue
        assert isinstance(item, Instruction)
        if item.mnemonic == "seed":
            seed = item
        elif item.mnemonic == "hash":
            if hashing:
                return None
            opening = item
        elif item.definition.uses("seed"):
            if not seed or (hashing and item.mnemonic == "sample"):
                return None
            steps.append(Step(item, seed))
        elif item.definition.engine == HASH:
            if not hashing:
                return None
            steps.append(step := Step(item, opening))
            if previous:
                previous.successor, step.after[previous] = step, False
            opening, previous = None, None if Rule.ENDS_HASH in item.definition.rules else step
        else:
            steps.append(Step(item))
    return None if opening or previous else steps


class _Hazards:
    def __init__(self, hashes_move: bool, bases_differ: bool) -> None:
        self._hashes_move, self._bases_differ = hashes_move, bases_differ
        self._earlier: dict[str, list[_Access]] = defaultdict(list)
        self._versions: Counter[int] = Counter()

    def _places(self, step: Step) -> Iterator[tuple[str, int | Reg, int, bool]]:
        """Each kind of state that it touches, from where, how much, and whether it writes."""
        instruction, writes = step.instruction, step.instruction.definition.writes
        operands = [
            *instruction.values.values(),
            *(step.setup.values.values() if step.setup else ()),
        ]
        for operand in operands:
            if isinstance(operand, Reg):
                yield "register", operand.index, 1, False
        for name in sorted(instruction.reads | writes):
            if name in ("d", "a", "b"):
                yield "slot", instruction.values[name], 1, name in writes
            elif name == "address":
                yield "buffer", instruction.values[name], instruction.size, name in writes
            elif name == "seed" and step.setup:
                yield "buffer", step.setup.values["address"], step.setup.size, False
            elif name == "seed":
                yield "buffer", 0, 1 << ADDRESS.wrap, False
                yield "sponge", 0, 1, False  # which a `seed` writes
            elif name == "rd":
                yield "register", instruction.values[name].index, 1, True
            elif name != "sponge" or not self._hashes_move:
                yield name, 0, 1, name in writes

    def add(self, step: Step) -> None:
        for kind, where, size, writes in self._places(step):
            base = where if isinstance(where, Reg) else Reg(0, where)
            version = self._versions[base.index] if base.index else 0
            new = _Access(base.index, version, base.offset, base.offset + size, writes, step)
            kept = [new]
            for old in self._earlier[kind]:
                alike = old.register == new.register and old.version == version
                if alike:
                    meet = old.start < new.end and new.start < old.end
                else:
                    meet = old.register == new.register or not self._bases_differ
                if meet and (writes or old.writes) and old.step is not step:
                    # The scoreboard waits for these two; an engine updates the others in order.
                    step.after[old.step] = step.after.get(old.step) or kind in ("slot", "buffer")
                if not (alike and writes and new.start <= old.start and old.end <= new.end):
                    kept.append(old)
            self._earlier[kind] = kept
        if "rd" in step.instruction.definition.writes:
            self._versions[step.instruction.values["rd"].index] += 1


def follow_packs(block: Block) -> None:
    """Let each `absorb` of what one `pack` writes begin with that."""
    for step in block:
        packs = [earlier for earlier in step.after if earlier.instruction.mnemonic == "pack"]
        if step.instruction.mnemonic == "absorb" and len(packs) == 1:
            step.source, step.after[packs[0]] = packs[0], False


def blocks(
    items: list[Item], *, bases_differ: bool, hashes_move: bool = True
) -> Iterator[Block | Item]:
    """Runs of steps that may be reordered, and the labels and branches between them.

    With `bases_differ`, addresses from different registers are taken never to meet.
    """
    steps = _with_setups(items) if hashes_move else None
    hazards = _Hazards(steps is not None, bases_differ)
    if steps is None:
        steps = [
            Step(item) if isinstance(item, Instruction) and not _is_barrier(item) else item
            for item in items
        ]
    block: Block = []
    hashing = False
    for step in [*steps, None]:
        if block and not (isinstance(step, Step) and (hashing or len(block) < _LONGEST_BLOCK)):
            yield block
            block = []
        if isinstance(step, Step):
            hazards.add(step)
            block.append(step)
            hashing = step.successor is not None if step.engine == HASH else hashing
        elif step is not None:
            yield step
