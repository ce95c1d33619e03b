"""A beat: one row's worth of work, as it travels through the array beside its data."""

import enum

from amaranth import Value
from amaranth.lib import data

from ....config import Config
from ....isa.definition import ARRAY, CODEC, HASH
from ...memory.geometry import Geometry
from ...op import TAG
from .ale import Mode

SHALLOW = 3  # up to this depth, a reduction takes longer than the way from a bank to an ALE


class Kind(enum.Enum):
    FORWARD = 0
    INVERSE = 1
    BASE = 2  # a product of pairs: two beats per row, for the even and then the odd results
    POINT = 3


def columns(kind: Kind, layers: int) -> int:
    """How many a beat passes through, in an array of that many `layers`."""
    return {Kind.POINT: 1, Kind.BASE: 2}.get(kind, layers)


def latency(kind: Kind, layers: int, depth: int) -> int:
    """The cycles from a beat's read to its write."""
    return (4 if depth > SHALLOW else 2) + depth * columns(kind, layers)


def retires_early(config: Config) -> bool:
    """Whether a pointwise operation or a base case retires as its last beat enters the array.

    Its first row must be written by then, and the other engines must be known to take rows in
    order. With narrow rows, the few cycles are not worth the logic.
    """
    written = latency(Kind.BASE, 4, config.ale_depth) < config.rows
    known = {*config.instructions.engines} <= {HASH, ARRAY, CODEC}
    return config.radix == 16 and config.overlap and written and known


def gap(before: Kind, after: Kind, layers: int, depth: int) -> int:
    """Idle cycles that keep two beats from meeting in an ALE or overtaking each other."""
    lead = columns(before, layers) - columns(after, layers)
    if layers > 1 and before in (Kind.FORWARD, Kind.INVERSE) and after in (Kind.BASE, Kind.POINT):
        lead = max(lead, 1)  # these take the second column at once
    adders = depth - 1 if after is Kind.INVERSE and before is not after else 0  # see `ALE`
    return max(depth * lead, adders)


def beat_layout(geometry: Geometry) -> data.StructLayout:
    """What travels beside a row.

    Members
    -------
    valid
        There is a beat in this cycle. Without it, the rest means nothing.
    tag
        That of its instruction.
    kind
        Its `Kind`.
    mode
        The ALEs' `Mode`, for a pointwise beat.
    target
        Where its results go.
    tabled
        A pointwise beat takes its w from the twiddles.
    odd
        It is the second beat of a base case.
    half
        With radix 2, the one ALE takes a row's two lanes in turn, and this is the second.
    twiddle
        An address among one modulus's twiddles.
    last
        It ends its pass.
    """
    return data.StructLayout(
        {
            "valid": 1,
            "tag": TAG,
            "kind": Kind,
            "mode": Mode,
            "target": geometry.access,
            "tabled": 1,
            "odd": 1,
            "half": 1,
            "twiddle": range(8 * geometry.rows),
            "last": 1,
        }
    )


def is_transform(beat: data.View) -> Value:
    return (beat.kind == Kind.FORWARD) | (beat.kind == Kind.INVERSE)
