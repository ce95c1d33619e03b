"""The ring oscillators, how they are found, and the check for other loops.

`test_check.py` and `test_flow.py` route designs that have them.
"""

import pytest
from amaranth.sim import Simulator
from hypothesis import given, settings
from hypothesis import strategies as st
from pqc_hw.boards import flow
from pqc_hw.boards.readback import rings
from pqc_hw.boards.readback.netlist import HIGH, LOW, OPEN, Netlist

from pqc_hw import ToolError
from pqc_hw.gateware.export import to_verilog
from pqc_hw.gateware.tech.rings import LENGTHS, Rings, Sampler
from tests.boards import designs


@settings(max_examples=20)
@given(st.randoms())
def test_a_sample_is_the_parity_of_the_rings_at_one_moment(random):
    sampler, heard = Sampler(), {}
    levels = [random.getrandbits(len(LENGTHS)) for _ in range(200)]

    async def bench(ctx):
        for cycle, level in enumerate(levels):
            ctx.set(sampler.taps, level)
            if ctx.get(sampler.noise.valid):
                heard[cycle] = ctx.get(sampler.noise.payload)
            await ctx.tick()

    simulator = Simulator(sampler)
    simulator.add_clock(1e-6)
    simulator.add_testbench(bench)
    simulator.run()
    assert heard == {32: 0} | {n: levels[n - 33].bit_count() % 2 for n in range(64, 200, 32)}


def add_loop(netlist, name, stages):
    """A stage is whether it inverts, the pin that it follows, and the other pins' net."""
    for n, (inverts, pin, unused) in enumerate(stages):
        table = sum((row >> pin & 1 ^ inverts) << row for row in range(16))
        inputs = [f"{name} {(n - 1) % len(stages)}" if each == pin else unused for each in range(4)]
        netlist.gate(table, *inputs, output=f"{name} {n}")


STAGE = st.tuples(st.booleans(), st.integers(0, 3), st.sampled_from([LOW, HIGH, OPEN, "other"]))


@given(st.lists(st.lists(STAGE, min_size=1, max_size=8), max_size=4), st.randoms())
def test_exactly_the_loops_that_invert_are_rings(loops, random):
    netlist, expected = Netlist(), set()
    for number, stages in enumerate(loops):
        add_loop(netlist, number, stages)
        netlist.inverted(f"{number} 0")  # a reader, which is no part of it
        if (inverters := sum(inverts for inverts, *_ in stages)) % 2:
            expected.add((frozenset(f"{number} {n}" for n in range(len(stages))), inverters))
    netlist.gates = dict(random.sample(list(netlist.gates.items()), len(netlist.gates)))
    assert {(frozenset(ring.nets), ring.inverters) for ring in rings.find(netlist)} == expected


def test_each_source_needs_all_its_rings_whole():
    netlist = Netlist()
    for length in LENGTHS:
        add_loop(netlist, length, [(True, 0, LOW)] * length)
    assert not list(rings.faults(netlist, 1))
    assert len(list(rings.faults(netlist, 2))) == len(LENGTHS)
    netlist.gate(0b0111, "5 1", "other", output="5 2")
    assert list(rings.faults(netlist, 1)) == ["it has 0 rings of 5 inverters, not 1"]


_RAM = "reg [3:0] words [0:15]; always @(posedge clk) words[a] <= q + 1; assign q = words[{}];"
_DSP = """MULT18X18D #(.REG_OUTPUT_CLK("{}")) dsp (.A0(q[0] ^ a[0]), .CLK0(clk), .P0(q[0]));"""
_CARRY = """CCU2C #(.INIT0(16'h6666), .INIT1(16'h6666), .INJECT1_0("NO"), .INJECT1_1("NO"))
    sum (.A0(q[1] ^ a[0]), .B0(a[1]), .A1(a[2]), .B1(a[3]), .CIN(noise), .S1(q[1]), .COUT(q[0]));"""
_CORE = "module core(input [3:0] a, b, output [3:0] q); assign q = a ^ b; endmodule"


def count_cells(directory, board, logic, **fields):
    family = designs.design(directory, board).device.family
    (directory / "core.v").write_text(_CORE)
    (directory / "top.v").write_text(
        to_verilog(Rings(family), "rings", reset=False)
        + "module top(input clk, input [3:0] a, output [3:0] q, output noise);"
        + f"rings rings(.clk(clk), .noise__payload(noise)); {logic} endmodule"
    )
    (directory / "top.lpf").touch()
    design = designs.design(directory, board, rings=1, units=["core"], **fields)
    return flow.implement(design, lambda line: None, route=False)


@pytest.mark.parametrize(
    ("board", "logic"),
    [
        ("colorlight-i5", "core core(a, {q[2:0], q[3]} & {4{noise}}, q);"),
        ("icebreaker", "assign q = {q[2:0], q[3]} & {4{noise}} ^ a;"),
        pytest.param("colorlight-i5", _CARRY, marks=pytest.mark.slow, id="a carry cell"),
        pytest.param("colorlight-i5", _RAM.format("q ^ a"), marks=pytest.mark.slow),
        pytest.param("colorlight-i5", _DSP.format("NONE"), marks=pytest.mark.slow),
    ],
)
def test_a_real_loop_beside_the_rings_fails_the_build(tmp_path, board, logic):
    with pytest.raises(ToolError, match="has a combinational loop through"):
        count_cells(tmp_path, board, logic)
    assert "lut0" not in (tmp_path / "top.loops.log").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("width", [4, 20], ids=["in gates", "in a carry chain"])
def test_a_loop_through_an_adder_is_named(tmp_path, width):
    top = width - 1
    logic = f"wire [{top}:0] sum = {{sum[0], sum[{top}:1]}} + {{5{{a}}}}; assign q = sum[3:0];"
    with pytest.raises(ToolError, match=r"has a combinational loop through (q|sum); see"):
        count_cells(tmp_path, "colorlight-i5", logic)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("logic", "options"),
    [
        (_RAM.format("a"), []),
        (_DSP.format("CLK0"), []),
        (_RAM.format("q ^ a"), ["--ignore-loops"]),
    ],
)
def test_a_register_ends_a_loop_and_a_user_may_allow_one(tmp_path, logic, options):
    options = ["--lpf-allow-unconstrained", *options]
    result = count_cells(tmp_path, "colorlight-i5", logic, nextpnr_options=options)
    assert result.report.used["TRELLIS_COMB"] >= sum(LENGTHS)
