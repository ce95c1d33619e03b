"""Two different cores in one SoC, the first on a clock of its own."""

from dataclasses import replace

import pytest
from migen import Cat, ClockDomain, If, Signal
from pqc_hw.soc import SimSoC, Simulation, add_pqc

from pqc_hw import Config
from tests.oracles import KYBER

from .test_driver import PATTERN, check_buffers


def add_unsteady_clock(soc):
    """It skips edges at random, so that nothing can rely on a ratio to the system's."""
    soc.cd_unsteady = domain = ClockDomain("unsteady", reset_less=True)
    noise = Signal(15, reset=1)
    soc.sync += noise.eq(Cat(noise[14] ^ noise[13], noise))
    soc.sync += If(noise[:3] != 0, domain.clk.eq(~domain.clk))


@pytest.mark.slow
def test_both_cores_work(run_c, tmp_path):
    tiny, soc = Config.profile("tiny"), SimSoC()
    add_unsteady_clock(soc)
    add_pqc(soc, replace(tiny, algorithms=("ML-KEM-512", "ML-KEM-768")), clock="unsteady")
    add_pqc(soc, replace(tiny, algorithms=("ML-KEM-512",), window_bytes=4096), name="second")
    simulation = Simulation.build(soc, tmp_path / "soc")

    keys = {f"ek_{n}": KYBER[f"ML-KEM-{n}"].key_derive(PATTERN[:64])[0] for n in (512, 768)}
    run_c("two_cores.c", on=simulation, pattern=PATTERN, **keys)
    run_c("own_clock.c", on=simulation, pattern=PATTERN, ek_512=keys["ek_512"])
    check_buffers(run_c, on=simulation)
