"""Places for the DSP and RAM blocks of the largest array on an ECP5-85F.

The array takes nearly every DSP block, and nextpnr scatters those of one ALE across the die, which
leaves too many long wires to route. With the blocks fixed, it places the logic around them.
"""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from . import padding
from .design import Design

Tile = tuple[int, int]

_DSP, _RAM = "MULT18X18D", "DP16KD"
_DEVICE = "ECP5-85F"
_LARGEST = 128  # DSP blocks in the array

_COLUMNS = (*range(4, 60, 9), *range(69, 120, 9))  # where each run of four blocks begins
_ROWS = {_DSP: (10, 34, 58), _RAM: (22, 46, 70, 82)}
_RUNS = {  # the distance of each block from there, and its name
    _DSP: {offset: f"MULT18_{offset}" for offset in (0, 1, 4, 5)},
    _RAM: {2 * number: f"EBR{number}" for number in range(4)},
}

# A run each for the ALEs, by column (a to d) and row, and for the banks, by number. The order
# comes from annealing the total length of the buses between them.
_MAP = {
    10: "c0 a0 b0 b1 a1 b2 a2 c2 b3 a3 c3",
    22: " .  1  0  2  3  4  5  .  6  7  .",
    34: "d0 c4 d4 c1 b6 a6 c6 d2 d6 a7 d3",
    46: " .  8  9  . 12 13 11 10 14 15  .",
    58: " . b4 a4 d1 d5 c5 a5 b5 b7 c7 d7",
}
_TILES = {
    label: (x + 3, y)
    for y, row in _MAP.items()
    for x, label in zip(_COLUMNS, row.split(), strict=False)
}
_CODEC, _BUFFER = (120, 34), (87, 76)
# The bus runs from the CPU, beside the DRAM's pins, to the DMA, beside the buffer. An L2 cache's
# tags decide its answer in the same cycle, so they choose first.
_SOC = {"tag_mem": (31, 76), "VexRiscv": (0, 76), "data_mem": (18, 76), "sram": (40, 76)}
_REST = (55, 76)

# tests/boards/test_floorplan.py holds these names, and those in padding.py, to the real core's.
_ALE = re.compile(r"\.array\.column(\d)\.ale(\d)\.")
_BANK = re.compile(r"\.memory\.group\d\.bank(\d+)\.")
_TWIDDLES = re.compile(r"\.array\.column(\d)\.twiddles\.0\.(\d)")


def apply(design: Design) -> Path:
    """The netlist to place: with fixed blocks and padding, if it is this design and device."""
    synthesised, planned = design.file("json"), design.file("planned.json")
    if design.device.name != _DEVICE:
        return synthesised
    netlist = json.loads(synthesised.read_bytes())
    cells = netlist["modules"][design.top]["cells"]
    if not (places := plan({name: cell["type"] for name, cell in cells.items()})):
        return synthesised
    for name, place in places.items():
        cells[name]["attributes"]["BEL"] = place
    padding.add(cells)
    planned.write_text(json.dumps(netlist))
    return planned


def plan(cells: Mapping[str, str]) -> dict[str, str]:
    """From each cell's type to each block's place, by name. The design must fit the device."""
    if sum(kind == _DSP and bool(_ALE.search(name)) for name, kind in cells.items()) != _LARGEST:
        return {}
    places = {}
    for kind in _RUNS:
        free = _sites(kind)
        wishes = sorted((_wish(name), name) for name in cells if cells[name] == kind)
        for (_, wanted), name in wishes:
            _, nearest = min((distance(tile, wanted), tile) for tile in free)
            places[name] = free.pop(nearest)
    return places


def _wish(name: str) -> tuple[int, Tile]:
    """A block's turn to choose, and where it would like to be."""
    if found := _ALE.search(name):
        return 0, _ale(int(found[1]), int(found[2]))
    if found := _BANK.search(name):
        return 0, _TILES[found[1]]
    if found := _TWIDDLES.search(name):  # a block holds the twiddles of about 1.5 ALEs
        return 1, _ale(int(found[1]), min(7, (3 * int(found[2]) + 1) // 2))
    if ".core." in name:
        return 2, _BUFFER if ".buffer." in name else _CODEC
    known = ((turn, tile) for turn, (start, tile) in enumerate(_SOC.items(), 3) if start in name)
    return next(known, (3 + len(_SOC), _REST))


def _ale(column: int, row: int) -> Tile:
    return _TILES[f"{'abcd'[column]}{row}"]


def distance(a: Tile, b: Tile) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def _sites(kind: str) -> dict[Tile, str]:
    return {
        (x + offset, y): f"X{x + offset}/Y{y}/{name}"
        for x in _COLUMNS
        for y in _ROWS[kind]
        for offset, name in _RUNS[kind].items()
    }
