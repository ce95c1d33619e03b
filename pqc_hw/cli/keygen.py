"""`keygen`."""

from argparse import ArgumentTypeError, Namespace

from ..driver.arguments import random_or
from ..errors import InputError
from ..formats import keys
from ..formats.reading import from_hex
from ..formats.writing import Output
from ..params import SCHEMES, KemParams
from .files import add_force, saving
from .options import Commands, add_command, add_file, choose, connect
from .report import ran
from .status import SUCCESS


def register(commands: Commands) -> None:
    parser = add_command(commands, "keygen", keygen)
    parser.add_argument("algorithm", metavar="ALG", help="such as ML-KEM-768 or ML-DSA-65")
    add_file(parser, "--public", "where the public key goes")
    add_file(parser, "--private", "where the private key goes, as its seed")
    parser.add_argument(
        "--seed", metavar="HEX", type=_seed, help="64 bytes for ML-KEM, 32 for ML-DSA"
    )
    parser.add_argument(
        "--format", choices=keys.FORMATS, type=str.lower, default="pem", help="(default: pem)"
    )
    add_force(parser)


def keygen(args: Namespace) -> int:
    """Make a key pair."""
    scheme = choose(args.algorithm, SCHEMES)
    seed = random_or(args.seed, f"an {scheme.name} seed", scheme.seed_size)
    public, private = Output(args.public), Output(args.private, secret=True)
    _check_unused(args)
    with saving(args, [private, public]), connect(args) as (hw, _):
        driver = hw.ml_kem if isinstance(scheme, KemParams) else hw.ml_dsa
        key = driver(scheme.name).keygen(seed)[0]
        public.data = keys.dump(keys.PublicKey(scheme, key), args.format)
        private.data = keys.dump(keys.PrivateKey(scheme, seed), args.format)
        _check_unused(args)  # again, since a first run builds for a minute
    print(ran(hw))
    return SUCCESS


def _check_unused(args: Namespace) -> None:
    for path in (args.private, args.public):
        # Whatever it holds: a raw key cannot be told from other bytes.
        if not args.force and path.is_file() and path.stat().st_size:
            raise InputError(f"{path}: already exists; give --force to overwrite it")


def _seed(text: str) -> bytes:
    try:
        return from_hex(text)
    except ValueError:
        # argparse's own message would repeat the secret.
        raise ArgumentTypeError("must be pairs of hex digits") from None
