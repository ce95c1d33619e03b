"""The gateware against the model, which test_definitions.py holds to the standards."""

from functools import partial

import pytest
from amaranth import ResetInserter, Signal

from pqc_hw.cfu.constants import DSA_Q
from pqc_hw.cfu.gateware import Cfu
from pqc_hw.cfu.model import Model
from pqc_hw.cfu.table import FUNCTION_BITS, TABLE, instructions
from pqc_hw.config import CfuGroup

from ..gateware.harness import Bench, bench_of, receive, seeded, send
from .stimuli import command, commands, dump, fill

ALL = tuple(CfuGroup)
PRELOADED = partial(Cfu, preloaded=True)
FUNCTIONS = range(2**FUNCTION_BITS)


def known(groups):
    return [function for each in instructions(groups) for function in each.functions]


def check(groups, program, rng=None, kind=Cfu):
    """Returns the responses. Without stalls, each must come after just its number of cycles."""
    bench, unit = bench_of(kind, groups)
    sent, received = bench.run(
        send(unit.command, program, rng), receive(unit.response, len(program), rng), limit=20_000
    )
    model = Model(groups)
    for each, response in zip(program, received.payloads, strict=True):
        assert response == model.execute(**each), each
    if rng is None:
        cycles = [end - start for start, end in zip(sent.cycles, received.cycles, strict=True)]
        assert cycles == [model.cycles(each["function"]) for each in program]
        assert sent.cycles[1:] == received.cycles[:-1]
    return received.payloads


@pytest.mark.parametrize("group", CfuGroup)
@seeded(3)
def test_each_instruction_meets_its_definition_in_its_own_time(group, rng):
    functions = [each for each in known([group]) if each != TABLE["clrcr"].function()]
    program = commands(rng, functions * max(1, 250 // len(functions)))
    check((group,), fill(rng) + program + dump())


@seeded(1)
def test_the_register_file_of_an_fpga_does_the_same(rng):
    groups = (CfuGroup.KECCAK,)
    check(groups, fill(rng) + commands(rng, known(groups)) + dump(), kind=PRELOADED)


def test_the_long_reduction_carries_at_its_edges():
    """The factor m is equal to the low word, above it or below it."""
    lows = [0, 1 << 19, 1 << 31, 1, 2**32 - 1]
    lows += [factor * DSA_Q % 2**32 for factor in (1, 2**19 - 1, 2**19 + 1, 2**31 - 1, 2**32 - 1)]
    check((CfuGroup.MODULAR,), [command("mr8", None, low, 5) for low in lows])


@seeded(2)
def test_the_groups_work_together_under_stalls(rng):
    check(ALL, fill(rng) + commands(rng, known(ALL)) + dump(), rng)


@seeded(1)
def test_an_unknown_function_gives_zero_at_once_and_changes_nothing(rng):
    unknown = commands(rng, sorted(set(FUNCTIONS) - set(known(ALL))))
    start = fill(rng)
    responses = check(ALL, start + unknown + dump())[len(start) :]
    assert not any(responses[: len(unknown)])
    assert responses[len(unknown) :] == check(ALL, start + dump())[len(start) :]


@seeded(1)
def test_a_unit_with_no_group_still_answers_every_function(rng):
    assert not any(check((), commands(rng, FUNCTIONS)))


@seeded(1)
def test_clrcr_clears_every_register(rng):
    assert not any(check(ALL, [*fill(rng), command("clrcr"), *dump()[:64]])[-64:])


@seeded(1)
def test_a_reset_clears_all_of_the_state(rng):
    unit, reset = Cfu(), Signal()
    program = fill(rng) + dump()

    async def interrupt(ctx):
        await send(unit.command, program[: -len(dump())])(ctx)
        await ctx.tick()
        ctx.set(reset, 1)
        await ctx.tick()
        ctx.set(reset, 0)
        await send(unit.command, dump())(ctx)

    _, received = Bench(ResetInserter(reset)(unit)).run(
        interrupt, receive(unit.response, len(program))
    )
    assert not any(received.payloads[-len(dump()) :])


def test_the_rejection_bounds_are_exact():
    near = (-1, 0, 1)
    windows = [3329 + a | 3329 + b << 12 for a in near for b in near] + [8380417 + a for a in near]
    program = [command(name, 0, each) for name in ("rejh", "rejn", "rej") for each in windows]
    check((CfuGroup.SAMPLING,), program)
