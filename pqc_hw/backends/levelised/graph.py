"""Logic as operations on unsigned numbers, each of which is simplified and made only once."""

import operator
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

_FUNCTIONS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "==": operator.eq,
    "<": operator.lt,
}


@dataclass(eq=False, slots=True, repr=False)
class Node:
    """The low `width` bits of an operation on `args`, which may have any widths.

    `op` is a binary operator of Python's, or one of these:

    const       `detail` is the number.
    port        `detail` is its name.
    register    `detail` is its initial value.
    memory      `detail` is its initial contents. It is no operand.
    word        At an address. `detail` is the memory.
    lane        The bits of a word that are written together. `detail` adds the lowest of them.
    slice       `detail` is the lowest bit.
    cat         `detail` has the lowest bit of each argument, and zeros lie between them.
    mux         The second argument if the first is not zero, else the third.
    not         Whether the argument is zero.
    parity      The XOR of its bits.
    """

    op: str
    width: int
    args: tuple["Node", ...]
    detail: Any
    number: int  # greater than those of its arguments


def ones(width: int) -> int:
    return (1 << width) - 1


def may_overflow(node: Node) -> bool:
    """Whether its operation alone can give more bits than it keeps."""
    if node.op == "slice":
        return node.detail + node.width < node.args[0].width
    if node.op in ("+", "*"):
        a, b = (arg.width for arg in node.args)
        return node.width < (a + b if node.op == "*" else max(a, b) + 1)
    return node.op in ("-", "<<")


def cone(roots: Iterable[Node]) -> list[Node]:
    """The operations that `roots` need, each after its arguments."""
    found, pending = set(), [*roots]
    while pending:
        if (node := pending.pop()).args and node not in found:
            found.add(node)
            pending += node.args
    return sorted(found, key=lambda node: node.number)


class Graph:
    def __init__(self) -> None:
        self._nodes: dict[object, Node] = {}
        self.zero, self.one = self.const(0), self.const(1)

    def node(self, op: str, width: int, *args: Node, detail: Any = None) -> Node:
        key = op, width, args, detail
        if not (node := self._nodes.get(key)):
            node = self._nodes[key] = Node(op, width, args, detail, len(self._nodes))
        return node

    def storage(self, op: str, width: int, init: Any) -> Node:
        """A register or a memory, which is apart from others that look the same."""
        node = self._nodes[object()] = Node(op, width, (), init, len(self._nodes))
        return node

    def const(self, value: int) -> Node:
        return self.node("const", value.bit_length(), detail=int(value))

    def slice(self, a: Node, start: int, width: int) -> Node:
        width = min(width, a.width - start)
        if width <= 0:
            return self.zero
        if width == a.width:
            return a
        if a.op == "const":
            return self.const(a.detail >> start & ones(width))
        if a.op == "slice":
            return self.slice(a.args[0], a.detail + start, width)
        if a.op == "cat":
            return self.cat(
                (self.slice(part, max(start - at, 0), start + width - max(at, start)), at - start)
                for part, at in zip(a.args, a.detail, strict=True)
            )
        return self.node("slice", width, a, detail=start)

    def cat(self, parts: Iterable[tuple[Node, int]]) -> Node:
        """Each part comes with its lowest bit, in rising order. Below zero counts as zero."""
        placed = [(part, max(at, 0)) for part, at in parts if part.width]
        if all(part.op == "const" for part, _ in placed):
            return self.const(sum(part.detail << at for part, at in placed))
        args, offsets = zip(*placed, strict=True)
        if offsets == (0,):
            return args[0]
        return self.node("cat", offsets[-1] + args[-1].width, *args, detail=offsets)

    def mux(self, test: Node, a: Node, b: Node) -> Node:
        if test.op == "const" or a is b:
            return b if test is self.zero else a
        if test.op == "not":
            return self.mux(test.args[0], b, a)
        if a is self.zero and b is self.one:
            return self.not_(test)
        if a is self.one and b is self.zero and test.width == 1:
            return test
        return self.node("mux", max(a.width, b.width), test, a, b)

    def not_(self, a: Node) -> Node:
        if a.op == "const":
            return self.const(a is self.zero)
        if a.op == "not" and a.args[0].width == 1:
            return a.args[0]
        return self.node("not", 1, a)

    def both(self, a: Node, b: Node) -> Node:
        """Of two bits. As a multiplexer, it needs `b` only if `a` is set."""
        return self.mux(a, b, self.zero)

    def either(self, a: Node, b: Node) -> Node:
        return self.mux(a, self.one, b)

    def binary(self, op: str, width: int, a: Node, b: Node) -> Node:
        """`a` and `b` fit in `width`, unless they are compared or `b` is a distance."""
        if a.op == b.op == "const":
            return self.const(_FUNCTIONS[op](a.detail, b.detail) & ones(width))
        if a.op == "const" and op in ("+", "*", "&", "|", "^", "=="):
            a, b = b, a
        if b is self.zero:
            return self.not_(a) if op == "==" else b if op in ("*", "&", "<") else a
        if a is self.zero and op in ("<<", ">>"):
            return a
        if b.op == "const" and (simpler := self._with_constant(op, width, a, b.detail)):
            return simpler
        if a.width == b.width == 1 and op in ("&", "|"):
            return self.both(a, b) if op == "&" else self.either(a, b)
        wider = max(a.width, b.width)
        enough = {"+": wider + 1, "*": a.width + b.width, "&": min(a.width, b.width)}
        enough |= {"|": wider, "^": wider, ">>": a.width}
        return self.node(op, min(width, enough.get(op, width)), a, b)

    def _with_constant(self, op: str, width: int, a: Node, b: int) -> Node | None:
        match op:
            case ">>":
                return self.slice(a, b, width)
            case "<<":
                return self.cat([(self.slice(a, 0, width - b), b)])
            case "*" if b.bit_count() == 1:
                return self._with_constant("<<", width, a, b.bit_length() - 1)
            case "&" if b == ones(b.bit_length()):
                return self.slice(a, 0, b.bit_length())
            case "==" | "<" if b >> a.width:
                return self.const(op == "<")
            case "==" if a.width == 1:
                return a
            case "^" if a.width == b == 1:
                return self.not_(a)
        return None
