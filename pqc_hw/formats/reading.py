"""Reading files as people save them, within a limit on their size."""

import base64
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from ..errors import Error, InputError

KIB, MIB = 1 << 10, 1 << 20
LINE_LIMIT = 1000  # characters; parsers take quadratic time or memory on a long line
NESTING_LIMIT = 32

_T = TypeVar("_T")


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any error that the body raises."""
    try:
        yield
    except Error as error:
        raise type(error)(f"{path}: {error}") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def read_bytes(path: Path, limit: int = MIB) -> bytes:
    with naming(path), path.open("rb") as file:
        return within(file.read(limit + 1), limit)


def within(data: bytes, limit: int) -> bytes:
    if len(data) > limit:
        size = f"{limit // KIB} KiB" if limit < MIB else f"{limit // MIB} MiB"
        raise InputError(f"larger than the limit of {size}")
    return data


def read_text(path: Path, limit: int = MIB) -> str:
    text = decode(read_bytes(path, limit))
    if not text.strip():
        raise InputError(f"{path}: the file is empty")
    for number, line in enumerate(text.split("\n"), 1):
        if len(line) > LINE_LIMIT:
            raise InputError(
                f"{path}: line {number} is longer than the limit of {LINE_LIMIT:,} characters"
            )
    return text


def parse_nested(parse: Callable[[str], _T], text: str) -> _T:
    """`parse` gives lists and dicts. Whatever handles those may recurse, so they are shallow."""
    with suppress(RecursionError):
        document = parse(text)
        level: list[Any] = [document]
        for _ in range(NESTING_LIMIT + 1):
            level = [member for each in level for member in _members(each)]
            if not level:
                return document
    raise InputError(f"nested deeper than the limit of {NESTING_LIMIT} levels")


def _members(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def read_binary(path: Path, size: int | range) -> bytes:
    """A byte string saved raw, in hex or in base64. Raw unless another way gives `size`."""
    data, sizes = read_bytes(path), [size] if isinstance(size, int) else size
    return next((reading for reading in readings(data) if len(reading) in sizes), data)


def decode(data: bytes) -> str:
    """Text in UTF-8, 16 or 32, with or without a byte-order mark, with any line ends."""
    # Other encodings can matter only in comments, so their letters need not come out right.
    text = data.decode(json.detect_encoding(data), errors="replace")
    return re.sub("\r+\n|\r", "\n", text)


def readings(data: bytes) -> Iterator[bytes]:
    """The byte strings that a file may stand for: as hex, then as base64, then itself.

    Text comes first, since its line ends may give it the very length of some other raw key.
    """
    text = "".join(decode(data).split())
    for parse in (from_hex, from_base64):
        with suppress(ValueError):
            yield parse(text)
    yield data


def from_hex(text: str) -> bytes:
    return bytes.fromhex(text.lower().removeprefix("0x").replace(":", ""))


def from_base64(text: str) -> bytes:
    text = "".join(text.split()).rstrip("=")
    return base64.b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
