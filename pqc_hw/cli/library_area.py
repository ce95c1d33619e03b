"""`area --liberty`."""

from argparse import Namespace
from typing import Any

from ..analysis.energy.measure import Energy
from ..analysis.library import Figures, figures, ungated_energies, unit_figures
from ..analysis.trace.activity import require_gating
from ..errors import InputError
from ..formats.liberty import Library, read_library
from ..synth import opensta, tools
from .options import choose, core_config, core_name
from .progress import ProgressDisplay
from .report import print_json, print_table

_GATED = {"array": "datapath.array", "core": ""}  # how the names of their blocks start


def report(args: Namespace) -> None:
    config = core_config(args)
    scheme = choose(args.algorithm, config.schemes) if args.algorithm else config.schemes[0]
    if args.gating:
        require_gating(config)
        if config.clock_gating != "cell":
            raise InputError('--gating needs a core with clock_gating = "cell", such as asic')
    with ProgressDisplay() as display:
        display.begin("reading the library")
        library = read_library(args.liberty)
        means = library, args.jobs, display.begin, display.detail
        if args.cfu:
            found = unit_figures(config.cfu_groups, *means)
        else:
            found = figures(config, scheme, *means)
        ungated = ungated_energies(config, scheme, *means) if args.gating else []
    document = {
        "profile": core_name(args),
        "cfu": args.cfu,
        "library": library.name,
        "yosys": tools.find("yosys").version,
        "opensta": opensta.find().version,
    } | _fields(found, library)
    if ungated:
        pairs = zip(found.energies, ungated, strict=True)
        document["gating"] = [_saving(*pair, found.timing.mhz) for pair in pairs]
    (print_json if args.json else _print)(document)


def _saving(gated: Energy, ungated: Energy, mhz: float) -> dict[str, Any]:
    def powers(within: str) -> dict[str, float]:
        less, more = (1e3 * each.watts(mhz, within) for each in (gated, ungated))
        figures = {"gated": less, "ungated": more, "saving": 1 - less / more}
        return {name: round(value, 3) for name, value in figures.items()}

    names = {"algorithm": gated.algorithm, "operation": gated.operation}
    return names | {name: powers(within) for name, within in _GATED.items()}


def _fields(found: Figures, library: Library) -> dict[str, Any]:
    def area(square_microns: float) -> dict[str, float]:
        return {"um2": round(square_microns, 2), "gates": round(square_microns / library.nand.area)}

    def energy(run: Energy) -> dict[str, Any]:
        seconds, watts = run.cycles / found.timing.mhz / 1e6, run.watts(found.timing.mhz)
        return {
            "algorithm": run.algorithm,
            "operation": run.operation,
            "cycles": run.cycles,
            "nanojoules": round(1e9 * watts * seconds, 3),
            "milliwatts": round(1e3 * watts, 3),
            "blocks": {name: round(1e9 * each, 3) for name, each in run.blocks.items()},
        }

    memory = {name: getattr(found, name) for name in ("ram_bits", "rom_bits", "memory_gates")}
    return {
        "nand": {"cell": library.nand.name, "um2": library.nand.area},
        "total": area(sum(found.square_microns.values())) | memory,
        "blocks": [{"name": name} | area(each) for name, each in found.square_microns.items()],
        "mhz": round(found.timing.mhz, 1),
        "slowest_path": found.timing.blocks,
        "leakage_microwatts": round(1e6 * found.leakage, 3),
        "energy": [*map(energy, found.energies)],
    }


def _print(found: dict[str, Any]) -> None:
    total, runs = found["total"], found["energy"]
    subject = "the custom function unit" if found["cfu"] else found["profile"]
    print(f"Blocks of {subject} in {found['library']}, by Yosys {found['yosys']}\n")
    figures = ["µm²", "Gates", *(f"{run['operation']}, nJ" for run in runs)]

    def row(name: str, area: dict[str, Any], energies: list[float]) -> list[str]:
        return [name, f"{area['um2']:,.0f}", f"{area['gates']:,}", *(f"{e:,.1f}" for e in energies)]

    rows = [row(b["name"], b, [run["blocks"][b["name"]] for run in runs]) for b in found["blocks"]]
    last = "total, with leakage" if runs else "total"
    rows.append(row(last, total, [run["nanojoules"] for run in runs]))
    print_table(["Block", *figures], rows, figures)
    print(f"\nA gate is {found['nand']['cell']}, of {found['nand']['um2']:g} µm².")
    if total["memory_gates"]:
        print(
            f"That leaves out {total['ram_bits']:,} bits of RAM and {total['rom_bits']:,} of ROM: "
            f"about {total['memory_gates']:,} gates more."
        )
    print(
        f"OpenSTA gives {found['mhz']} MHz, with no wires, in {', '.join(found['slowest_path'])}."
    )
    for run in runs:
        name, cycles = f"{run['algorithm']} {run['operation']}", run["cycles"]
        print(f"{name} takes {cycles:,} cycles, and {run['milliwatts']:,.1f} mW at that clock.")
    if "gating" in found:
        print("\nWhat the clock gate saves at that clock\n")
        _print_savings(found["gating"])


def _print_savings(runs: list[dict[str, Any]]) -> None:
    figures = ["Ungated, mW", "Gated, mW", "Saving"]
    formats = "{ungated:,.2f}", "{gated:,.2f}", "{saving:.1%}"
    rows = (
        [run["operation"], name, *(each.format(**run[name]) for each in formats)]
        for run in runs
        for name in _GATED
    )
    print_table(["Operation", "Of the", *figures], rows, figures)
