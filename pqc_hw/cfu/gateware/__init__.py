"""The unit's gateware."""

from .unit import Cfu

__all__ = ["Cfu"]
