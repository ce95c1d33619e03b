"""The provider's readers of a slot's URI and file, in C, each held to a regular expression."""

import ctypes
import re
import subprocess
from ctypes import byref, c_bool, c_size_t, c_uint
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from pqc_hw.firmware.openssl.sources import sources

PUBLIC = bytes(range(32)) * 25
SEEDS = [b"pqchw:slot=0", b"PQCHW:Slot=1234", b"pqchw\0\1\3" + PUBLIC]


@cache
def _library():
    with TemporaryDirectory() as folder:
        for name, text in sources().items():
            Path(folder, Path(name).name).write_text(text, "utf-8")
        options = ["-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "-o", "names.so"]
        subprocess.run(["cc", *options, "slot_names.c"], cwd=folder, check=True)
        library = ctypes.CDLL(f"{folder}/names.so")
    for function in library.slot_of_uri, library.is_slot_file, library.slot_file_has_key:
        function.restype = c_bool
    return library


def parse(file):
    library, data, slot = _library(), file.read_bytes(), c_uint()

    uri = re.fullmatch(rb"(?i)pqchw:slot=(\d{1,4})", data.partition(b"\0")[0])
    assert library.slot_of_uri(data, byref(slot)) == bool(uri)
    assert slot.value == (int(uri[1]) if uri else 0)

    size, ours = c_size_t(len(data)), re.fullmatch(rb"(?s)pqchw\0..(.*)", data)
    assert library.is_slot_file(data, size) == bool(ours)
    if ours:
        has_key = library.slot_file_has_key(data, size, PUBLIC, c_size_t(len(PUBLIC)))
        assert has_key == (ours[1] == PUBLIC)
