"""The core as a LiteX peripheral."""

from pathlib import Path
from typing import Any

from amaranth.lib.wiring import In
from litex.gen import LiteXModule
from litex.soc.interconnect import wishbone
from litex.soc.interconnect.csr import CSR, CSRField, CSRStatus, CSRStorage
from litex.soc.interconnect.csr_eventmanager import EventManager, EventSourceLevel
from migen import Cat, ClockSignal, Instance, Mux, ResetSignal, Signal

from ..cache import cached_text, design_digest
from ..config import Config
from ..gateware.bus.shell import Shell
from ..gateware.bus.wishbone import WISHBONE
from ..gateware.core import Core
from ..gateware.export import to_verilog
from ..hostmap.registers import VERDICT, Access, Register
from ..hostmap.shell import REGISTERS


class Peripheral(LiteXModule):
    """The shell's Verilog, with a CSR for each register, in the order of the register map.

    A Config with `entropy` needs `noise`, a module whose `source` is a stream of bits.
    """

    def __init__(self, platform: Any, config: Config, name: str, noise: Any = None) -> None:
        self.config, self.name = config, name
        self._platform, self.module = platform, f"{name}_shell"
        self.window, self.dma = new_bus(), new_bus()
        self.bus_timeout = Signal()  # LiteX ends an access that nothing answers with `ack`

        # A copy of its own can be placed amid the core, all of which it must reach in a cycle.
        reset = Signal(reset=1, reset_less=True)
        self.sync += reset.eq(ResetSignal())
        self._ports = {"i_clk": ClockSignal(), "i_rst": reset}
        for register in REGISTERS:
            if register is not VERDICT or config.fault_resistance:  # it moves the event manager
                self._add_csr(register)
        window = self._a_cycle_later(self.window)
        answers = {"dat_r": self.dma.dat_r, "ack": self.dma.ack}
        answers["err"] = self.dma.err | self.dma.ack & self.bus_timeout
        dma = self._registered(self.dma, answers) if config.sequential else self.dma
        for wire, member in WISHBONE.members.items():
            initiator, target = ("i", "o") if member.flow is In else ("o", "i")
            self._ports[f"{initiator}_memory__{wire}"] = getattr(dma, wire)
            self._ports[f"{target}_window__{wire}"] = getattr(window, wire)
        if dma is self.dma:
            self._ports["i_memory__err"] = answers["err"]
        self._ports["o_burst"] = self._burst = Signal()
        self._ports["i_window__adr"] &= (1 << (config.window_bytes // 4 - 1).bit_length()) - 1

        self.noise, self.autocsr_exclude = noise, {"noise"}  # its CSRs would move the core's
        if noise is not None:
            self.comb += noise.source.ready.eq(1)
            self._ports["i_noise__valid"] = noise.source.valid
            self._ports["i_noise__payload"] = noise.source.data

        self.ev = EventManager()
        self.ev.attention = EventSourceLevel(name="attention", description="See `notify`.")
        self.ev.finalize()
        self._ports["o_interrupt"] = self.ev.attention.trigger

    def announce_bursts(self) -> None:
        """Without this, the DMA's cycles are classic. A target may ignore it."""
        kinds = wishbone.CTI_BURST_INCREMENTING, wishbone.CTI_BURST_END
        self.comb += self.dma.cti.eq(Mux(self._burst, *kinds))

    def _a_cycle_later(self, bus: Any) -> Any:
        """LiteX's arbiter and decoder leave too little of a cycle to reach the buffer in."""
        later = new_bus()
        selected = bus.cyc & bus.stb & ~later.ack
        self.sync += [later.cyc.eq(selected), later.stb.eq(selected)]
        self.sync += bus.connect(later, keep={"we", "adr", "sel", "dat_w"})
        self.comb += bus.connect(later, keep={"dat_r", "ack", "err"})
        return later

    def _registered(self, bus: Any, answers: dict[str, Any]) -> Any:
        """The sequential core has long paths to and from its streams, and cycles to spare.

        A word may be secret, so it stays no longer than its access.
        """
        inner = new_bus()
        ended = bus.cyc & (bus.ack | bus.err)
        selected = inner.cyc & inner.stb & ~ended & ~inner.ack & ~inner.err
        self.sync += [bus.cyc.eq(selected), bus.stb.eq(selected)]
        self.sync += inner.connect(bus, keep={"we", "adr", "sel"})
        self.sync += bus.dat_w.eq(Mux(selected, inner.dat_w, 0))
        self.sync += [getattr(inner, wire).eq(Mux(ended, answers[wire], 0)) for wire in answers]
        return inner

    def _add_csr(self, register: Register) -> None:
        port = f"registers__{register.name}"
        fields = [
            CSRField(each.name, each.width, description=each.description)
            for each in register.fields
        ]
        described = {"name": register.name, "description": register.description, "fields": fields}
        match register.access:
            case Access.READ:
                csr, value = CSRStatus(32, **described), Signal(32, name=register.name)
                self.comb += Cat(fields or csr.status).eq(value)
                self._ports[f"o_{port}"] = value
            case Access.WRITE:
                csr, value = CSRStorage(32, **described), Signal(32, name=register.name)
                self.comb += value.eq(csr.storage)
                self._ports[f"i_{port}"] = value
            case Access.STROBE:
                csr = CSR(32, name=register.name)  # no storage, in which a secret could stay
                self._ports |= {f"i_{port}__valid": csr.re, f"i_{port}__payload": csr.r}
        setattr(self, register.name, csr)

    def do_finalize(self) -> None:
        def export() -> str:
            return to_verilog(Shell(Core(self.config)), self.module)

        verilog = cached_text("verilog", (design_digest(self.config), self.module), export)
        add_verilog(self._platform, self.module, verilog)
        self.specials += Instance(self.module, **self._ports)


def peripherals(soc: Any) -> list[Peripheral]:
    return [each for each in vars(soc).values() if isinstance(each, Peripheral)]


def new_bus() -> Any:
    return wishbone.Interface(data_width=32, address_width=32, addressing="word")


def add_verilog(platform: Any, module: str, text: str) -> None:
    path = Path(platform.output_dir or "build", "gateware", f"{module}.v")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    platform.add_source(str(path))
