"""From Verilog to a bitstream, which exists only if the design fits and meets timing."""

import re
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .. import tools
from ..cache import cached, digest
from ..config import Config
from ..errors import TimingError
from . import floorplan, handover, sizes, tuning
from .devices import RESOURCES, Device

Progress = Callable[[str], object]


@dataclass(frozen=True)
class _Family:
    constraints: str  # nextpnr's option, and the file's suffix
    routed_option: str
    routed: str
    packer: str
    bitstream: str


_FAMILIES = {
    "ecp5": _Family("lpf", "--textcfg", "config", "ecppack", "bit"),
    "ice40": _Family("pcf", "--asc", "asc", "icepack", "bin"),
}
_STEPS = (  # in the tools' output
    re.compile(r"^[\d.]+ Executing (\w+) pass"),
    re.compile(r"^Info: +(?:at )?(iteration #\d+)"),
    re.compile(r"^Info: +\d+ \|.*\|.*\| +(?P<arcs>\d+)\|"),
)


@dataclass(frozen=True, kw_only=True)
class Design:
    """Files in `directory`, named relative to it, since YoWASP does not see every path."""

    directory: Path
    top: str
    """The top module, after which the pin constraints and all products are named."""
    device: Device
    mhz: float
    """For any clock that the constraints say nothing about."""
    cores: Mapping[str, Config]
    """By module, each in a Verilog file of that name. Their netlists are cached."""
    units: Sequence[str] = ()
    """Other such modules. Synthesised with the CPU, their depth would slacken its paths too."""
    cpu: bool
    read: Sequence[str]
    """Yosys's commands to read all the rest."""
    nextpnr_options: Sequence[str] = ()
    packer_options: Sequence[str] = ()
    seed: int = 1

    @property
    def bitstream(self) -> Path:
        return self.directory / f"{self.top}{bitstream_suffix(self.device)}"


@dataclass(frozen=True)
class Result:
    """Only a routed design has clocks in its report, and a bitstream only if all are met."""

    report: tools.Report
    versions: dict[str, str]
    bitstream: Path | None = None

    def summary(self) -> str:
        used, available = self.report.used, self.report.available
        lines = [
            f"{meaning:<14}{used[cell]:>6,} of {available[cell]:>6,}  {cell}"
            for cell, meaning in RESOURCES.items()
            if cell in used
        ]
        for name, clock in self.report.clocks.items():
            verdict = f"{'meets' if clock.met else 'MISSES'} {clock.constraint:.1f}"
            lines.append(f"{'clock':<14}{clock.achieved:>6.1f} MHz, {verdict}  {name}")
        if not self.report.clocks:
            lines.append(f"{'clock':<14}unknown, since it was not routed")
        return "\n".join(lines)

    def check_timing(self) -> None:
        if missed := [
            f"{name} reaches {clock.achieved:.1f} MHz of {clock.constraint:.1f}"
            for name, clock in self.report.clocks.items()
            if not clock.met
        ]:
            raise TimingError(f"timing is not met, so there is no bitstream: {'; '.join(missed)}")


def bitstream_suffix(device: Device) -> str:
    return f".{_FAMILIES[device.family].bitstream}"


def require(device: Device) -> list[tools.Tool]:
    """Yosys, nextpnr and the packer."""
    names = "yosys", f"nextpnr-{device.family}", _FAMILIES[device.family].packer
    return [tools.find(name) for name in names]


def implement(design: Design, progress: Progress, *, route: bool = True) -> Result:
    """Synthesise, count the cells, and with `route` go on to the bitstream."""
    yosys, nextpnr, packer = require(design.device)
    versions = {tool.name: tool.version for tool in (yosys, nextpnr)}
    family, top = _FAMILIES[design.device.family], design.top
    routed = design.directory / f"{top}.{family.routed}"
    for stale in (design.bitstream, routed, routed.with_suffix(".svf")):
        stale.unlink(missing_ok=True)

    _synthesise(design, yosys, progress)
    report = _nextpnr(design, nextpnr, "pack", top, ["--pack-only"], _watch("packing", progress))
    cores = list(design.cores.values())
    sizes.check_count(report.used, report.available, design.device, cores, cpu=design.cpu)
    if not route:
        return Result(report, versions)

    floorplan.apply(design.directory / f"{top}.json", top, design.device)
    report = _place_and_route(design, nextpnr, [family.routed_option, routed.name], progress)
    if not all(clock.met for clock in report.clocks.values()):
        routed.unlink()
        return Result(report, versions)

    progress("writing the bitstream")
    draft = design.bitstream.with_suffix(".part")
    packer.run([*design.packer_options, routed.name, draft.name], design.directory)
    return Result(report, versions, draft.replace(design.bitstream))


def _synthesise(design: Design, yosys: tools.Tool, progress: Progress) -> None:
    synthesis, top = tuning.SYNTHESIS[design.device.family], design.top
    modules = [*design.cores, *design.units]
    for module in modules:
        verilog = design.directory / f"{module}.v"
        netlist = _core_netlist(verilog, synthesis, yosys, progress)
        shutil.copy(netlist, design.directory)
    script = [
        *(f"read_rtlil -lib {module}.il" for module in modules),
        *design.read,
        synthesis.format(top=top),
        *(f"read_rtlil -overwrite {module}.il" for module in modules),
        f"hierarchy -top {top}",
        "flatten -noscopeinfo",
        "opt_clean",
        f"write_json {top}.json",
    ]
    (design.directory / f"{top}.ys").write_text("\n".join(script) + "\n")
    arguments = ["-l", f"{top}.yosys.log", f"{top}.ys"]
    yosys.run(arguments, design.directory, _watch("synthesising the design", progress))


def _core_netlist(verilog: Path, synthesis: str, yosys: tools.Tool, progress: Progress) -> Path:
    module = verilog.stem
    script = (
        f"read_verilog {module}.v; {synthesis.format(top=module)}; "
        f"select {module}; write_rtlil -selected {module}.il"
    )

    def make(directory: Path) -> None:
        shutil.copy(verilog, directory)
        watch = _watch("synthesising the core", progress)
        yosys.run(["-l", "yosys.log", "-p", script], directory, watch)

    inputs = digest(verilog.read_bytes()), script, yosys
    return cached("netlist", inputs, make) / f"{module}.il"


def _place_and_route(
    design: Design, nextpnr: tools.Tool, output: list[str], progress: Progress
) -> tools.Report:
    directory, top = design.directory, design.top
    if design.device.family != "ecp5" or not design.cores:  # only a core crowds the router
        watch = _watch("placing and routing", progress)
        return _nextpnr(design, nextpnr, "route", top, output, watch)

    placed = f"{top}.placed"
    netlist = directory / f"{placed}.json"
    options = ["--no-route", "--write", netlist.name]
    _nextpnr(design, nextpnr, "place", top, options, _watch("placing", progress))
    handover.prepare(netlist, directory / f"{top}.place.log", directory / f"{placed}.lpf")
    options = ["--no-pack", "--no-place", *output]
    return _nextpnr(design, nextpnr, "route", placed, options, _watch("routing", progress))


def _nextpnr(
    design: Design, nextpnr: tools.Tool, step: str, source: str, options: list[str], watch: Progress
) -> tools.Report:
    """`source` is the stem of the netlist and its constraints. The caller judges the timing."""
    top, family = design.top, design.device.family
    constraints, report = _FAMILIES[family].constraints, f"{top}.{step}.json"
    arguments = [
        *design.device.options,
        *("--json", f"{source}.json", f"--{constraints}", f"{source}.{constraints}"),
        *("--freq", f"{design.mhz:g}", "--log", f"{top}.{step}.log", "--report", report),
        *("--seed", str(design.seed), "--timing-allow-fail"),
        *tuning.PLACE_AND_ROUTE[family],
        *design.nextpnr_options,
        *options,
    ]
    nextpnr.run(arguments, design.directory, watch)
    return tools.Report.read(design.directory / report)


def _watch(stage: str, progress: Progress) -> Progress:
    """Announce a stage, and follow it through the lines that its tool prints."""

    def watch(line: str) -> None:
        if step := next(filter(None, (pattern.match(line) for pattern in _STEPS)), None):
            progress(f"{stage}, {step[1]}{' arcs left' if step.lastgroup else ''}")

    progress(stage)
    return watch
