"""The shell around a stand-in for the core, on a bus that stalls at random."""

import struct
from functools import cache
from itertools import product

import pytest
from amaranth import Module
from amaranth.lib import stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped
from hypothesis import strategies as st

from pqc_hw import Config
from pqc_hw.gateware.bus.initiator import PAGE, TURN
from pqc_hw.gateware.bus.shell import Shell
from pqc_hw.gateware.control.interface import CONTROL as REGISTER_PORTS
from pqc_hw.gateware.lib.streams import BYTES
from pqc_hw.gateware.memory.buffer import Buffer
from pqc_hw.gateware.memory.fence import EARLY
from pqc_hw.gateware.memory.window import BUFFER_PORT
from pqc_hw.hostmap.registers import CONTROL
from pqc_hw.hostmap.shell import DMA_STATUS, SEND_TAIL, STEP, STREAMS, Action, DmaError
from pqc_hw.isa.status import Fault, Want

from ..harness import CYCLE, Bench, paced, put, seeded, transfers, watch

WINDOW, MEMORY, LIST = 1024, 1024, 768  # bytes of each, and where the steps go
COMMAND = 0x1234


class StandIn(wiring.Component):
    """A real buffer. The test plays the rest of the core."""

    def __init__(self, width):
        self.config = Config(buffer_width=width)
        piece = stream.Signature(BYTES)
        ports = {"registers": In(REGISTER_PORTS), "window": In(BUFFER_PORT), "early": In(EARLY)}
        super().__init__(ports | {"input": In(piece), "output": Out(piece)})

    def elaborate(self, platform):
        m = Module()
        m.submodules.buffer = buffer = Buffer(WINDOW // 8, self.config.buffer_width, 1, 1)
        connect(m, flipped(self.window.read), buffer.reads[0])
        connect(m, flipped(self.window.write), buffer.writes[0])
        return m


@cache
def system(width):
    core = StandIn(width)
    shell = Shell(core)
    return Bench(shell), shell, core


def step(action, address=0, size=0, **head):
    return struct.pack("<3I", STEP.pack(action=action, **head), address, size)


def memory_with(rng, *steps):
    return bytearray(rng.randbytes(LIST) + b"".join([*steps, step(Action.END)]).ljust(256, b"\0"))


def serve_memory(shell, memory, rng):
    """A target that answers late, and with an error past its end.

    It holds a burst to its promise, and may answer the rest of one with no delay.
    """
    bus = shell.memory

    async def task(ctx):
        pace, request = paced(rng), (bus.adr, bus.we, bus.sel, shell.burst, bus.dat_w)
        promised = None
        while True:
            asked, *seen = (ctx.get(each) for each in (bus.cyc & bus.stb, *request))
            word, we, sel, burst, data = seen
            if promised and ctx.get(shell.registers.dma_status[0]):
                assert asked and (word, we) == promised and word % PAGE
            if not (asked and promised):
                await ctx.tick()
            while asked and not next(pace):
                await ctx.tick()
            promised = None
            if not (asked and ctx.get(bus.cyc)):
                continue
            assert [ctx.get(each) for each in request[: 4 + we]] == seen[: 4 + we]
            answer = bus.ack if 4 * word < len(memory) else bus.err
            for lane in range(4):
                if we and sel >> lane & 1 and answer is bus.ack:
                    memory[4 * word + lane] = data >> 8 * lane & 0xFF
            ctx.set(bus.dat_r, int.from_bytes(memory[4 * word : 4 * word + 4], "little"))
            ctx.set(answer, 1)
            await ctx.tick()
            ctx.set(answer, 0)
            promised = (word + 1, we) if burst and answer is bus.ack else None

    return task


async def access(ctx, bus, word, data=None, sel=0xF):
    request = {"adr": word, "we": data is not None, "dat_w": data or 0, "sel": sel}
    for name, value in (request | {"cyc": 1, "stb": 1}).items():
        ctx.set(getattr(bus, name), value)
    (read,) = await ctx.tick().sample(bus.dat_r).until(bus.ack)
    ctx.set(bus.cyc, 0)
    return read


async def strobe(ctx, port, value):
    ctx.set(port.payload, value)
    ctx.set(port.valid, 1)
    await ctx.tick()
    ctx.set(port.valid, 0)


def run_list(memory, rng, *play, width=64):
    """Returns the DMA's error, and the results of the tasks that `play` the core."""
    bench, shell, _ = system(width)

    async def host(ctx):
        await strobe(ctx, shell.registers.dma_list, LIST)
        await ctx.tick().until(~shell.registers.dma_status[0])
        return DMA_STATUS.unpack(ctx.get(shell.registers.dma_status))["error"]

    return bench.run(host, *play, background=[serve_memory(shell, memory, rng)])


async def accept_command(ctx, core):
    command = core.registers.command
    assert await ctx.tick().sample(command.payload.as_value()).until(command.valid) == (COMMAND,)
    ctx.set(core.registers.status, {"busy": 1})


async def take_input(ctx, core, number, rng):
    ctx.set(core.registers.status, {"busy": 1, "want": Want.INPUT, "stream": number})
    taken = b""
    async for piece in transfers(ctx, core.input, paced(rng)):
        if piece is not None:
            taken += piece.data.to_bytes(8, "little")[: piece.size]
            if piece.last:
                break
    ctx.set(core.input.ready, 0)
    ctx.set(core.registers.status, {"busy": 1})
    return taken


async def give_output(ctx, core, data):
    ctx.set(core.registers.status, {"busy": 1, "want": Want.OUTPUT})
    for start in range(0, len(data) or 1, 8):
        piece = data[start : start + 8]
        value, last = int.from_bytes(piece.ljust(8, b"\xee"), "little"), start + 8 >= len(data)
        await put(ctx, core.output, {"data": value, "size": len(piece), "last": last})
    ctx.set(core.registers.status, {"busy": 1})


places, sizes = st.integers(0, 200), st.integers(0, 70)


@pytest.mark.parametrize("width", [16, 64])
@seeded(15)
def test_the_window_is_a_memory_with_byte_lanes(width, rng):
    bench, shell, _ = system(width)

    async def host(ctx):
        words = [0] * 6
        for _ in range(40):
            word, value, sel = rng.randrange(len(words)), rng.getrandbits(32), rng.getrandbits(4)
            if rng.random() < 0.5:
                assert await access(ctx, shell.window, word) == words[word]
            else:
                await access(ctx, shell.window, word, value, sel)
                mask = sum(0xFF << 8 * lane for lane in range(4) if sel >> lane & 1)
                words[word] = words[word] & ~mask | value & mask

    bench.run(host)


@pytest.mark.parametrize("width", [16, 64])
@seeded(25, source=places, offset=places, target=places, size=sizes)
def test_bytes_pass_through_the_window_at_any_alignment(width, source, offset, target, size, rng):
    memory = memory_with(
        rng,
        step(Action.LOAD, source, size, offset=offset + 1),
        step(Action.STORE, 300 + target, size + 2, offset=offset),
    )
    expected = memory.copy()
    expected[300 + target : 302 + target + size] = b"\0" + memory[source : source + size] + b"\0"
    assert run_list(memory, rng, width=width) == [DmaError.NONE]
    assert memory == expected


@seeded(8, size=st.integers(0, 48))
def test_a_wipe_clears_whole_words_and_no_more(size, rng):
    memory = memory_with(
        rng,
        step(Action.LOAD, 0, 64),
        step(Action.WIPE, 0, size, offset=8),
        step(Action.STORE, 0, 64),
    )
    expected, cleared = memory.copy(), size + -size % 8
    expected[8 : 8 + cleared] = bytes(cleared)
    run_list(memory, rng, width=16)
    assert memory == expected


@pytest.mark.parametrize("width", [16, 64])
@seeded(10, target=places, size=st.integers(0, 48))
def test_a_store_may_wipe_what_it_has_read(width, target, size, rng):
    memory = memory_with(
        rng,
        step(Action.LOAD, 0, 64),
        step(Action.STORE, 100 + target, size, offset=8, wipe=1),
        step(Action.STORE, 500, 8),
        step(Action.WIPE),
        step(Action.STORE, 0, 64),
    )
    expected, cleared = memory.copy(), size + -size % 8
    expected[100 + target : 100 + target + size] = memory[8 : 8 + size]
    expected[500:508] = memory[:8]
    expected[8 : 8 + cleared] = bytes(cleared)
    run_list(memory, rng, width=width)
    assert memory == expected


@pytest.mark.parametrize("offset", [8, 0xFFFC])
@seeded(3)
def test_early_loads_only_ever_move_up_the_window(offset, rng):
    """The third would go back, or wrap around, to a word that the command may have read."""
    _, shell, core = system(64)
    memory = memory_with(
        rng,
        step(Action.START, COMMAND, early=1),
        step(Action.LOAD, 0, 20, offset=8),
        step(Action.LOAD, 40, 30, offset=28),
        step(Action.LOAD, 0, 16, offset=offset),
    )
    write, early = core.window.write, core.early

    async def play(ctx):
        await accept_command(ctx, core)
        filled = []
        while ctx.get(early.filling):
            if ctx.get(write.valid):
                filled.append(ctx.get(write.payload.addr))
                assert ctx.get(early.frontier) == filled[-1]
            await ctx.tick()
        for _ in range(20):
            assert not ctx.get(early.filling)
            await ctx.tick()
        assert ctx.get(shell.registers.dma_status[0]) or offset > WINDOW
        ctx.set(core.registers.status, {"busy": 0})
        return filled

    error, filled = run_list(memory, rng, play)
    assert error == DmaError.NONE
    assert filled == sorted(filled)
    assert {*filled} - {offset // 8} == {*range(1, 8)} - {offset // 8}


@pytest.mark.parametrize("fault", [Fault.NONE, Fault.UNREDUCED])
@seeded(4, written=st.integers(0, 5))
def test_an_early_store_stays_behind_the_program(fault, written, rng):
    core = system(64)[2]
    steps = step(Action.START, COMMAND), step(Action.STORE, 400, 64, early=1)
    memory = memory_with(rng, step(Action.LOAD, 0, 64), *steps)
    before = memory.copy()

    async def play(ctx):
        await accept_command(ctx, core)
        await ctx.tick().repeat(150)
        for word in [7, *range(written + 1), 20, written + 2]:
            await strobe(ctx, core.early.written, word)
        await ctx.tick().repeat(300)
        assert memory[400 : 400 + 8 * written] == before[: 8 * written]
        ctx.set(core.registers.status, {"fault": fault})
        return memory.copy()

    _, halfway = run_list(memory, rng, play)
    assert halfway[408 + 8 * written :] == before[408 + 8 * written :]
    assert memory == (halfway if fault else before[:400] + before[:64] + before[464:])


@seeded(20, requests=st.lists(st.integers(0, 1), max_size=4), first=sizes, size=sizes, room=sizes)
def test_streams_are_served_in_whatever_order_the_core_asks(requests, first, size, room, rng):
    core, output = system(64)[2], rng.randbytes(size)
    memory = memory_with(
        rng,
        step(Action.START, COMMAND),
        step(Action.RECEIVE, 401, room),
        step(Action.SEND, 3, first),
        step(Action.SEND, 101, size, last=1),
        step(Action.SEND, 202, size, stream=1, last=1),
    )
    streams = memory[3 : 3 + first] + memory[101 : 101 + size], memory[202 : 202 + size]
    expected = memory.copy()
    expected[401 : 401 + min(size, room)] = output[:room]

    async def play(ctx):
        await accept_command(ctx, core)
        for number in requests:
            assert await take_input(ctx, core, number, rng) == streams[number]
            await ctx.tick().repeat(rng.randint(1, 30))
        await give_output(ctx, core, output)
        ctx.set(core.registers.status, {"busy": 0})

    assert run_list(memory, rng, play)[0] == DmaError.NONE
    assert memory == expected


@pytest.mark.parametrize(
    ("status", "error"),
    [
        ({"fault": Fault.PUBLIC_KEY}, DmaError.NONE),
        ({"busy": 1, "want": Want.INPUT, "stream": 2}, DmaError.UNSERVED),
        ({"busy": 1, "want": Want.OUTPUT}, DmaError.UNSERVED),
    ],
)
@seeded(2)
def test_a_fault_or_a_missing_stream_ends_the_list(status, error, rng):
    core = system(64)[2]
    steps = step(Action.START, COMMAND), step(Action.SEND, 0, 4, last=1), step(Action.STORE, 0, 32)
    memory = memory_with(rng, *steps)
    expected = memory.copy()

    async def play(ctx):
        await accept_command(ctx, core)
        ctx.set(core.registers.status, status)

    assert run_list(memory, rng, play)[0] == error
    assert memory == expected


@pytest.mark.parametrize("fault", [Fault.NONE, Fault.ATTEMPTS])
@seeded(5, size=sizes, last=st.booleans())
def test_a_pause_leaves_the_rest_of_its_stream_to_another_list(fault, size, last, rng):
    core = system(64)[2]
    memory = memory_with(
        rng,
        step(Action.PAUSE, stream=2),
        step(Action.SEND, 3, size, stream=1, last=last),
        step(Action.PAUSE, stream=1),
        step(Action.STORE, 400, 32),
    )
    expected = memory.copy()
    if last and not fault:
        expected[400:432] = bytes(32)

    async def play(ctx):
        ctx.set(core.registers.status, {"busy": 1, "want": Want.INPUT, "stream": 1})
        taken = b""
        async for piece in transfers(ctx, core.input, paced(rng)):
            if piece is not None:
                taken += piece.data.to_bytes(8, "little")[: piece.size]
                if len(taken) == size and piece.last == last:
                    break
        if last:
            ctx.set(core.registers.status, {"fault": fault})
        return taken

    assert run_list(memory, rng, play) == [DmaError.NONE, memory[3 : 3 + size]]
    assert memory == expected


@pytest.mark.parametrize("action", [Action.LOAD, Action.STORE])
@seeded(2)
def test_a_bus_error_ends_the_list(action, rng):
    memory = memory_with(rng, step(action, MEMORY - 8, 16), step(Action.STORE, 0, 32))
    expected = memory[:LIST]
    assert run_list(memory, rng) == [DmaError.BUS]
    assert memory[:LIST] == expected


@pytest.mark.parametrize("action", [Action.LOAD, Action.STORE])
def test_a_copy_takes_a_cycle_a_word_and_lets_others_at_the_bus(action):
    bench, shell, _ = system(64)
    steps = step(action, 4 * PAGE - 100, 800, wipe=1) + step(Action.END)
    memory = (bytearray(LIST) + steps).ljust(2 * 4 * PAGE, b"\0")
    acknowledged, released = [], []

    async def host(ctx):
        await strobe(ctx, shell.registers.dma_list, LIST)
        await ctx.tick().repeat(20)
        assert await access(ctx, shell.window, 0) == 0
        await ctx.tick().until(~shell.registers.dma_status[0])

    watches = watch(acknowledged, shell.memory.ack), watch(released, ~shell.memory.cyc, CYCLE)
    bench.run(host, background=[serve_memory(shell, memory, None), *watches])
    first, *_, last = acknowledged[3:-3]
    pauses = [cycle for cycle in released if first < cycle < last]
    assert len(acknowledged) == 206
    assert len(pauses) == 1 and pauses[0] - first <= TURN
    assert last - first <= 204


def test_abort_stops_a_dma_that_nothing_answers():
    bench, shell, _ = system(64)

    async def host(ctx):
        ctx.set(shell.registers.notify, 1)
        await strobe(ctx, shell.registers.dma_list, LIST)
        await ctx.tick().repeat(10)
        assert (ctx.get(shell.memory.cyc), ctx.get(shell.interrupt)) == (1, 0)
        await strobe(ctx, shell.registers.control, CONTROL.pack(abort=1))
        assert (ctx.get(shell.memory.cyc), ctx.get(shell.interrupt)) == (0, 1)

    bench.run(host)


@seeded(5)
def test_the_window_answers_each_access_once_while_the_dma_has_it(rng):
    """An answer takes two cycles of `cyc` and `stb`, and gives nothing."""
    bench, shell, _ = system(64)
    bus = shell.window

    async def host(ctx):
        await strobe(ctx, shell.registers.dma_list, LIST)  # nothing answers, so it stays busy
        waiting = False
        for _ in range(60):
            ctx.set(bus.cyc, cyc := rng.random() < 0.8)
            ctx.set(bus.stb, stb := rng.random() < 0.8)
            assert (ctx.get(bus.ack), ctx.get(bus.dat_r)) == (waiting and cyc and stb, 0)
            waiting = cyc and stb and not waiting
            await ctx.tick()

    bench.run(host)


def test_the_interrupt_means_that_the_core_is_idle_or_waits():
    bench, shell, core = system(64)

    async def host(ctx):
        for notify, busy, want in product((0, 1), (0, 1), Want):
            ctx.set(shell.registers.notify, notify)
            ctx.set(core.registers.status, {"busy": busy, "want": want})
            assert ctx.get(shell.interrupt) == (notify and (not busy or want != Want(0)))

    bench.run(host)


@pytest.mark.parametrize("length", [0, 3, 4, 8, 9, 13, 30])
@seeded(2)
def test_the_stream_registers_carry_any_length(length, rng):
    bench, shell, core = system(64)
    ports, data = shell.registers, rng.randbytes(length)

    async def play(ctx):
        await give_output(ctx, core, await take_input(ctx, core, 0, rng))

    async def host(ctx):
        for start in range(0, len(data) + 1, 4):
            piece = data[start : start + 4]
            value = int.from_bytes(piece, "little")
            if len(piece) == 4:
                await strobe(ctx, ports.send, value)
            else:
                tail = SEND_TAIL.pack(data=value, size=len(piece), last=1)
                await strobe(ctx, ports.send_tail, tail)
            await ctx.tick().until(~ports.streams[0])
        echoed, state = b"", {"last": 0}
        while not state["last"]:
            word, value = (
                await ctx.tick().sample(ports.streams, ports.received).until(ports.streams[1])
            )
            state = STREAMS.unpack(word)
            echoed += value.to_bytes(4, "little")[: state["size"]]
            await strobe(ctx, ports.receive_next, 0)
        return echoed

    assert bench.run(host, play)[0] == data
