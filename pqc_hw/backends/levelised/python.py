"""A design as Python."""

from collections.abc import Iterator

from .graph import Node, may_overflow, ones
from .netlist import Design
from .schedule import Block, If


def to_python(design: Design) -> str:
    """Defines `simulate(inputs)`, a generator, since local variables are Python's quickest.

    Sent the name of an output, it gives the value. Sent None, it runs for a cycle. It finds each
    of `INPUTS` as an attribute of `inputs`.
    """
    lines = [f"{_name(each)} = {each.detail:#x}" for each in design.registers]
    for memory in design.memories:
        contents = memory.detail if any(memory.detail) else f"[0] * {len(memory.detail)}"
        lines.append(f"{_name(memory)} = {contents}")
    lines += ["answer = None", "while True:", " asked = yield answer"]
    for port, block in design.outputs.items():
        lines.append(f" if asked == {port.detail!r}:")
        lines += [*_Writer().lines(block, "  "), "  continue"]
    lines += _Writer().lines(design.tick, " ")
    function = "\n ".join(["def simulate(inputs):", *lines])
    return f"INPUTS = {[port.detail for port in design.inputs]}\n{function}\n"


def _name(node: Node) -> str:
    return f"n{node.number}"


class _Writer:
    def __init__(self) -> None:
        self._named: set[Node] = set()

    def lines(self, block: Block, indent: str) -> Iterator[str]:
        for each in block:
            if not isinstance(each, If):
                yield indent + self._assignment(each.target, each.value)
                continue
            yield f"{indent}if {'not ' * (not each.then)}{self._value(each.test)}:"
            yield from self.lines(each.then or each.otherwise, indent + " ")
            if each.then and each.otherwise:
                yield f"{indent}else:"
                yield from self.lines(each.otherwise, indent + " ")

    def _assignment(self, target: Node, value: Node) -> str:
        text = self._value(value)
        if target is value:
            self._named.add(target)
            return f"v{target.number} = {text}"
        if target.op == "port":
            return f"answer = +{text}"
        if target.op == "register":
            return f"{_name(target)} = {text}"
        memory, low = target.detail
        word = f"{_name(memory)}[{self._value(target.args[0])}]"
        others = ones(memory.width) ^ ones(target.width) << low
        return f"{word} = {word} & {others:#x} | {text} << {low}" if others else f"{word} = {text}"

    def _value(self, node: Node) -> str:
        if node in self._named:
            return f"v{node.number}"
        if node.op == "const":
            return f"{node.detail:#x}"
        if node.op == "port":
            return f"inputs.{node.detail}"
        return f"({self._operation(node)})" if node.args else _name(node)

    def _operation(self, node: Node) -> str:
        """A bit may come out as a `bool`."""
        if node.op == "slice":
            (whole,), low = node.args, node.detail
            unmasked = whole.op != "slice" and may_overflow(whole) and whole not in self._named
            text = f"({self._unmasked(whole)})" if unmasked else self._value(whole)
            text += f" >> {low}" if low else ""
            return f"{text} & {ones(node.width):#x}" if unmasked or may_overflow(node) else text
        if may_overflow(node):
            return f"{self._unmasked(node)} & {ones(node.width):#x}"
        match node.op, *map(self._value, node.args):
            case "mux", test, a, b:
                return f"{a} if {test} else {b}"
            case "not", a:
                return f"not {a}"
            case "parity", a:
                return f"({a}).bit_count() & 1"
            case "word", address:
                return f"{_name(node.detail)}[{address}]"
            case "cat", *parts:
                placed = zip(parts, node.detail, strict=True)
                return " | ".join(f"{part} << {low}" if low else part for part, low in placed)
            case op, *operands:
                return f" {op} ".join(operands)
        raise AssertionError(node.op)

    def _unmasked(self, node: Node) -> str:
        return f" {node.op} ".join(map(self._value, node.args))
