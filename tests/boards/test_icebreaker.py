"""The iCEBreaker's bitstream by YoWASP, on its virtual board."""

import json

from pqc_hw import Accelerator
from tests.boards.conftest import virtual_board
from tests.oracles import KYBER


def test_it_routes_loads_and_encapsulates(build, yowasp, loader, tmp_path):
    status, _, err = build("icebreaker --load --output 'an output'")
    assert status == 0, err
    output = tmp_path / "an output"
    report = json.loads((output / "report.json").read_text())
    (clock,) = report["clocks"].values()
    assert clock["achieved"] >= clock["constraint"] >= 12
    assert all(version.startswith("YoWASP") for version in report["tools"].values())
    used = {cell: count["used"] for cell, count in report["resources"].items()}
    assert (used["ICESTORM_RAM"], used["ICESTORM_SPRAM"]) == (27, 3)

    bitstream = (output / "icebreaker.bin").read_bytes()
    assert bytes.fromhex("7eaa997e") in bitstream[:64]  # the iCE40's preamble
    assert (loader / "loaded").read_bytes() == bitstream
    assert (loader / "arguments").read_text() == "--board ice40_generic icebreaker.bin\n"

    oracle, randomness = KYBER["ML-KEM-512"], bytes(range(32))
    ek, _ = oracle.key_derive(bytes(range(64)))
    with virtual_board(output) as board, Accelerator(backend=board.backend, progress=False) as hw:
        assert hw.config.algorithms == tuple(KYBER)
        answer = hw.ml_kem(512).encaps(ek, randomness=randomness)
    assert answer == oracle._encaps_internal(ek, randomness)
