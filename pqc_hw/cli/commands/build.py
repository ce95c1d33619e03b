"""`build`."""

from argparse import BooleanOptionalAction, Namespace
from dataclasses import replace
from typing import TYPE_CHECKING

from ... import boards
from ...boards import sizes
from ...boards.loader import find_loader, load
from ...boards.output import REPORT
from ...errors import InputError
from .. import arguments
from ..options import core_config
from ..progress import ProgressDisplay

if TYPE_CHECKING:
    from ...boards.build import Build


def register(commands: arguments.Commands) -> None:
    parser = arguments.add_parser(commands, "build", build)
    parser.add_argument("board", metavar="BOARD", help=", ".join(boards.BOARDS))
    arguments.add_directory(parser, "for the bitstream and the report")
    parser.add_argument("--device", metavar="SIZE", help="the board's FPGA, such as 45F")
    host = parser.add_mutually_exclusive_group()
    arguments.add_flag(host, "--no-cpu", "the core and a UART bridge, for --backend serial")
    arguments.add_flag(host, "--cfu", "give the VexRiscv the custom instructions")
    arguments.add_flag(parser, "--no-core", "with --cfu, leave the core out, as on any 25F")
    parser.add_argument(
        "--entropy",
        action=BooleanOptionalAction,
        help="ring oscillators and the generator (default: with a CPU, or as the Config says)",
    )
    arguments.add_number(parser, "--clock", "MHZ", "default: one that it should meet")
    arguments.add_number(parser, "--seed", None, "for nextpnr's placer", default=1)
    last = parser.add_mutually_exclusive_group()
    arguments.add_flag(last, "--no-route", "stop once the cells are counted")
    arguments.add_flag(last, "--load", "load it with openFPGALoader")
    arguments.add_core_choice(parser, default="the largest that fits")


def build(args: Namespace) -> None:
    """Make a bitstream for a board, with Yosys and nextpnr."""
    from ...boards import flow  # slow to load

    job = _plan(args)
    if job.cpu:
        from ...soc.board import generate
    else:
        from ...boards.no_cpu import generate
    flow.require(job.board.device)
    if args.load:
        find_loader()

    print(_title(job, args))
    with ProgressDisplay() as display:
        display.begin("generating the design")
        result = job.finish(generate(job), display.begin, route=not args.no_route)
    print(result.summary())
    print(f"{'report':<14}{job.directory / REPORT}")
    result.check_timing()
    if result.bitstream:
        print(f"{'bitstream':<14}{result.bitstream}, read back and equal to the design")
        if args.load:
            load(job.board, result.bitstream)
            print(f"loaded into {job.board.name}")


def _plan(args: Namespace) -> "Build":
    from ...boards.build import Build

    board = boards.find(args.board, args.device)
    cpu = bool(board.soc) and not args.no_cpu
    if args.cfu and not cpu:
        raise InputError(f"--cfu needs a CPU, and {board.name} has no room for one")
    if args.no_core and not args.cfu:
        raise InputError("--no-core needs --cfu")
    core = not (args.no_core or (args.cfu and sizes.needs_lean_soc(board.device)))
    if args.profile is not None and not core:
        raise InputError(f"--profile chooses a core, and this {board.device.name} design has none")
    if args.profile is not None or args.config or not core:
        config = core_config(args).without_gate_cells()
    else:
        config = board.default_config(cpu=cpu, cfu=args.cfu)
    if args.entropy and not core:
        raise InputError(f"--entropy needs a core, and this {board.device.name} design has none")
    if core:
        usual = config.entropy or (cpu and config.macs)
        config = replace(config, entropy=usual if args.entropy is None else args.entropy)
        sizes.check_profile(config, board.device, cpu=cpu)
    if args.output.exists() and not args.output.is_dir():
        raise InputError(f"{args.output}: is not a directory")
    mhz = args.clock or (board.clock(config) if core else board.dram_mhz or sizes.CFU_MHZ)
    return Build(
        board=board,
        config=config,
        cpu=cpu,
        mhz=mhz,
        directory=args.output,
        seed=args.seed,
        cfu=args.cfu,
        core=core,
    )


def _title(job: "Build", args: Namespace) -> str:
    core = args.config or sizes.name_of(job.config)
    host = "a VexRiscv" if job.cpu else "a UART bridge"
    host += " with the custom instructions" * job.cfu
    rings = ", ring oscillators" * job.config.entropy
    parts = f"{core}{rings}, and {host}" if job.core else f"{host}, and no core"
    return f"{job.board.name} ({job.board.device.name}) at {job.mhz} MHz: {parts}"
