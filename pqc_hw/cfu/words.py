"""Arithmetic that runs on integers and, traced, writes itself out as branch-free C.

C computes modulo 2^64 and Python without a bound. They agree as long as a word is shifted right
only through `bits`, or while it is known to lie in that range.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import xor
from typing import Any, TypeAlias

Word: TypeAlias = Any  # an int, or a Symbol


class Trace:
    """The statements of a C function."""

    def __init__(self) -> None:
        self.lines: list[str] = []

    def bind(self, expression: str) -> "Symbol":
        name = f"v{len(self.lines)}"
        self.lines.append(f"uint64_t {name} = {expression};")
        return Symbol(self, name)


def spell(word: Word) -> str:
    return word.name if isinstance(word, Symbol) else f"UINT64_C({word % 2**64:#x})"


def _operator(sign: str, *, swapped: bool = False) -> Callable[["Symbol", Word], "Symbol"]:
    def apply(symbol: "Symbol", other: Word) -> "Symbol":
        left, right = (other, symbol) if swapped else (symbol, other)
        return symbol.trace.bind(f"{spell(left)} {sign} {spell(right)}")

    return apply


class Symbol:
    """A `uint64_t` of a trace."""

    def __init__(self, trace: Trace, name: str) -> None:
        self.trace, self.name = trace, name

    def __bool__(self) -> bool:
        raise TypeError("a definition cannot branch on an operand; use `choose`")

    __add__ = __radd__ = _operator("+")
    __mul__ = __rmul__ = _operator("*")
    __and__ = __rand__ = _operator("&")
    __or__ = __ror__ = _operator("|")
    __xor__ = __rxor__ = _operator("^")
    __sub__, __rsub__ = _operator("-"), _operator("-", swapped=True)
    __lshift__, __rshift__ = _operator("<<"), _operator(">>")


def lookup(table: Sequence[int], index: Word) -> Word:
    """For a table of bytes and a public index."""
    if isinstance(index, Symbol):
        entries = ", ".join(map(str, table))
        return index.trace.bind(f"((const uint8_t[]){{{entries}}})[{index.name}]")
    return table[index]


def bits(word: Word, lsb: Word, width: int) -> Word:
    return word >> lsb & (1 << width) - 1


def signed(word: Word, width: int) -> Word:
    sign = 1 << width - 1
    return (bits(word, 0, width) ^ sign) - sign


def below(left: Word, right: Word) -> Word:
    """1 or 0, for words less than 2^63 apart."""
    return bits(left - right, 63, 1)


def choose(bit: Word, if_set: Word, if_clear: Word = 0) -> Word:
    return if_clear ^ (0 - bit) & (if_set ^ if_clear)


def rotate_left(word: Word, amount: Word, width: int) -> Word:
    return bits(word << amount | word >> (0 - amount & width - 1), 0, width)


def xor_all(words: Iterable[Word]) -> Word:
    return reduce(xor, words)
