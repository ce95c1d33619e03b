"""When the codec can take an instruction, and when it ends it."""

from ....compiler.costs import Timeline
from ....compiler.dependencies import Step
from ....isa.encodings import Format
from ....params import N
from ...op import among
from . import instructions as ins

_WORD_FETCH, _ROW_FETCH = 2, 3  # cycles that are hidden if an instruction is offered early


def _setting(step: Step) -> tuple[object, ...]:
    values = step.instruction.values
    return step.instruction.mnemonic, values.get("variant"), values.get("value")


def _latency(step: Step) -> int:
    """The cycles that an instruction on a polynomial takes beyond its transfers."""
    return 9 if among(ins.pack, ins.compare)(step.instruction.definition) else 7


class CodecTimeline(Timeline):
    def earliest(self, step: Step, ready: int) -> int:
        """Its start may overlap the last one's end, wholly if the two are alike."""
        definition, overlap = step.instruction.definition, 0
        if self.latest and self._config.overlap:
            if _setting(step) == _setting(self.latest[-1]) and among(*ins.POLYNOMIAL)(definition):
                overlap = _latency(step)
            elif "a" in definition.reads:
                overlap = _ROW_FETCH
            elif "address" in definition.reads and not definition.cycles:
                overlap = _WORD_FETCH
        return max(ready, self.free - overlap)

    def _run(self, step: Step, ready: int) -> None:
        config, values, latency = self._config, step.instruction.values, 0
        if cycles := step.instruction.definition.cycles:
            step.work = cycles
        elif "a" in values or "d" in values:
            packed = isinstance(values.get("variant"), Format) and "address" in values
            words = step.instruction.size // 8 if packed else 0
            step.work = max(N // config.codec_lanes, 2 * config.rows, words * self._word)
            latency = _latency(step)
        else:
            step.work = 2 + values.get("size", 0) // 8 * self._word
            latency = "address" in step.instruction.reads
        step.end = self.free = step.start + step.work + latency
