"""The places where a core can run."""

from ..config import Config
from ..errors import InputError
from .base import Backend

BACKENDS = ("auto", "pysim", "verilator", "model", "serial:PORT")
SERIAL = "serial:"


def is_board(name: str) -> bool:
    """Whether the core is built already, and so has a Config of its own."""
    return isinstance(name, str) and name.startswith(SERIAL)


def resolve(name: str) -> str:
    """The backend that `name` selects here. `auto` is always gateware, never the model."""
    if name not in BACKENDS and not is_board(name):
        raise InputError(f"unknown backend {name!r}; choose from {', '.join(BACKENDS)}")
    if name != "auto":
        return name
    from .verilator import missing_tools

    return "pysim" if missing_tools() else "verilator"


def connect(name: str, config: Config | None = None) -> Backend:
    """A new core: without a `config`, the board's own or else the default one.

    Only the chosen backend is imported, since Amaranth is slow to load.
    """
    if is_board(name):
        from .serial import SerialBackend

        return SerialBackend(name.removeprefix(SERIAL), config)
    config = config or Config()
    match resolve(name):
        case "verilator":
            from .verilator import VerilatorBackend

            return VerilatorBackend(config)
        case "pysim":
            from .pysim import PysimBackend

            return PysimBackend(config)
    from .model import ModelBackend

    return ModelBackend(config)
