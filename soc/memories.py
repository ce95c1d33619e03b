"""What this package needs of a SoC's memories: room, byte stores, bursts and short paths."""

from itertools import count
from typing import Any

from litex.soc.integration.soc import SoCRegion
from litex.soc.interconnect.wishbone import SRAM, Interface
from migen import Cat, Signal

from ..boards.sizes import LEAN_L2_SIZE
from ..config import Config
from ..errors import ConfigError
from ..firmware.known_answers import rooms

NEEDED = {"rom": 0x14000, "sram": 0x6000}
"""By a BIOS with this package's commands, beside `fast`."""
LEAN_SRAM = 0x1000
_BLOCK = 0x800  # of an ECP5's RAM


def check_byte_stores(soc: Any) -> None:
    """Without byte masks, only an L2 cache keeps a narrow store from overwriting its neighbours."""
    if not hasattr(soc, "sdram") or "main_ram" not in soc.bus.regions or _has_byte_masks(soc):
        return
    cause = "the DRAM has no byte masks, so a byte store would overwrite its neighbours"
    if soc.cpu.memory_buses:
        raise ConfigError(
            f"{cause}; take the CPU to it through an L2 cache and not its own port, "
            "as --with-wishbone-memory does"
        )
    if not hasattr(soc, "l2_cache"):
        raise ConfigError(f"{cause}; give the SoC an L2 cache, if only l2_size={LEAN_L2_SIZE}")


def _has_byte_masks(soc: Any) -> bool:
    """Only the pins tell, in LiteDRAM 2024.12."""
    wires = {name for *_, name in soc.platform.constraint_manager.get_sig_constraints()}
    drams = [(resource, number) for resource, number, wire in wires if wire == "cas_n"]
    on_pins = all((*dram, "dm") in wires for dram in drams)
    return on_pins and getattr(soc.sdram.controller.settings.phy, "with_dm", True)


def register_l2_tags(soc: Any) -> None:
    """Take the arbiter off the path through an L2 cache's tags, which is the bus's slowest.

    It costs no cycle, since the cache compares a tag only in the second cycle of an access.
    """
    port = soc.bus.slaves.get("main_ram")
    if not hasattr(soc, "l2_cache") or port is not soc.l2_cache.master:
        return
    bus = soc.bus.slaves["main_ram"] = Interface.like(port)
    in_cache = (soc.constants["CONFIG_L2_SIZE"] // 4 - 1).bit_length()
    tag = Signal(len(port.adr) - in_cache)
    soc.sync += tag.eq(bus.adr[in_cache:])
    soc.comb += [*bus.connect(port, omit={"adr"}), port.adr.eq(Cat(bus.adr[:in_cache], tag))]


def register_answers(soc: Any, name: str) -> None:
    """Let the bus's target `name` answer from registers, and so a cycle later."""
    port = soc.bus.slaves[name]
    bus = soc.bus.slaves[name] = Interface.like(port)
    _answer_later(soc, bus, port)


def register_data_answers(soc: Any) -> None:
    """Likewise every answer to the CPU's loads and stores, on which its whole pipeline waits."""
    for name, bus in soc.bus.masters.items():
        if bus is getattr(soc.cpu, "dbus", None):
            port = soc.bus.masters[name] = Interface.like(bus)
            # In a burst, a memory would answer for the next word before that was asked for.
            _answer_later(soc, bus, port, "cti", "bte")


def _answer_later(soc: Any, bus: Any, port: Any, *left_out: str) -> None:
    answers = {"ack", "err", "dat_r"}
    soc.sync += bus.connect(port, keep=answers)
    soc.comb += bus.connect(port, omit={"cyc", "stb", *left_out, *answers})
    asks = bus.cyc & bus.stb & ~bus.ack & ~bus.err
    soc.comb += [port.cyc.eq(asks), port.stb.eq(asks)]


def region_above_csrs(soc: Any, size: int) -> Any:
    """`size` is a power of two."""
    end = soc.mem_map["csr"] + (4 << soc.csr.address_width)
    taken = [range(each.origin, each.origin + each.size_pow2) for each in soc.bus.regions.values()]
    origin = next(
        at
        for at in count(end + -end % size, size)
        if not any(at < each.stop and each.start < at + size for each in taken)
    )
    return SoCRegion(origin=origin, size=size, cached=False)


def make_room(soc: Any, config: Config) -> None:
    if "PQC_BOOT_LOCKED" in soc.constants:  # which has no commands
        return
    if "PQC_LEAN" in soc.constants:  # whose commands work in main_ram
        grow(soc, "rom", NEEDED["rom"])
        grow(soc, "sram", LEAN_SRAM)
        return
    if not hasattr(soc, "own_sram_size"):
        soc.own_sram_size = getattr(soc, "integrated_sram_size", 0)
    workspace, usual = (sum(rooms(each).values()) for each in (config, Config()))
    samples = (each.samples[0] for each in {*config.schemes} - {*Config().schemes} if each.samples)
    grow(soc, "rom", NEEDED["rom"] + sum(len(each.public + each.signature) for each in samples))
    grow(soc, "sram", NEEDED["sram"] + max(0, workspace - usual))


def give_back_sram(soc: Any) -> None:
    """Undo `make_room`, for a BIOS without commands."""
    size = getattr(soc, "own_sram_size", 0)
    if size and size != soc.integrated_sram_size:
        _replace(soc, "sram", size)


def grow(soc: Any, name: str, size: int) -> None:
    region = soc.bus.regions.get(name)
    if region is None or region.size >= size:
        return
    size += -size % _BLOCK
    if not getattr(soc, f"integrated_{name}_size", 0):
        raise ConfigError(
            f"the BIOS needs {size:#x} bytes of {name}, so raise that region's size "
            f"from {region.size:#x}"
        )
    if not getattr(soc, name).mem.init:  # otherwise it holds the user's own firmware
        _replace(soc, name, size)


def carries_bursts(bus: Any) -> bool:
    """LiteX's converters to a wider bus pass `cti` on, though the addresses no longer fit it."""
    return bool(bus.standard == "wishbone" and bus.data_width == 32)


def allow_bursts(soc: Any) -> None:
    """Turn on LiteX's `bus_bursting`, with which an integrated memory moves a word per cycle."""
    if soc.bus.bursting or soc.cpu_type != "vexriscv" or not carries_bursts(soc.bus):
        return  # another CPU may not mark its own bursts as those memories expect
    soc.bus.bursting = True
    for name in ("rom", "sram", "main_ram"):
        old: Any = getattr(soc, name, None)
        if type(old) is SRAM and len(old.mem.ports) == 1:  # otherwise more than the bus uses it
            _rebuild(soc, name, soc.bus.regions[name].size)
            getattr(soc, name).mem.init = old.mem.init


def _replace(soc: Any, name: str, size: int) -> None:
    _rebuild(soc, name, size)
    setattr(soc, f"integrated_{name}_size", size)


def _rebuild(soc: Any, name: str, size: int) -> None:
    """LiteX cannot change a memory, and Migen has no call that removes a module."""
    old, region = getattr(soc, name), soc.bus.regions.pop(name)
    del soc.bus.slaves[name]
    delattr(soc, name)
    soc._submodules[:] = [entry for entry in soc._submodules if entry[1] is not old]
    soc.add_ram(name, region.origin, size, mode=region.mode)
