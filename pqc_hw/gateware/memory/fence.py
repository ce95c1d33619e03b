"""Letting a command begin before its inputs are in the window, and its outputs leave before its
end."""

from collections.abc import Sequence
from typing import Any

from amaranth import Module, Signal, Value
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out

from ...config import Config
from ..lib.expressions import at_least
from ..lib.streams import fires
from .buffer import WORD_ADDRESS

EARLY = wiring.Signature(
    {
        "filling": Out(1),
        "frontier": Out(WORD_ADDRESS),
        "sharing": Out(1),
        "written": In(stream.Signature(WORD_ADDRESS, always_ready=True)),
    }
)
"""A DMA's use of the window during a command, from its side. Without one, leave the outputs low.

Members
-------
filling
    The window takes writes, and the command waits for each word from `frontier` on. It may rise
    only in the cycle after a command.
frontier
    The word that is being written. It must not fall while `filling`, so that no word changes once
    the command could have read it.
sharing
    Lets it read the window during a queued program, a key generation or an encapsulation.
written
    Pulses with each word that such a command has just written.
"""


def keeps_pace(config: Config) -> bool:
    """Whether the core is fast enough for bursts and a fence to be worth their logic."""
    return config.buffer_width == 64 and config.codec_lanes > 1


def fence(m: Module, early: Any, words: int, engine: Any, buffer: Any, address: Value) -> None:
    """Holds up a stream that is connected already, while its word of the window is still to come.

    The verdict is a register, so accesses pass in every other cycle meanwhile: as fast as a bus of
    32 bits brings them.
    """
    used = (words - 1).bit_length()
    arrived = at_least(address, words) | (address[:used] < early.frontier)
    held = Signal()
    m.d.sync += held.eq(early.filling & ~(engine.valid & ~fires(engine) & arrived))
    with m.If(held):
        m.d.comb += [buffer.valid.eq(0), engine.ready.eq(0)]


def report(m: Module, early: Any, writes: Sequence[Any], shared: Value) -> None:
    """Drives `written` from the engines' `writes`."""
    m.d.sync += [early.written.valid.eq(0), early.written.payload.eq(0)]
    for write in writes:
        with m.If(fires(write) & shared):
            m.d.sync += [early.written.valid.eq(1), early.written.payload.eq(write.payload.addr)]
