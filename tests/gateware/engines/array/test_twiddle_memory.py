"""test_array.py holds both forms to the reference, through whole transforms."""

from amaranth.hdl import Fragment, MemoryInstance

from pqc_hw.gateware.engines.array.unit import ENGINE
from pqc_hw.gateware.op import OpLayout

from ....built_in import PROFILES


def rom_bits(fragment):
    if isinstance(fragment, MemoryInstance):
        return fragment._data.depth * len(fragment._read_ports[0]._data)
    return sum(rom_bits(child) for child, *_ in fragment.subfragments)


def test_the_twiddles_of_asic_take_under_4_kb():
    config = PROFILES["asic"]
    array = ENGINE.gateware(config, OpLayout.of_engine(config.instructions, "array"))
    least = 255 * 23 + 127 * 12  # each twiddle once
    assert least < rom_bits(Fragment.get(array, None)) <= 3.6 * 8192
