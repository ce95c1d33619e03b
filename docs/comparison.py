"""The comparison by area and time with published designs for Xilinx parts."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from pqc_hw.analysis.bench.clocks import routed_clock
from pqc_hw.config import PROFILES, Config

HEAD = ["", "Design", "Cycles", "MHz", "µs", "LUTs", "DSPs", "RAMs", "Cycles x LUTs", "µs x LUTs"]


@dataclass(frozen=True)
class Design:
    name: str
    cycles: Mapping[str, float]  # of each scheme's three operations
    mhz: float | None
    luts: int
    dsps: int
    rams: float  # of 36 Kb

    def row(self, scheme: str) -> list[object]:
        cycles = self.cycles[scheme]
        time = cycles / self.mhz if self.mhz else None
        products = (each and f"{each * self.luts / 1e6:,.1f}" for each in (cycles, time))
        return [self.name, cycles, self.mhz, time, self.luts, self.dsps, self.rams, *products]


XING_AND_LI = Design(
    "Xing and Li", {"ML-KEM-512": 15_515, "ML-KEM-768": 24_290, "ML-KEM-1024": 34_609},
    mhz=161, luts=7_412, dsps=2, rams=3,
)  # fmt: skip
GMU = Design(
    "GMU", {"ML-DSA-44": 41_333, "ML-DSA-65": 67_452, "ML-DSA-87": 83_749},
    mhz=116, luts=53_187, dsps=16, rams=29,
)  # fmt: skip


def _ours(bench: Any, area: Any) -> Design:
    name, used = area["profile"], area["total"]
    clock = routed_clock(Config.profile(name)) if name in PROFILES else None
    totals = {r["algorithm"]: r["cycles"] for r in bench["results"] if r["operation"] == "total"}
    rams = -(-used["rams"] // 2)
    return Design(f"`{name}`", totals, clock and clock.mhz, used["luts"], used["dsps"], rams)


def rows(*reports: Any) -> Iterator[list[object]]:
    """From the cycles and then the area of each of `small`, `AREA_TIME` and `fast`."""
    small, best, fast = map(_ours, reports[::2], reports[1::2])
    for published, *ours in (XING_AND_LI, small, best), (GMU, fast):
        for scheme in published.cycles:
            yield [scheme, *published.row(scheme)]
            yield from (["", *each.row(scheme)] for each in ours)
