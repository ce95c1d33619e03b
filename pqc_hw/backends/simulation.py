"""What the simulators offer beyond a board."""

from abc import abstractmethod

from .base import Backend


class Simulation(Backend):
    """Runs a core with probes, and can record them."""

    @abstractmethod
    def record(self, mask: int) -> None:
        """From now on, keep the probes of each cycle in which one of these bits has changed."""

    @abstractmethod
    def recorded(self) -> list[int]:
        """Stop recording, and return what was kept."""
