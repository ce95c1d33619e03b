"""Two different cores in one SoC, the first on a clock of its own."""

from dataclasses import replace

import pytest
from migen import Cat, ClockDomain, If, Signal
from pqc_hw.soc import SimSoC, Simulation, add_pqc

from pqc_hw import Config
from tests.oracles import KYBER

from .test_dram import without_masks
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


@pytest.mark.slow
def test_cores_that_move_bytes_early_work_on_dram(compile_c, tmp_path):
    """Neither the L2 cache nor the crossing takes bursts."""
    config = Config(radix=2, slots=16, filter_lanes=1, codec_lanes=2, algorithms=("ML-KEM-512",))
    soc = without_masks(256)
    add_unsteady_clock(soc)
    add_pqc(soc, replace(config, algorithms=("ML-KEM-512", "ML-KEM-768")))
    add_pqc(soc, config, name="second", clock="unsteady")
    simulation = Simulation.build(soc, tmp_path / "soc")

    def run_c(name, **constants):
        program = compile_c(simulation, name, **constants)
        program += bytes(-len(program) % 4)
        with simulation.boot(flash=program, timeout=600) as console:
            console.run(f"mem_copy 0x40000000 0x20000000 {len(program) // 4}")
            assert console.run("boot 0x40000000").endswith("checks passed")

    keys = {f"ek_{n}": KYBER[f"ML-KEM-{n}"].key_derive(PATTERN[:64])[0] for n in (512, 768)}
    run_c("two_cores.c", pattern=PATTERN, **keys)
    check_buffers(run_c)
