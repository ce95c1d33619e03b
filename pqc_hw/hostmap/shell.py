"""What the bus shell adds to the register map: the streams as registers, and the DMA."""

import enum

from . import registers
from .registers import Field, readable, strobe, writable


class Action(enum.IntEnum):
    """What a step of the DMA's list does."""

    END = 0
    LOAD = 1  # memory to the window
    STORE = 2  # the window to memory
    WIPE = 3  # zeros to the window
    START = 4  # a command
    SEND = 5  # memory to an input stream
    RECEIVE = 6  # the output stream to memory
    PAUSE = 7  # leaves an input stream to a later list


class DmaError(enum.IntEnum):
    NONE = 0
    BUS = 1
    UNSERVED = 2  # no step supplies the stream that the core waits for


_FIRST = registers.QUEUE_LEVEL.index + 1

SEND = strobe(_FIRST, "send", "Four bytes for the input stream, the first lowest.")
SEND_TAIL = strobe(
    _FIRST + 1,
    "send_tail",
    "Up to three bytes for the input stream, and perhaps its end.",
    Field("data", 24, "The bytes, the first lowest."),
    Field("size", 2, "How many there are."),
    Field("last", 1, "They end the stream."),
)
RECEIVED = readable(
    _FIRST + 2, "received", "The next bytes of the output stream, the first lowest."
)
RECEIVE_NEXT = strobe(
    _FIRST + 3, "receive_next", "Any write moves on from the bytes in `received`."
)
STREAMS = readable(
    _FIRST + 4,
    "streams",
    "The state of the four registers above.",
    Field("sending", 1, "The last write is still held, so another would be lost."),
    Field("received", 1, "The output stream has something to take."),
    Field("size", 3, "The bytes in `received`, from 0 to 4."),
    Field("last", 1, "They end the output."),
)
DMA_LIST = strobe(
    _FIRST + 5,
    "dma_list",
    "Starts the DMA on the list of steps at this address, a multiple of 4. Ignored while it runs.",
)
DMA_STATUS = readable(
    _FIRST + 6,
    "dma_status",
    "The state of the DMA. `control.abort` and `control.zeroize` stop it too.",
    Field("busy", 1, "It runs a list, and owns the window and the streams."),
    Field("error", 2, "Why the last list stopped short.", DmaError),
)
NOTIFY = writable(
    _FIRST + 7,
    "notify",
    "When the interrupt is raised.",
    Field("enable", 1, "Raise it while the DMA is idle, and the core is idle or waits."),
)

OWN_REGISTERS = (SEND, SEND_TAIL, RECEIVED, RECEIVE_NEXT, STREAMS, DMA_LIST, DMA_STATUS, NOTIFY)
REGISTERS = tuple(sorted((*registers.REGISTERS, *OWN_REGISTERS), key=lambda each: each.index))

# On a bus of its own, the shell has its registers from byte 0, and the window in the upper half.
ADDRESS_BITS = 16
WINDOW_OFFSET = 1 << ADDRESS_BITS - 1

STEP = readable(
    0,
    "step",
    "The first word of a step. An address in memory and a size in bytes follow it.",
    Field("action", 3, "What to do.", Action),
    Field("last", 1, "For `send`: these bytes end the stream."),
    Field("stream", 4, "For `send` and `pause`: the input stream."),
    Field("offset", 16, "For `load`, `store` and `wipe`: the address in the window."),
    Field("early", 1, "For `start` and `store`: bytes move while the command runs."),
    Field("wipe", 1, "For `store`: wipe what it has read, too."),
)
