"""Loading a bitstream into a board, and writing its flash, with openFPGALoader."""

import re
import tempfile
from pathlib import Path

from ..errors import InputError, ToolError
from ..synth.tools import Tool, find_installed
from .board import Board


def find_loader() -> Tool:
    """As in amaranth-boards, the variable `OPENFPGALOADER` overrides the search."""
    return find_installed("openFPGALoader", "openFPGALoader", "loading")


def load(board: Board, bitstream: Path) -> None:
    """openFPGALoader finds a cable by its USB ID, and fails before it writes if there is none."""
    loader, failures = find_loader(), []
    for cable in (None, *board.other_cables):
        chosen = ["--cable", cable] if cable else []
        try:
            loader.run(["--board", board.loader, *chosen, bitstream.name], bitstream.parent)
        except ToolError as error:
            failures.append(f"with --cable {cable}, {error}" if cable else str(error))
        else:
            return
    raise ToolError("\n".join(failures))


class Programmer:
    """Reaches an ECP5's flash over JTAG. `board` and `cable` are openFPGALoader's names."""

    def __init__(
        self, *, board: str | None = None, cable: str | None = None, unprotect: bool = False
    ) -> None:
        if not (board or cable):
            raise InputError("name the board or the cable")  # else any FT2232 would be taken
        self._tool = find_loader()
        listed = self._tool.run(["--list-boards"], Path())
        if cable == "dfu" or board in re.findall(r"^(\S+) +dfu\b", listed, re.MULTILINE):
            raise InputError(
                f"{board or 'this board'} is loaded by its DFU bootloader, which takes no "
                "offsets; attach a JTAG adapter, and name that cable"
            )
        self._options = [
            *["--board", str(board)] * bool(board),
            *["--cable", str(cable)] * bool(cable),
            *["--unprotect-flash"] * unprotect,
        ]

    def read(self, offset: int, size: int) -> bytes:
        with tempfile.TemporaryDirectory(prefix="pqc-hw-") as work:
            part = Path(work, "part.bin")
            request = ["--dump-flash", "--offset", str(offset), "--file-size", str(size), part.name]
            printed = self._tool.run([*self._options, *request], Path(work))
            if not part.is_file() or part.stat().st_size != size:  # its status is 0 even then
                raise ToolError(
                    f"openFPGALoader could not read the flash: {printed.strip()[-500:]}"
                )
            return part.read_bytes()

    def write(self, offset: int, data: bytes) -> None:
        """Erase, write and read back whole blocks of 64 KiB, the least that some chips erase.

        Those at offset 0 hold a bitstream. Told so, openFPGALoader first checks that it is for
        this FPGA, and leaves out the comment at its start.
        """
        name = "part.bin" if offset else "part.bit"
        with tempfile.TemporaryDirectory(prefix="pqc-hw-") as work:
            Path(work, name).write_bytes(data)
            request = ["--write-flash", "--verify", "--offset", str(offset), name]
            self._tool.run([*self._options, *request], Path(work))
