"""The three engines around the polynomial memory."""

from typing import Any

from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ..config import Config
from ..isa.registers import Fault
from ..programs.repertoire import repertoire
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


def datapath_ports(moduli: Moduli, reads: int, writes: int) -> dict[str, wiring.Member]:
    """All but those that bring instructions. `reads` and `writes` go to the buffer."""
    return {
        "modulus": In(moduli.shape),
        "flag": Out(1),
        "clear_flag": In(1),
        "fault": Out(Fault),
        "reads": Out(READ_PORT).array(reads),
        "writes": Out(WRITE_PORT).array(writes),
        "input": In(stream.Signature(BYTES)),
        "wants_input": Out(1),
        "stream": Out(4),
        "output": Out(stream.Signature(BYTES)),
        "wipe": In(WIPE),
    }


class Datapath(wiring.Component):
    """`engines` are the hash engine, the array and the codec. The buffer is outside."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._moduli = Moduli(config.moduli, plain=config.logic)
        super().__init__({"engines": In(ENGINE).array(3)} | datapath_ports(self._moduli, 3, 2))

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config = self._config
        geometry = Geometry(config.radix, config.width, config.slots)
        filters, formats = repertoire(config).filters, repertoire(config).formats("pack")
        m.submodules.hash = hasher = HashEngine(
            geometry, filters, config.filter_lanes, config.keccak
        )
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
