"""From a component to Verilog."""

import re

from amaranth import ClockDomain, Module
from amaranth.back import verilog
from amaranth.lib import wiring

from .arith.gating import CELL, clock_gate_verilog

# The core clears its RAMs after a reset, and many RAMs cannot be initialised.
_ZERO_INIT = re.compile(r"  initial begin\n(?:    \S+ ?\[\d+\] = \d+'[dh]0+;\n)+  end\n")


def to_verilog(component: wiring.Component, name: str, *, reset: bool = True) -> str:
    """Module `name` with all that it instantiates, the default clock gate included.

    Without `reset` it has no `rst` port, and starts from its registers' initial values.
    """
    design, ports = component, None
    if not reset:
        design = Module()
        design.domains.sync = domain = ClockDomain(reset_less=True)
        design.submodules.design = component
        ports = [domain.clk, *(port for _, _, port in component.signature.flatten(component))]
    text = _ZERO_INIT.sub("", verilog.convert(design, name=name, ports=ports, emit_src=False))
    return text + clock_gate_verilog() if CELL in text else text
