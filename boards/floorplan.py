"""Places for the DSP and RAM blocks of the largest array on an ECP5-85F.

The array takes nearly every DSP block, and nextpnr scatters those of one ALE across the die, which
leaves too many long wires to route. With the blocks fixed, it places the logic around them.

The array's lanes run from left to right through the upper three quarters of the die, and the rest
of the core follows on the right. The SoC starts at the lower left.
"""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .devices import Device

_DSP, _RAM = "MULT18X18D", "DP16KD"
_DEVICE = "ECP5-85F"
_COLUMNS = (*range(4, 60, 9), *range(69, 120, 9))  # where each run of four blocks begins
_RUNS = {  # the distance of each block from there, and its name
    _DSP: {offset: f"MULT18_{offset}" for offset in (0, 1, 4, 5)},
    _RAM: {2 * number: f"EBR{number}" for number in range(4)},
}

# Each kind of block that belongs to a lane, and how many numbers span the array.
_ALE = re.compile(r"\.array\.column\d\.ale(\d+)\.")
_LANES = {
    _ALE: 8,
    re.compile(r"\.memory\.group\d\.bank(\d+)\."): 16,
    re.compile(r"\.array\.column\d\.twiddles\.0\.(\d+)"): 6,
}
_LARGEST = 128  # DSP blocks in the array


def apply(netlist: Path, top: str, device: Device) -> None:
    """Fix the blocks in Yosys's JSON `netlist`, if this is the design and the device for it."""
    if device.name != _DEVICE:
        return
    design = json.loads(netlist.read_text())
    cells = design["modules"][top]["cells"]
    if places := plan({name: cell["type"] for name, cell in cells.items()}):
        for name, place in places.items():
            cells[name]["attributes"]["BEL"] = place
        netlist.write_text(json.dumps(design))


def plan(cells: Mapping[str, str]) -> dict[str, str]:
    """From each cell's type to each block's place, by name. The design must fit the device."""
    dsps, rams = (
        sorted(name for name, kind in cells.items() if kind == each) for each in (_DSP, _RAM)
    )
    if sum(bool(_ALE.search(name)) for name in dsps) != _LARGEST:
        return {}
    (core_dsps, soc_dsps), (core_rams, soc_rams) = _split(dsps), _split(rams)
    upper, lower = _sites(_RAM, (22, 46)), _sites(_RAM, (82, 70))
    return {
        **dict(zip(soc_dsps + core_dsps, _sites(_DSP, (58, 34, 10)), strict=False)),
        **dict(zip(core_rams, upper + lower[::-1], strict=False)),
        **dict(zip(soc_rams, lower + upper[::-1], strict=False)),
    }


def _split(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """The core's blocks from left to right, and the others."""
    core: list[str] = []
    others: list[str] = []
    for name in names:
        (core if ".core." in name else others).append(name)
    return sorted(core, key=_position), others


def _position(name: str) -> float:
    for pattern, count in _LANES.items():
        if found := pattern.search(name):
            return (int(found[1]) + 0.5) / count
    return 2 if ".buffer." in name else 1  # last, which is nearest to the SoC


def _sites(kind: str, rows: Sequence[int]) -> list[str]:
    """Through `rows` and back again from left to right, so that neighbours stay close."""
    return [
        f"X{x + offset}/Y{y}/{name}"
        for number, x in enumerate(_COLUMNS)
        for y in (rows[::-1] if number % 2 else rows)
        for offset, name in _RUNS[kind].items()
    ]
