"""Checks on what callers pass in."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile
from typing import Any, BinaryIO

from ..errors import InputError

Bytes = bytes | bytearray | memoryview
Message = Bytes | BinaryIO

_CHUNK = 1 << 16


def octets(value: object, what: str, *sizes: int, error: type[InputError] = InputError) -> bytes:
    """`value` as bytes, which must have one of the `sizes` if any are given."""
    if not isinstance(value, bytes | bytearray | memoryview):
        raise InputError(f"{what} must be bytes, not {type(value).__name__}")
    data = bytes(value)
    if sizes and len(data) not in sizes:
        raise error(f"{what} must be {' or '.join(map(str, sizes))} bytes long, not {len(data)}")
    return data


def random_or(value: Bytes | None, what: str, size: int) -> bytes:
    """The core makes no randomness, so it comes from the caller or the operating system."""
    return os.urandom(size) if value is None else octets(value, what, size)


def chunks(message: Message, what: str = "the message") -> Iterator[bytes]:
    """A message in pieces, which are read or copied as they are needed."""
    if isinstance(message, Bytes) and (view := memoryview(message)).c_contiguous and view.nbytes:
        flat = view.cast("B")
        return (bytes(flat[start : start + _CHUNK]) for start in range(0, len(flat), _CHUNK))
    if not hasattr(message, "read"):
        return iter([octets(message, what)])
    return iter(lambda: octets(message.read(_CHUNK), f"{what}'s contents"), b"")


@contextmanager
def rereadable(message: Message) -> Iterator[Callable[[], Message]]:
    """A function that gives the message from its start each time.

    A file is copied first, since it may be a pipe, and must not change between two readings.
    """
    if not hasattr(message, "read"):
        yield lambda: message
        return
    with SpooledTemporaryFile(_CHUNK) as copy:

        def rewound() -> Any:
            copy.seek(0)
            return copy

        for chunk in chunks(message):
            copy.write(chunk)
        yield rewound
