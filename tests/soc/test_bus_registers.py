"""The registers that shorten the paths of a fast bus."""

from random import Random
from types import SimpleNamespace

import migen
from litex.soc.interconnect import wishbone
from pqc_hw.soc import memories


def test_registered_tags_and_answers_change_no_word():
    """Against a dictionary, on a cache that evicts at almost every access."""
    port, far = (wishbone.Interface(data_width=32, adr_width=30) for _ in range(2))
    soc = migen.Module()
    soc.submodules.l2_cache = wishbone.Cache(4, port, far)
    soc.submodules += wishbone.SRAM(256, bus=far)
    soc.bus, soc.constants = SimpleNamespace(slaves={"main_ram": port}), {"CONFIG_L2_SIZE": 16}
    memories.register_l2_tags(soc)
    memories.register_answers(soc, "main_ram")
    bus, rng, held = soc.bus.slaves["main_ram"], Random(1), dict.fromkeys(range(16), 0)

    def accesses():
        for address in rng.choices(range(16), k=150):
            if rng.getrandbits(1):
                held[address] = rng.getrandbits(32)
                yield from bus.write(address, held[address])
            else:
                assert (yield from bus.read(address)) == held[address]

    migen.run_simulation(soc, accesses())
    assert all(held.values())


def test_a_cpu_s_burst_gets_one_answer_for_each_word():
    """From a memory that would answer a burst in every cycle."""
    cpu = wishbone.Interface(data_width=32, adr_width=30, bursting=True)
    soc = migen.Module()
    soc.cpu, soc.bus = SimpleNamespace(dbus=cpu), SimpleNamespace(masters={"cpu_bus1": cpu})
    memories.register_data_answers(soc)
    far, words, read = soc.bus.masters["cpu_bus1"], [*range(100, 108)], []
    assert far is not cpu
    far.bursting = True
    soc.submodules += wishbone.SRAM(32, bus=far)

    def burst():
        for address, word in enumerate(words):
            yield from cpu.write(address, word, cti=wishbone.CTI_BURST_INCREMENTING)
        for address in range(8):
            read.append((yield from cpu.read(address, cti=wishbone.CTI_BURST_NONE)))

    migen.run_simulation(soc, burst())
    assert read == words
