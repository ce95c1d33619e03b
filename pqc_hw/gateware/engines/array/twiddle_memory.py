"""The two forms in which a column holds its twiddles. Each gives a word with its beat's operands.

Their `contents` have, for each modulus in turn, the words of each table that the column uses.
"""

from collections.abc import Mapping, Sequence
from typing import Any

from amaranth import Cat, Const, Module, Mux, Signal, Value
from amaranth.lib import data, memory
from amaranth.utils import ceil_log2

from ...lib.expressions import any_of, one_of
from .beat import Kind
from .twiddles import Table, Word

Contents = Sequence[Mapping[Table, Sequence[Word]]]


def wide(m: Module, column: Any, layout: data.StructLayout, contents: Contents) -> data.View:
    """One ROM with every word in full, for an FPGA. Its RAM blocks then need no logic."""
    beat, word = column.next_in, Signal(layout)
    bits = len(beat.twiddle)
    words = [Word(())] * (1 << bits + ceil_log2(len(contents)))  # the plain modulus reads one too
    for position, tables in enumerate(contents):
        for table, own in tables.items():
            start = position << bits | table.start
            words[start : start + table.size] = own
    rom = memory.Memory(shape=word.w.shape(), depth=len(words), init=[each.w for each in words])
    m.submodules.twiddles = rom
    port = rom.read_port()
    awake = Signal()
    m.d.sync += awake.eq(1)
    m.d.comb += [
        port.en.eq(beat.valid | ~awake),  # in reset, it returns to word 0
        port.addr.eq(Cat(beat.twiddle, column.modulus)),
        word.w.eq(port.data),
    ]
    for name in ("swap", "bypass"):  # a RAM block is too slow for these, which steer every ALE
        table = Const(sum(getattr(each, name) << n for n, each in enumerate(words)), len(words))
        m.d.comb += word[name].eq(flag := Signal(name=name))
        with m.If(beat.valid):
            m.d.sync += flag.eq(table.bit_select(port.addr, 1))
    return word


def packed(m: Module, column: Any, layout: data.StructLayout, contents: Contents) -> data.View:
    """A small ROM for each modulus and kind of beat, without the repeats, for an ASIC.

    A layer has few distinct twiddles in a word, and a pass over high digits has few distinct words.
    """
    found = []
    for position, all_tables in enumerate(contents):
        for kind in Kind:
            if tables := {table: own for table, own in all_tables.items() if table.kind is kind}:
                rom, fields = _without_repeats(m, tables, column.beat_in.twiddle)
                m.submodules[f"{kind.name.lower()}{position}"] = rom
                chosen = any_of(table.holds(column.beat_in.twiddle) for table in tables)
                found.append((chosen & (column.modulus == position), fields))
    word = Signal(layout)
    for n, field in enumerate((*word.w, word.swap, word.bypass)):
        m.d.comb += field.eq(any_of(Mux(chosen, fields[n], 0) for chosen, fields in found))
    return word


def _without_repeats(
    m: Module, tables: Mapping[Table, Sequence[Word]], address: Value
) -> tuple[memory.Memory, list[Value]]:
    """A ROM of the `tables`, and each field of the word at `address`."""
    used = {table: _telling_bits(own) for table, own in tables.items()}
    words: list[Word] = []
    places = []
    for table in sorted(tables, key=lambda each: -len(used[each])):  # so that each is aligned
        places.append((table.holds(address), len(words) | Cat(address[n] for n in used[table])))
        others = ~sum(1 << n for n in used[table])
        words += [word for index, word in enumerate(tables[table]) if not index & others]

    fields = list(zip(*((*word.w, word.swap, word.bypass) for word in words), strict=True))
    names = {field: f"field{n}" for n, field in enumerate(dict.fromkeys(fields))}
    layout = data.StructLayout({name: max(field).bit_length() for field, name in names.items()})
    init = [{name: field[n] for field, name in names.items()} for n in range(len(words))]
    rom = memory.Memory(shape=layout, depth=len(words), init=init)
    port = rom.read_port(domain="comb")
    m.d.comb += port.addr.eq(one_of(places))
    return rom, [port.data[names[field]] for field in fields]


def _telling_bits(words: Sequence[Word]) -> list[int]:
    """The bits of an index on which its word depends."""
    bits = range(ceil_log2(len(words)))
    return [n for n in bits if any(word != words[i ^ 1 << n] for i, word in enumerate(words))]


FORMS = {"wide": wide, "packed": packed}
