"""Small faults in the gateware's source, and a seeded draw among them."""

import ast
import hashlib
from collections import Counter
from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass

COMPARISONS = {
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
}


@dataclass(frozen=True)
class Mutant:
    path: str
    kind: str
    line: int
    before: str  # the line or lines that it changes
    after: str
    source: str  # the whole file, changed
    name: str
    """A hash of the change and not of its position, so that edits elsewhere leave it alone."""

    def drawn(self, seed: int, share: float) -> bool:
        return int(_hash(seed, self.name), 16) < share * 16**8


def _hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:8]


def _changes(node: ast.AST) -> Iterator[tuple[str, ast.expr, str]]:
    """The kind of each fault in `node` itself, the expression that it replaces, and the new one."""
    match node:
        case ast.Constant(value=int(value)) if not isinstance(value, bool):
            # Downwards, since a width that grows is no fault.
            yield "constant", node, str(abs(value - 1))
        case ast.Compare(ops=[operator]) if type(operator) in COMPARISONS:
            flipped = copy(node)
            flipped.ops = [COMPARISONS[type(operator)]()]
            yield "comparison", node, ast.unparse(flipped)
        case ast.Call(func=ast.Attribute(attr="If" | "Elif"), args=[condition]):
            yield "enable", condition, "1"
        case ast.BinOp(op=ast.BitAnd(), left=left, right=right):
            yield "enable", node, f"({ast.unparse(left)})"
            yield "enable", node, f"({ast.unparse(right)})"


def _logic(node: ast.AST) -> Iterator[ast.AST]:
    """All below `node`, but for what only declares a port, a type or an error."""
    for child in ast.iter_child_nodes(node):
        match child:
            case ast.Assert() | ast.Raise() | ast.arg():
                continue
            case ast.Call(func=ast.Name(id="In" | "Out" | "require")):
                continue
        yield child
        yield from _logic(child)


def mutants_of(path: str, source: str) -> Iterator[Mutant]:
    lines, seen = source.encode().splitlines(keepends=True), Counter()
    for kind, node, text in (each for n in _logic(ast.parse(source)) for each in _changes(n)):
        first, last = node.lineno - 1, node.end_lineno
        changed = (
            lines[first][: node.col_offset] + text.encode() + lines[last - 1][node.end_col_offset :]
        )
        before, after = (
            " ".join(x.decode().split()) for x in (b"".join(lines[first:last]), changed)
        )
        seen[before, after] += 1
        whole = b"".join([*lines[:first], changed, *lines[last:]]).decode()
        name = _hash(path, before, after, seen[before, after])
        yield Mutant(path, kind, node.lineno, before, after, whole, name)
