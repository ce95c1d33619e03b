"""The processor."""

from typing import Any

from amaranth import Module, ResetInserter, Signal
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..compiler.rom import build
from ..config import Config
from ..hostmap.registers import constants
from ..isa.buffer import MemoryMap
from ..isa.status import Fault, Want
from ..params import N
from .control.interface import CONTROL
from .control.interpreter import Interpreter
from .control.queue import InstructionQueue
from .control.supervisor import Supervisor
from .control.wiper import Wiper
from .datapath import Datapath
from .entropy.health import NOISE
from .entropy.seeder import Seeder
from .guard.guard import Guard
from .lib.streams import BYTES
from .masking.trivium import Trivium
from .memory.buffer import Buffer
from .memory.fence import EARLY, fence, keeps_pace, report
from .memory.shared_buffer import SharedBuffer
from .memory.window import BUFFER_PORT, Window
from .sequential.datapath import SequentialDatapath
from .sequential.interpreter import SequentialInterpreter


def noise_port(present: bool) -> dict[str, wiring.Member]:
    """The member that a core with `entropy` has, and so each component around it."""
    return {"noise": In(NOISE)} if present else {}


def has_noise(core: wiring.Component) -> bool:
    return "noise" in core.signature.members


def pass_noise(m: Module, outer: wiring.Component, inner: wiring.Component) -> None:
    if has_noise(outer):
        connect(m, flipped(outer.noise), inner.noise)


def _add_shares(
    m: Module,
    memory: MemoryMap,
    datapath: Any,
    wiper: Wiper,
    seeder: Seeder,
    samples: Any,
    guard: Guard | None,
) -> Any:
    """The masks and the shared buffer. Returns the wiper's other writes, and those of `samples`."""
    masks = Trivium(len(datapath.masks.payload))
    m.submodules.masks = ResetInserter(seeder.port.zeroize)(masks)
    m.submodules.shared_buffer = buffer = SharedBuffer(
        range(memory.public // 8, memory.end // 8), 2, parity=bool(guard)
    )
    connect(m, seeder.mask_seed, masks.seed)
    connect(m, datapath.shared, buffer.port)
    for write, port in zip((wiper.write, samples), buffer.i, strict=True):
        connect(m, write, port)
    m.d.comb += [each.masks.payload.eq(masks.o.payload) for each in (datapath, buffer)]
    # The datapath is reset a cycle after the masks, and a step then would outlast a zeroize.
    m.d.comb += masks.o.ready.eq(datapath.masks.ready & ~wiper.busy | buffer.masks.ready)
    m.d.comb += buffer.wiping.eq(wiper.busy)
    if guard:
        guard.watch(buffer.damaged & ~wiper.busy)
        guard.watch_shared(datapath.shared.write)
    return buffer.o


class Core(wiring.Component):
    """The whole processor, with no bus. After a reset it is busy until it has cleared its memories.

    Members
    -------
    registers : In
        A port for each register in the map. A value shows in the same cycle, and a strobe acts at
        the clock edge.
    window : In
        The host's part of the buffer. See `Window.host`. It is closed while the core is busy.
    early : In
        For a DMA: see `EARLY`. Any other host leaves it unconnected.
    input : In
        A stream of `BYTES`, taken only while the status wants it. Each input ends with a piece
        marked `last`, which may be empty.
    output : Out
        Likewise what a program emits or sends. The end of a command withdraws a piece that was not
        taken.
    noise : In
        With `entropy`: the `NOISE` of a physical source, in this clock domain.
    """

    def __init__(self, config: Config) -> None:
        self.config = config
        super().__init__(
            {
                "registers": In(CONTROL),
                "window": In(BUFFER_PORT),
                "early": In(EARLY),
                "input": In(stream.Signature(BYTES)),
                "output": Out(stream.Signature(BYTES)),
            }
            | noise_port(config.entropy)
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        config, rom, registers = self.config, build(self.config), self.registers
        rows = config.slots // config.slot_groups * config.rows if config.instructions.primes else 0
        depths = (engine.depth for engine in config.instructions.engines.values())
        deepest = max(rows, config.queue_depth, N, *depths)
        m.submodules.supervisor = supervisor = Supervisor(rom, config)
        m.submodules.wiper = wiper = Wiper(rom.memory, deepest)
        m.submodules.window = window = Window(config.window_bytes // 8)
        guard = None
        if config.fault_resistance:
            guard = Guard(m, rom, config, supervisor, wiper, deepest)
        control: Any = guard or supervisor

        interpreter: Any
        datapath: Any
        if config.sequential:
            interpreter = SequentialInterpreter(config, rom.words, rom.memory)
            datapath = SequentialDatapath(config)
        else:
            interpreter, datapath = Interpreter(config, rom.words, rom.memory), Datapath(config)
            connect(m, interpreter.scan, datapath.scan)
            m.d.comb += interpreter.unreduced_result.eq(datapath.unreduced_result)
        diverter = guard.divert(len(datapath.reads), len(datapath.writes)) if guard else None
        reads = [wiper.read, *(diverter.buffer_reads if diverter else datapath.reads)]
        writes = [wiper.write, *([diverter.buffer_write] if diverter else datapath.writes)]
        reads.append(window.buffer.read)
        writes.append(window.buffer.write)
        if config.entropy:
            m.submodules.seeder = seeder = Seeder(rom.memory.secret_scratch, config.masking)
            pass_noise(m, self, seeder)
            connect(m, supervisor.seeder, seeder.port)
            m.d.comb += registers.status.entropy.eq(seeder.health)
            writes.append(guard.samples(seeder.write) if guard else seeder.write)
        if config.masking:
            writes[0], writes[-1] = _add_shares(
                m, rom.memory, datapath, wiper, seeder, writes[-1], guard
            )
        m.submodules.buffer = buffer = Buffer(
            rom.memory.public // 8, config.buffer_width, len(reads), len(writes), parity=bool(guard)
        )

        # No register of these outlives a command.
        between_commands = ResetInserter(~control.running)
        m.submodules.interpreter = between_commands(interpreter)
        m.submodules.datapath = between_commands(datapath)

        for initiator, target in zip(reads + writes, [*buffer.reads, *buffer.writes], strict=True):
            connect(m, initiator, target)
        read_targets, write_targets = buffer.reads[1:], buffer.writes[1:]  # of the engines
        if guard and diverter:
            read_targets, write_targets = diverter.reads, diverter.writes
            for initiator, target in zip(
                [*datapath.reads, *datapath.writes], [*read_targets, *write_targets], strict=True
            ):
                connect(m, initiator, target)
            # As a wipe begins, an engine may still read a word that is being cleared.
            guard.watch(buffer.damaged & ~wiper.busy, interpreter.alert, datapath.alert)
        m.d.comb += [window.closed.eq(control.busy), window.filling.eq(self.early.filling)]
        if keeps_pace(config):
            early, words = self.early, config.window_bytes // 8
            for port, target in zip(datapath.reads, read_targets, strict=False):
                fence(m, early, words, port.request, target.request, port.request.payload)
            for port, target in zip(datapath.writes, write_targets, strict=False):
                fence(m, early, words, port, target, port.payload.addr)
            m.d.comb += window.shared.eq(early.sharing & supervisor.shareable)
            report(m, early, datapath.writes, window.shared)
        else:
            m.d.comb += supervisor.held.eq(self.early.filling)
        connect(m, interpreter.engines, datapath.engines)
        connect(m, flipped(self.window), window.host)
        connect(m, flipped(self.input), datapath.input)
        connect(m, datapath.output, flipped(self.output))
        if guard:
            guard.shield_host(datapath.output, self.output, window.buffer.read.response)
        connect(m, flipped(registers.command), control.command)
        connect(m, flipped(registers.control), control.control)
        connect(m, control.start, interpreter.start)
        connect(m, supervisor.wipe, wiper.start)
        connect(m, interpreter.end, control.end)
        connect(m, wiper.engines, interpreter.wipe)
        connect(m, wiper.engines, datapath.wipe)
        m.d.comb += [
            supervisor.argument.eq(registers.argument),
            supervisor.window_refused.eq(window.refused),
            supervisor.wiping.eq(wiper.busy),
            wiper.draft.eq(supervisor.draft),
            interpreter.from_queue.eq(supervisor.from_queue),
            interpreter.flag.eq(datapath.flag),
            interpreter.number.eq(datapath.number),
            datapath.clear_flag.eq(interpreter.clear_flag),
            datapath.modulus.eq(interpreter.modulus),
        ]

        # This fault, like a full queue, does not wait for the engines.
        end = control.end
        with m.If(datapath.fault != Fault.NONE):
            m.d.comb += [end.valid.eq(1), end.payload.fault.eq(datapath.fault)]

        if config.queue_depth:
            m.submodules.queue = queue = InstructionQueue(config.queue_depth)
            connect(m, flipped(registers.queue), queue.push)
            connect(m, interpreter.queue, queue.source)
            connect(m, wiper.queue, queue.wipe)
            m.d.comb += queue.flush.eq(supervisor.flush | wiper.queue.en)
            m.d.comb += registers.queue_level.eq(queue.level)
            with m.If(queue.overflow & supervisor.from_queue):
                m.d.comb += [end.valid.eq(1), end.payload.fault.eq(Fault.QUEUE_FULL)]

        # Were a process to drive a part of the status, Icarus would leave a constant part unknown.
        status, want, wanted_stream = registers.status, Signal(Want), Signal.like(datapath.stream)
        m.d.comb += [getattr(registers, r.name).eq(value) for r, value in constants(config).items()]
        m.d.comb += [
            status.busy.eq(control.busy),
            status.refused.eq(supervisor.refused),
            status.want.eq(want),
            status.stream.eq(wanted_stream),
            status.fault.eq(guard.fault if guard else supervisor.fault),
            registers.result.eq(supervisor.result),
            registers.verdict.eq(guard.repeater.verdict if guard else 0),
            registers.cycles.eq(supervisor.cycles),
            registers.clear_cycles.eq(wiper.cycles),
        ]
        with m.If(control.running):
            with m.If(datapath.wants_input):
                m.d.comb += [want.eq(Want.INPUT), wanted_stream.eq(datapath.stream)]
            with m.Elif(self.output.valid):
                m.d.comb += want.eq(Want.OUTPUT)
            with m.Elif(interpreter.starved):
                m.d.comb += want.eq(Want.INSTRUCTIONS)
        return m
