"""Making accesses on Wishbone, in bursts where the next ones are certain."""

from amaranth import Module, Signal
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from .wishbone import WISHBONE

TURN = 128  # cycles, after which the other initiators may have the bus
PAGE = 256  # words. No burst leaves one, and so none runs on into another target.
_GAP = 3  # idle cycles for which it keeps the bus: enough to get from one step to the next

_REQUEST = ("we", "adr", "sel", "dat_w")
ACCESSES = wiring.Signature(
    {
        "another": Out(1),
        "two_more": Out(1),
        "request": Out(data.StructLayout({n: WISHBONE.members[n].shape for n in _REQUEST})),
        "under_way": In(1),
        "done": In(1),
        "dat_r": In(32),
    }
)
"""A series of accesses, from the client's side.

Members
-------
another
    It wants an access, beyond any that is under way.
two_more
    It wants two, at consecutive addresses, and will be ready for the second as the first ends.
request
    The Wishbone signals of the access that is under way.
under_way
    High from the cycle after an access is granted until it ends.
done
    Pulses as it ends well.
dat_r
    The word that was read, in that cycle.
"""


class Initiator(wiring.Component):
    """Drives the bus from registers, and lets go of it in turn, since an arbiter cannot take it.

    Members
    -------
    client : In
        The `ACCESSES`. One can follow another with no cycle between.
    failed : Out
        Pulses as an access ends with `err`. It must then be reset.
    bus : Out
        `cyc` drops for a cycle once it has been high for `TURN`, and the burst has ended.
    burst : Out
        Steady through an access: one at the next address will follow it at once.
    """

    client: In(ACCESSES)
    failed: Out(1)
    bus: Out(WISHBONE)
    burst: Out(1)

    def elaborate(self, platform: object) -> Module:
        m = Module()
        client, bus = self.client, self.bus
        m.d.comb += [getattr(bus, name).eq(client.request[name]) for name in _REQUEST]
        m.d.comb += [
            client.under_way.eq(bus.stb),
            client.done.eq(bus.stb & bus.ack & ~bus.err),
            client.dat_r.eq(bus.dat_r),
            self.failed.eq(bus.stb & bus.err),
        ]

        held, idle = Signal(range(TURN + 1)), Signal(range(_GAP + 1))
        overdue, in_page = held[-1], client.request.adr[: (PAGE - 1).bit_length()]
        ends_page = in_page[1:].all() & (in_page[0] != bus.stb)  # the access after this one
        goes_on = self.burst | client.another & ~overdue
        m.d.sync += [held.eq(held + (bus.cyc & ~overdue)), idle.eq(idle + bus.cyc)]
        with m.If(~bus.stb | bus.ack):
            m.d.sync += [bus.stb.eq(goes_on), bus.cyc.eq(bus.cyc | goes_on)]
            m.d.sync += self.burst.eq(client.another & client.two_more & ~overdue & ~ends_page)
            with m.If(~goes_on & (overdue | (idle == _GAP - 1) & ~bus.stb)):
                m.d.sync += [bus.cyc.eq(0), held.eq(0)]
        with m.If(bus.stb | ~bus.cyc):
            m.d.sync += idle.eq(0)
        with m.If(self.failed):
            m.d.sync += [bus.cyc.eq(0), bus.stb.eq(0)]
        return m
