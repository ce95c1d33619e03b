"""`keygen`."""

from argparse import ArgumentTypeError, Namespace

from ..driver.arguments import random_or
from ..errors import InputError
from ..formats import keys
from ..formats.reading import from_hex
from ..formats.writing import Output
from ..params import KEMS, KemParams
from .files import add_force, saving
from .options import SIGNERS, Commands, add_command, add_file, choose, connect, signer
from .report import ran, warn_if_long
from .status import SUCCESS


def register(commands: Commands) -> None:
    parser = add_command(commands, "keygen", keygen)
    parser.add_argument(
        "algorithm", metavar="ALG", help="such as ML-KEM-768, ML-DSA-65 or SLH-DSA-SHAKE-128f"
    )
    add_file(parser, "--public", "where the public key goes")
    add_file(parser, "--private", "where the private key goes")
    parser.add_argument(
        "--seed",
        metavar="HEX",
        type=_seed,
        help="64 bytes for ML-KEM, 32 for ML-DSA, and 48, 72 or 96 for SLH-DSA",
    )
    parser.add_argument(
        "--format", choices=keys.FORMATS, type=str.lower, default="pem", help="(default: pem)"
    )
    add_force(parser)


def keygen(args: Namespace) -> int:
    """Make a key pair."""
    scheme = choose(args.algorithm, (*KEMS, *SIGNERS))
    seed = random_or(args.seed, f"an {scheme.name} seed", scheme.seed_size)
    public, private = Output(args.public), Output(args.private, secret=True)
    _check_unused(args)
    warn_if_long(args.backend, scheme, "keygen")
    with saving(args, [private, public]), connect(args) as (hw, _):
        driver = hw.ml_kem(scheme.name) if isinstance(scheme, KemParams) else signer(hw, scheme)
        key, expanded = driver.keygen(seed)
        public.data = keys.dump(keys.PublicKey(scheme, key), args.format)
        private.data = keys.dump(keys.PrivateKey(scheme, seed, expanded), args.format)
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
