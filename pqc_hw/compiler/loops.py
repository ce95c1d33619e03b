"""Folding rounds of instructions that are alike into one loop, to save ROM."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from ..isa.assembler import Item, Label
from ..isa.instruction import Instruction
from ..isa.instruction_set import InstructionSet
from ..isa.operands import Location, Reg, Sum

Round = Sequence[Instruction]
_Progression = tuple[int, int]  # a base register's number, and what each round adds


@dataclass(frozen=True)
class Loop(Label):
    """The head of a loop, whose branch back is the last of the `length` items that follow."""

    length: int


def _as_reg(value: int | Reg) -> Reg:
    return value if isinstance(value, Reg) else Reg(0, value)


def _shape(instructions: Round, shared: set[Any]) -> list[Any]:
    """All but the operands that a register could give. A round's own variables are numbered."""
    own: dict[Any, int] = {}
    shape: list[Any] = []
    for instruction in instructions:
        shape.append(instruction.definition)
        for operand, value in instruction.operands:
            if not isinstance(operand, Location | Sum):
                shape.append(value)
            elif isinstance(value, int | Reg):
                shape.append(_as_reg(value).index)
            elif value in shared:
                shape.append(value)
            elif value in own or operand.role not in instruction.reads:
                shape.append(("own", own.setdefault(value, len(own))))
            else:
                shape.append(value)  # it was made before, for this round alone
    return shape


def _progressions(rounds: Sequence[Round]) -> dict[tuple[int, str], _Progression] | None:
    """The operands that differ between rounds, by position and role. None if one does unevenly."""
    found = {}
    for position, instructions in enumerate(zip(*rounds, strict=True)):
        for role, value in instructions[0].values.items():
            if isinstance(value, int | Reg):
                offsets = (_as_reg(each.values[role]).offset for each in instructions)
                stride, *others = {after - before for before, after in pairwise(offsets)}
                if others:
                    return None
                if stride:
                    found[position, role] = _as_reg(value).index, stride
    return found


def fold(
    name: str, rounds: Sequence[Round], spare: Sequence[Reg], language: InstructionSet
) -> list[Item] | None:
    """A loop that does what `rounds` do, or None if they are not alike.

    Slots, addresses and nonces that move by the same stride share one of the `spare` registers.
    """
    shared = set.intersection(*({v for i in each for v in i.values.values()} for each in rounds))
    if any(_shape(each, shared) != _shape(rounds[0], shared) for each in rounds[1:]):
        return None
    if (moving := _progressions(rounds)) is None:
        return None

    # A register begins at the least of its operands, since their offsets cannot be negative.
    body, starts = list(rounds[0]), dict[_Progression, int]()
    for (position, role), progression in moving.items():
        offset = _as_reg(body[position].values[role]).offset
        starts[progression] = min(offset, starts.get(progression, offset))
    # One of them also counts the rounds, by rising to zero. An address is too far from that.
    addresses = {each for (_, role), each in moving.items() if role == "address"}
    rising = (each for each in starts if not each[0] and each[1] > 0)
    counter = next((each for each in rising if each not in addresses), (0, 1))
    starts[counter] = -counter[1] * len(rounds)

    registers = dict(zip(starts, spare[: len(starts)], strict=True))
    for (position, role), progression in moving.items():
        offset = _as_reg(body[position].values[role]).offset - starts[progression]
        body[position] = body[position].replace(**{role: registers[progression] + offset})
    make = language.make
    body += [make("addi", reg, reg, stride) for (_, stride), reg in registers.items()]
    body.append(make("bne", registers[counter], Reg(0), name))
    before = [
        make("addi", registers[each], Reg(each[0]), start)
        if each[0] or start < 0
        else make("set", registers[each], start)
        for each, start in starts.items()
    ]
    return [*before, Loop(name, len(body)), *body]
