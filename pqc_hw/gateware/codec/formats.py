"""Turning the selected format into constants."""

from collections.abc import Callable, Mapping

from amaranth import Module, Signal, Value

from ...isa.encodings import Format
from ..expressions import lookup


def per_format(
    m: Module, number: Value, formats: Mapping[int, Format], function: Callable[[Format], int]
) -> Signal:
    """A register that follows `function` of the format with this number, a cycle late."""
    # Other instructions give the number other meanings. It must still pick some format.
    numbers = range(1 << len(number))
    values = [function(formats.get(n, formats[min(formats)])) for n in numbers]
    register = Signal(max(values).bit_length(), init=values[0])
    m.d.sync += register.eq(lookup(number, values))
    return register
