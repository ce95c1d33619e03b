"""The unit, an instruction at a time."""

from collections.abc import Collection

from ..config import CfuGroup
from .constants import STATE_WORDS
from .table import instructions


class Model:
    """`state` is the register file, then T and ACC."""

    def __init__(self, groups: Collection[CfuGroup] = tuple(CfuGroup)) -> None:
        self.state = [0] * STATE_WORDS
        self._decoded = {
            function: (each, immediate)
            for each in instructions(groups)
            for function, immediate in each.variants
        }

    def execute(self, function: int, rs1: int = 0, rs2: int = 0) -> int:
        """An unknown function gives 0 and changes nothing."""
        if function not in self._decoded:
            return 0
        instruction, immediate = self._decoded[function]
        return instruction.apply(self.state, immediate, rs1, rs2)

    def cycles(self, function: int) -> int:
        return self._decoded[function][0].cycles if function in self._decoded else 1
