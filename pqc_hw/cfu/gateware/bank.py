"""A bank of the register file."""

from amaranth import Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import Out, connect, flipped
from amaranth.utils import exact_log2

from ...gateware.lib.expressions import one_of
from ..table import CLEAR_CYCLES

ROWS = CLEAR_CYCLES
ZEROS = 0  # the row before the registers


class Bank(wiring.Component):
    """A row of zeros and then `registers` rows of 64 bits, which a reset does not clear.

    If `preloaded`, they are a memory, which an FPGA holds in few LUTs. Otherwise they are
    flip-flops, as so small a memory would be on a chip, and only the registers have any.

    Members
    -------
    reads
        An array of Amaranth's read ports. `data` is the row at `addr`, in the same cycle.
    write
        Amaranth's write port. Only zero may be written to a row that is no register.
    """

    def __init__(self, registers: int, reads: int, preloaded: bool) -> None:
        self._registers, self._preloaded = registers, preloaded
        shape = {"addr_width": exact_log2(ROWS), "shape": 64}
        super().__init__(
            {
                "reads": Out(memory.ReadPort.Signature(**shape)).array(reads),
                "write": Out(memory.WritePort.Signature(**shape)),
            }
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        if self._preloaded:
            m.submodules.rows = ram = memory.Memory(shape=64, depth=ROWS, init=[])
            connect(m, flipped(self.write), ram.write_port())
            for read in self.reads:
                port = ram.read_port(domain="comb")
                m.d.comb += [port.addr.eq(read.addr), read.data.eq(port.data)]
            return m

        numbers = range(ZEROS + 1, ZEROS + 1 + self._registers)
        rows = {n: Signal(64, name=f"row{n}", reset_less=True) for n in numbers}
        for n, row in rows.items():
            with m.If(self.write.en & (self.write.addr == n)):
                m.d.sync += row.eq(self.write.data)
        for read in self.reads:
            m.d.comb += read.data.eq(one_of((read.addr == n, row) for n, row in rows.items()))
        return m
