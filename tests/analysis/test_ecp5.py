import pytest
from amaranth import Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from pqc_hw import Config, ToolError
from pqc_hw.analysis import ecp5
from pqc_hw.gateware.export import to_verilog
from pqc_hw.gateware.tech.ram import Ram
from pqc_hw.synth import tools


class RamAndMultiplier(wiring.Component):
    a: In(18)
    product: Out(36)

    def elaborate(self, platform):
        m = Module()
        m.submodules.ram = ram = Ram(18, 512)
        address = Signal(9)
        m.d.comb += [
            ram.write.en.eq(1),
            ram.write.addr.eq(address),
            ram.write.data.eq(self.a),
            ram.read.addr.eq(~address),
        ]
        m.d.sync += [address.eq(address + 1), self.product.eq(ram.read.data * self.a)]
        return m


def test_a_missing_tool_is_named_with_its_remedy(monkeypatch):
    monkeypatch.setattr(tools.shutil, "which", lambda *args, **kwargs: None)
    with pytest.raises(ToolError, match=r"yosys is missing.*`fpga` extra"):
        ecp5.fit("")


@pytest.mark.slow
def test_a_ram_takes_one_block_and_no_bypass(empty_cache):
    fit = ecp5.fit(to_verilog(RamAndMultiplier(), "top"), route_mhz=48)
    assert (fit.used["DP16KD"], fit.used["MULT18X18D"], fit.used["TRELLIS_FF"]) == (1, 1, 9 + 36)
    assert fit.mhz >= 48


@pytest.mark.slow
def test_the_fast_core_leaves_room_for_a_cpu():
    used = ecp5.fit_core(Config.profile("fast")).used
    assert 40_000 < used["TRELLIS_COMB"] <= 62_000
    assert 128 <= used["MULT18X18D"] <= 144
    assert 64 <= used["DP16KD"] <= 130
