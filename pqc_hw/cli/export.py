"""`export`."""

from argparse import Namespace
from pathlib import Path

from ..errors import InputError
from ..formats.reading import naming
from ..formats.writing import Output, writing
from .activity import Activity
from .options import Commands, add_core_choice, core_config, core_name
from .status import SUCCESS


def register(commands: Commands) -> None:
    parser = commands.add_parser("export", help=export.__doc__, description=export.__doc__)
    parser.set_defaults(run=export)
    parser.add_argument("--bus", choices=("wishbone", "axi-lite"), required=True)
    parser.add_argument("--output", metavar="DIR", type=Path, required=True, help="made if need be")
    parser.add_argument(
        "--prefix", metavar="NAME", default="pqc", help="of every module's name (default: pqc)"
    )
    parser.add_argument(
        "--force", action="store_true", help="allow overwriting files that no export wrote"
    )
    add_core_choice(parser)


def export(args: Namespace) -> int:
    """Write Verilog with a standard bus, its register map and the C driver."""
    from ..export import MARK, export, top_name  # slow to load

    config, top = core_config(args), top_name(args.bus, args.prefix)
    if args.output.exists() and not args.output.is_dir():
        raise InputError(f"{args.output}: is not a directory")
    with Activity() as activity:
        activity.begin(f"generating {top}")
        texts = export(config, args.bus, args.prefix)

    outputs = [Output(args.output / name, data=text.encode()) for name, text in texts.items()]
    for path in (output.path for output in outputs):
        with naming(path):
            if not args.force and path.is_file() and MARK.encode() not in path.read_bytes()[:100]:
                raise InputError("is not from an export; give --force to overwrite it")
    for folder in sorted({output.path.parent for output in outputs}):
        with naming(folder):
            folder.mkdir(parents=True, exist_ok=True)
    with writing(outputs, [args.config] if args.config else []):
        pass
    entries = sorted({name.split("/")[0] + "/" * ("/" in name) for name in texts})
    print(f"{top} ({core_name(args)}) is in {args.output}: {', '.join(entries)}")
    return SUCCESS
