"""Running one command on a core: fill the window, start, serve its requests, read the results."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from threading import RLock

from ..backends.base import Backend
from ..config import Config
from ..errors import ConfigError, DeviceError, Error, InputError, InvalidKeyError, ProgramError
from ..isa import registers as regs
from ..isa.assembler import Region
from ..isa.registers import Fault, KeySource, Want
from .keys import KeptKey
from .progress import Progress, reporting

# Beyond the cycle counter's range, so that a message of any length can be streamed in.
BUILT_IN_LIMIT = 1 << 32

_SAME_KEY = regs.COMMAND.pack(key_source=KeySource.SAME)

_ERRORS: dict[Fault, type[Error]] = {
    Fault.UNSUPPORTED: ConfigError,
    Fault.KEY_SLOT: InputError,
    Fault.PUBLIC_KEY: InvalidKeyError,
    Fault.PRIVATE_KEY: InvalidKeyError,
    Fault.ATTEMPTS: InvalidKeyError,
    Fault.ABORTED: DeviceError,
}


@dataclass(frozen=True)
class Run:
    """What the core reported about a command."""

    algorithm: str
    operation: str
    cycles: int | None
    """From start to done, by the core's counter. The model counts none."""
    result: int
    """The operand of `halt`. After signing, the number of attempts."""


@dataclass(frozen=True, repr=False)  # it holds secrets
class Job:
    algorithm: str
    operation: str
    command: int
    argument: int = 0
    inputs: Mapping[Region, bytes] = field(default_factory=dict)
    outputs: Sequence[Region] = ()
    secrets: Sequence[Region] = ()  # wiped afterwards, whatever happens
    streams: Sequence[Iterable[bytes]] = ()  # each is iterated whenever the core asks for it
    program: Sequence[int] = ()
    limit: int = BUILT_IN_LIMIT  # cycles
    kept: KeptKey | None = None  # its public key, if the core may use what it expanded before

    def __str__(self) -> str:
        return f"{self.algorithm} {self.operation}"


@dataclass(frozen=True, repr=False)
class Outcome:
    run: Run
    outputs: list[bytes]
    emitted: bytes


class Device:
    """One core. It knows the register map, and nothing of the algorithms."""

    def __init__(self, backend: Backend, config: Config, progress: Progress | bool = False) -> None:
        self.config = config
        self.last_run: Run | None = None
        self._open: Backend | None = backend
        self._progress = progress
        self._lock = RLock()
        self._in_use = False
        self._kept: KeptKey | None = None  # that of the last command
        self._elapsed = 0
        self._settle()

    @property
    def backend(self) -> Backend:
        if self._open is None:
            raise DeviceError("the accelerator is closed")
        return self._open

    @contextmanager
    def _turn(self, describe: Callable[[], str]) -> Iterator[None]:
        """Other threads wait. This one, back through a message's `read`, would wait for ever."""
        with self._lock:
            if self._in_use:
                raise DeviceError("the accelerator was called from inside one of its own calls")
            self._in_use = True
            try:
                with reporting(describe, self._progress):
                    yield
            finally:
                self._in_use = False

    def close(self) -> None:
        with self._turn(lambda: "close"):
            if self._open is not None:
                self._open.close()
                self._open = None

    def zeroize(self) -> int:
        """Returns the cycles that the clearing took."""
        with self._turn(lambda: "zeroize"):
            self.backend.write(regs.ARGUMENT, 0)
            self.backend.write(regs.CONTROL, regs.CONTROL.pack(zeroize=1))
            self._settle()
            return self.backend.read(regs.CLEAR_CYCLES)

    def execute(self, job: Job) -> Outcome:
        with self._turn(lambda: f"{job}: cycle {self._elapsed:,}"):
            backend = self.backend
            if job.kept and job.kept == self._kept:
                # The key is still written, since the core decides whether it needs it.
                job = replace(job, command=job.command | _SAME_KEY)
            self.last_run, self._kept, self._elapsed = None, None, 0
            try:
                for region, data in job.inputs.items():
                    data = bytes(region.address % 8) + data
                    backend.write_window(region.address & -8, data + bytes(-len(data) % 8))
                fault, emitted = self._run(job)
                cycles = backend.read(regs.CYCLES) if backend.counts_cycles else None
                run = Run(job.algorithm, job.operation, cycles, backend.read(regs.RESULT))
                if fault:
                    raise _ERRORS.get(fault, ProgramError)(f"{job}: {fault.description}")
                self.last_run, self._kept = run, job.kept
                return Outcome(run, [self._read(region) for region in job.outputs], emitted)
            finally:
                for region in job.secrets:
                    backend.write_window(region.address, bytes(region.end - region.address))

    def _read(self, region: Region) -> bytes:
        return self.backend.read_window(region.address, region.end - region.address)[: region.size]

    def _status(self) -> dict[str, int]:
        return regs.STATUS.unpack(self.backend.read(regs.STATUS))

    def _settle(self) -> None:
        """Wait while the core clears itself."""
        for _ in range(0, BUILT_IN_LIMIT, self.backend.patience):
            self.backend.wait(self.backend.patience)
            if not self._status()["busy"]:
                return
        raise DeviceError("the core did not finish clearing itself")

    def _run(self, job: Job) -> tuple[Fault, bytes]:
        try:
            return self._serve(job)
        except BaseException:
            # A failed read of the message, a time-out or Ctrl-C must not leave the core busy.
            self.backend.write(regs.CONTROL, regs.CONTROL.pack(abort=1))
            self._settle()
            raise

    def _serve(self, job: Job) -> tuple[Fault, bytes]:
        backend = self.backend
        queued = self._fill_queue(job.program, 0)
        backend.write(regs.ARGUMENT, job.argument)
        backend.write(regs.COMMAND, job.command)
        emitted = bytearray()
        patience = min(backend.patience, job.limit + 1)
        waited = 0  # stands in for the counter where there is none, or it has stopped
        while True:
            backend.wait(patience)
            status = self._status()
            if not status["busy"]:
                break
            match status["want"]:
                case Want.INPUT if status["stream"] < len(job.streams):
                    self._send(job.streams[status["stream"]])
                case Want.INPUT:
                    raise ProgramError(f"{job}: stream {status['stream']} was not declared")
                case Want.OUTPUT:
                    piece = backend.receive(backend.patience)
                    emitted += piece
                    waited += len(piece) // 8
                case Want.INSTRUCTIONS if queued < len(job.program):
                    queued = self._fill_queue(job.program, queued)
                case Want.INSTRUCTIONS:
                    raise ProgramError(f"{job}: ran past its last instruction without a `halt`")
                case _:
                    waited += patience
            waited += 1  # a loop of requests must end too
            self._elapsed = backend.read(regs.CYCLES)
            if max(waited, self._elapsed) > job.limit:
                raise DeviceError(f"{job}: not finished after {job.limit:,} cycles, so aborted")
        if len(job.program) > self.config.queue_depth:
            # The program may have ended while more of it was being written.
            backend.write(regs.CONTROL, regs.CONTROL.pack(flush=1))
        return Fault(status["fault"]), bytes(emitted)  # type: ignore[call-arg]

    def _fill_queue(self, program: Sequence[int], queued: int) -> int:
        """Returns how much of the program has been queued by now."""
        if not program:
            return 0
        room = self.config.queue_depth - self.backend.read(regs.QUEUE_LEVEL)
        for word in program[queued : queued + room]:
            self.backend.write(regs.QUEUE, word)
        return min(queued + room, len(program))

    def _send(self, stream: Iterable[bytes]) -> None:
        pieces = _slices(stream, self.backend.patience)
        piece = next(pieces, b"")
        for following in pieces:
            self.backend.send(piece, last=False)
            self._elapsed = self.backend.read(regs.CYCLES)
            piece = following
        self.backend.send(piece, last=True)


def _slices(stream: Iterable[bytes], size: int) -> Iterator[bytes]:
    """The stream in pieces of `size` bytes, so that the cycles do not depend on how it was cut."""
    pending = b""
    for chunk in stream:
        pending += chunk
        whole = len(pending) - len(pending) % size
        yield from (pending[start : start + size] for start in range(0, whole, size))
        pending = pending[whole:]
    if pending:
        yield pending
