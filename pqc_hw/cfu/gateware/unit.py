"""The custom function unit."""

from collections.abc import Collection
from typing import Any

from amaranth import Module, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...config import CfuGroup
from ...gateware.lib.expressions import any_of
from ...gateware.tech.rom import LogicRoms
from ..table import CLEAR_CYCLES, Instruction, instructions
from .aes import Aes
from .carryless import Carryless
from .engine import COMMAND
from .keccak import Keccak
from .modular import Modular
from .sampling import Sampling
from .sha2 import Sha2

_ENGINES = (Keccak, Modular, Sampling, Carryless, Aes, Sha2)


class Cfu(wiring.Component):
    """The instructions of `groups`, for VexRiscv's CFU port.

    A `preloaded` unit is the one for an FPGA. Its register file and its table are memories, and it
    relies on their initial contents. Any other has only gates and flip-flops.

    Members
    -------
    command : In
        A stream of `COMMAND`. One can be taken in the same cycle as the last one's response. After
        a reset none is taken until the register file is clear.
    response : Out
        A stream with the value for rd, the table's number of cycles after each command. An unknown
        function is answered with 0 after one.
    """

    command: In(stream.Signature(COMMAND))
    response: Out(stream.Signature(32))

    def __init__(
        self, groups: Collection[CfuGroup] = tuple(CfuGroup), *, preloaded: bool = False
    ) -> None:
        self._groups, self._preloaded = groups, preloaded
        super().__init__()

    def elaborate(self, platform: object) -> Module:
        m = Module()
        command, response = self.command, self.response

        def among(rows: list[Instruction]) -> Any:
            return command.p.function.matches(*(code for each in rows for code in each.functions))

        pending = Signal()
        wait = Signal(range(CLEAR_CYCLES), init=CLEAR_CYCLES - 1)
        issue, retire = command.valid & command.ready, response.valid & response.ready
        m.d.comb += [
            response.valid.eq(pending & (wait == 0)),
            command.ready.eq((~pending | response.ready) & (wait == 0)),
        ]
        with m.If(issue):
            m.d.sync += pending.eq(1)
            for each in instructions(self._groups):
                if each.cycles > 1:
                    with m.If(among([each])):
                        m.d.sync += wait.eq(each.cycles - 1)
        with m.Elif(retire):
            m.d.sync += pending.eq(0)
        with m.Elif(wait != 0):
            m.d.sync += wait.eq(wait - 1)

        engines = [kind(self._preloaded) for kind in _ENGINES if kind.group in self._groups]
        for engine in engines:
            m.submodules[engine.group.name.lower()] = (
                engine if self._preloaded else LogicRoms(engine)
            )
            m.d.comb += [
                engine.command.eq(command.payload),
                engine.chosen.eq(among(instructions([engine.group]))),
                engine.issue.eq(issue),
                engine.retire.eq(retire),
            ]
        m.d.comb += response.payload.eq(any_of(engine.result for engine in engines))
        return m
