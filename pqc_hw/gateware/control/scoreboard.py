"""The scoreboard, which lets the engines overlap without changing what a program computes."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out
from amaranth.utils import bits_for

from ...isa.definition import CODEC, HASH, IN_FLIGHT, Definition, Rule
from ...isa.instruction_set import InstructionSet
from ...isa.operands import Number
from ..engines.codec.instructions import pack
from ..engines.hash.instructions import absorb
from ..lib.expressions import any_of, below, select
from ..lib.streams import fires, next_index
from ..op import Op, OpLayout, engine_ports
from ..tech.ram import WIPE, Ram

# What an instruction touches. Reading d needs no bit, since each one that does also writes it.
_TESTS = {
    "a": lambda definition: definition.uses("a"),
    "b": lambda definition: definition.uses("b"),
    "d": lambda definition: definition.uses("d"),
    "buffer": lambda definition: definition.uses("address") or definition.uses("seed"),
    "writes_buffer": lambda definition: "address" in definition.writes,
    "streams": lambda definition: definition.uses("streams"),
}


def entry_layout(op: OpLayout) -> data.StructLayout:
    """An instruction with what it touches.

    Members
    -------
    op
        The instruction.
    uses
        A bit for each of its slots, for the buffer, for writing that, and for the host's streams.
    end
        The word after its part of the buffer.
    """
    return data.StructLayout(
        {"op": op, "uses": data.StructLayout(dict.fromkeys(_TESTS, 1)), "end": 14}
    )


def describe(m: Module, op: Op) -> Any:
    entry = Signal(entry_layout(op.shape()))
    partial = op.size[:3].any()  # a part of a word counts as a carry
    end = Cat(partial, op.address[3:]) + Cat(partial, op.size[3:])
    m.d.comb += [entry.op.eq(op), entry.end.eq(end[1:])]
    m.d.comb += [entry.uses[name].eq(op.is_such(test)) for name, test in _TESTS.items()]
    return entry


def _value_bits(definition: Definition, width: int) -> int:
    """How many bits its `value` can have, once it has passed the sequencer's checks."""
    operand = next((each for each in definition.operands if each.role == "value"), None)
    if isinstance(operand, Number) and operand.base >= 0:
        return bits_for(operand.decode((1 << operand.width) - 1))
    return 0 if operand is None else width if Rule.REDUCED_VALUE in definition.rules else 32


class Scoreboard(wiring.Component):
    """A short queue per engine, so that one waiting instruction does not hold up the rest.

    On its way in, an instruction notes each unretired one that it conflicts with. It is issued,
    in its engine's order, once those have retired. Without `overlap`, only one is in at a time.

    Instructions must keep within `slots` slots, and `words` words of the buffer.

    With `follows`, an `absorb` waits only until a `pack` is issued. A `Follower` must then keep its
    reads behind the writes.

    Members
    -------
    i : In
        Instructions in the program's order, as `entry_layout`. One is taken if its engine's queue
        has room.
    engines : Out
        An `engine_port` for each engine, by its name. An instruction is offered a cycle after it
        entered, or after the last that it waits for retired.
    busy : Out
        A bit for each engine, by its name: high from the cycle after an instruction enters until
        all have retired.
    wipe : In
        Clears the queues' RAMs. The payload of `i` must be zero meanwhile, as it is in a reset.
    """

    def __init__(
        self,
        instructions: InstructionSet,
        overlap: bool,
        slots: int,
        words: int,
        follows: bool = False,
    ) -> None:
        self._follows = follows
        self._instructions, self._depth = instructions, IN_FLIGHT if overlap else 1
        self._slot_bits, self._word_bits = bits_for(slots - 1), bits_for(words)
        super().__init__(
            {
                "i": In(stream.Signature(entry_layout(OpLayout.decoded(instructions)))),
                "engines": Out(engine_ports(instructions)),
                "busy": Out(data.StructLayout(dict.fromkeys(instructions.engines, 1))),
                "wipe": In(WIPE),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        depth, new = self._depth, self.i.payload
        # These have a bit for each place in each queue.
        places = depth * len(self._instructions.engines)
        conflicts, stays = Signal(places), Signal(places)
        all_waits: list[Signal] = []
        packing = Signal(places)  # the `pack` that has been issued
        absorbing: list[tuple[Value, Signal]] = []  # whether a place has an `absorb`, and its waits

        for number, name in enumerate(self._instructions.engines):
            port = getattr(self.engines, name)
            head, tail = (Signal(range(depth), name=f"{name}_{end}") for end in ("head", "tail"))
            used, unissued = Signal(depth, name=f"{name}_used"), Signal(depth)
            waits = [Signal(places, name=f"{name}_waits{n}") for n in range(depth)]
            all_waits += waits

            mine, full = new.op.runs_on(name), select(tail, used)
            with m.If(mine):
                m.d.comb += self.i.ready.eq(~(full if depth > 1 else self.busy.as_value().any()))
            joins = Signal(name=f"{name}_joins")
            enters = Mux(joins, 1 << tail, 0)
            leaves = Mux(fires(port.issue), 1 << head, 0)
            staying = used & ~Mux(port.retire.valid, 1 << port.retire.payload, 0)
            ready = (unissued[n] & ~each.any() for n, each in enumerate(waits))
            m.d.comb += [
                joins.eq(fires(self.i) & mine),
                stays[number * depth :][:depth].eq(staying),
                self.busy[name].eq(used.any()),
                port.issue.valid.eq(select(head, ready)),
                port.issue.payload.tag.eq(head),
            ]
            m.d.sync += [used.eq(staying | enters), unissued.eq(unissued & ~leaves | enters)]
            with m.If(joins):
                m.d.sync += tail.eq(next_index(tail, depth))
            with m.If(fires(port.issue)):
                m.d.sync += head.eq(next_index(head, depth))
            if self._follows and name == CODEC:
                own = packing[number * depth :][:depth]
                m.d.sync += own.eq(own & staying | Mux(port.issue.payload.is_any(pack), leaves, 0))
            if self._follows and name == HASH:
                absorbs = Signal(depth)
                m.d.sync += absorbs.eq(absorbs & staying | Mux(new.op.is_any(absorb), enters, 0))
                absorbing += zip(absorbs, waits, strict=True)
            self._store(m, name, port.issue.payload, joins, tail, head)

            for n, each in enumerate(waits if depth > 1 else ()):
                old = Signal(entry_layout(port.issue.payload.shape()), name=f"{name}{n}")
                roles = sorted({"d", "a", "b", "address"} & old.op.shape().members.keys())
                m.d.comb += conflicts[number * depth + n].eq(self._conflict(new, old))
                with m.If(enters[n]):
                    m.d.sync += [old.op[role].eq(new.op[role]) for role in roles]
                    m.d.sync += [old.uses.eq(new.uses), old.end.eq(new.end), each.eq(conflicts)]

        for place, stay in enumerate(stays):
            with m.If(~stay):
                m.d.sync += [each[place].eq(0) for each in all_waits]
            for is_absorb, each in absorbing:
                with m.If(is_absorb & packing[place]):
                    m.d.sync += each[place].eq(0)
        return m

    def _store(self, m: Module, name: str, op: Any, joins: Value, tail: Value, head: Value) -> None:
        """Keeps an engine's instructions, with only the bits that can be set, and gives it `op`."""
        layout = op.shape()
        value_bits = max(_value_bits(each, self._instructions.width) for each in layout.definitions)
        kept = dict.fromkeys("dab", slice(self._slot_bits)) | {"value": slice(value_bits)}
        if all(each.uses("address") for each in layout.definitions if "address" in each.roles):
            kept["address"] = slice(3, 3 + self._word_bits)
        entering, leaving = (
            Cat(
                each[role][: len(op[role])][kept.get(role, slice(None))]
                for role in layout.members
                if role != "tag"
            )
            for each in (self.i.payload.op, op)
        )
        if self._depth == 1:
            m.d.comb += leaving.eq(held := Signal(len(leaving), name=name))
            with m.If(joins):
                m.d.sync += held.eq(entering)
            return
        m.submodules[name] = ram = Ram(len(leaving), self._depth, asynchronous=True)
        m.d.comb += [
            # The RAM's own wipe would cost a gate for each bit.
            ram.write.en.eq(joins | self.wipe.en),
            ram.write.addr.eq(Mux(self.wipe.en, self.wipe.addr, tail)),
            ram.write.data.eq(entering),
            ram.read.addr.eq(head),
            leaving.eq(ram.read.data),
        ]

    def _conflict(self, new: Any, old: Any) -> Value:
        """Whether one of two instructions writes what the other touches."""

        def possible(name: str) -> bool:
            return any(map(_TESTS[name], old.op.shape().definitions))

        def same(mine: str, theirs: str) -> Value:
            return new.op[mine][: self._slot_bits] == old.op[theirs][: self._slot_bits]

        def begins_before_end(first: Any, second: Any) -> Value:
            return below(first.op.address[3:][: self._word_bits], second.end[: self._word_bits])

        terms = [
            new.uses[mine] & old.uses[theirs] & same(mine, theirs)
            for mine, theirs in ("dd", "ad", "bd", "da", "db")
            if possible(theirs)
        ]
        if possible("buffer"):
            overlap = begins_before_end(new, old) & begins_before_end(old, new)
            written = new.uses.writes_buffer | old.uses.writes_buffer
            terms.append(new.uses.buffer & old.uses.buffer & written & overlap)
        streaming = {each.engine for each in new.op.shape().definitions if each.uses("streams")}
        if len(streaming) > 1 and possible("streams"):
            terms.append(new.uses.streams & old.uses.streams)
        return any_of(terms)
