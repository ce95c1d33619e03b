"""`receive` and `send`, as the driver serves them."""

import pytest

from pqc_hw import DeviceError, ProgramError

ECHO = """
    .stream given
    .temporary half, 16
    .temporary other, 16
    receive half, 16, given, 0
    receive other, 16, given, 1
    send other, 16, 0
    send half, 16, 1
    bflag wrong
    halt 0
wrong:
    halt 1
"""


@pytest.mark.parametrize("length", [0, 31, 32, 33, 300_000])
def test_a_stream_must_have_its_length(core, length):
    given = (bytes(range(1, 251)) * 1200)[:length]
    padded = given.ljust(32, b"\0")
    assert core.run(ECHO, {"given": given}) == {"stream": padded[16:32] + padded[:16]}
    assert core.last_run.result == (length != 32)


@pytest.mark.parametrize(
    "lines", ["send 0, 8, 1", "hash shake128 \n emit 8", "hash shake128 \n absorbs 0"]
)
def test_no_other_stream_may_begin_within_a_receive(core, lines):
    with pytest.raises(ProgramError, match="a stream began within a `receive`"):
        core.run(f".stream given \n receive 0, 8, given, 0 \n {lines}", {"given": bytes(64)})


def test_a_program_that_leaves_its_stream_waiting_is_aborted(hw, monkeypatch):
    monkeypatch.setattr("pqc_hw.backends.verilator.STALL_LIMIT", 1000)
    with pytest.raises(DeviceError, match="took nothing from its open stream"):
        hw.run(".stream given \n receive 0, 8, given, 0 \n jump 0", {"given": bytes(64)})
    assert hw.run(ECHO, {"given": bytes(32)}) == {"stream": bytes(32)}
