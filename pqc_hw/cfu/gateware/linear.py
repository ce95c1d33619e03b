"""Functions that are linear over GF(2), as networks of XOR gates."""

from collections.abc import Callable

from amaranth import Cat, Value


def linear(function: Callable[[int], int], value: Value, width: int) -> Value:
    """The low `width` bits of `function(value)`."""
    images = [function(1 << n) for n in range(len(value))]
    return Cat(
        Cat(bit for bit, image in zip(value, images, strict=True) if image >> n & 1).xor()
        for n in range(width)
    )
