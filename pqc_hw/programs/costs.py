"""Estimates of what instructions cost. They steer the scheduler; no figure comes from them."""

from dataclasses import dataclass

from ..config import KECCAK_CYCLES, Config
from ..isa.encodings import Distribution, Filter, Format
from ..isa.instruction import Instruction
from ..isa.table import Engine
from ..params import SHAKE256, N

_HANDOVER = 6  # cycles from one instruction's end to the start of one that waited for it


@dataclass(frozen=True)
class Cost:
    busy: int  # cycles until the engine can start another instruction
    latency: int  # cycles until the result can be used


def cost(instruction: Instruction, config: Config) -> Cost:
    match instruction.definition.engine:
        case Engine.HASH:
            return _hash_cost(instruction, config)
        case Engine.ARRAY:
            return _array_cost(instruction.mnemonic, config)
        case Engine.CODEC:
            busy = _codec_cycles(instruction, config) + _HANDOVER
            return Cost(busy, busy + 2)
    return Cost(0, 0)


def _hash_cost(instruction: Instruction, config: Config) -> Cost:
    permutation = KECCAK_CYCLES[config.keccak]
    if isinstance(kind := instruction.values.get("variant"), Filter):
        blocks = -(-kind.budget // kind.xof.rate)
        drain = N // config.filter_lanes
        if kind.distribution is Distribution.SIB:
            drain += kind.parameter + 16
        elif kind.distribution is Distribution.UR:
            drain = drain * 5 // 4
        busy = max(blocks * permutation, drain + 2 * _HANDOVER)
        return Cost(busy, busy + permutation + 2 * _HANDOVER)
    size = instruction.values.get("size", 0)
    if instruction.mnemonic.startswith("absorb"):
        busy = max(size * permutation // SHAKE256.rate, size // 8) + _HANDOVER
        return Cost(busy, busy)
    return Cost(permutation, 2 * permutation + size // 8)


def _array_cost(mnemonic: str, config: Config) -> Cost:
    columns = config.radix.bit_length() - 1
    if mnemonic in ("ntt", "intt"):
        passes = 8 // columns
        return Cost(
            passes * config.rows, passes * (config.rows + columns * config.ale_depth + _HANDOVER)
        )
    steps = 2 if mnemonic.startswith("base") else 1
    busy = steps * config.rows * (2 if config.radix == 2 else 1)
    return Cost(busy + 2, busy + steps * config.ale_depth + 2 * _HANDOVER)


def _codec_cycles(instruction: Instruction, config: Config) -> int:
    if {"a", "d"} & instruction.values.keys():
        form = instruction.values.get("variant")
        words = (
            form.size // 8 if isinstance(form, Format) and "address" in instruction.values else 0
        )
        return (
            max(N // config.codec_lanes, 2 * config.rows, words * 64 // config.buffer_width)
            + _HANDOVER
        )
    return 50 if "row" in instruction.values else 3
