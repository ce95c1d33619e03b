"""Small designs whose figures are known, through the same steps as a core."""

import json
from dataclasses import replace
from random import Random

import pytest
from amaranth import ClockDomain, Module, Signal
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out
from amaranth.sim import Simulator

from pqc_hw import Config, ToolError
from pqc_hw.analysis.energy.measure import Energy, Meter
from pqc_hw.analysis.energy.simulator import GateSimulator
from pqc_hw.cli import main
from pqc_hw.formats.config import to_toml
from pqc_hw.formats.liberty import read_library
from pqc_hw.gateware.tech.gating import ClockGate
from pqc_hw.gateware.tech.ram import Ram
from pqc_hw.synth import opensta
from pqc_hw.synth.mapped import map_parts

from . import cells
from .test_activity import SMALL
from .test_area import Chain, Stage, cut

pytestmark = pytest.mark.usefixtures("empty_cache")

FJ = 1e-15


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    (path := tmp_path_factory.mktemp("library") / "hand.lib").write_text(cells.TEXT)
    return path


@pytest.fixture(scope="module")
def library(path):
    return read_library([path])


class Gated(wiring.Component):
    narrow: In(1)
    a: In(1)
    y: Out(1)

    def elaborate(self, platform):
        m = Module()
        m.submodules.gate = gate = ClockGate()
        m.domains.upper = upper = ClockDomain(reset_less=True, local=True)
        m.d.comb += [gate.narrow.eq(self.narrow), upper.clk.eq(gate.clk)]
        m.d.upper += self.y.eq(self.a)
        return m


class Memories(wiring.Component):
    """Each kind that a core has, with logic before and after."""

    a: In(16)
    y: Out(24)

    def elaborate(self, platform):
        m = Module()
        m.submodules.rom = rom = memory.Memory(shape=8, depth=4, init=[3, 140, 15, 92])
        m.submodules.ram = ram = Ram(8, 4, granularity=4)
        m.submodules.file = file = Ram(8, 4, asynchronous=True)
        port, held, a = rom.read_port(), Signal(8, init=5), self.a
        m.d.sync += held.eq(held + file.read.data)
        m.d.comb += [
            *(port.addr.eq(a), port.en.eq(a[2])),
            *(ram.write.addr.eq(a[3:]), ram.write.en.eq(a[5:]), ram.write.data.eq(port.data + a)),
            *(ram.read.addr.eq(a[3:] + 1), ram.read.en.eq(a[7])),
            *(file.write.addr.eq(a[8:]), file.write.en.eq(a[10]), file.write.data.eq(a[8:])),
            file.read.addr.eq(a[11:] ^ held),
            self.y.eq(held << 16 | file.read.data << 8 | ram.read.data),
        ]
        return m


def cycle(simulator, **inputs):
    simulator.set(**inputs)
    simulator.settle()
    y = simulator.get("y")
    simulator.tick()
    return y


def test_blocks_are_joined_and_their_areas_add_up(library):
    netlist = map_parts(cut(Chain(8, 8)), library)
    assert netlist.areas() == {"core": 8 * 5, "top.stage": 2 * 8 * (2 + 12)}
    simulator = GateSimulator(netlist)
    outputs = [cycle(simulator, a=0x35, b=0x0F) for _ in range(3)]
    assert outputs[2] == ~(~(0x35 & 0x0F) & 0x0F) & 0xFF ^ 0x35


def test_the_clock_is_that_of_the_slowest_path(library):
    timing = opensta.analyse(map_parts(cut(Chain(8, 8)), library), library)
    assert timing.mhz == pytest.approx(1e3 / (2 + 1 + 0.5))
    assert timing.blocks == ("top.stage",)


def test_an_error_of_opensta_s_is_not_taken_for_a_clock(library):
    netlist = map_parts(cut(Stage(1)), library)
    with pytest.raises(ToolError, match="OpenSTA failed"):
        opensta.analyse(netlist, replace(library, texts=["library (broken) {"]))


def test_energy_is_toggles_times_the_tables(library):
    netlist = map_parts(cut(Stage(1)), library)
    simulator = GateSimulator(netlist)
    for _ in range(2):
        cycle(simulator, a=0, b=1)
    simulator.restart_count()
    for a in 1, 1, 1:
        cycle(simulator, a=a)
    charge = 1 * 2**2 / 2
    nand, flip_flop = charge + (3 + 1), charge + (3 + 0) + 2 * 3 * charge
    found = Meter(netlist, library).read(simulator.toggles())
    assert found["core"] / FJ == pytest.approx(nand + flip_flop)


def test_a_gated_clock_stops_its_registers_and_their_energy(library):
    netlist = map_parts(cut(Gated()), library)
    (gate,) = (each for each in netlist.gates if each.cell.name == "ICG")
    simulator, inputs = GateSimulator(netlist), [(0, 1), (1, 0), (1, 1), (1, 1), (0, 1), (0, 0)]
    outputs = [cycle(simulator, narrow=narrow, a=a) for narrow, a in inputs]
    assert outputs[1:] == [1, 0, 0, 0, 1]
    assert [simulator.toggles()[gate.nets[pin]] for pin in "CG"] == [2 * 6, 2 * 4]
    assert opensta.analyse(netlist, library).mhz > 100


def test_a_flip_flop_pays_for_its_clock_only_while_that_runs(library):
    netlist = map_parts(cut(Gated()), library)
    simulator, meter, spent = GateSimulator(netlist), Meter(netlist, library), []
    for narrow in 0, 1:
        for _ in range(3):
            cycle(simulator, narrow=narrow, a=0)
        simulator.restart_count()
        cycle(simulator)
        spent.append(meter.read(simulator.toggles())["core"] / FJ)
    assert spent == pytest.approx([2 * (1 * 2**2 / 2), 0])


def test_power_is_energy_over_time_and_leakage():
    leakage = {"array": 1e-4, "array.ale": 2e-4, "hash": 4e-4}
    run = Energy("", "", 100, {"array": 2e-9, "array.ale": 1e-9, "hash": 4e-9}, leakage)
    assert run.watts(50, "array") == pytest.approx(3e-9 / 2e-6 + 3e-4)
    assert run.watts(50) == pytest.approx(7e-9 / 2e-6 + 7e-4)


def test_a_netlist_with_memories_does_what_amaranth_s_simulator_does(library):
    rng, dut, expected = Random(0), Memories(), []
    inputs = [rng.getrandbits(16) for _ in range(200)]

    async def bench(ctx):
        for a in inputs:
            ctx.set(dut.a, a)
            expected.append(ctx.get(dut.y))
            await ctx.tick()

    simulator = Simulator(dut)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    gates = GateSimulator(map_parts(cut(Memories(), everywhere=False), library))
    cycle(gates, rst=1)
    assert [cycle(gates, rst=0, a=a) for a in inputs] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--family", "ice40"], "--liberty takes no --family"),
        (["--profile", "tiny", "--algorithm", "Falcon-512"], "Falcon-512"),
        (["--gating"], 'needs a core with clock_gating = "cell"'),
        (["--gating", "--profile", "tiny"], "clock gating needs an array"),
        (["--gating", "--cfu"], "--gating is for a core"),
        (["--profile", "asic"], "hand has no integrated clock gate"),
    ],
)
def test_bad_usage_is_named_before_any_long_work(tmp_path, capsys, options, message):
    (path := tmp_path / "no-gate.lib").write_text(cells.TEXT.replace(cells.CLOCK_GATE, ""))
    assert main(["area", "--liberty", str(path), *options]) == 2
    assert message in capsys.readouterr().err


def report(capsys, tmp_path, config, *options):
    (tmp_path / "core.toml").write_text(to_toml(config))
    assert not main(["area", "--config", str(tmp_path / "core.toml"), "--json", *options])
    return json.loads(capsys.readouterr().out)


def test_the_unit_is_measured_by_its_groups(tmp_path, capsys, path):
    config = Config(cfu_groups=["sha2"])
    found = report(capsys, tmp_path, config, "--cfu", f"--liberty={path}")
    blocks = {block["name"]: block["um2"] for block in found["blocks"]}
    assert [*blocks] == ["control", "sha2"]
    assert 32 * (12 + 2 * 5) < blocks["sha2"] < found["total"]["um2"]
    assert not found["energy"]


@pytest.mark.slow
def test_the_whole_unit_is_no_larger_than_lee_s(tmp_path, capsys, vectors):
    sky130 = f"--liberty={vectors.parent}/cells/sky130hd_tt.lib.gz"
    found = report(capsys, tmp_path, Config(), "--cfu", sky130)
    assert 2048 * 5.33 < found["total"]["gates"] <= 54_000  # the register file is among them


@pytest.mark.slow
def test_the_clock_gate_saves_power_in_the_array(tmp_path, capsys, vectors):
    sky130 = f"--liberty={vectors.parent}/cells/sky130hd_tt.lib.gz"
    config = replace(SMALL, keccak="sliced")
    found = report(capsys, tmp_path, config, "--gating", sky130)
    assert [run["operation"] for run in found["gating"]] == ["ntt", "keygen"]
    for run in found["gating"]:
        array, core = run["array"], run["core"]
        assert 0 < core["saving"] < array["saving"] < 0.5
        saved = (each["ungated"] - each["gated"] for each in (array, core))
        assert next(saved) == pytest.approx(next(saved), abs=0.01)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "volts"), [("sky130", 1.8), ("asap7", 0.7)])
def test_a_core_in_a_real_library(tmp_path, capsys, vectors, name, volts):
    config = replace(Config.profile("tiny"), algorithms=["ML-KEM-512"], slots=8, queue_depth=16)
    (tmp_path / "core.toml").write_text(to_toml(config))
    command = ["area", "--config", str(tmp_path / "core.toml")]
    command += [f"--liberty={each}" for each in sorted(vectors.parent.glob(f"cells/{name}*.gz"))]
    assert not main([*command, "--json"])
    found = json.loads(capsys.readouterr().out)
    assert 15_000 < found["total"]["gates"] < 40_000
    assert 50 < found["mhz"] < 2000
    assert [run["operation"] for run in found["energy"]] == ["ntt", "keygen", "encaps", "decaps"]
    for run in found["energy"]:  # the capacitance that switches in a cycle, in pF
        assert 1 < 1e3 * run["nanojoules"] / run["cycles"] / volts**2 < 50
    assert not main(command)
    assert f"{found['mhz']} MHz" in capsys.readouterr().out
