"""`image`."""

from argparse import Namespace
from pathlib import Path

from ..formats.image import FALCON_DIGEST, Header, assemble
from ..formats.keys import PrivateKey, PublicKey, read_key, usable
from ..formats.reading import MIB, naming, read_binary, read_bytes
from ..formats.writing import Output
from ..isa.registers import Algorithm
from ..params import FALCONS, Scheme
from .files import add_force, saving
from .options import (
    SIGNERS,
    Commands,
    add_command,
    add_file,
    add_key,
    choose,
    connect,
    key_schemes,
    signer,
)
from .report import ran, warn_if_long
from .signature import signature_sizes
from .status import FAILED, SUCCESS

_MAIN_RAM = 0x4000_0000  # where LiteX puts it beside a VexRiscv


def register(commands: Commands) -> None:
    parser = add_command(commands, "image", image)
    add_key(parser, "the ML-DSA or SLH-DSA private key, or the Falcon public key")
    add_file(parser, "--output", "where the image goes")
    parser.add_argument("firmware", metavar="FIRMWARE", type=Path, help="a raw binary")
    parser.add_argument(
        "--load", type=address, default=_MAIN_RAM, help=f"its address (default: {_MAIN_RAM:#x})"
    )
    parser.add_argument("--entry", type=address, help="where it starts (default: its address)")
    add_force(parser)
    falcon = parser.add_argument_group("Falcon, which the core cannot sign with")
    step = falcon.add_mutually_exclusive_group()
    step.add_argument("--to-sign", action="store_true", help="write the message for your signer")
    step.add_argument("--signature", metavar="FILE", type=Path, help="use that signer's answer")


def address(text: str) -> int:
    return int(text, 0)


def image(args: Namespace) -> int:
    """Sign firmware for secure boot."""
    if args.to_sign or args.signature:
        return _with_falcon(args)
    key = read_key(args.key, PrivateKey, key_schemes(args, SIGNERS))
    header, firmware = _read_firmware(args, key.scheme)
    output = Output(args.output)
    warn_if_long(args.backend, key.scheme, "sign")
    with saving(args, [output], [args.key, args.firmware]), connect(args) as (hw, _):
        dsa = signer(hw, key.scheme)
        signature = dsa.sign(usable(key, dsa.keygen), firmware, bytes(header))
        output.data = assemble(header, signature, firmware)
    print(f"{_summary(header)} ({ran(hw)})")
    return SUCCESS


def _with_falcon(args: Namespace) -> int:
    key = read_key(args.key, PublicKey, key_schemes(args, FALCONS))
    scheme = choose(key.scheme.name, FALCONS)
    header, firmware = _read_firmware(args, scheme)
    signature = args.signature and read_binary(args.signature, signature_sizes(scheme))
    with connect(args) as (hw, _):
        data = message = bytes(header) + hw.hash(FALCON_DIGEST, firmware)
        if not args.to_sign:
            if not hw.falcon(scheme.name).verify(key.data, message, signature):
                print(f"BAD signature, so no image was written ({ran(hw)})")
                return FAILED
            data = assemble(header, signature, firmware)
    output, inputs = Output(args.output), [*filter(None, (args.key, args.firmware, args.signature))]
    with saving(args, [output], inputs):
        output.data = data
    print(f"{'The message to sign for ' * args.to_sign}{_summary(header)} ({ran(hw)})")
    return SUCCESS


def _read_firmware(args: Namespace, scheme: Scheme) -> tuple[Header, bytes]:
    firmware = read_bytes(args.firmware, 256 * MIB)
    with naming(args.firmware):
        return Header.describe(firmware, Algorithm.of(scheme), args.load, args.entry), firmware


def _summary(header: Header) -> str:
    return f"{header.length:,} bytes at {header.load:#x}, entry {header.entry:#x}"
