"""The three engines around the polynomial memory."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..config import KECCAK_FOLDS, KECCAK_ROUNDS, Config
from ..isa.encodings import FILTERS, FORMATS
from ..isa.registers import Fault
from ..isa.table import built, moduli_of
from .arith.array import ALEArray
from .arith.moduli import Moduli
from .codec.engine import Codec
from .memory.buffer import READ_PORT, WRITE_PORT
from .memory.geometry import Geometry
from .memory.polynomials import PolynomialMemory
from .memory.ram import WIPE
from .op import ENGINE
from .sampler.engine import HashEngine
from .streams import BYTES


class Datapath(wiring.Component):
    """`engines` are the hash engine, the array and the codec. The buffer is outside."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._moduli = Moduli(config.moduli, plain=config.logic)
        super().__init__(
            {
                "engines": In(ENGINE).array(3),
                "modulus": In(self._moduli.shape),
                "flag": Out(1),
                "clear_flag": In(1),
                "fault": Out(Fault),
                "reads": Out(READ_PORT).array(3),
                "writes": Out(WRITE_PORT).array(2),
                "input": In(stream.Signature(BYTES)),
                "wants_input": Out(1),
                "stream": Out(4),
                "output": Out(stream.Signature(BYTES)),
                "wipe": In(WIPE),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config = self._config
        geometry = Geometry(config.radix, config.width, config.slots)
        filters = {n: each for n, each in enumerate(FILTERS) if built(moduli_of(each), config)}
        formats = {n: each for n, each in enumerate(FORMATS) if built(moduli_of(each), config)}
        keccak = KECCAK_ROUNDS[config.keccak], KECCAK_FOLDS.get(config.keccak, 1)
        m.submodules.hash = hasher = HashEngine(geometry, filters, config.filter_lanes, *keccak)
        m.submodules.array = array = ALEArray(
            geometry, self._moduli, config.ale_depth, config.clock_gating
        )
        m.submodules.codec = codec = Codec(geometry, formats, config.codec_lanes)
        m.submodules.memory = memory = PolynomialMemory(
            geometry, config.slot_groups, reads=1 + len(array.reads), shared_writes=2
        )

        # The codec reads first, since it needs a row only now and then. The array writes first,
        # since its pipeline cannot stall.
        for initiators, targets in (
            (map(flipped, self.engines), [hasher.engine, array.engine, codec.engine]),
            ([codec.rows_in, *array.reads], memory.reads),
            ([array.write, hasher.rows, codec.rows_out], [memory.write, *memory.shared_writes]),
            ([hasher.read, *codec.reads], map(flipped, self.reads)),
            ([hasher.write, codec.write], map(flipped, self.writes)),
            ([flipped(self.wipe)] * 2, [hasher.wipe, memory.wipe]),
        ):
            for initiator, target in zip(initiators, targets, strict=True):
                connect(m, initiator, target)
        connect(m, flipped(self.input), hasher.input)
        connect(m, hasher.output, flipped(self.output))
        m.d.comb += [
            array.modulus.eq(self.modulus),
            codec.q.eq(self._moduli.choose(self.modulus)),
            codec.clear_flag.eq(self.clear_flag),
            self.flag.eq(codec.flag),
            self.fault.eq(codec.fault),
            self.wants_input.eq(hasher.wants_input),
            self.stream.eq(hasher.stream),
        ]
        return m
