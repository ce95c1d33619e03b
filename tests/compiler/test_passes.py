"""Allocating, scheduling and placing change the slots and the order, but not the meaning."""

from random import Random

from hypothesis import given
from hypothesis import strategies as st

from pqc_hw import Config
from pqc_hw.catalog import lookup
from pqc_hw.compiler.allocate import allocate
from pqc_hw.compiler.dependencies import Step
from pqc_hw.compiler.loops import Loop
from pqc_hw.compiler.place import place
from pqc_hw.compiler.routine import Routine
from pqc_hw.compiler.schedule import schedule
from pqc_hw.isa import Assembler, Reg
from pqc_hw.schemes.ml_kem import programs as ml_kem

from ..built_in import LANGUAGE

SCHEME = lookup("ML-KEM-512")
DATA = 2048  # bytes, so few that most accesses overlap another


def routine_for(slots):
    return Routine("test", SCHEME, Config(slots=slots))


def random_routine(rng, slots):
    routine = routine_for(slots)
    routine.scratch_end = DATA + 384  # the model's scratch alone is too small for the spills

    def address():
        return rng.randrange(0, DATA - 384, 8)

    polys = [routine.unpack(address(), "mod12")]
    steps = [
        lambda a, b: routine.unpack(address(), "mod12"),
        lambda a, b: routine.draw("cbd2", (address(), 32), rng.randrange(4)),
        lambda a, b: routine.ntt(a),
        lambda a, b: routine.sub(a, b),
        lambda a, b: routine.basemac(rng.choice(polys), a, b),
        lambda a, b: routine.pack(a, address(), "d10"),
        lambda a, b: routine.copy(address(), address()),
        lambda a, b: routine.digest("SHAKE128", address(), 100, (address(), 61)),
        lambda a, b: routine.compare(a, address(), "d1"),
        lambda a, b: routine.select(address(), 16),
    ]
    for _ in range(50):
        if result := rng.choice(steps)(rng.choice(polys), rng.choice(polys)):
            polys.append(result)
    for poly in polys:
        routine.basemac(polys[0], poly, poly)
    routine.pack(polys[0], DATA, "mod12")
    return routine


def run(model, items, data):
    loader = Assembler()
    loader.input("data", DATA)
    model.run(loader.assemble(), {"data": data})
    asm = Assembler()
    asm.output("data", DATA + 384)
    asm.items += items
    return model.run(asm.assemble())


@given(st.randoms(use_true_random=True), st.sampled_from([4, 8, 16]))
def test_the_passes_preserve_meaning(model, rng, slots):
    data, state = rng.randbytes(DATA), rng.getstate()
    expected = run(model, allocate(random_routine(rng, 128)), data)
    rng.setstate(state)
    routine = random_routine(rng, slots)
    allocated = allocate(routine)
    assert run(model, allocated, data) == expected
    assert run(model, place(schedule(allocated, routine.config), routine.config), data) == expected


def rounds_routine(rng, slots, folds):
    """Rounds that use more variables from before them than there are slots."""
    routine = routine_for(slots)
    routine.scratch_end, routine.folds = DATA + 384, folds
    kept = [routine.unpack(8 * n, "mod12") for n in range(rng.randrange(2, 7))]
    used, step = rng.sample(kept, rng.randrange(1, len(kept))), rng.choice([1, -1])
    unlike = rng.choice([None, range(5)[::step][0]])
    for i in routine.each(range(5)[::step], [*map(Reg, range(1, 5))]):
        total = routine.draw("cbd2", (0, 32), 3 * i + 1)
        for poly in used * (2 if i == unlike else 1):
            routine.basemac(total, poly, routine.unpack(16 * i, "d10"))
        routine.pack(total, 128 + 384 * i, "mod12")
    routine.pack(routine.dot(kept, kept), DATA, "mod12")
    return routine


@given(st.integers(), st.sampled_from([4, 8, 16]))
def test_a_loop_does_what_its_rounds_do(model, seed, slots):
    data = Random(seed).randbytes(DATA)
    plain, folded = (rounds_routine(Random(seed), slots, folds) for folds in (False, True))
    assert any(isinstance(item, Loop) for item in folded.items)
    items = place(schedule(allocate(folded), folded.config), folded.config)
    assert run(model, items, data) == run(model, allocate(plain), data)


def test_spills_happen_only_when_the_slots_run_out():
    def added(slots):
        routine = routine_for(slots)
        ml_kem.decaps(routine, lookup("ML-KEM-1024"))
        return len(allocate(routine)) - len(routine.items)

    assert added(128) == 0 < added(4)


def test_independent_work_moves_ahead_of_a_stall_but_not_of_a_branch():
    asm = Assembler()
    asm.sample(0, "ur12", 0)
    asm.ntt(0, 0)
    asm.unpack(1, 0, "mod12")
    asm.bflag(1)
    asm.unpack(2, 0, "mod12")
    order = [
        item.instruction if isinstance(item, Step) else item
        for item in schedule(asm.items, Config())
    ]
    assert [asm.items.index(item) for item in order] == [0, 2, 1, 3, 4]


def test_operands_that_are_read_together_get_different_groups():
    config = Config(slots=16)
    (mac,) = place(schedule([LANGUAGE.make("mac", 0, 4, 8)], config), config)
    assert len({slot % config.slot_groups for slot in mac.values.values()}) == 3
