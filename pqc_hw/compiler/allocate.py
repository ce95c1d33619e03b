"""Giving each polynomial variable a slot, and spilling to scratch when they run out."""

from bisect import insort
from collections import defaultdict, deque

from ..isa.assembler import Item
from ..isa.encodings import Transform
from ..isa.instruction import Instruction
from .loops import Loop
from .routine import FEW_SLOTS, Poly, Routine

_ROUND = 3  # the slots that a loop needs for a sum, an operand and the next operand


def _polys(item: Item) -> dict[str, Poly]:
    values = item.values.items() if isinstance(item, Instruction) else ()
    return {role: value for role, value in values if isinstance(value, Poly)}


class _Allocator:
    def __init__(self, routine: Routine) -> None:
        self.routine = routine
        self.make, formats = routine.language.make, routine.config.instructions.formats.values()
        exact = (
            f for f in formats if (f.transform, f.modulus) == (Transform.REDUCED, routine.ring.q)
        )
        self.form = next((form.name for form in exact), "u24")
        # With few slots, the engines would soon wait for each other's. So results then replace
        # their operands, and a spill comes early enough to leave a slot for the next sample.
        self.frugal = routine.config.overlap and routine.config.slots <= FEW_SLOTS
        self.items: list[Item] = []
        # Reusing the slot that has been free longest leaves the scheduler most room.
        self.free = deque(range(routine.reserved, routine.config.slots))
        self.slots: dict[Poly, int] = {}
        self.homes: dict[Poly, int] = {}  # where a variable spills to
        self.free_homes: list[int] = []
        self.saved: set[Poly] = set()  # those whose home is up to date
        self.uses: dict[Poly, deque[int]] = defaultdict(deque)
        for position, item in enumerate(routine.items):
            for poly in dict.fromkeys(_polys(item).values()):
                self.uses[poly].append(position)
        self.carried: list[Poly] = []  # those that live around the current loop
        self.fixed: set[Poly] = set()  # of these, the ones that it finds in their slots

    def enter_loop(self, end: int) -> None:
        """Each round must find the same in the slots, so make room before the first."""
        self.carried = list(self.slots | self.homes)
        if len(self.free) < _ROUND:  # then it needs one more, to bring back what is spilled
            while len(self.free) <= _ROUND and (victims := self._victims([])):
                self.free.append(self._spill(victims))
        self.fixed = set(self.slots)
        for poly in self.carried:
            insort(self.uses[poly], end)

    def leave_loop(self) -> None:
        for poly in self.carried:
            self.uses[poly].popleft()
            self._release(poly)
        self.carried, self.fixed = [], set()

    def add(self, instruction: Instruction) -> None:
        polys = _polys(instruction)
        operands = list(dict.fromkeys(polys.values()))
        sources = {role: polys[role] for role in polys if role in instruction.definition.reads}
        for poly in sources.values():
            if poly not in self.slots:
                slot = self._occupy(poly, operands)
                self.items.append(self.make("unpack", slot, self.homes[poly], self.form))
        slots = {role: self.slots[poly] for role, poly in sources.items()}

        result = polys.get("d")
        for poly in operands:
            self.uses[poly].popleft()
            if poly is not result:
                self._release(poly)
        if result is not None:
            vacated = self.free and self.free[-1] in slots.values()
            if self.frugal and vacated and result not in self.slots:
                self.slots[result] = self.free.pop()
            slots["d"] = self._occupy(result, operands)
            self.saved.discard(result)
            self._release(result)
        self.items.append(instruction.replace(**slots))

    def _release(self, poly: Poly) -> None:
        if not self.uses[poly] and not poly.pinned:
            if poly in self.slots:
                self.free.append(self.slots.pop(poly))
            if poly in self.homes:
                self.free_homes.append(self.homes.pop(poly))

    def _victims(self, keep: list[Poly]) -> list[Poly]:
        return [p for p in self.slots if not (p.pinned or p in keep or p in self.fixed)]

    def _occupy(self, poly: Poly, keep: list[Poly]) -> int:
        if poly not in self.slots:
            victims = self._victims(keep)
            if not self.free or (self.frugal and len(self.free) == 1 and victims):
                self.free.append(self._spill(victims))
            self.slots[poly] = self.free.popleft()
        return self.slots[poly]

    def _spill(self, victims: list[Poly]) -> int:
        """Free the slot of the variable that is needed last (Belady's rule)."""
        victim = max(victims, key=lambda poly: self.uses[poly][0])
        slot = self.slots.pop(victim)
        if victim not in self.saved:
            if victim not in self.homes:
                if not self.free_homes:
                    size = self.make("pack", slot, 0, self.form).size
                    self.free_homes.append(self.routine.scratch(size))
                self.homes[victim] = self.free_homes.pop()
            self.items.append(self.make("pack", slot, self.homes[victim], self.form))
            self.saved.add(victim)
        return slot


def allocate(routine: Routine) -> list[Item]:
    """The routine's items with numbered slots. Spills extend its scratch."""
    allocator, loop_end = _Allocator(routine), None
    for position, item in enumerate(routine.items):
        if isinstance(item, Loop):
            allocator.enter_loop(loop_end := position + item.length)
        if isinstance(item, Instruction):
            allocator.add(item)
        else:
            allocator.items.append(item)
        if position == loop_end:
            allocator.leave_loop()
    return allocator.items
