"""When the array can take an instruction, and when it ends it."""

from ....compiler.costs import Timeline
from ....compiler.dependencies import Step
from ....config import Config
from .beat import Kind, gap, latency, retires_early

_Pass = tuple[int, int, Step]  # when it may begin, how many of its transform are left, and which


class ArrayTimeline(Timeline):
    """A transform's later passes go before new instructions, and a change of kind costs a gap."""

    _kind = Kind.POINT
    _passes: tuple[_Pass, ...] = ()

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        layers, depth = config.radix.bit_length() - 1, config.ale_depth
        self._latencies = {kind: latency(kind, layers, depth) for kind in Kind}
        early = {Kind.BASE: 2, Kind.POINT: 2} if retires_early(config) else {}
        self._tails = self._latencies | early  # from the last beat to the retirement
        self._gaps = {(a, b): gap(a, b, layers, depth) for a in Kind for b in Kind}
        self._rounds = 8 // layers

    @staticmethod
    def _kind_of(step: Step) -> Kind:
        return getattr(step.instruction.definition.gateware, "kind", Kind.POINT)

    def _catch_up(self, until: float, note: bool = False) -> tuple[int, Kind, tuple[_Pass, ...]]:
        """`free`, the kind and the waiting passes, after those that a new instruction yields to."""
        free, kind, passes = self.free, self._kind, self._passes
        while passes and passes[0][0] <= max(free, until):
            (ready, left, step), passes = passes[0], passes[1:]
            before, kind = kind, self._kind_of(step)
            free = max(ready, free + self._gaps[before, kind]) + self._config.rows
            if left > 1:
                passes = (*passes, (free + self._latencies[kind], left - 1, step))
            elif note:
                step.end = free + self._tails[kind]
        return free, kind, passes

    def earliest(self, step: Step, ready: int) -> int:
        free, kind, _ = self._catch_up(ready)
        return max(ready, free + self._gaps[kind, self._kind_of(step)])

    def _run(self, step: Step, ready: int) -> None:
        config = self._config
        _, _, self._passes = self._catch_up(ready)
        self._kind = kind = self._kind_of(step)
        if kind in (Kind.FORWARD, Kind.INVERSE):
            self.free, step.work = step.start + config.rows, self._rounds * config.rows
            self._passes += ((self.free + self._latencies[kind], self._rounds - 1, step),)
        else:
            beats = (2 if kind is Kind.BASE else 1) * (2 if config.radix == 2 else 1)
            reads = -(-len(step.instruction.reads) // config.slot_groups)
            step.work = config.rows * (beats + reads - 1)
            self.free = step.start + step.work
            step.end = self.free + self._tails[kind]
        self._catch_up(float("inf"), note=True)
