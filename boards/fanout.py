"""Splitting the largest nets of a placed ECP5 design, with a buffer for each region.

The router rips up whole nets, at a price that grows with their size. Where a net of thousands of
sinks blocks a pin, two small ones fight over the other way in for minutes before it gives way.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import count
from typing import Any

from ..synth.devices import CELLS
from .floorplan import Tile, distance

Sink = tuple[Tile, list[int]]  # where it is, and its port's connection

_LARGE, _REGION = 700, 400  # sinks
_LUT, _FLIP_FLOP = CELLS["ecp5"]["luts"], CELLS["ecp5"]["registers"]
_DEDICATED = ("DI", "F1")  # ports that only a LUT of their own slice can reach
_PLACE = re.compile(r"X(\d+)/Y(\d+)/(?:SLICE([A-D]))?")


def split(module: dict[str, Any]) -> None:
    """`module` is the top of nextpnr's JSON. Each buffer takes a slice that has no LUT in use."""
    cells = module["cells"]
    loads = Counter(bits[0] for cell in cells.values() for bits in _inputs(cell))
    large = [net for cell in cells.values() for net in _outputs(cell) if loads[net] > _LARGE]
    sinks: dict[int, list[Sink]] = defaultdict(list)
    for cell in cells.values():
        # A LUT that drives a large net keeps its wires, or its path would pass two buffers.
        if cell["type"] != _LUT or not any(net in large for net in _outputs(cell)):
            for bits in _inputs(cell):
                sinks[bits[0]].append((_locate(cell)[0], bits))

    free = _free_slices(cells)
    new_nets = count(1 + max(bit for net in module["netnames"].values() for bit in net["bits"]))
    for net in large:
        for region in _regions(sinks[net]):
            x, y = (sum(tile[axis] for tile, _ in region) // len(region) for axis in (0, 1))
            site = min(free, key=lambda site: distance(site[0], (x, y)))
            free.remove(site)
            buffered = next(new_nets)
            cells[f"$buffer${buffered}"] = _buffer(net, buffered, *site)
            for _, bits in region:
                bits[0] = buffered


def _inputs(cell: dict[str, Any]) -> Iterator[list[int]]:
    for port, bits in cell["connections"].items():
        if bits and cell["port_directions"][port] == "input" and port not in _DEDICATED:
            yield bits


def _outputs(cell: dict[str, Any]) -> Iterator[int]:
    """Those of logic, and so no clock."""
    for port, bits in cell["connections"].items():
        if cell["type"] in (_LUT, _FLIP_FLOP) and cell["port_directions"][port] == "output":
            yield from bits


def _locate(cell: dict[str, Any]) -> tuple[Tile, str]:
    found = _PLACE.match(cell["attributes"]["NEXTPNR_BEL"])
    assert found
    return (int(found[1]), int(found[2])), found[3]


def _free_slices(cells: dict[str, Any]) -> list[tuple[Tile, str]]:
    """In the tiles that hold plain logic and nothing else. A LUT RAM needs more than it shows."""
    used, modes = defaultdict(set), defaultdict(set)
    for cell in cells.values():
        if cell["type"] == _LUT:
            tile, letter = _locate(cell)
            used[tile].add(letter)
            modes[tile].add(cell["parameters"].get("MODE", "LOGIC"))
    plain = (tile for tile in sorted(used) if modes[tile] == {"LOGIC"})
    return [(tile, letter) for tile in plain for letter in "ABCD" if letter not in used[tile]]


def _regions(sinks: list[Sink]) -> Iterator[list[Sink]]:
    """Halve the longer side. A tile stays whole, since its flip-flops share their controls."""
    if len(sinks) <= _REGION:
        yield sinks
        return
    spans = [(min(at), max(at)) for at in zip(*(tile for tile, _ in sinks), strict=True)]
    axis = max((0, 1), key=lambda axis: spans[axis][1] - spans[axis][0])
    middle = sum(spans[axis]) // 2
    yield from _regions([sink for sink in sinks if sink[0][axis] <= middle])
    yield from _regions([sink for sink in sinks if sink[0][axis] > middle])


def _buffer(source: int, output: int, tile: Tile, letter: str) -> dict[str, Any]:
    return {
        "type": _LUT,
        "parameters": {"MODE": "LOGIC", "INITVAL": f"{0xFF00:016b}"},
        "attributes": {
            "NEXTPNR_BEL": f"X{tile[0]}/Y{tile[1]}/SLICE{letter}.K0",
            "BEL_STRENGTH": "1",
        },
        "port_directions": {"D": "input", "F": "output"},
        "connections": {"D": [source], "F": [output]},
    }
