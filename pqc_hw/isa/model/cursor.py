"""What the codec's instructions on strings of bits mean."""

from ...params import FALCON_Q
from ..encodings import Coding


class Cursor:
    """A place in `data`, whose bytes each begin with their highest bit.

    Going past the end is `bad`, reads zeros, and leaves the cursor at the end.
    """

    def __init__(self, data: bytes, position: int) -> None:
        self._bits, self._end = int.from_bytes(data, "big"), 8 * len(data)
        self.bad = False
        self._move(position)

    def _move(self, position: int) -> None:
        self.bad |= position > self._end
        self.position = min(position, self._end)

    def read(self, width: int) -> int:
        value = (self._bits << width >> self._end - self.position) % (1 << width)
        self._move(self.position + width)
        return value

    def skip_zeros(self, byte: int) -> int:
        """Returns how many bits there were."""
        possible = self.position <= 8 * byte <= self._end
        count = 8 * byte - self.position if possible else 0
        if self.read(count) or not possible:
            self.bad = True
        return count

    def coefficient(self, coding: Coding) -> int:
        match coding:
            case Coding.KEY:
                value = self.read(14)
                self.bad |= value >= FALCON_Q
            case Coding.POINT:  # Falcon algorithm 3
                while (value := self.read(16)) >= 5 * FALCON_Q:
                    pass
            case Coding.COMPRESSED:  # Falcon algorithm 18
                negative, low = self.read(1), self.read(7)
                high = next((zeros for zeros in range(16) if self.read(1)), None)
                value = 0 if high is None else (high << 7 | low) * (-1 if negative else 1)
                self.bad |= high is None or (negative == 1 and value == 0)
        return value % FALCON_Q
