import pytest
from amaranth import Module, Signal

from pqc_hw.gateware.memory.geometry import Geometry
from pqc_hw.params import N

from ..harness import Bench
from ..memories import bank_of
from ..values import chunks


@pytest.mark.parametrize("radix", [2, 4, 16])
def test_a_pass_reaches_each_butterfly_group_in_one_access(radix):
    """With one word from each bank, an access gets the coefficients that differ in `digit`."""
    geometry = Geometry(radix, width=12, slots=1)
    index_at = {(bank_of(index, radix), index // radix): index for index in range(N)}
    assert len(index_at) == N
    access = Signal(geometry.access)
    rows = [geometry.bank_row(access.row, access.digit, bank) for bank in range(radix)]

    async def task(ctx):
        for digit in range(geometry.digits):
            stride, groups = radix**digit, []
            for row in range(geometry.rows):
                ctx.set(access, {"row": row, "digit": digit})
                banks = (lane ^ geometry.lane_swizzle(row, digit) for lane in range(radix))
                groups.append([index_at[bank, ctx.get(rows[bank])] for bank in banks])
            blocks = chunks(list(range(N)), stride * radix)
            assert sorted(groups) == [block[n::stride] for block in blocks for n in range(stride)]

    Bench(Module()).run(task)
