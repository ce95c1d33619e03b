"""Turning the selected format into constants."""

from collections.abc import Callable, Mapping

from amaranth import Cat, Const, Module, Signal, Value
from amaranth.lib import data

from ....isa.encodings import Format, Transform
from ....isa.instruction_set import CODE_BITS
from ...lib.expressions import lookup
from ...op import Op
from .instructions import compare, pack


def number_bits(formats: Mapping[int, Format]) -> int:
    return max(CODE_BITS, max(formats).bit_length())


def takes_raw(op: Op) -> Value:
    """Whether it packs or compares in a format that takes any coefficient, reduced or not."""
    raw = (n for n, f in op.shape().instructions.formats.items() if f.transform is Transform.RAW)
    return op.is_any(pack, compare) & op.variant.matches(*raw)


def per_format(
    m: Module, number: Value, formats: Mapping[int, Format], function: Callable[[Format], int]
) -> Signal:
    """It follows `function` of the format with this number, a cycle late.

    Bits that agree in every format share a flip-flop, and a bit that never changes has none.
    """
    # Other instructions give the number other meanings. It must still pick some format.
    values = [function(formats.get(n, formats[min(formats)])) for n in range(1 << len(number))]
    columns = [tuple(each >> n & 1 for each in values) for n in range(max(values).bit_length())]
    varying = list(dict.fromkeys(column for column in columns if len({*column}) > 1))
    rows = [sum(column[n] << k for k, column in enumerate(varying)) for n in range(len(values))]
    register, result = Signal(len(varying), init=rows[0]), Signal(len(columns))
    m.d.sync += register.eq(lookup(number, rows))
    bits = dict(zip(varying, register, strict=True))
    m.d.comb += result.eq(Cat(bits.get(column, Const(column[0], 1)) for column in columns))
    return result


def recipe(
    m: Module,
    number: Value,
    formats: Mapping[int, Format],
    constants: Callable[[Format], dict[str, int]],
) -> data.View:
    """Likewise for several constants, each by its name. One that a format leaves out is zero."""
    recipes = {form: constants(form) for form in formats.values()}
    names = dict.fromkeys(name for each in recipes.values() for name in each)
    layout = data.StructLayout(
        {name: range(1 + max(each.get(name, 0) for each in recipes.values())) for name in names}
    )
    return layout(per_format(m, number, formats, lambda f: layout.const(recipes[f]).as_bits()))
