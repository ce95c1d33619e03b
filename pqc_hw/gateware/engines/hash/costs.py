"""When the hash engine can take an instruction, and when it ends it."""

from functools import cache

from ....compiler.costs import Timeline
from ....compiler.dependencies import Step
from ....config import KECCAK_CYCLES, Config
from ....isa.definition import Rule
from ....isa.encodings import Filter
from ....params import SHAKE256, N
from .distributions import IN_BALL

_WORD_CYCLES = {"sliced": (8, 4), "lane-serial": (16, 16)}  # into such a sponge, and out of it
_FETCH = 2  # cycles from an issue to the first word of the buffer
_PAD = 3  # from the last word to the permutation
_FILTER = 5  # from the last candidate to the sample's end
_TRAIL = 3  # of those, the ones in which the next sample may be filtered


@cache
def _drains(kind: Filter, lanes: int, word: int) -> tuple[int, ...]:
    """The mean cycles in which a filter takes each block of its budget."""
    rate = kind.xof.rate
    if kind.distribution is IN_BALL:
        return (13 + kind.parameter * 9 // 8 + N // lanes,)
    candidates = range(0, 1 << kind.width, max(1, (1 << kind.width) // N))
    accepted = sum(kind.distribution.model(kind, bits) is not None for bits in candidates)
    needed = N * kind.width / 8 * len(candidates) / max(1, accepted)
    per_byte = max(word / 8, 8 / kind.width / lanes)
    parts = (min(rate, max(0, needed - start)) for start in range(0, kind.budget, rate))
    return tuple(round(part * per_byte) for part in parts)


class HashTimeline(Timeline):
    """Three stages overlap: filling a block, permuting one, and draining one."""

    _can_fill = _can_permute = _can_drain = _can_filter = _ended = 0
    _filled, _rate = 0, SHAKE256.rate

    def __init__(self, config: Config) -> None:
        super().__init__(config)
        self._permutation = KECCAK_CYCLES[config.keccak]
        self._in, self._out = _WORD_CYCLES.get(config.keccak, (1, 1))

    def _run(self, step: Step, ready: int) -> None:
        values, setup = step.instruction.values, step.setup.values if step.setup else {}
        before, size = max(step.start, self._ended), values.get("size", 32)
        if isinstance(kind := values.get("variant"), Filter):
            self._rate, lanes = kind.xof.rate, self._config.filter_lanes
            fed = self._fill(step.start + _FETCH, setup.get("size", 0))
            clearing = N // lanes * (kind.distribution is IN_BALL)
            drains = _drains(kind, lanes, self._out)
            taker = max(fed, self._can_filter) + 1 + clearing
            step.end = self._squeeze(fed, drains, taker) + _FILTER
            step.work = max(len(drains) * self._permutation, sum(drains))
        else:
            self._rate = setup["variant"].rate if setup else self._rate
            if Rule.ENDS_HASH in step.instruction.definition.rules:
                fed, word = step.start, max(self._word, self._out)
                parts = (min(self._rate, size - n) for n in range(0, max(1, size), self._rate))
                step.end = self._squeeze(fed, tuple(n // 8 * word for n in parts), self._ended)
                step.work = step.end - before
            else:
                reads = "address" in values
                fed = self._fill(step.start + (_FETCH if reads else 2), size, step.source)
                step.end, step.work = max(fed + 2, self._ended + 1), fed - step.start
        self.free, self._ended = max(fed, self._can_filter - 1), step.end
        self._can_filter = step.end - _TRAIL * isinstance(kind, Filter)

    def _fill(self, time: int, size: int, source: Step | None = None) -> int:
        """Absorb from `time` on, behind `source`. Returns when the last word has been read."""
        last, pace = 0, 0.0  # when the last byte can be read, and the cycles for each
        if source:
            last, pace = (
                min(source.end, time + 2 * source.work) + _FETCH,
                source.work / max(1, size),
            )
        word, time = max(self._word, self._in), max(time, self._can_fill)
        while self._filled + size >= self._rate:
            size -= self._rate - self._filled
            full = max(time + (self._rate - self._filled) // 8 * word, last - int(size * pace))
            time, self._filled = self._permute(full + 2) - 1, 0
        self._filled += size
        return max(time + size // 8 * word, last)

    def _permute(self, full: int) -> int:
        start = max(full, self._can_permute)
        self._can_fill, self._can_permute = start - 1, start + self._permutation
        return start

    def _squeeze(self, fed: int, drains: tuple[int, ...], taker: int) -> int:
        """Returns when the output has been taken, by one that is ready for it at `taker`."""
        copied, self._filled = self._permute(max(fed, self._can_fill) + _PAD), 0
        for drain in drains:
            copied = max(copied + self._permutation, self._can_drain)
            taker = max(copied + 1, taker) + drain
            self._can_drain = taker - 2  # the filter holds the last word
        self._can_permute = copied
        return taker
