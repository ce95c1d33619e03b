"""Handing a placed ECP5 design to a second run of nextpnr, which routes it.

The placer must be driven by timing, and the router must not: its critical nets would rip up others
almost for free, and a full device takes hours. nextpnr has one switch for both. Its router still
takes the critical nets first, and by the quickest way.
"""

import json
import re
from pathlib import Path

from ..errors import ToolError
from . import fanout, padding

_CLOCK = re.compile(r"Max frequency for clock +'(.+)': .* at ([\d.]+) MHz\)")
_ROUNDING = 0.005  # the most that the log's two decimals can hide


def prepare(placed: Path, log: Path, constraints: Path) -> None:
    """Turn the switch off in the `placed` netlist, whose settings override the command line.

    The netlist has no clock constraints, so those that the placer's `log` names, which include
    the ones it derived from PLLs, go to the LPF file `constraints`.
    """
    clocks = dict(_CLOCK.findall(log.read_text(encoding="utf-8")))
    if not clocks:
        raise ToolError(f"nextpnr names no clock in {log}")
    design = json.loads(placed.read_bytes())
    (top,) = design["modules"].values()
    top["settings"]["timing_driven"] = "0"
    padding.remove(top["cells"])
    fanout.split(top)
    placed.write_text(json.dumps(design))
    constraints.write_text(
        "".join(
            f'FREQUENCY NET "{net}" {float(mhz) + _ROUNDING:.3f} MHz;\n'
            for net, mhz in clocks.items()
        )
    )
