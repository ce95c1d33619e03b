"""Keccak's steps, on the register file."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data

from ...config import CfuGroup
from .. import constants as c
from ..table import Instruction
from ..words import xor_all
from .bank import ROWS, ZEROS, Bank
from .engine import Engine

# Lane (x, y) is in row y of bank x + y mod 5, so that a whole row or column can be read at once.
# A sixth bank has the other registers. A bank that is not wanted reads its row of zeros, which lets
# one XOR of all the banks stand in for every multiplexer.
_BANKS, _SPARE_BANK = 6, 5

_STEP = data.StructLayout(
    {
        "read": data.ArrayLayout(range(ROWS), _BANKS),
        "read_rotated": range(ROWS),  # of the spare bank
        "rotation": range(64),
        "write": _BANKS,
        "row": range(ROWS),
        "chi": 1,
        "clear": 1,
        "operands": 1,
        "answer": 2,  # with the low half, or the high one
    }
)


def _place(register: int) -> tuple[int, int]:
    y, x = divmod(register, 5)
    return ((x + y) % 5, y + 1) if register < c.LANES else (_SPARE_BANK, register - c.LANES + 1)


def _step(sources: Sequence[int], targets: Sequence[int] = (), **fields: int) -> dict[str, Any]:
    rows, written = dict(map(_place, sources)), dict(map(_place, targets))
    return {
        "read": [rows.get(bank, ZEROS) for bank in range(_BANKS)],
        "write": sum(1 << bank for bank in written),
        "row": max(written.values(), default=0),
        **fields,
    }


_CLEAR = _step([], write=2**_BANKS - 1, clear=1)


def _control(instruction: Instruction, n: int) -> dict[str, Any]:
    match instruction.mnemonic:
        case "rdcr":
            return _step([n // 2], answer=1 << n % 2)
        case "wrcr":
            return _step([], [n], operands=1)
        case "xorcr":
            return _step([n], [n], operands=1)
        case "xor5":
            return _step(range(n, c.LANES, 5), [c.PARITY[n]])
        case "rolx":
            _, row = _place(c.PARITY[(n + 1) % 5])
            return _step([c.PARITY[n - 1]], [c.EFFECT[n]], read_rotated=row)
        case "xrol":
            return _step([n, c.EFFECT[n % 5]], [c.XROL_TARGET[n]], rotation=c.RHO[n])
        case "unpark":
            return _step([c.PARKING], [c.PI[c.PARKED_LANE]])
        case "andx":
            lanes = range(5 * n, 5 * n + 5)
            return _step(lanes, lanes, chi=1)
    assert instruction.mnemonic == "clrcr"
    return _CLEAR


class Keccak(Engine):
    """Reads, computes and writes in the second stage, so no step ever waits for another."""

    group = CfuGroup.KECCAK

    def elaborate(self, platform: object) -> Module:
        m = Module()
        decoded = self.decode(m, _STEP, _control)
        operands = self.stage(m, Cat(self.command.rs1, self.command.rs2), decoded.operands)

        step = Signal(_STEP, init=_CLEAR)
        with m.If(self.issue):
            m.d.sync += step.eq(Mux(self.chosen, decoded, 0))
        with m.Elif(step.clear & (step.row != ROWS - 1)):
            m.d.sync += step.row.eq(step.row + 1)

        registers = Counter(bank for bank, _ in map(_place, range(c.REGISTERS)))
        banks = [Bank(registers[n], 1 + (n == _SPARE_BANK), self._preloaded) for n in range(_BANKS)]
        ports = [port for bank in banks for port in bank.reads]
        for port, row in zip(ports, (*step.read, step.read_rotated), strict=True):
            m.d.comb += port.addr.eq(row)
        words = [port.data for port in ports]

        total = Signal(64)
        m.d.comb += total.eq(xor_all([*words[:-1], words[-1].rotate_left(1), operands]))
        rotated = total
        for level, bit in enumerate(step.rotation):
            rotated, before = Signal(64, name=f"rotated{level}"), rotated
            m.d.comb += rotated.eq(Mux(bit, before.rotate_left(1 << level), before))

        for n, bank in enumerate(banks):
            m.submodules[f"bank{n}"] = bank
            port = bank.write
            chi = words[n] ^ ~words[(n + 1) % 5] & words[(n + 2) % 5]
            m.d.comb += [
                port.addr.eq(step.row),
                port.data.eq(rotated if n == _SPARE_BANK else Mux(step.chi, chi, rotated)),
                port.en.eq(step.write[n] & (self.retire | step.clear)),
            ]

        m.d.comb += self.result.eq(
            Mux(step.answer[0], total[:32], 0) | Mux(step.answer[1], total[32:], 0)
        )
        return m
