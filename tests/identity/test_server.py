"""The example's server, against a device in Python that has the ROM's certificates."""

import hmac
import io
import struct

import pytest
from cryptography.hazmat.primitives.asymmetric import mlkem
from hypothesis import given, settings
from hypothesis import strategies as st
from pqc_hw.firmware.templates import Identity

from . import example
from .rom import Flash, Rom

server = example.load("server")

HEADER = b"PQCI\2\0\0\0".ljust(32, b"\0")
IMAGE, OTHER = (HEADER + bytes(server.SIGNATURE_SIZE) + each for each in (b"one", b"two"))


class Device:
    """`changes` maps a letter to a function that alters the answer."""

    def __init__(self, booted, **changes):
        self.booted, self.changes, self.confirmed = booted, changes, False

    def ask(self, letter, body=b""):
        booted, answer = self.booted, b""
        if letter == b"X":
            self.secret, ciphertext = mlkem.MLKEM768PublicKey.from_public_bytes(body).encapsulate()
            answer = ciphertext + booted.core.key.sign(body + ciphertext, server.CONTEXT)
            answer += hmac.digest(self.secret, booted.certificate_der, "sha3-256")
        elif letter == b"T":
            self.confirmed = body == hmac.digest(self.secret, b"server", "sha3-256")
        else:
            answer = booted.request_der if letter == b"R" else booted.certificate_der
        self.last = answer or self.last
        return self.changes.get(letter.decode(), bytes)(answer)


@pytest.fixture(scope="module")
def booted(rom):
    return rom.boot(Flash(), HEADER, b"one")


@pytest.fixture(scope="module")
def ca(tmp_path_factory, booted):
    folder = tmp_path_factory.mktemp("server")
    server.Server(folder).enrol(Device(booted))
    return server.Server(folder)


def flip(at):
    def change(data):
        changed = bytearray(data)
        changed[at % len(data)] ^= 1 << at % 8
        return bytes(changed)

    return change


def test_both_ends_get_one_secret(ca, booted):
    device = Device(booted)
    assert ca.exchange(device, [OTHER, IMAGE]) == (booted.certificate, device.secret)
    assert device.confirmed
    assert (ca.folder / "ca.key").stat().st_mode & 0o777 == 0o600


def test_other_firmware_and_other_devices_are_refused(ca, booted, rom):
    with pytest.raises(server.Failure, match="runs other firmware"):
        ca.exchange(Device(booted), [OTHER])
    stranger = rom.boot(Flash(), HEADER, b"one")
    with pytest.raises(server.Failure, match="not enrolled"):
        ca.exchange(Device(stranger), [IMAGE])
    with pytest.raises(server.Failure, match="has not signed"):
        ca.exchange(Device(stranger, C=lambda _: booted.certificate_der), [IMAGE])


def test_a_ca_is_never_replaced(tmp_path):
    server.Server(tmp_path)
    (tmp_path / "ca.key").write_text("damaged")
    with pytest.raises(server.Failure, match="are damaged"):
        server.Server(tmp_path)
    (tmp_path / "ca.key").unlink()
    with pytest.raises(FileNotFoundError):
        server.Server(tmp_path)


def test_a_replay_is_refused(ca, booted):
    device = Device(booted)
    ca.exchange(device, [IMAGE])
    with pytest.raises(server.Failure, match="has not signed"):
        ca.exchange(Device(booted, X=lambda _: device.last), [IMAGE])


def test_a_debug_rom_is_refused(ca, tmp_path):
    device = Device(Rom(tmp_path, Identity(), debug=True).boot(Flash(), HEADER, b"one"))
    ca.enrol(device)
    with pytest.raises(server.Failure, match="not valid"):
        ca.exchange(device, [IMAGE])


@settings(max_examples=150, deadline=None)
@pytest.mark.filterwarnings("ignore:Parsed a serial number")  # a changed one may be negative
@given(st.sampled_from("RCX"), st.integers(-40, 300) | st.integers(0, 5000))
def test_any_changed_answer_is_refused(ca, booted, letter, at):
    device = Device(booted, **{letter: flip(at)})
    with pytest.raises(server.Failure):
        ca.enrol(device) if letter == "R" else ca.exchange(device, [IMAGE])
    assert not device.confirmed


class Port(io.BytesIO):
    def write(self, data):
        self.sent = data


def test_the_link_tells_text_from_messages(capsys):
    port = Port(b"\x1b[1mHello\x1b[0m\a\r\n\xf5C\2\0\xf5\n\xf5!\2\0no\xf5C\5\0cut")
    link = server.Link(port)
    assert link.ask(b"C", b"abc") == b"\xf5\n"
    assert port.sent == b"\xf5C" + struct.pack("<H", 3) + b"abc"
    assert capsys.readouterr().err == "    device: Hello\n"
    with pytest.raises(server.Refusal, match="no"):
        link.ask(b"C")
    with pytest.raises(server.Failure, match="does not answer"):
        link.ask(b"C")
