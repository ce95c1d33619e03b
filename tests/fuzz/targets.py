"""Each parser of the project's own: a function of bytes that may raise only `Error`, and seeds."""

import gzip
import json
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import NamedTuple
from unittest.mock import patch

from pqc_hw.boards.built import Built
from pqc_hw.boards.readback.constraints import Constraints

from pqc_hw import Error
from pqc_hw.analysis.faults import fault
from pqc_hw.cache import digest
from pqc_hw.formats import encryption, keys, kinds
from pqc_hw.formats.acvp import read_vectors, response, run_cases
from pqc_hw.formats.boot_rom import BootRom
from pqc_hw.formats.config import read_config, to_toml
from pqc_hw.formats.flash import Layout
from pqc_hw.formats.image import Header, Image
from pqc_hw.formats.liberty import read_library
from pqc_hw.formats.reading import read_binary, read_exactly, read_text
from pqc_hw.hostmap import link
from pqc_hw.isa import assemble, disassemble

from ..analysis import cells
from ..boards.soc_build import described
from ..built_in import DSAS, FALCONS, HSS, KEMS, PROFILES, SCHEMES, SLH_DSAS, XMSS
from ..formats.test_keys import (
    OTHER,
    PUBLIC,
    RSA,
    SEED,
    THEIRS,
    Encoding,
    certificate,
    encrypted,
    pkcs8,
    private_file,
    version_2,
)
from ..soc import slots_host
from . import slot_names

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


class Target(NamedTuple):
    parse: Callable[[Path], object]
    seeds: list[bytes]

    def run(self, data: bytes, file: Path) -> None:
        file.write_bytes(data)
        with suppress(Error):
            self.parse(file)


@patch.multiple(encryption, ITERATION_LIMIT=4096, SCRYPT_LIMIT=4096)  # so each try is quick
def key(file):
    with suppress(Error):
        read_binary(file)
        assert len(read_exactly(file, 32, "it")) == 32
    for kind in (keys.PublicKey, keys.PrivateKey):
        with suppress(Error):
            found = keys.read_key(file, kind, SCHEMES, "x")
            if kind is keys.PublicKey:
                assert found.scheme.is_public(found.data)
            else:
                assert found.seed is None or len(found.seed) == found.scheme.seed_size
                assert found.expanded is None or len(found.expanded) == found.scheme.private_size


def output(file):
    """Whatever lies where a command is to write."""
    fixed = [each for each in vars(kinds).values() if isinstance(each, kinds.Kind)]
    sized = [
        kinds.signature(SLH_DSAS[0]),
        *map(kinds.ciphertext, KEMS),
        kinds.flash(Layout(1 << 21)),
    ]
    for kind in (*fixed, *sized, *kinds.BY_SUFFIX.values()):
        kind.recognises(file.read_bytes())


def config(file):
    file.write_text(to_toml(first := read_config(file)))
    assert read_config(file) == first


def program(file):
    first = assemble(read_text(file))
    try:
        assert assemble(disassemble(first)).words == first.words
    except Error as error:
        raise AssertionError("its disassembly was refused") from error


def _answering(**answers):
    return SimpleNamespace(**{name: lambda *_, it=it, **__: it for name, it in answers.items()})


# It answers at once, so that the time goes to the parser.
_SCHEME = _answering(
    keygen=(b"", b""),
    encaps=(b"", b""),
    **dict.fromkeys(("decaps", "sign", "sign_mu", "sign_internal"), b""),
    **dict.fromkeys(("verify", "verify_mu", "verify_internal"), True),
)
_CORE = _answering(scheme=_SCHEME, hash=b"")
_CORE.config = PROFILES["fast"]


def acvp(file):
    vectors = read_vectors(file)
    vectors.name.encode(errors="backslashreplace")
    cases = [case for case in vectors.cases if case.fields.get("testType") != "MCT"]
    json.loads(response(vectors, run_cases(_CORE, cases, vectors)))


def description(file):
    data = file.read_bytes()
    link.described([data if data.startswith(b"x") else zlib.compress(data)])


def built(file):
    (folder := file.with_name("gateware")).mkdir(exist_ok=True)
    for name in ("a", "top.routed.json", "top.pcf"):
        (folder / name).touch()
    (folder / "built.json").write_bytes(file.read_bytes())
    Built.load(file.parent)


def image(file):
    found = Image.parse(data := file.read_bytes(), SCHEMES)
    assert data.startswith(bytes(found))
    json.dumps(found.facts())


def rom(file):
    file.with_name("csr.json").write_bytes(file.read_bytes())
    found = BootRom.load(file.parent, SCHEMES)
    assert {len(each) for each in found.keys} == {found.scheme.public_size}


@cache
def _slots_library():
    with TemporaryDirectory() as folder:
        return slots_host.compile_library(Path(folder), "ML-DSA-44")


def slots(file):
    """The C of the ROM and the update library. The bytes are their records, then an image."""
    device, data = slots_host.Device(*_slots_library()), file.read_bytes()
    device.put(slots_host.LAYOUT.slots[0].start, device.sign(b"good", 1))
    device.boot()
    for sector, at in enumerate((0, 32)):
        device.put(slots_host.LAYOUT.requests.start + 4096 * sector, data[at : at + 32])
    device.put(slots_host.LAYOUT.slots[1].start, image := device.relocated(data[64:4096]))
    assert (device.boot().counter, device.runs(b"good")) == (1, True)
    with suppress(slots_host.Refused):
        device.stage(image)
        raise AssertionError("an image without a signature was staged")


def _image(scheme, **numbers):
    header = Header.describe(b"code", scheme.number, 0, **numbers)
    return bytes(Image(scheme, header, bytes(scheme.signature_size), b"code"))


_SLOT_IMAGE = bytes(Header.describe(b"code", DSAS[0].number, 0, security_version=1)) + bytes(37)
_BUILT = {"version": 1, "top": "top", "part": "ice40-up5k-sg48", "bitstream": "a", "baud": 9600}


def _vectors(header, group, test):
    groups = [{"tgId": 1, "testType": "AFT", **group, "tests": [{"tcId": 1, **test}]}]
    return json.dumps({**header, "testGroups": groups}).encode()


_SETS = [
    _vectors({"algorithm": "SHAKE-128"}, {}, {"msg": "00", "len": 8, "outLen": 8, "md": ""}),
    _vectors(
        {"algorithm": "ML-KEM", "mode": "encapDecap"},
        {"parameterSet": "ML-KEM-512", "function": "decapsulation", "keyFormat": "seed"},
        {"d": "00", "z": "00", "c": "00", "k": ""},
    ),
    _vectors(
        {"algorithm": "ML-DSA", "mode": "sigGen"},
        {"parameterSet": "ML-DSA-44", "signatureInterface": "external", "preHash": "pure"},
        {"deterministic": True, "sk": "00", "message": "00", "context": ""},
    ),
]
_KEYS = [keys.PrivateKey(DSAS[0], bytes(32)), keys.PrivateKey(SLH_DSAS[0], expanded=bytes(64))]
_KEYS += [keys.PublicKey(each, bytes(each.public_size)) for each in (DSAS[0], FALCONS[0])]
_KEYS += [keys.PublicKey(each, each.samples[0].public) for each in (HSS, XMSS)]

TARGETS = {
    "key": Target(
        key,
        [keys.dump(each, form) for each in _KEYS for form in keys.FORMATS]
        + [certificate(Encoding.DER), private_file(RSA), private_file(THEIRS, password=b"x")]
        + [encrypted(pkcs8(SEED)), encrypted(pkcs8(SEED), "scryptAndAES128-GCM")]
        + [version_2(SEED, "2.16.840.1.101.3.4.3.17", PUBLIC), pkcs8(SEED) * 2]
        + [
            certificate(each, OTHER, "a", "a", True) + certificate(each, issuer="a")
            for each in (Encoding.PEM, Encoding.DER)
        ],
    ),
    "output": Target(output, [THEIRS.sign(b""), PUBLIC[:768], *_SETS, b"PQCI\1\0\0\0"]),
    "config": Target(config, [to_toml(each).encode() for each in PROFILES.values()]),
    "program": Target(
        program,
        [path.read_bytes() for path in EXAMPLES.glob("*.s")]
        + [b".stream m\nagain: hash shake128\nabsorbs m\nntt p[r1+2], p0\n.word 0x1f\njump again"]
        + [b".equ K, 2\n.macro m a\nl: ntt p[a], p0\njump l\n.endm\n.rept K, i\nm i << K\n.endr"],
    ),
    "acvp": Target(acvp, [*_SETS, gzip.compress(_SETS[0]), b'[{"acvVersion": ""}, %s]' % _SETS[1]]),
    "built": Target(built, [json.dumps(_BUILT | {"digests": [digest(b"")] * 3}).encode()]),
    "image": Target(image, [_image(DSAS[0]), _image(FALCONS[0], key_number=1) + b"\xff"]),
    "rom": Target(rom, [json.dumps(described([bytes(32)] * 2, number=17)).encode()]),
    "slots": Target(slots, [slots_host.record(1, 0, 1, 0, 2**32 - 1) * 2 + _SLOT_IMAGE]),
    "slot-names": Target(slot_names.parse, slot_names.SEEDS),
    "fault": Target(
        lambda file: fault.parse(file.read_bytes().decode("latin-1")), [b"a:b.ram[12][3,4]@56"]
    ),
    "liberty": Target(lambda file: read_library([file]).nand, [cells.TEXT.encode()]),
    "constraints": Target(
        Constraints.read, [b'LOCATE COMP "a" SITE "B6";\nFREQUENCY PORT "a" 25.0 MHz;\nset_io b 3']
    ),
    "description": Target(
        description,
        [
            form(link.description(each))
            for each in PROFILES.values()
            for form in (bytes, zlib.decompress)
        ],
    ),
}
