"""Small combinational expressions that several blocks share."""

from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby
from operator import or_
from typing import Any

from amaranth import Array, Cat, Const, Mux, Value


def select(index: Value, choices: Iterable[Any]) -> Value:
    """`choices[index]`, as a tree of multiplexers. An index past the end gives one of them."""
    level = [Value.cast(choice) for choice in choices]
    for bit in Value.cast(index):
        pairs = [level[start : start + 2] for start in range(0, len(level), 2)]
        level = [Mux(bit, pair[1], pair[0]) if len(pair) == 2 else pair[0] for pair in pairs]
    return level[0]


def select_of_four(index: Value, lower: Value, choices: Sequence[Value]) -> Value:
    """Likewise in two LUTs for each bit, and not three. `lower` is the complement of `index[1]`.

    The first passes on either a choice, or which of the other two to take. Synthesis keeps this
    form only if `lower` is a register of its own.
    """
    first = Mux(index[1], index[0].replicate(len(choices[0])), select(index[0], choices[:2]))
    return Mux(lower, first, first & choices[3] | ~first & choices[2])


def lookup(index: Value, table: Iterable[int]) -> Value:
    """`table[index]`, for constants. Unlike `select`, it evaluates `index` once."""
    return Value.cast(Array(table)[index])


def any_of(values: Iterable[Any]) -> Value:
    """The bitwise OR of `values`."""
    return reduce(or_, values, Const(0))


def one_of(terms: Iterable[tuple[Value, Any]]) -> Value:
    """The value whose condition holds, or zero. At most one may."""
    return any_of(Mux(condition, value, 0) for condition, value in terms)


def index_of(one_hot: Value) -> Value:
    """The position of the bit that is set."""
    return one_of((bit, n) for n, bit in enumerate(one_hot))


def xor_permute(lanes: Sequence[Value], amount: Value) -> list[Value]:
    """Output n is input n XOR `amount`."""
    result = list(lanes)
    for level, bit in enumerate(amount):
        result = [Mux(bit, result[n ^ 1 << level], result[n]) for n in range(len(result))]
    return result


def byte_mask(size: Value) -> Value:
    """Eight bits, of which the low `size` are set."""
    return Cat(size > byte for byte in range(8))


def subtract_from(bound: int, value: Value, q: int) -> Value:
    """(bound - value) mod q, for `value` below q."""
    return (Mux(at_least(value, bound + 1), q + bound, bound) - value)[: q.bit_length()]


def below(value: Any, bound: Any) -> Value:
    """`value < bound`, as a carry chain alone. Yosys may add a test for equality to an operator."""
    return (value - bound)[-1]


def at_least(value: Value, bound: int) -> Value:
    """`value >= bound`, in gates, which for a constant take fewer cells than a carry chain."""
    if bound >> len(value):
        return Const(0)
    result: Value = Const(1)
    start = 0
    for one, run in groupby(bound >> n & 1 for n in range(len(value))):
        bits = value[start : (start := start + len(list(run)))]
        result = result & bits.all() if one else result | bits.any()
    return result
