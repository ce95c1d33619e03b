from collections import Counter, defaultdict
from itertools import product

from pqc_hw.boards import fanout

RESET, SMALL, CLOCK = 1, 2, 3


def cell(kind, place, inputs=None, outputs=None, mode="LOGIC"):
    inputs, outputs = inputs or {}, outputs or {}
    return {
        "type": kind,
        "parameters": {"MODE": mode},
        "attributes": {"NEXTPNR_BEL": place},
        "port_directions": dict.fromkeys(inputs, "input") | dict.fromkeys(outputs, "output"),
        "connections": {port: [net] for port, net in (inputs | outputs).items()},
    }


def design():
    """900 tiles with two flip-flops and a LUT each. Every other row's LUTs are RAM."""
    cells = {
        "reset": cell("TRELLIS_COMB", "X0/Y0/SLICEB.K0", outputs={"F": RESET}),
        "paired": cell("TRELLIS_FF", "X0/Y0/SLICEB.FF0", {"DI": RESET}, {"Q": SMALL}),
        "clock": cell("DCCA", "X0/Y0/TDCC0", outputs={"CLKO": CLOCK}),
    }
    for x, y in product(range(30), repeat=2):
        at, mode = f"X{x}/Y{y}/SLICEA", "DPRAM" if y % 2 else "LOGIC"
        cells[f"{at}.K0"] = cell(
            "TRELLIS_COMB", f"{at}.K0", {"A": SMALL} if x < 9 else {}, {}, mode
        )
        for name in (f"{at}.FF0", f"{at}.FF1"):
            cells[name] = cell("TRELLIS_FF", name, {"LSR": RESET, "CLK": CLOCK})
    return {"cells": cells, "netnames": {net: {"bits": [net]} for net in (RESET, SMALL, CLOCK)}}


def test_a_large_net_reaches_the_same_sinks_through_buffers():
    before, after = design()["cells"], design()
    fanout.split(after)
    buffers = [each for name, each in after["cells"].items() if name not in before]
    source = {each["connections"]["F"][0]: each["connections"]["D"][0] for each in buffers}
    assert set(source.values()) == {RESET}
    assert len(source) == len(buffers) and min(source) > CLOCK
    for each in buffers:  # D is the top bit of a LUT's address
        assert each["parameters"]["INITVAL"][::-1] == "".join(str(n >> 3) for n in range(16))

    loads, by_tile = Counter(), defaultdict(set)
    for name, old in before.items():
        new = after["cells"][name]["connections"]
        assert {port: [source.get(n, n)] for port, (n,) in new.items()} == old["connections"]
        if "LSR" in new:
            loads[new["LSR"][0]] += 1
            by_tile[name.split("/SLICE")[0]].add(new["LSR"][0])
    assert loads.keys() == source.keys() and max(loads.values()) <= 400
    assert all(len(nets) == 1 for nets in by_tile.values())
    assert after["cells"]["paired"] == before["paired"]

    places = [each["attributes"]["NEXTPNR_BEL"] for each in after["cells"].values()]
    assert len(set(places)) == len(places)
    rows = [int(each["attributes"]["NEXTPNR_BEL"].split("/")[1][1:]) for each in buffers]
    assert not any(row % 2 for row in rows)


def test_no_path_passes_two_buffers():
    module, enable = design(), 4
    cells = module["cells"]
    module["netnames"][enable] = {"bits": [enable]}
    cells["enable"] = cell("TRELLIS_COMB", "X1/Y0/SLICEB.K0", {"A": RESET}, {"F": enable})
    flip_flops = [each for each in cells.values() if "LSR" in each["connections"]]
    for each in flip_flops:
        each["connections"]["CE"], each["port_directions"]["CE"] = [enable], "input"
    fanout.split(module)
    assert cells["enable"]["connections"] == {"A": [RESET], "F": [enable]}
    assert all(
        min(each["connections"]["CE"] + each["connections"]["LSR"]) > 4 for each in flip_flops
    )
