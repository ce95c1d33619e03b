"""Estimates of when the engines can take an instruction, and when they end it.

They steer the scheduler, and no figure comes from them. `pqc-hw trace` shows the real times.
"""

from copy import copy

from ..config import Config
from ..isa.definition import CODEC, CONTROL, HASH, IN_FLIGHT
from ..params import N
from .dependencies import Step

_DISPATCH = 2  # cycles from a place in an engine's queue coming free to the issue from it


class Timeline:
    """One engine, as the instructions so far leave it. A shallow copy is independent."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._word = 1 if config.buffer_width == 64 else 64 // config.buffer_width + 1  # cycles
        self.latest: tuple[Step, ...] = ()
        self.free = 0  # when it can take another instruction

    @property
    def room(self) -> int:
        """When its queue has room for another instruction."""
        return self.latest[0].end + _DISPATCH if len(self.latest) == IN_FLIGHT else 0

    def earliest(self, step: Step, ready: int) -> int:
        """When `step` could start, if it has its operands and its place at `ready`."""
        return max(ready, self.free)

    def add(self, step: Step, ready: int) -> None:
        """Give it `step`, and set the times of that."""
        step.start = step.end = self.earliest(step, ready)
        self._run(step, ready)
        self.latest = (*self.latest, step)[-IN_FLIGHT:]

    def _run(self, step: Step, ready: int) -> None:
        step.work = step.instruction.definition.cycles or N
        step.end = self.free = step.start + step.work


class _Control(Timeline):
    room = 0

    def _run(self, step: Step, ready: int) -> None:
        pass


class Timelines:
    """All the engines, idle at first."""

    def __init__(self, config: Config) -> None:
        engines = config.language.engines.items()
        self.of = {name: (engine.timeline or Timeline)(config) for name, engine in engines}
        self.of[CONTROL] = _Control(config)

    def copy(self) -> "Timelines":
        twin = copy(self)
        twin.of = {engine: copy(timeline) for engine, timeline in self.of.items()}
        return twin

    def add(self, step: Step, ready: int) -> None:
        self.of[step.engine].add(step, ready)
        if step.engine in (HASH, CODEC):
            hasher, codec = self.of[HASH], self.of[CODEC]
            if hasher.latest and codec.latest:
                codec.free += self._held_up(codec.latest[-1], hasher.latest[-1])
                codec.latest[-1].end = codec.free

    @staticmethod
    def _held_up(coding: Step, hashing: Step) -> int:
        """The hash engine goes first at the buffer, and leaves the codec the words in between."""
        absorb, start = hashing.instruction, max(coding.start, hashing.start)
        if "address" not in coding.instruction.definition.reads:
            return 0
        wanted = max(8, coding.instruction.size) / 8 / coding.work  # words in a cycle
        if hashing.setup and hashing.setup.mnemonic == "seed":
            meets = wanted >= 0.5 and coding.start <= hashing.start < coding.end
            return hashing.setup.size // 8 * meets
        if absorb.mnemonic != "absorb":
            return 0
        pace = max(0.01, 1 - absorb.size / 8 / hashing.work) / wanted
        shared = min(hashing.start + hashing.work - start, (coding.end - start) / pace)
        return int(shared * (1 - pace)) if shared > 0 and pace < 1 else 0
