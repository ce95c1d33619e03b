"""The Wishbone crossing against a memory, with clocks that have no relation."""

from amaranth.sim import Simulator
from hypothesis import strategies as st
from pqc_hw.soc.crossing import WishboneCrossing

from tests.gateware.harness import seeded

REQUEST = ("we", "adr", "sel", "dat_w")


def answer_to(request):
    """What the target says: data, and whether it is an error."""
    return hash(request) % 2**32, request[1] % 5 == 0


@seeded(12, ratio=st.floats(-3, 3).map(lambda exponent: 2**exponent))
def test_each_access_happens_once_and_gets_its_own_answer(rng, ratio):
    dut, issued, served = WishboneCrossing(), [], []
    near, far = dut.near, dut.far

    async def initiator(ctx):
        for _ in range(25):
            request = tuple(rng.getrandbits(len(getattr(near, name))) for name in REQUEST)
            for name, value in zip(("cyc", "stb", *REQUEST), (1, 1, *request), strict=True):
                ctx.set(getattr(near, name), value)
            patience = rng.randrange(1, 12) if rng.random() < 0.25 else None
            for _ in range(patience or 500):
                *_, ack, err, data = await ctx.tick("near").sample(near.ack, near.err, near.dat_r)
                if ack or err:
                    assert served[-1] == request
                    assert (data, err) == answer_to(request) and ack != err
                    break
            else:
                assert patience, "no answer"
            issued.append((request, ack or err))
            if not (ack or err) or rng.random() < 0.5:  # otherwise the next follows at once
                ctx.set(near.cyc, 0)
                await ctx.tick("near")
                for _ in range(rng.randrange(3)):
                    assert not any((await ctx.tick("near").sample(near.ack, near.err))[2:])
        ctx.set(near.cyc, 0)
        for domain in ("far", "near", "far"):
            await ctx.tick(domain).repeat(15)
        assert not any(ctx.get(wire) for wire in (far.cyc, far.dat_w, near.dat_r))

    async def target(ctx):
        wires = [getattr(far, name) for name in REQUEST]
        while True:
            sampled = await ctx.tick("far").sample(far.cyc & far.stb, *wires)
            selected, request = sampled[2], sampled[3:]
            if not selected:
                continue
            for _ in range(rng.randrange(4)):
                assert (await ctx.tick("far").sample(far.cyc, *wires))[2:] == (1, *request)
            served.append(request)
            data, failed = answer_to(request)
            ctx.set(far.dat_r, data)
            ctx.set(far.err if failed else far.ack, 1)
            await ctx.tick("far")
            for wire, value in ((far.ack, 0), (far.err, 0), (far.dat_r, rng.getrandbits(32))):
                ctx.set(wire, value)

    simulator = Simulator(dut)
    simulator.add_clock(1e-6, domain="near")
    simulator.add_clock(ratio * 1e-6, phase=rng.random() * 1e-6, domain="far")
    simulator.add_testbench(initiator)
    simulator.add_testbench(target, background=True)
    simulator.run()
    assert served == [request for request, answered in issued if answered or request in served]
