"""Commands for the unit, with the operands on which arithmetic tends to go wrong."""

from pqc_hw.cfu.constants import MODULI
from pqc_hw.cfu.table import TABLE

_EDGES = [0, 1, 2**15 - 1, 2**15, 2**16 - 1, 2**31, 2**32 - 1]
_EDGES += [q + offset for q in MODULI for offset in (-1, 0, 1)]


def operand(rng):
    def part():
        return rng.choice([rng.choice(_EDGES), rng.randrange(rng.choice(MODULI))])

    words = [rng.getrandbits(32)] * 3 + [part(), part() << rng.choice([12, 16]) | part()]
    return rng.choice(words) % 2**32


def commands(rng, functions):
    """Each of `functions` once, in any order."""
    functions = rng.sample(functions, len(functions))
    return [{"function": each, "rs1": operand(rng), "rs2": operand(rng)} for each in functions]


def command(mnemonic, immediate=None, rs1=0, rs2=0):
    return {"function": TABLE[mnemonic].function(immediate), "rs1": rs1, "rs2": rs2}


def fill(rng):
    """Leaves noise in all of the state."""
    noise = [("wrcr", n) for n in range(32)] + [("bfmul", 3329), ("clmac", None)]
    return [command(*each, rng.getrandbits(32), rng.getrandbits(32)) for each in noise]


def dump():
    """Brings all of the state out."""
    reads = [command("rdcr", word) for word in range(64)]
    return [*reads, command("bfmul", 3329), command("clmacs"), command("clmacs")]
