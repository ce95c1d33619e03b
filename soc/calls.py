"""Calls of the C library as byte strings, which firmware/benchmark serves."""

import struct
from collections.abc import Iterable
from dataclasses import dataclass

_MAX_BUFFERS = 6
_REQUEST = struct.Struct(f"<24s4I{_MAX_BUFFERS}I")


@dataclass(frozen=True)
class Call:
    """The `request` of calls.h. An empty input is NULL."""

    name: str
    outputs: tuple[int, ...]
    inputs: tuple[bytes, ...]
    choice: int = 0
    warm: bool = False
    skew: int = 0

    def encode(self) -> bytes:
        sizes = [*self.outputs, *map(len, self.inputs)]
        sizes += [0] * (_MAX_BUFFERS - len(sizes))
        options = self.choice, self.warm, self.skew, len(self.outputs)
        padded = (data + bytes(-len(data) % 4) for data in self.inputs)
        return _REQUEST.pack(self.name.encode(), *options, *sizes) + b"".join(padded)


@dataclass(frozen=True)
class Reply:
    status: int
    cycles: int
    instructions: int
    outputs: tuple[bytes, ...]


def encode(calls: Iterable[Call]) -> bytes:
    return b"".join(call.encode() for call in (*calls, Call("", (), ())))


def parse(line: str) -> Reply:
    _, status, cycles, instructions, *outputs = line.rstrip("\r\n").split(" ")
    return Reply(int(status), int(cycles), int(instructions), tuple(map(bytes.fromhex, outputs)))
