"""Running a user's own program through the instruction queue."""

from collections.abc import Iterable, Mapping
from contextlib import suppress

from ..config import Config
from ..errors import ConfigError, InputError, ProgramError
from ..isa.assembler import EMITTED, Program
from ..isa.instruction import Instruction
from ..isa.operands import Target
from ..isa.registers import COMMAND, Algorithm
from .arguments import Message, chunks, octets
from .device import Device, Job


def _decoded(program: Program) -> list[Instruction]:
    """The instructions that the table knows. The core itself judges the rest."""
    instructions = []
    for word in program.words:
        with suppress(ProgramError):
            instructions.append(Instruction.decode(word))
    return instructions


def _check_fit(program: Program, instructions: list[Instruction], config: Config) -> None:
    if not config.queue_depth:
        raise ConfigError("this Config has a queue_depth of 0, so it runs only built-in programs")
    for name, region in {**program.inputs, **program.outputs}.items():
        if region.end > config.window_bytes:
            raise ProgramError(
                f"{name!r} ends at byte {region.end}, beyond the window of {config.window_bytes}"
            )
    operands = (operand for each in instructions for operand in each.definition.operands)
    if len(program.words) > config.queue_depth and any(isinstance(op, Target) for op in operands):
        raise ProgramError(
            f"a program with branches must fit the queue of {config.queue_depth} instructions, "
            f"but this one has {len(program.words)}"
        )


def _stream(name: str, data: Message) -> Iterable[bytes]:
    """Bytes can be asked for more than once; a file is read on from where it stands."""
    what = f"input {name!r}"
    return chunks(data, what) if hasattr(data, "read") else [octets(data, what)]


def run(
    device: Device, program: Program, inputs: Mapping[str, Message], argument: int, limit: int
) -> dict[str, bytes]:
    instructions = _decoded(program)
    _check_fit(program, instructions, device.config)
    declared = [*program.inputs, *program.streams]
    if missing := [name for name in declared if name not in inputs]:
        raise InputError(f"the program needs the input {missing[0]!r}")
    if unknown := [name for name in inputs if name not in declared]:
        known = ", ".join(declared) or "none"
        raise InputError(f"the program has no input {unknown[0]!r}; its inputs are: {known}")

    job = Job(
        "program",
        "run",
        COMMAND.pack(algorithm=Algorithm.PROGRAM),
        argument,
        inputs={
            region: octets(inputs[name], f"input {name!r}", region.size)
            for name, region in program.inputs.items()
        },
        outputs=list(program.outputs.values()),
        streams=[_stream(name, inputs[name]) for name in program.streams],
        program=program.words,
        limit=limit,
    )
    outcome = device.execute(job)
    outputs = dict(zip(program.outputs, outcome.outputs, strict=True))
    if any(instruction.mnemonic in ("emit", "send") for instruction in instructions):
        outputs[EMITTED] = outcome.emitted
    return outputs
