"""The measured tables of performance.md, from what `make figures` and `make boards` keep."""

import json
import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from pqc_hw.analysis.bench import builds
from pqc_hw.catalog import lookup
from pqc_hw.config import Config
from pqc_hw.synth import measured
from pqc_hw.synth.devices import CELLS
from pqc_hw.synth.targets import HEADINGS

from . import comparison
from .measure import CONTROLS, FAULT_CONTROLS, FAULTS, FIGURES, LEAKAGE, WITHOUT

PROFILES = "fast", "asic", "compact", "small", "tiny"
_COMPARED = "small", "area-time", "fast"
KIM_MHZ = 83
JUNG = {  # gates and mm², from table 6 of their paper
    "baseline": (284_939, "0.056"),
    "S": (315_743, "0.062"),
    "M": (584_624, "0.115"),
    "L": (611_389, "0.120"),
}
LEE_GATES = 54_000
MAO = {  # cycles and microseconds, from tables 5 and 6 of their paper
    ("q=8380417", "ntt"): (1405, "15.6"),
    ("q=8380417", "intt"): (1405, "15.6"),
    ("q=8380417", "add"): (265, "12.6"),
    ("q=8380417", "sub"): (265, "12.5"),
    ("q=8380417", "mul"): (269, "12.7"),
    ("q=8380417", "sample ur23"): (284, "11.3"),
    ("q=8380417", "sample ue2"): (214, "11.0"),
    ("q=8380417", "sample ue4"): (302, "11.6"),
    ("SHAKE256", "32 to 96 bytes"): (81, "4.0"),
    ("SHAKE256", "1952 to 48 bytes"): (761, "9.8"),
}


def _table(head: Sequence[str], rows: Iterable[Iterable[object]], names: int = 1) -> str:
    """The first `names` columns are text. The others hold numbers, which are aligned right."""

    def cell(value: object) -> str:
        return f"{value:,.0f}" if isinstance(value, int | float) else str(value or "")

    lines = [head, ["---"] * names + ["--:"] * (len(head) - names), *rows]
    return "\n".join("| " + " | ".join(map(cell, line)) + " |" for line in lines)


def shown(render: Callable[..., str], *names: str) -> str:
    """What `render` makes of these commands' outputs, and under it the commands and their tools."""
    paths = [FIGURES / f"{name}.json" for name in names]
    if missing := [path.stem for path in paths if not path.exists()]:
        return f'*To measure this, run `make figures FIGURES="{" ".join(missing)}"`.*'
    records = [json.loads(path.read_bytes()) for path in paths]
    commands = (
        f"{each['command']}  # {', '.join(map(' '.join, each['tools'].items()))}"
        for each in records
    )
    text = render(*(each["output"] for each in records))
    return "\n".join([text, "", "```sh", *commands, "```"])


def _by_scheme(report: Any) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = {}
    for row in report["results"]:
        found.setdefault(row["algorithm"], {})[row["operation"]] = row
    return found


def _cycles(row: Any) -> str:
    attempts = f" ({row['attempts']:.2f})" if "attempts" in row else ""
    return f"{row['cycles']:,.0f}{attempts}"


def _published(row: Any) -> str:
    other = row.get("published")
    return f"{other['cycles']:,} ({other['source']})" if other else ""


def _operations(report: Any) -> str:
    tables = []
    for names in (("keygen", "encaps", "decaps"), ("keygen", "sign", "verify")):
        rows = (
            [
                scheme,
                *(_cycles(found[name]) for name in names),
                f"**{found['total']['cycles']:,.0f}**",
                found["total"].get("floor"),
                _published(found["total"]),
            ]
            for scheme, found in _by_scheme(report).items()
            if "total" in found and names[1] in found
        )
        tables.append(_table(["", *names, "Total", "Floor", "Published"], rows))
    rows = (
        [scheme, _cycles(found["verify"]), _published(found["verify"])]
        for scheme, found in _by_scheme(report).items()
        if "total" not in found
    )
    return "\n\n".join([*tables, _table(["", "verify", "Published"], rows)])


def _kept_keys(report: Any) -> str:
    rows = (
        [row["algorithm"], name, _cycles(_by_scheme(report)[row["algorithm"]][name]), _cycles(row)]
        for row in report["results"]
        if (name := row["operation"].removesuffix("-kept-key")) != row["operation"]
    )
    return _table(["", "Operation", "From cold", "With a kept key"], rows, 2)


def _kernels(fast: Any, asic: Any) -> str:
    rows = (
        [
            scheme,
            f"`{name}`",
            _by_scheme(fast)[scheme][name]["cycles"],
            row["cycles"],
            _published(row),
        ]
        for scheme, found in _by_scheme(asic).items()
        for name, row in found.items()
        if not re.match("keygen|encaps|decaps|sign|verify|total", name)
    )
    return _table(["", "Kernel", "`fast`", "`asic`", "Published"], rows, 2)


def _profiles(*reports: Any) -> str:
    names = ("keygen", "encaps", "decaps", "total")
    rows = (
        [f"`{each['profile']}`", *(_cycles(_by_scheme(each)["ML-KEM-512"][n]) for n in names)]
        for each in reports
    )
    return _table(["ML-KEM-512", *names[:3], "Total"], rows)


def _totals(*reports: Any) -> str:
    columns = [*reports[0]["total"]]
    rows = ([f"`{each['profile']}`", *map(each["total"].get, columns)] for each in reports)
    return _table(["Profile", *map(HEADINGS.get, columns)], rows)


def _full_cycles(report: Any) -> str:
    """Only what `fast` lacks."""
    fast = Config()
    new = [
        row
        for row in report["results"]
        if not fast.has(lookup(row["algorithm"]), "sign" if row["operation"] == "sign" else None)
    ]
    names = "keygen", "encaps", "decaps", "sign", "verify", "total"
    rows = (
        [scheme, *(found[name]["cycles"] if name in found else "" for name in names)]
        for scheme, found in _by_scheme({"results": new}).items()
    )
    return _table(["", *names[:-1], "Total"], rows)


def _full_area(full: Any) -> str:
    cells = CELLS["ecp5"]
    packed = (f"{full['used'][cell]:,} of {full['available'][cell]:,}" for cell in cells.values())
    rows = [["Packed", *packed], ["As a sum of blocks", *map(full["total"].get, cells)]]
    return _table(["", *map(HEADINGS.get, cells)], rows)


def _added(full: Any, *others: Any) -> str:
    cells = CELLS["ecp5"]
    rows = (
        [part, *(full["total"][name] - other["total"][name] for name in cells)]
        for part, other in zip(("SHA-2", "Falcon's signing", "HQC"), others, strict=True)
    )
    return _table(["Added by", *map(HEADINGS.get, cells)], rows)


def _blocks(report: Any) -> str:
    columns = [*report["total"]]
    rows = [
        [f"`{block['name']}`" + f" x {block['count']}" * (block["count"] > 1)]
        + [block[name] or "" for name in columns]
        for block in report["blocks"]
    ]
    rows.append(["**Total**", *report["total"].values()])
    return _table(["Block", *map(HEADINGS.get, columns)], rows)


def _beside_kim(area: Any, cycles: Any) -> str:
    gates, theirs = area["total"]["gates"], 511_800
    bits = area["total"]["ram_bits"], area["total"]["rom_bits"]
    rows = [
        ["Process, in nm", "", 28, *[15] * len(JUNG)],
        ["Clock, in MHz", "", KIM_MHZ, *[1000] * len(JUNG)],
        ["Area, in mm²", "", "0.83", *(size for _, size in JUNG.values())],
        ["Gates", gates, theirs, *(count for count, _ in JUNG.values())],
        ["Memory, in KB", "{:.1f} of RAM, {:.1f} of ROM".format(*(n / 8192 for n in bits)), "9.5"],
    ]
    for scheme, found in _by_scheme(cycles).items():
        both = found["total"]["cycles"], found["total"]["published"]["cycles"]
        rates = (3e9 * KIM_MHZ / n / size for n, size in zip(both, (gates, theirs), strict=True))
        rows.append([f"{scheme}, cycles of the three operations", *both])
        rows.append([f"{scheme}, operations per second per kGE", *(f"{n:.1f}" for n in rates)])
    head = ["", "`asic`", "Kim et al.", *(f"Jung and Oh, {name}" for name in JUNG)]
    return _table(head, (row + [""] * (len(head) - len(row)) for row in rows))


def _library(report: Any) -> str:
    total = report["total"]
    rows = [
        ["Logic, in mm²", f"{total['um2'] / 1e6:.2f}"],
        [f"Logic, in gates of {report['nand']['um2']} µm²", total["gates"]],
        ["Memories, in gates, by estimate", total["memory_gates"]],
        ["Clock, in MHz", report["mhz"]],
    ]
    for run in report["energy"]:
        name = f"{run['algorithm']} {run['operation']}, in µJ"
        rows.append([name, f"{run['nanojoules'] / 1e3:.2f}"])
    return _table(["", "`asic`"], rows)


def _gating(report: Any) -> str:
    def cells(power: Any) -> list[str]:
        return [f"{power['ungated']:.1f}", f"{power['gated']:.1f}", f"**{power['saving']:.1%}**"]

    rows = [
        [f"{run['algorithm']} {run['operation']}", *cells(run["array"]), *cells(run["core"])]
        for run in report["gating"]
    ]
    rows.append(["Kim et al., ML-KEM's NTT", "", "", "16%", "", "", ""])
    head = ["Array, ungated", "Gated", "Saving", "Core, ungated", "Gated", "Saving"]
    return _table([f"In mW, at {report['mhz']:.0f} MHz", *head], rows)


def _unit(fpga: Any, chip: Any) -> str:
    columns = ("luts", "registers", "dsps")
    gates = {block["name"]: block["gates"] for block in chip["blocks"]}
    rows = [
        [f"`{block['name']}`", *(block[name] or "" for name in columns), gates[block["name"]]]
        for block in fpga["blocks"]
    ]
    rows.append(["**Total**", *map(fpga["total"].get, columns), chip["total"]["gates"]])
    rows.append(["Lee et al.", *[""] * len(columns), LEE_GATES])
    table = _table(["Block", *map(HEADINGS.get, columns), "Gates"], rows)
    size, mhz = chip["total"]["um2"] / 1e6, chip["mhz"]
    return f"{table}\n\nIn that library it takes {size:.2f} mm², and reaches {mhz:.0f} MHz."


def _sweep(points: Any) -> str:
    columns = ("cycles", "ops_per_second", "luts", "gates")
    rows = (
        [str(number), point["name"], *(float(point[name]) for name in columns)]
        for number, point in enumerate(points, 1)
    )
    head = ["", "Config", "Cycles", "Operations per second", "LUTs", "Gates"]
    picture = "![Operations per second against LUTs and against gates](figures/pareto.png)"
    return f"{_table(head, rows, 2)}\n\n{picture}"


def _driver(lines: Sequence[str]) -> str:
    found = re.findall(r"^(\S+) +(.+?) +(\d+) +(\d+) +(\d+)$", "\n".join(lines), re.MULTILINE)
    rows = (
        [group, call, *map(int, cycles), *MAO.get((group, call), ("", ""))]
        for group, call, *cycles in found
    )
    return _table(["", "Call", "Core", "By DMA", "By polling", "Mao, cycles", "Mao, µs"], rows, 2)


def _builds(report: Any) -> str:
    schemes = [row for row in report["kernels"] if "operations" in row]
    costs = (
        [
            row["kernel"] * (build == "plain"),
            f"`{build}`",
            row[build],
            f"{row['plain'] / row[build]:.1f}",
            row["instructions"][build],
            row["code_size"][build],
            report["added_luts"][build],
        ]
        for row in schemes
        for build in builds.BUILDS
    )
    tasks = {row["kernel"]: row for row in report["kernels"]}
    tasks |= {f"{s['kernel']} {row['kernel']}": row for s in schemes for row in s["operations"]}
    compared = (
        [name, f"`{build}`", row[build], f"{row['plain'] / row[build]:.1f}", other]
        for name, row in tasks.items()
        for build in builds.BUILDS
        if build in row and (other := builds.published(name, build))
    )
    head = ["Build", "Cycles", "Speed-up"]
    return "\n\n".join(
        [
            _table(["Three operations of", *head, "Instructions", "Code", "Added LUTs"], costs, 2),
            "![Cycles, instructions and code size of each task in each build](figures/builds.svg)",
            _table(["Task", *head, "Published"], compared, 2),
        ]
    )


def _boards() -> str:
    rows = measured.read().values()
    rates = dict.fromkeys(rate for row in rows for rate in row.per_second)
    head = ["Board", "FPGA", "Core", "Host", "Logic cells", "DSP", "RAM blocks", "MHz (limit)"]
    head += [*(f"{rate.split()[-1].title()}/s" for rate in rates), "Yosys, nextpnr"]
    lines = [f"| {' | '.join(head)} |", "|---" * 4 + "|--:" * (len(head) - 4) + "|"]
    for row in rows:
        device = row.device
        host = ("VexRiscv" if row.cpu else "UART") + " with the unit" * row.cfu
        host += " with secure boot" * row.secure_boot
        line = [f"`{row.board}`", re.split("[- ]", device.name)[-1], row.core or "none", host]
        for kinds in (["luts"], ["dsps"], ["rams", "sprams"]):
            cells = filter(None, map(CELLS[device.family].get, kinds))
            line.append(", ".join(f"{row.used[c]:,} of {device.capacity[c]:,}" for c in cells))
        line.append(f"{row.mhz} ({row.limit_mhz:.1f})")
        line += [f"{row.per_second[rate]:,}" if rate in row.per_second else "" for rate in rates]
        lines.append(f"| {' | '.join(line)} | {', '.join(row.tools.values())} |")
    return "\n".join(lines)


def _leakage(*reports: Any) -> str:
    head = "Command", "Core", "Traces", "Cycles", "Points", "Cycles that open", "Largest \\|t\\|"
    rows = (
        [
            each["subject"] + ", with glitches" * each["glitches"],
            f"`{each['profile']}`" + ", masks off" * each["masks_off"],
            each["traces"],
            each["last_cycle"] - each["first_cycle"] + 1,
            each["points"],
            each["left_out"]["opening_cycles"] or "",
            f"{each['max_t']:,.1f}",
        ]
        for each in reports
    )
    return _table(head, rows, 2)


def _gadgets(report: Any, control: Any) -> str:
    exact = (
        [f"`{each['name']}`", "Yes" if each["passes"] else "No", each["probes"], each["cases"]]
        for each in report["exact"]
    )
    tested = (
        [f"`{a['name']}`", a["traces"], a["points"], f"{a['max_t']:.1f}", f"{b['max_t']:.1f}"]
        for a, b in zip(report["tested"], control["tested"], strict=True)
    )
    off = f"With masks off, in {control['tested'][0]['traces']:,}"
    tables = (
        _table(("Probed exactly", "Secure", "Probes", "Cases counted"), exact, 2),
        _table(("With glitches", "Traces", "Points", "Largest \\|t\\|", off), tested),
    )
    return "\n\n".join(tables)


def _shares(report: Any) -> str:
    head = "Netlist", "Cells", "First share", "Second share", "Both", "Faults"
    rows = (
        [name, *(each[key] for key in ("cells", "first", "second", "both")), len(each["mixed"])]
        for name, each in (("Amaranth's", report["written"]), ("Yosys's", report["synthesised"]))
    )
    used = ", ".join(f"{number:,} `{cell}`" for cell, number in report["used"].items())
    return f"{_table(head, rows)}\n\nOn an {report['device']}, Yosys's packs into {used}."


def _protection(*reports: Any) -> str:
    def cell(row: Any) -> float | None:
        return row and row["cycles"] / row.get("attempts", 1)

    columns = [_by_scheme(each) for each in reports]
    rows = (
        [scheme, name + ", per attempt" * ("attempts" in row)]
        + [cell(each[scheme].get(name)) for each in columns]
        for scheme, found in columns[-1].items()
        for name, row in found.items()
        if name not in ("total", "encaps-kept-key", "verify-kept-key")
    )
    return _table(["", "Operation", "`compact`", "Masking alone", "`masked`"], rows, 2)


def _public_blocks(rows: Any) -> str:
    cells = CELLS["ecp5"].values()
    lines = ([f"`{row['block']}`", *map(row["used"].get, cells), row["mhz"]] for row in rows)
    return _table(["Block", "LUTs", "Flip-flops", "DSPs", "RAMs", "MHz"], lines)


def _faults(*reports: Any) -> str:
    counts = "runs", "harmless", "detected", "safe", "dangerous"

    def row(names: Iterable[str], found: Any) -> list[str]:
        return [*names, *(f"{found[name]:,}" for name in counts)]

    def subject(report: Any) -> str:
        return f"{report['algorithm']} {report['operation']}"

    head = [name.capitalize() for name in counts]
    totals = (
        [*row([f"`{each['profile']}`", subject(each)], each), each["stuck"], each["unread"]]
        for each in reports
    )
    kinds = (
        row([subject(each), f"`{kind}`"], found)
        for each in reports[: len(FAULTS)]
        for kind, found in each["kinds"].items()
    )
    tables = [
        _table(["Profile", "", *head, "Stuck", "Unread"], totals, 2),
        _table([f"On `{reports[0]['profile']}`", "Kind", *head], kinds, 2),
    ]
    return "\n\n".join(tables)


def sections() -> dict[str, str]:
    return {
        "boards": _boards(),
        "protection": shown(
            _protection, "cycles-unmasked", "cycles-masking-alone", "cycles-masked"
        ),
        "area_masked": shown(_totals, "area-compact", "area-masked"),
        "blocks": shown(_public_blocks, "blocks"),
        "cycles": shown(_operations, "cycles-fast"),
        "kept_keys": shown(_kept_keys, "cycles-fast"),
        "kernels": shown(_kernels, "cycles-fast", "cycles-asic"),
        "profiles": shown(_profiles, *(f"cycles-{name}" for name in PROFILES)),
        "area": shown(_totals, *(f"area-{name}" for name in PROFILES)),
        "full_cycles": shown(_full_cycles, "cycles-full"),
        "full_area": shown(_full_area, "area-full"),
        "full_added": shown(_added, "area-full", *(f"area-without-{name}" for name in WITHOUT)),
        "area_tiny": shown(_blocks, "area-tiny"),
        "area_asic": shown(_blocks, "area-asic"),
        "area_and_time": shown(
            lambda *reports: _table(comparison.HEAD, comparison.rows(*reports), 2),
            *(f"{kind}-{core}" for core in _COMPARED for kind in ("cycles", "area-xilinx")),
        ),
        "beside_kim": shown(_beside_kim, "area-asic", "cycles-asic"),
        "library": shown(_library, "library"),
        "gating": shown(_gating, "library"),
        "unit": shown(_unit, "area-cfu", "library-cfu"),
        "sweep": shown(_sweep, "sweep"),
        "driver": shown(_driver, "driver"),
        "builds": shown(_builds, "builds"),
        "leakage": shown(
            _leakage, *(name for name, line in (LEAKAGE | CONTROLS).items() if "leakage ML" in line)
        ),
        "gadgets": shown(_gadgets, "leakage-gadgets", "leakage-off-gadgets"),
        "fault_campaigns": shown(_faults, *FAULTS, *FAULT_CONTROLS),
        "shares": shown(_shares, "leakage-shares"),
    }
