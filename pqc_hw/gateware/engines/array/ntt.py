"""The NTT as a block of its own."""

from amaranth import Module, Mux
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ....isa.definition import ARRAY
from ....isa.instruction_set import InstructionSet, built_in
from ....isa.unit import Unit
from ...lib.arguments import require
from ...lib.expressions import at_least
from ...lib.streams import fires
from ...memory.geometry import Geometry
from ...memory.polynomials import PolynomialMemory
from ...memory.rows import RowReader, RowWriter, coefficients
from ...op import OpLayout
from ...tech.rom import LogicRoms
from .array import ALEArray
from .instructions import intt, ntt
from .unit import ENGINE


class NTT(wiring.Component):
    """The NTT of FIPS 203 (q = 3329) or FIPS 204 (q = 8380417), and its inverse.

    `radix` (2, 4 or 16) gives 1, 4 or 32 butterflies, and `depth` (2 to 7) is their latency.

    `lanes` is 1, 2, 4, 8 or 16, and at most `radix`. Lane 0 has the lowest index. With a `depth` of
    5, and a `radix` and `lanes` of (2, 1), (4, 2) or (16, 8), both ports move a transfer per cycle.
    The first output then comes 1102, 318 or 86 cycles after the last input.

    The twiddles are a case statement or, if built for an Amaranth platform, a memory.

    Members
    -------
    i : In
        A stream. A polynomial is 256 / `lanes` transfers, whose `lanes` are coefficients modulo q
        in the FIPS order. The `inverse` bit of its last transfer picks the direction. The next
        polynomial is taken once the result has left.
    o : Out
        A stream of the result in the same order, scaled if inverse, with `last` on its end.
    """

    def __init__(self, q: int, *, radix: int = 4, lanes: int = 1, depth: int = 5) -> None:
        require("q", q, built_in().primes)
        require("radix", radix, (2, 4, 16))
        require("lanes", lanes, [n for n in (1, 2, 4, 8, 16) if n <= radix])
        require("depth", depth, range(2, 8))
        self._q, self._lanes, self._depth = q, lanes, depth
        self._geometry = Geometry(radix, q.bit_length(), slots=1)
        payload = data.StructLayout(
            {"lanes": data.ArrayLayout(q.bit_length(), lanes), "inverse": 1}
        )
        super().__init__(
            {"i": In(stream.Signature(payload)), "o": Out(coefficients(q.bit_length(), lanes))}
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        g = self._geometry
        m.submodules.writer = writer = RowWriter(g, self._lanes)
        m.submodules.reader = reader = RowReader(g, self._lanes)
        unit = Unit(
            name="ntt", engine=ENGINE, instructions=(ntt, intt), rings=(built_in().ring(self._q),)
        )
        op = OpLayout.of_engine(InstructionSet([unit], plain=False), ARRAY)
        array = ALEArray(op, g, self._depth, "none")
        # Only an FPGA platform is sure to keep a memory's initial contents.
        m.submodules.array = array if platform else LogicRoms(array)
        m.submodules.memory = memory = PolynomialMemory(g, groups=1, reads=2, shared_writes=1)
        connect(m, reader.port, memory.reads[0])
        connect(m, array.operands[0], memory.reads[1])
        connect(m, array.results, memory.write)
        connect(m, writer.port, memory.shared_writes[0])
        connect(m, reader.o, flipped(self.o))

        issue, q = array.engine.issue, self._q
        for reduced, x in zip(writer.i.payload.lanes, self.i.payload.lanes, strict=True):
            m.d.comb += reduced.eq(Mux(at_least(x, q), x - q, x))  # a lane holds less than 2 q
        # The array retires a cycle before its last write.
        m.d.sync += reader.start.valid.eq(array.engine.retire.valid)
        with m.FSM():
            with m.State("load"):
                m.d.comb += [
                    writer.i.valid.eq(self.i.valid & ~writer.done),
                    self.i.ready.eq(~writer.done),  # nothing else writes, so the writer is ready
                ]
                with m.If(fires(self.i)):
                    code = Mux(self.i.payload.inverse, op.code(intt), op.code(ntt))
                    m.d.sync += issue.payload.code.eq(code)
                with m.If(writer.done):
                    m.next = "issue"
            with m.State("issue"):
                m.d.comb += issue.valid.eq(1)
                with m.If(issue.ready):
                    m.next = "unload"
            with m.State("unload"):
                with m.If(fires(self.o) & self.o.payload.last):
                    m.next = "load"
        return m
