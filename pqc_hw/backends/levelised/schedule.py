"""From what a cycle writes, to statements that compute each value only if it is used."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .graph import Node, cone

Test = tuple[Node, bool]  # a value, and whether it must be other than zero
Guard = tuple[Test, ...]  # each test can be computed once those before it have passed

# These keep within the nesting that Python's parser allows.
_MOST_TERMS = 12  # of one condition
_MOST_TESTS = 24  # of a guard
_DEEPEST = 24  # operators in an expression


class Write(NamedTuple):
    """Of a port, a register or a word of memory. All writes see the state from before any."""

    enable: Node
    target: Node
    value: Node


@dataclass(eq=False)
class Assignment:
    """If `target` is `value`, it gives that a name for later statements. Else it is a write."""

    target: Node
    value: Node
    guard: Guard = ()
    size: int = 1  # roughly, in operations on words
    reads: list[Node] = field(default_factory=list)  # named values, registers and memories
    after: list["Assignment"] = field(default_factory=list)

    @property
    def written(self) -> Node:
        return self.target.detail[0] if self.target.op == "lane" else self.target


class If(NamedTuple):
    test: Node
    then: "Block"
    otherwise: "Block"


Block = list[Assignment | If]


def schedule(writes: Iterable[Write]) -> Block:
    """Writes take effect at once, so each follows what reads the old value.

    Where registers read each other in a circle, the block begins by naming one's old value.
    """
    block = _nest(_Scheduler([each for each in writes if each.enable.width]).ordered, 0)
    late = dict.fromkeys(_read_too_late(block, set()))
    return [*(Assignment(register, register) for register in late), *block]


class _Scheduler:
    def __init__(self, writes: Sequence[Write]) -> None:
        self._terms: dict[Test, Guard] = {}
        self._guards: dict[Node, Guard] = {}  # the tests that all uses of a value lie under
        self._uses: Counter[Node] = Counter()
        roots = [Assignment(target, value, self._split(on, True)) for on, target, value in writes]
        for root in roots:
            for n, (node, _) in enumerate(root.guard):
                self._use(node, root.guard[:n])
            for node in root.value, *root.target.args:
                self._use(node, root.guard)
        nodes = cone(self._guards)
        for node in reversed(nodes):
            self._use_arguments(node)

        self._definitions = {
            node: Assignment(node, node, self._guards[node]) for node in self._named(nodes, roots)
        }
        self._readers: defaultdict[Node, list[Assignment]] = defaultdict(list)
        for each in *self._definitions.values(), *roots:
            each.reads = [*self._reads(each)]
            for node in {*each.reads, *(test for test, _ in each.guard)}:
                self._readers[node].append(each)

        self.ordered: list[Assignment] = []
        self._met: set[Assignment] = set()
        for root in roots:
            self._place(root)

    def _split(self, node: Node, truth: bool) -> Guard:
        """Tests that all pass exactly if this one does."""
        if (terms := self._terms.get((node, truth))) is None:
            terms = ((node, truth),)
            if node.op == "const" and bool(node.detail) == truth:
                terms = ()
            elif node.op == "not":
                terms = self._split(node.args[0], not truth)
            elif node.op == "mux":
                test, a, b = node.args
                for side, taken, other in (True, a, b), (False, b, a):
                    if other.op == "const" and bool(other.detail) != truth:
                        both = _joined(self._split(test, side), self._split(taken, truth))
                        terms = both if len(both) <= _MOST_TERMS else terms
            self._terms[node, truth] = terms
        return terms

    def _use(self, node: Node, guard: Guard) -> None:
        self._uses[node] += 1
        if (known := self._guards.setdefault(node, guard)) is not guard:
            self._guards[node] = tuple([test for test in known if test in guard])

    def _use_arguments(self, node: Node) -> None:
        guard = self._guards[node]
        for n, arg in enumerate(node.args):
            if arg.args:
                chosen = self._split(node.args[0], n == 1) if n and node.op == "mux" else ()
                self._use(arg, _joined(guard, chosen)[:_MOST_TESTS] if chosen else guard)

    def _named(self, nodes: list[Node], roots: list[Assignment]) -> list[Node]:
        """The rest are used once, and computed there. A word's name lets it precede any write."""
        named, depths = set(), Counter[Node]()
        for node in nodes:
            depth = 1 + max(depths[arg] for arg in node.args)
            if self._uses[node] > 1 or depth > _DEEPEST or node.op == "word":
                named.add(node)
            else:
                depths[node] = depth
        guards = {*(self._guards[node] for node in named), *(root.guard for root in roots)}
        named |= {node for guard in guards for node, _ in guard}
        return [node for node in nodes if node in named]

    def _reads(self, each: Assignment) -> Iterator[Node]:
        if each.target.op == "word":
            yield each.target.detail
        pending = [*each.target.args, *[each.value] * (each.value is not each.target)]
        while pending:
            if (node := pending.pop()) in self._definitions or node.op == "register":
                yield node
            else:
                each.size += bool(node.args) * (1 + node.width // 65 * 4)
                pending += node.args

    def _place(self, each: Assignment) -> None:
        if each in self._met:
            return
        self._met.add(each)
        needed = [*(test for test, _ in each.guard), *each.reads]
        each.after = [self._definitions[node] for node in needed if node in self._definitions]
        if each.target is not each.value:
            each.after[:0] = self._readers[each.written]
        for other in each.after:
            self._place(other)
        self.ordered.append(each)


def _joined(a: Guard, b: Guard) -> Guard:
    return (*a, *[test for test in b if test not in a])


def _nest(assignments: list[Assignment], depth: int) -> Block:
    """These share `depth` tests. Those that share the next go under one `If`, where order allows.

    Each goes as late as it can, near to its uses. Places count from the end. The `If`s have the odd
    ones, and assignments that have no further test lie between them.
    """
    rows: list[list[Assignment]] = [[]]
    places: dict[Assignment, int] = {}
    latest: dict[Node, int] = {}
    for each in reversed(assignments):
        place = places.get(each, 0)
        if len(each.guard) == depth:
            place += place % 2
        elif latest.get(test := each.guard[depth][0], -1) >= place:
            place = latest[test]
        else:
            place = latest[test] = len(rows)
            rows += [], []
        for other in each.after:
            places[other] = max(place, places.get(other, 0))
        rows[place].append(each)
    block: Block = []
    for place, row in enumerate(row[::-1] for row in reversed(rows)):
        if place % 2:
            then = _nest([each for each in row if each.guard[depth][1]], depth + 1)
            otherwise = _nest([each for each in row if not each.guard[depth][1]], depth + 1)
            block.append(If(row[0].guard[depth][0], then, otherwise))
        else:
            block += row
    return block


def _read_too_late(block: Block, written: set[Node]) -> Iterator[Node]:
    """The registers that may be read after they are written. It adds to `written`."""
    for each in block:
        yield from (node for node in _read_first(each) if node in written)
        if isinstance(each, If):
            otherwise = set(written) if each.then and each.otherwise else written
            yield from _read_too_late(each.then, written)
            yield from _read_too_late(each.otherwise, otherwise)
            written |= otherwise
        elif each.target is not each.value:
            written.add(each.written)


def _read_first(statement: Assignment | If) -> list[Node]:
    return [statement.test] if isinstance(statement, If) else statement.reads
