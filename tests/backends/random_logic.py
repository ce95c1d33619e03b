"""Random designs that use all of Amaranth's operators and statements."""

import operator
import random

from amaranth import Array, Cat, Const, Module, Mux, ResetInserter, Signal, signed, unsigned
from amaranth.lib import memory, wiring
from amaranth.lib.wiring import In, Out

WIDTHS = (1, 1, 1, 2, 3, 4, 8, 13, 23, 32, 33, 64, 65, 130)
INPUT_BITS = 256
BINARY = [
    *(operator.add, operator.sub, operator.mul, operator.and_, operator.or_, operator.xor),
    *(operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge),
]
UNARY = ["any", "all", "xor", "bool", "as_signed", "as_unsigned", "__neg__", "__invert__"]


class RandomLogic(wiring.Component):
    """`o` shows every signal of the design."""

    def __init__(self, seed, size):
        self._random = rng = random.Random(seed)
        self._m, self._watched, i = Module(), [], Signal(INPUT_BITS)
        self._pool = [i[rng.randrange(126) :][:width] for width in WIDTHS]
        self._registers = [self._signal() for _ in range(size)]
        self._pool += self._registers
        kinds = [self._wire] * 4 + [self._clocked] * 3 + [self._process] * 2
        kinds += [self._memory, self._table, self._twins, self._circle, self._ripple]
        for _ in range(3 * size):
            rng.choice(kinds)()
        # Some are used only under conditions, and so are computed only then.
        shown = Cat(self._registers, self._watched)
        super().__init__({"i": In(INPUT_BITS), "o": Out(len(shown) + 65)})
        self._m.d.comb += [i.eq(self.i), self.o.eq(shown)]

    def elaborate(self, platform):
        return ResetInserter(self.i[-4:].all())(self._m)

    def _signal(self):
        rng = self._random
        shape = rng.choice([unsigned, unsigned, signed])(rng.choice(WIDTHS))
        init = Const(rng.choice([0, rng.getrandbits(130)]), shape).value
        return Signal(shape, init=init, reset_less=rng.random() < 0.3)

    def _offer(self, value):
        self._pool.append(value)
        if self._random.random() < 0.4:
            self._watched.append(value)

    def _few(self, most, depth=0):
        return self._value(depth).as_unsigned()[: self._random.randint(1, most)]

    def _value(self, depth=2):
        rng = self._random
        if not depth or rng.random() < 0.2:
            if rng.random() < 0.2:
                width = rng.choice(WIDTHS)
                number = rng.choice([0, 1, -1, 1 << width - 1, rng.getrandbits(width)])
                return Const(number, rng.choice([unsigned, signed])(width))
            return rng.choice(self._pool[-8:] if rng.random() < 0.4 else self._pool)
        a, b = self._value(depth - 1), self._value(depth - 1)
        plain = self._value(0)  # Amaranth's simulator errs past the end of an operator's result
        choices = [
            *[lambda: rng.choice(BINARY)(a, b)] * 5,
            *[lambda: Mux(self._few(2, depth - 1), a, b)] * 3,
            lambda: getattr(a, rng.choice(UNARY))(),
            lambda: rng.choice([operator.and_, operator.or_])(a[0], ~b[-1]),
            lambda: rng.choice([operator.lshift, operator.rshift])(a, self._few(6)),
            lambda: plain.bit_select(self._few(7), rng.choice(WIDTHS)),
            lambda: plain.word_select(self._few(3), rng.choice(WIDTHS)),
            lambda: a[rng.randrange(len(a)) :][: rng.choice(WIDTHS)],
            lambda: Cat(a, b[0].replicate(3), b),
            lambda: Array([a, b, 5])[self._few(1)].as_value(),
        ]
        value = rng.choice(choices)()
        return value if len(value) <= 200 else value[:200]

    def _wire(self):
        self._m.d.comb += (signal := self._signal()).eq(self._value())
        self._offer(signal)

    def _clocked(self):
        self._statements("sync", self._random.sample(self._registers, 2))

    def _process(self):
        self._statements("comb", [signal := self._signal()])
        self._offer(signal)

    def _statements(self, domain, targets, depth=2):
        m, rng = self._m, self._random
        kind = rng.randrange(4) if depth else 0
        if kind == 0:
            whole = rng.choice(targets)
            parts = whole[rng.randrange(len(whole)) :][:9], whole.word_select(self._few(2), 3)
            m.d[domain] += rng.choice([whole, whole, *parts]).eq(self._value())
        elif kind == 1:
            with m.Switch(test := self._few(3, 1)):
                for _ in range(3):
                    patterns = ["".join(rng.choices("0011-", k=len(test))) for _ in range(2)]
                    with m.Case(*patterns[: rng.randint(1, 2)]):
                        self._statements(domain, targets, depth - 1)
                with m.Default():
                    self._statements(domain, targets, 0)
        else:
            branches = [m.If(self._few(2, 1)), m.Elif(self._few(1)), m.Else()]
            for branch in branches[: rng.randint(1, 3)]:
                with branch:
                    self._statements(domain, targets, depth - 1)
        if rng.random() < 0.2:
            self._statements(domain, targets, depth)

    def _memory(self):
        m, rng = self._m, self._random
        width, depth = rng.choice([2, 12, 64, 96]), rng.choice([3, 4])
        init = [rng.getrandbits(width) for _ in range(rng.choice([0, depth]))]
        m.submodules += (ram := memory.Memory(shape=width, depth=depth, init=init))
        write = ram.write_port(granularity=rng.choice([None, width // 2]))
        m.d.comb += [each.eq(self._value(1)) for each in (write.en, write.addr, write.data)]
        kind = rng.choice([{}, {"domain": "comb"}, {"transparent_for": [write] * (depth == 4)}])
        read = ram.read_port(**kind)
        m.d.comb += read.addr.eq(self._value(1))
        if read.domain != "comb":
            m.d.comb += read.en.eq(self._value(1))
        self._offer(read.data)

    def _table(self):
        m, rng, signal = self._m, self._random, self._signal()
        with m.If(self._few(2)), m.Switch(Cat(self._few(4), self._few(4), 0, 0)[:4]):
            for _ in range(9):
                with m.Case(rng.randrange(16)):
                    m.d.comb += [signal.eq(rng.getrandbits(130))] * (rng.random() < 0.9)
        self._offer(signal)

    def _twins(self):
        """Two delay lines, which may differ in how they start."""
        source, enable = self._value(1), self._few(1)
        for init in 0, self._random.randrange(2):
            first, second = Signal(8, init=init, reset_less=True), Signal(8)
            with self._m.If(enable):
                self._m.d.sync += [first.eq(source), second.eq(first)]
            self._watched.append(second)

    def _circle(self):
        """Each register needs the old value of the other."""
        a, b = self._signal(), self._signal()
        with self._m.If(self._few(2)):
            self._m.d.sync += [a.eq(b ^ self._value(1)), b.eq(a)]
        self._offer(a)
        self._watched.append(b)

    def _ripple(self):
        """Some bits of a signal depend on others of it."""
        signal = Signal(6)
        shifted = Cat(self._value(1)[0], signal)[:6]
        self._m.d.comb += signal.eq(Mux(self._few(1), shifted, ~shifted) ^ self._few(6))
        self._offer(signal)
