"""The handshakes, the FIFO and the instruction queue, under every pattern of stalls."""

from functools import partial
from itertools import pairwise

import pytest
from amaranth import Array, Cat, Signal, Value
from amaranth.lib.wiring import In

from pqc_hw.gateware import ModMul
from pqc_hw.gateware.bus.axi_lite import AxiToWishbone, WishboneToAxi
from pqc_hw.gateware.control.queue import POSITION, InstructionQueue
from pqc_hw.gateware.engines.codec.decoder import Decoder
from pqc_hw.gateware.engines.codec.encoder import Encoder
from pqc_hw.gateware.engines.hash.compactor import Compactor
from pqc_hw.gateware.lib.gearbox import Packer, Unpacker
from pqc_hw.gateware.lib.octets import Joiner, Splitter
from pqc_hw.gateware.lib.streams import Fifo, fires
from pqc_hw.gateware.memory.geometry import Geometry
from pqc_hw.gateware.memory.rows import RowReader, RowWriter

from ..built_in import KEM_Q
from ..gateware.engines.codec.formats import NUMBERED, WIDTH
from .prover import Proof

GEOMETRY = Geometry(radix=4, width=3, slots=4)

# Each with the inputs that its docstring wants steady. `clear` stays low.
BLOCKS = {
    "Packer": (partial(Packer, (3, 4, 10), 16), "size"),
    "Unpacker": (partial(Unpacker, (3, 4, 10), 16), "size"),
    "Splitter": (Splitter,),
    "Joiner": (Joiner,),
    "ModMul": (partial(ModMul, KEM_Q),),
    "Encoder": (partial(Encoder, NUMBERED, WIDTH, 1),),
    "Decoder": (partial(Decoder, NUMBERED, WIDTH, 1),),
    "Compactor": (partial(Compactor, 3, 4),),
    "RowWriter": (partial(RowWriter, GEOMETRY, 2),),
    "RowReader": (partial(RowReader, GEOMETRY, 2),),
}


def stands(proof, valid, ready, payload):
    """An offer that was not taken is still there, unchanged."""
    payload = Value.cast(payload)
    return ~proof.past(valid & ~ready) | valid & (payload == proof.past(payload))


def streams(interface):
    for name, member in interface.signature.members.items():
        if member.is_signature:
            port = getattr(interface, name)
            if "valid" in member.signature.members:
                yield port, member.signature.members["valid"].flow is In
            else:
                yield from streams(port)


@pytest.mark.parametrize("name", BLOCKS)
def test_an_offer_stands_until_it_is_taken(name):
    make, *steady = BLOCKS[name]
    proof, transfers = Proof(dut := make()), []
    for port in steady:
        proof.assume(getattr(dut, port) == proof.fixed(len(getattr(dut, port))))
    if hasattr(dut, "clear"):
        proof.assume(~dut.clear)
    if isinstance(dut, RowReader):
        proof.claim(proof.signal("reading"), when=dut.port.request.valid)
    for port, inward in streams(dut):
        rule = stands(proof, port.valid, port.ready, port.payload)
        (proof.assume if inward else proof.claim)(rule)
        transfers += [] if inward else [fires(port)]
    proof.prove(seen=Cat(transfers).any())


def test_the_axi_manager_keeps_its_offers_whatever_wishbone_withdraws():
    proof = Proof(dut := WishboneToAxi())
    axi = dut.axi
    offering = axi.awvalid | axi.wvalid | axi.arvalid
    proof.assume(~axi.bvalid & ~axi.rvalid, when=offering)  # an answer follows its request
    proof.claim(proof.signal("busy"), when=offering)
    proof.claim(stands(proof, axi.awvalid, axi.awready, axi.awaddr))
    proof.claim(stands(proof, axi.wvalid, axi.wready, Cat(axi.wdata, axi.wstrb)))
    proof.claim(stands(proof, axi.arvalid, axi.arready, axi.araddr))
    proof.prove(seen=dut.wishbone.ack)


def test_the_axi_subordinate_answers_each_request_once():
    proof = Proof(dut := AxiToWishbone(8))
    axi = dut.axi
    for channel, payload in ("aw", axi.awaddr), ("w", axi.wdata), ("ar", axi.araddr):
        valid, ready = (getattr(axi, channel + role) for role in ("valid", "ready"))
        proof.assume(stands(proof, valid, ready, payload))
    proof.claim(stands(proof, axi.bvalid, axi.bready, axi.bresp))
    proof.claim(stands(proof, axi.rvalid, axi.rready, Cat(axi.rdata, axi.rresp)))
    for asks, valid, ready in (
        (axi.awready & axi.wready, axi.bvalid, axi.bready),
        (axi.arready, axi.rvalid, axi.rready),
    ):
        proof.claim(valid == proof.past(asks | valid & ~ready))
    proof.prove(seen=axi.rvalid & axi.rready)


@pytest.mark.parametrize("depth", [2, 3, 4])
def test_the_fifo_is_a_list(depth):
    proof = Proof(dut := Fifo(2, depth))
    m, length, items = proof.m, Signal(3), [Signal(2) for _ in range(depth)]
    m.d.sync += length.eq(length + fires(dut.i) - fires(dut.o))
    with m.If(fires(dut.o)):
        m.d.sync += [item.eq(behind) for item, behind in pairwise(items)]
    with m.If(fires(dut.i)):
        m.d.sync += Array(items)[(length - fires(dut.o))[:2]].eq(dut.i.payload)
    proof.claim((dut.i.ready == (length < depth)) & (dut.o.valid == (length > 0)))
    proof.claim(dut.o.payload == items[0], when=dut.o.valid)

    head, tail, level = map(proof.signal, ("head", "tail", "level"))
    entries = Array(proof.signal(f"entry{n}") for n in range(depth))
    proof.claim((level == length) & (level <= depth) & (head < depth))
    proof.claim(tail == (head + level) % depth)
    for n, item in enumerate(items):
        proof.claim(entries[(head + n) % depth] == item, when=length > n)
    proof.prove(seen=length == depth)


def test_the_queue_gives_each_position_the_word_that_was_pushed_there():
    """It takes a word unless it is full, reports one that it drops, and keeps all unread ones."""
    proof = Proof(dut := InstructionQueue(depth := 16))
    m, source = proof.m, dut.source
    proof.assume(dut.flush, when=dut.wipe.en)
    pushed, kept = Signal(POSITION), Signal(range(depth + 1))
    position, word, dropped = proof.fixed(POSITION), Signal(32), Signal()

    def held(position):
        age = (pushed - position)[:POSITION]
        return (age > 0) & (age <= kept)

    unread = (pushed - source.position)[:POSITION]
    with m.If(dut.flush):
        m.d.sync += [pushed.eq(0), kept.eq(0), dropped.eq(0)]
    with m.Elif(dut.push.valid & held(source.position) & (unread == depth)):
        m.d.sync += dropped.eq(1)
    with m.Elif(dut.push.valid):
        m.d.sync += [pushed.eq(pushed + 1), kept.eq(kept + (kept < depth))]
        with m.If(pushed == position):
            m.d.sync += word.eq(dut.push.payload)

    asked = proof.past(source.en & source.present & (source.position == position))
    proof.claim(source.data == proof.past(word), when=asked)
    proof.claim((source.present == held(source.position)) & (dut.overflow == dropped))
    proof.claim(dut.level == unread, when=source.present)

    proof.claim((proof.signal("end") == pushed) & (proof.signal("held") == kept) & (kept <= depth))
    proof.claim(proof.word("ram.memory", position[:4]) == word, when=held(position))
    proof.prove(seen=asked & source.data.any(), depth=3)
