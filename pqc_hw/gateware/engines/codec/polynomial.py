"""The codec's instructions on whole polynomials."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out, connect, flipped

from ....isa.encodings import Transform
from ....params import N
from ...lib.expressions import any_of, at_least, one_of
from ...lib.gearbox import Packer, Unpacker
from ...lib.streams import Fifo, arbitrate, fires
from ...memory.geometry import Geometry
from ...memory.rows import RowReader, RowWriter, coefficients
from ...op import OpLayout
from . import instructions as ins
from .block import SLICE, SLICE_PORT
from .decoder import Decoder
from .encoder import Encoder
from .formats import recipe, takes_raw
from .rounding import SPLITS

_ENCODING = (ins.pack, ins.compare, ins.makehint, ins.norm, ins.normlow)


class PolynomialCoder(wiring.Component):
    """Runs the instructions of `POLYNOMIAL`, and each `Reduction`.

    Operands are fetched ahead, and wait at the entry to the pipeline until it is set for their
    instruction. The time depends on the instructions and on waits for memory, never on the data.

    Members
    -------
    op : In
        The instruction, which is steady until it is done. It is then taken, but for `pack` and
        `compare`, which end where their words do. A cycle or more lies between two.
    coming : In
        The kind of instruction that `op` has in the next cycle.
    begins : In
        Pulses in the cycle before `op` has a new one.
    follows : In
        The next instruction is ready, and differs from this one only in its slot and its address.
        It may then enter right behind this one. It stays high until that `begins`.
    fetch : In
        The slot a of each instruction that has one, in order, and by the time that it `begins`.
    q : In
        The current modulus, which is as steady as `op`.
    words : In
        The spans of the buffer that the instructions read, in order.
    packed : Out
        The words of `pack` and `compare`. Between those, the payload is zero.
    rows_in, rows_out : Out
        To the polynomial memory, to read a and to write d.
    block : Out
        If there are hints: to the block register.
    bad : Out
        Pulses to set the flag.
    unreduced : Out
        High until the reset, from the cycle after an operand of a prime `q` or more, unless its
        format is raw.
    unreduced_result : Out
        Pulses a cycle after such a result of `unpack`.
    working : Out
        Coefficients move in this cycle.
    parsed : In
        If there is a `Parsing`: a polynomial to store in the d of `op`, which need not be valid.
    written : Out
        Likewise. It pulses with the last write of a polynomial.
    """

    def __init__(self, op: OpLayout, geometry: Geometry, lanes: int) -> None:
        self._geometry, self._lanes = geometry, lanes
        self._formats, self._primes = op.instructions.formats, op.instructions.primes
        self._widths = sorted({form.width for form in self._formats.values()})
        self._parses, self._reductions = bool(op.run_by(ins.Parsing)), op.run_by(ins.Reduction)
        self._hints = op.has(ins.makehint)
        parsing = {"parsed": In(coefficients(geometry.width, lanes)), "written": Out(1)}
        super().__init__(
            {
                "op": In(stream.Signature(op)),
                "coming": In(op.kind),
                "begins": In(1),
                "follows": In(1),
                "fetch": In(stream.Signature(range(geometry.slots))),
                "q": In(geometry.width),
                "words": In(stream.Signature(64)),
                "packed": Out(stream.Signature(64)),
                "rows_in": Out(geometry.read_port),
                "rows_out": Out(geometry.write_port),
                "bad": Out(1),
                "unreduced": Out(1),
                "unreduced_result": Out(1),
                "working": Out(1),
            }
            | ({"block": Out(SLICE_PORT)} if self._hints else {})
            | (parsing if self._parses else {})
        )

    def elaborate(self, platform: object) -> Module:
        m = Module()
        g, formats, lanes, op = self._geometry, self._formats, self._lanes, self.op.payload
        sizes = {width * lanes for width in self._widths}
        m.submodules.reader = reader = RowReader(g, lanes)
        m.submodules.encoder = encoder = Encoder(formats, g.width, lanes)
        # This queue keeps the buffer's arbiter off the path that stalls the encoder's lanes.
        m.submodules.chunks = chunks = Fifo(max(sizes), 2)
        m.submodules.packer = packer = Packer(sizes)
        m.submodules.unpacker = unpacker = Unpacker(sizes)
        m.submodules.decoder = decoder = Decoder(formats, g.width, lanes)
        m.submodules.writer = writer = RowWriter(g, lanes)
        connect(m, flipped(self.fetch), reader.start)
        connect(m, reader.port, flipped(self.rows_in))
        connect(m, chunks.o, packer.i)
        connect(m, packer.o, flipped(self.packed))
        arbitrate(m, [self.parsed, decoder.o] if self._parses else [decoder.o], writer.i)
        connect(m, writer.port, flipped(self.rows_out))

        constants = recipe(
            m,
            self.coming.variant,
            formats,
            lambda form: {
                "size": form.width * lanes,
                "widths": 1 << self._widths.index(form.width),
                "hinted": form.transform is Transform.HINTED,
            },
        )
        widths = dict(zip(self._widths, constants.widths, strict=True))
        operand = self._admit(m, reader.o, unpacker.i)
        encoded, stored = encoder.o, self._split(m, unpacker, widths)
        m.d.comb += [
            # A row may have been collected before its instruction began.
            self.rows_out.request.payload.slot.eq(op.d),
            encoder.format.eq(self.coming.variant),
            encoder.q.eq(self.q),
            encoder.bound.eq(op.value),
            encoder.i.valid.eq(operand.valid),
            encoder.i.payload.eq(operand.payload),
            operand.ready.eq(encoder.i.ready),
            chunks.i.payload.eq(self._join(encoded.payload.lanes, widths)),
            packer.size.eq(constants.size),
            unpacker.size.eq(constants.size),
            decoder.format.eq(self.coming.variant),
            decoder.i.payload.eq(stored.payload),
            self.working.eq(fires(operand) | fires(decoder.i)),
        ]

        m.d.sync += (raw := Signal()).eq(takes_raw(self.coming))
        m.d.sync += self.unreduced_result.eq(self._exceeds(decoder.o))
        with m.If(self._exceeds(operand) & ~raw):
            m.d.sync += self.unreduced.eq(1)

        unpacks = self._runs(m, ins.unpack)
        packs, checks = self._runs(m, ins.pack, ins.compare), self._runs(m, ins.norm, ins.normlow)
        ends = fires(encoded) & encoded.payload.last & ~packs
        m.d.comb += [
            decoder.i.valid.eq(stored.valid & unpacks),
            stored.ready.eq(decoder.i.ready),
            chunks.i.valid.eq(encoded.valid & packs),
            encoded.ready.eq(chunks.i.ready),
            self.bad.eq(
                decoder.o.valid & decoder.bad | checks & encoded.valid & encoded.payload.over
            ),
            self.op.ready.eq(writer.done | ends),
        ]
        if self._hints:
            self._use_hints(m, encoder, stored, self._runs(m, ins.pack) & constants.hinted.any())
        if self._parses:
            m.d.comb += self.written.eq(writer.done)
        self._reduce(m, operand, encoder)
        return m

    def _runs(self, m: Module, *definitions: Any) -> Signal:
        """Whether `op` is one of these. It holds through the gap before one that `follows`."""
        m.d.sync += (flag := Signal()).eq(self.coming.is_any(*definitions))
        return flag

    def _admit(self, m: Module, rows: Any, words: Any) -> Any:
        """Lets each instruction's operands in: `words` to their sink, and `rows` to the result."""
        operand = coefficients(self._geometry.width, self._lanes).create(path=("operand",))
        # With a row in each transfer, the first would be written before its slot is known.
        opens = self.begins | self.follows & (self._geometry.radix > self._lanes)
        m.d.sync += (began := Signal()).eq(self.begins)
        reduces = began & self.op.payload.is_any(*self._reductions)  # after its `clear`

        count = Signal(8, init=1)
        last_word = count == self.op.payload.size[3:11]
        with m.If(fires(words)):
            m.d.sync += count.eq(count + 1)
            with m.If(last_word):
                m.d.sync += count.eq(1)

        for source, sink, last, opening in (
            (rows, operand, rows.payload.last, opens & self.coming.is_any(*_ENCODING) | reduces),
            (self.words, words, last_word, opens & self.coming.is_any(ins.unpack, ins.makehint)),
        ):
            is_open = Signal()
            m.d.sync += is_open.eq(opening | is_open & ~(fires(sink) & last))
            m.d.comb += [
                sink.valid.eq(source.valid & is_open),
                sink.payload.eq(source.payload),
                source.ready.eq(sink.ready & is_open),
            ]
        return operand

    def _use_hints(self, m: Module, encoder: Encoder, stored: Any, hinted: Value) -> None:
        """`makehint` writes the block register, and a `pack` that is `hinted` reads it."""
        block, encoded, lanes = self.block, encoder.o, self._lanes
        index = Signal(range(N // lanes))
        within = index[: -len(block.index)]
        gathered = Signal(SLICE - lanes)
        width = max(form.width for form in self._formats.values() if form.transform in SPLITS)
        pairs = zip(stored.payload, encoded.payload.lanes, strict=True)
        m.d.comb += [
            block.index.eq(index[len(within) :]),
            block.write.eq(Cat(gathered, *(old[:width] != new[:width] for old, new in pairs))),
        ]
        with m.If(hinted):
            m.d.comb += encoder.hints.eq(block.read.word_select(within, lanes))
            with m.If(fires(encoder.i)):
                m.d.comb += block.reads.eq(within.all())
                m.d.sync += index.eq(index + 1)
        with m.If(self._runs(m, ins.makehint)):
            m.d.comb += [stored.ready.eq(encoded.valid), encoded.ready.eq(stored.valid)]
            with m.If(stored.valid & encoded.valid):
                m.d.comb += block.writes.eq(within.all())
                m.d.sync += [index.eq(index + 1), gathered.eq(block.write[lanes:])]

    def _reduce(self, m: Module, operand: Any, encoder: Encoder) -> None:
        op = self.op.payload
        for definition, reduction in self._reductions.items():
            reducer = reduction.component(self._geometry.width, self._lanes)
            m.submodules[definition.mnemonic] = reducer
            m.d.comb += [reducer.i.payload.eq(operand.payload), reducer.bound.eq(op.value)]
            m.d.sync += (began := Signal()).eq(self.begins)
            with m.If(self._runs(m, definition)):
                m.d.comb += [
                    encoder.i.valid.eq(0),
                    reducer.i.valid.eq(operand.valid),
                    reducer.clear.eq(began & op.last),
                    self.bad.eq(reducer.done & reducer.over),
                    self.op.ready.eq(reducer.done),
                ]

    def _exceeds(self, source: Any) -> Value:
        return source.valid & any_of(
            (self.q == prime) & any_of(at_least(x, prime) for x in source.payload.lanes)
            for prime in self._primes
        )

    @staticmethod
    def _join(values: Any, widths: dict[int, Value]) -> Value:
        """The values side by side. Each has zeros above its width, so the first needs no gates."""
        first, *others = values
        return first | one_of(
            (chosen, any_of(x[:width].shift_left(n * width) for n, x in enumerate(others, 1)))
            for width, chosen in widths.items()
        )

    def _split(self, m: Module, unpacker: Unpacker, widths: dict[int, Value]) -> Any:
        """The unpacker's chunks as a value per lane, a cycle later."""
        layout = data.ArrayLayout(self._geometry.width, self._lanes)
        values = stream.Signature(layout).create(path=("stored",))
        fields = {width: unpacker.lanes(self._lanes, width) for width in widths}
        m.d.comb += unpacker.o.ready.eq(~values.valid | values.ready)
        with m.If(unpacker.o.ready):
            m.d.sync += values.valid.eq(unpacker.o.valid)
        with m.If(fires(unpacker.o)):
            for n, value in enumerate(values.payload):
                m.d.sync += value.eq(one_of((widths[w], fields[w][n]) for w in widths))
        return values
