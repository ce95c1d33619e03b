"""The array's unit."""

from ....isa.definition import ARRAY
from ....isa.unit import Engine, Unit
from ...memory.geometry import Geometry
from . import instructions
from .array import ALEArray
from .beat import retires_early
from .costs import ArrayTimeline

ENGINE = Engine(
    name=ARRAY,
    roles=("d", "a", "b", "value", "last", "needs_scan"),
    gateware=lambda config, op: ALEArray(
        op,
        Geometry.of(config),
        config.ale_depth,
        config.clock_gating,
        config.twiddles,
        config.adder_columns,
        retires_early(config),
    ),
    timeline=ArrayTimeline,
)
ARITHMETIC = Unit(name="array", engine=ENGINE, instructions=instructions.ALL, always=True)
UNITS = (ARITHMETIC,)
