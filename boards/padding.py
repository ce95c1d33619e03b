"""Room for the wires of Keccak's round and of the banks' multiplexers.

nextpnr places cells at one density, whatever their wires need, and these then do not route on a
full device. So every other LUT of theirs gets a twin, which has the same inputs and is placed
beside it. The twins drive nothing, and are taken out before routing.
"""

import re
from typing import Any

_CROWDED = re.compile(r"\.(sponge\.permutation|datapath\.memory|array\.gather)\.")
_PREFIX = "$padding$"


def add(cells: dict[str, Any]) -> None:
    """To the cells of a netlist in Yosys's JSON."""
    luts = [name for name in cells if cells[name]["type"] == "LUT4" and _CROWDED.search(name)]
    for name in luts[::2]:
        cell = cells[name]
        cells[_PREFIX + name] = cell | {"connections": cell["connections"] | {"Z": []}}


def remove(cells: dict[str, Any]) -> None:
    for name in [name for name in cells if name.startswith(_PREFIX)]:
        del cells[name]
