"""What the simulators offer beyond a board."""

from abc import abstractmethod

from ..errors import DeviceError
from .base import Backend

STALL_LIMIT = 1 << 20  # cycles for which a program may leave its input waiting


def stalled() -> DeviceError:
    return DeviceError(f"the core took nothing from its open stream in {STALL_LIMIT:,} cycles")


class Simulation(Backend):
    """Runs a core with probes, and can record them."""

    @abstractmethod
    def record(self, mask: int) -> None:
        """From now on, keep the probes of each cycle in which one of these bits has changed."""

    @abstractmethod
    def recorded(self) -> list[int]:
        """Stop recording, and return what was kept."""
