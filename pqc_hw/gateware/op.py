"""A decoded instruction, as the interpreters and each engine hold it."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from amaranth import Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import bits_for

from ..errors import ConfigError
from ..isa.definition import CONTROL, IN_FLIGHT, Definition, Rule
from ..isa.instruction_set import InstructionSet

TAG = range(IN_FLIGHT)

_ROLES = {
    "d": 8,
    "a": 8,
    "b": 8,
    "address": 16,
    "size": 13,
    "value": 32,
    "variant": 5,
    "row": 3,
    "last": 1,
    "needs_scan": 1,
}

SCAN = stream.Signature(8)
"""A stream of slots for the codec to read, for the fault if one is not reduced.

Each is taken when that is done.
"""


class OpLayout(data.StructLayout):
    """Some operands by their roles, with registers already added in, and which instruction it is.

    Members
    -------
    code
        The instruction's number in `codes`.
    tag
        For an engine: what to retire it by.
    d, a, b
        Slots: the result, and the operands.
    address
        In the buffer, in bytes. For an instruction that reads the seed, that of the seed.
    size
        The bytes from `address`.
    value
        A constant, a register, or their sum.
    variant
        A choice, as the `Decoder` numbers it. It grows with the options. In a hash, it is the
        function.
    row
        The row of a hint list.
    last
        A bit whose meaning is the instruction's own.
    needs_scan
        A slot that it reads may not be reduced.
    """

    def __init__(
        self,
        instructions: InstructionSet,
        codes: Mapping[str, int],
        roles: Iterable[str],
        one_hot: bool = False,
    ) -> None:
        self.instructions, self.codes, self.one_hot = instructions, codes, one_hot
        self.definitions = [instructions.definitions[mnemonic] for mnemonic in codes]
        numbers = (0, *instructions.formats, *instructions.filters)
        variant = max(_ROLES["variant"], bits_for(max(numbers)), len(instructions.moduli))
        shapes = {"tag": TAG, **_ROLES, "variant": variant}
        code = bits_for(max(codes.values(), default=0))
        super().__init__({"code": code, **{role: shapes[role] for role in roles}})

    @classmethod
    def decoded(cls, instructions: InstructionSet) -> "OpLayout":
        """Any instruction. The low bits of its code are those that its engine knows it by."""
        groups = [_run_by(instructions, name) for name in (CONTROL, *instructions.engines)]
        shift = bits_for(max(map(len, groups)) - 1)
        codes = {
            name: g << shift | n for g, group in enumerate(groups) for name, n in group.items()
        }
        return cls(instructions, codes, _ROLES)

    @classmethod
    def sequential(cls, instructions: InstructionSet) -> "OpLayout":
        """Likewise, with a bit for each instruction, which needs no decoding."""
        codes = {name: 1 << n for n, name in enumerate(instructions.definitions)}
        return cls(instructions, codes, [*_ROLES][:-1], one_hot=True)  # it never `needs_scan`

    @classmethod
    def of_engine(cls, instructions: InstructionSet, name: str) -> "OpLayout":
        """One engine's instructions, with the `tag` by which it retires each."""
        roles = instructions.engines[name].roles
        if unknown := {*roles} - {*_ROLES}:
            raise ConfigError(f"the {name} engine has unknown roles: {', '.join(sorted(unknown))}")
        layout = cls(instructions, _run_by(instructions, name), ("tag", *roles))
        layout.require(f"the {name} engine", lambda each: _needs(each) <= {*roles})
        return layout

    def __call__(self, target: Any) -> "Op":
        return Op(self, target)

    @property
    def kind(self) -> "OpLayout":
        """The `code` and the `variant` alone."""
        return OpLayout(self.instructions, self.codes, ["variant"], self.one_hot)

    def has(self, definition: Definition) -> bool:
        return definition.mnemonic in self.codes

    def code(self, definition: Definition) -> int:
        return self.codes[definition.mnemonic]

    def run_by(self, kind: type) -> dict[Definition, Any]:
        """The instructions whose gateware is of this kind, each with that."""
        return {each: each.gateware for each in self.definitions if isinstance(each.gateware, kind)}

    def require(self, block: str, runs: Callable[[Definition], bool]) -> None:
        """An instruction that no gateware takes would stop the core for good."""
        if missing := [each.mnemonic for each in self.definitions if not runs(each)]:
            raise ConfigError(f"{block} has no gateware for {', '.join(missing)}")


class Op(data.View):
    """Its tests are constantly false for an instruction that the core leaves out."""

    def codes(self, *definitions: Definition) -> list[int]:
        """For a `Case`, in a `Switch` on `code`."""
        return [self.shape().code(each) for each in definitions if self.shape().has(each)]

    def is_any(self, *definitions: Definition) -> Value:
        codes = self.codes(*definitions)
        return (self.code & sum(codes)).any() if self.shape().one_hot else self.code.matches(*codes)

    def is_such(self, test: Callable[[Definition], object]) -> Value:
        return self.is_any(*filter(test, self.shape().definitions))

    def runs_on(self, engine: str) -> Value:
        return self.is_such(lambda each: each.engine == engine)

    def obeys(self, rule: Rule) -> Value:
        return self.is_such(lambda each: rule in each.rules)

    def uses(self, *names: str) -> Value:
        return self.is_such(lambda each: any(map(each.uses, names)))


def _needs(definition: Definition) -> set[str]:
    """The roles that its engine must hold. The scoreboard compares the address of a seed too."""
    return definition.roles | ({"address"} if definition.uses("seed") else set())


def _run_by(instructions: InstructionSet, engine: str) -> dict[str, int]:
    names = (name for name, each in instructions.definitions.items() if each.engine == engine)
    return {name: code for code, name in enumerate(names)}


def engine_port(op: OpLayout) -> wiring.Signature:
    """An engine, from the scoreboard's side.

    Members
    -------
    issue
        A stream of its instructions, in the program's order. None of those that it holds conflict
        over a slot or the buffer.
    retire
        Pulses with an instruction's `tag`, once one that is issued in the next cycle may use what
        it wrote. They may retire in any order.
    draining
        High while one that has retired still writes. Most engines leave it low.
    """
    return wiring.Signature(
        {
            "issue": Out(stream.Signature(op)),
            "retire": In(stream.Signature(TAG, always_ready=True)),
            "draining": In(1),
        }
    )


def engine_ports(instructions: InstructionSet) -> wiring.Signature:
    """Likewise one for each engine, by its name."""
    layouts = {name: OpLayout.of_engine(instructions, name) for name in instructions.engines}
    return wiring.Signature({name: Out(engine_port(op)) for name, op in layouts.items()})


def among(*definitions: Definition) -> Callable[[Definition], bool]:
    return lambda each: any(each.model is known.model for known in definitions)
