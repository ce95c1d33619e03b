"""The hash engine's units."""

from ....config import Config
from ....isa.definition import HASH
from ....isa.unit import Engine, Unit
from ...memory.geometry import Geometry
from . import distributions, instructions
from .costs import HashTimeline
from .engine import HashEngine

ENGINE = Engine(
    name=HASH,
    roles=("d", "address", "size", "value", "variant", "last"),
    gateware=lambda config, op: HashEngine(
        op, Geometry.of(config), config.filter_lanes, config.keccak
    ),
    timeline=HashTimeline,
)


def _needs_whole_state(config: Config) -> str | None:
    serial = config.sequential or config.keccak in ("sliced", "lane-serial")
    needs = "radix must be 2 or more, and keccak not 'sliced' or 'lane-serial',"
    return needs if serial else None


HASHING = Unit(
    name="hash",
    engine=ENGINE,
    instructions=instructions.BASIC,
    derive=distributions.named,
    always=True,
)
CHAINS = Unit(name="chains", instructions=(instructions.chain,), obstacle=_needs_whole_state)
PADDING = Unit(name="padding", instructions=(instructions.pad,))
UNITS = (HASHING, CHAINS, PADDING)
