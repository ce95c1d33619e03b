import json
import re
from dataclasses import replace
from itertools import product

import pytest
from amaranth.hdl import Fragment
from pqc_hw.boards import floorplan, padding

from pqc_hw import Config
from pqc_hw.gateware.bus.direct import DirectCore
from pqc_hw.gateware.bus.serial import SerialCore
from pqc_hw.gateware.bus.shell import Shell
from pqc_hw.gateware.core import Core
from pqc_hw.synth.devices import identify
from tests.boards import designs

CORE = "pqc_shell.core"
DSP, RAM = "MULT18X18D", "DP16KD"


def cells(columns=4, rows=8, soc_rams=61, buffer_rams=10):
    """Named as Yosys names them."""
    array, memory = f"{CORE}.datapath.array", f"{CORE}.datapath.memory"
    dsps = [
        f"{array}.column{column}.ale{row}.multiplier.${n}_MULT18X18D_P9"
        for column, row, n in product(range(columns), range(rows), range(4))
    ]
    dsps += [f"{CORE}.datapath.codec.polynomials.encoder.${n}" for n in range(8)]
    dsps += [f"VexRiscv.execute_MUL_{n}" for n in range(4)]
    rams = [f"{memory}.group{g}.bank{b}.memory.0.0" for g, b in product(range(4), range(16))]
    rams += [f"{array}.column{c}.twiddles.0.{n}" for c, n in product(range(columns), range(6))]
    rams += [f"{CORE}.buffer.ram.memory.0.{n}" for n in range(buffer_rams)]
    rams += [f"rom.0.{n}" for n in range(soc_rams)]
    return dict.fromkeys(dsps, DSP) | dict.fromkeys(rams, RAM) | {"gate": "LUT4"}


def paths(fragment, path):
    yield path
    for child, name, _ in fragment.subfragments:
        yield from paths(child, f"{path}.{name}")


def instances(top):
    """The path of each module and memory. Yosys's name for a cell starts with that of its own."""
    return set(paths(Fragment.get(top, None), "pqc_shell"))


@pytest.fixture(scope="module")
def real():
    return instances(
        SerialCore(replace(Config.profile("asic"), slot_groups=4, twiddles="wide"), 16)
    )


def test_the_names_that_these_tests_give_are_those_of_the_real_core(real):
    named = {name for name in cells() if name.startswith(CORE)}
    assert {re.sub(r"\.(\$.*|0\.\d+)$", "", name) for name in named} - real == set()
    for pattern in (floorplan._ALE, floorplan._BANK, floorplan._TWIDDLES):
        assert any(map(pattern.search, named))


def test_padding_finds_each_crowded_block_of_the_real_core(real):
    found = {each[1] for path in real if (each := padding._CROWDED.search(f"{path}.lut"))}
    assert len(found) == padding._CROWDED.pattern.count("|") + 1


@pytest.mark.parametrize("top", [lambda config: Shell(Core(config)), DirectCore])
def test_a_soc_and_the_area_report_find_the_core_by_its_name(top):
    assert f"{CORE}.datapath" in instances(top(Config.profile("tiny")))


def tiles(places, part):
    found = (re.match(r"X(\d+)/Y(\d+)", place) for name, place in places.items() if part in name)
    return [(int(each[1]), int(each[2])) for each in found]


@pytest.mark.parametrize(("soc_rams", "buffer_rams"), [(61, 10), (110, 10), (0, 120)])
def test_each_block_gets_a_place_of_its_own(soc_rams, buffer_rams):
    design = cells(soc_rams=soc_rams, buffer_rams=buffer_rams)
    places = floorplan.plan(design)
    assert places.keys() == design.keys() - {"gate"}
    assert len(set(places.values())) == len(places)
    assert all(("EBR" in place) == (design[name] == RAM) for name, place in places.items())


def test_the_blocks_of_an_ale_are_side_by_side_and_the_first_column_is_near_its_banks():
    places = floorplan.plan(cells())
    for column, row in product(range(4), range(8)):
        xs, ys = zip(*tiles(places, f"column{column}.ale{row}."), strict=True)
        assert len(set(ys)) == 1
        assert max(xs) - min(xs) == 5
        if column == 0:
            banks = tiles(places, f".bank{2 * row}.") + tiles(places, f".bank{2 * row + 1}.")
            assert all(abs(x - xs[0]) < 35 and abs(y - ys[0]) == 12 for x, y in banks)


@pytest.mark.parametrize(
    ("part", "design", "fixed"),
    [
        ("LFE5UM5G-85F-8BG554I", cells(), 299),
        ("LFE5U-85F-6BG381C", cells(columns=2, rows=2), 0),
        ("LFE5U-45F-6BG381C", cells(), 0),
    ],
)
def test_only_the_largest_array_on_an_85f_is_planned(tmp_path, part, design, fixed):
    netlist = tmp_path / "top.json"
    top = {"cells": {name: {"type": kind, "attributes": {}} for name, kind in design.items()}}
    netlist.write_text(json.dumps({"modules": {"top": top}}))
    planned = floorplan.apply(designs.design(tmp_path, "ecpix5", device=identify(part)))
    assert planned.read_text().count('"BEL"') == fixed
    assert '"BEL"' not in netlist.read_text()


def test_padding_drives_nothing_and_leaves_no_trace():
    def lut(n):
        return {"type": "LUT4", "connections": {"A": [n], "Z": [n + 100]}}

    design = {f"{CORE}.datapath.hash.sponge.permutation.lut{n}": lut(n) for n in range(6)}
    design["elsewhere"] = lut(6)
    padded = json.loads(json.dumps(design))
    padding.add(padded)
    twins = [cell["connections"] for name, cell in padded.items() if name not in design]
    assert twins == [{"A": [n], "Z": []} for n in (0, 2, 4)]
    padding.remove(padded)
    assert padded == design
