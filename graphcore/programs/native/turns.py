"""One vertex's turn in a superstep: a few words on the stack, which end up in registers.

Reading ``e.dst`` notes the id and its position, so that ``send(e.dst, ...)`` needs no look-up.
A vertex that sends one message along each of its edges in order has made a broadcast. That is
noticed here and stored once, and the tiled reduction then delivers it.
"""

from typing import Any

from graphcore.kernels.compile import inline
from graphcore.kernels.intrinsics import vertices_at, words_at
from graphcore.programs.native.logs import HEAD_WORDS, new_entry

(
    AWAKE,
    # Addresses: this thread's logs, this chunk's aggregators, and the out-neighbours.
    MESSAGE_LOG,
    REQUEST_LOG,
    PARTIALS,
    NEIGHBORS,
    LANE_BITS,
    ROW_START,
    ROW_END,
    # The last endpoint that was read.
    KNOWS_ID,
    LAST_ID,
    LAST_TARGET,
    LAST_SLOT,
    # The slots from ROW_START to RUN_END are owed the message that starts at RUN.
    RUN_END,
    RUN,
) = range(14)
NO_SLOT = -1
# A request is its kind, its site, its sender and two ids, and then a message, state or weight.
REQUEST_HEAD = 5


@inline
def _post(turn: Any, target: int, message: Any, offset: int, words: int) -> None:
    head = turn[MESSAGE_LOG] + 8 * HEAD_WORDS * (target >> turn[LANE_BITS])
    entry = new_entry(words_at(head), 1 + words)
    entry[0] = target
    for i in range(words):
        entry[1 + i] = message[offset + i]


@inline
def send_to_last(turn: Any, message: Any, words: int) -> None:
    """Send to the endpoint that was read last."""
    slot, same = turn[LAST_SLOT], True
    for i in range(words):
        same &= turn[RUN + i] == message[i]
    if slot == turn[RUN_END] and (same or slot == turn[ROW_START]):
        for i in range(words):
            turn[RUN + i] = message[i]
        turn[RUN_END] = slot + 1
    else:
        _post(turn, turn[LAST_TARGET], message, 0, words)


@inline
def post_run(turn: Any, words: int) -> None:
    """Send what the run is owed, one message at a time, and start it again."""
    for slot in range(turn[ROW_START], turn[RUN_END]):
        _post(turn, vertices_at(turn[NEIGHBORS])[slot], turn, RUN, words)
    turn[RUN_END] = turn[ROW_START]


@inline
def send_to_all(turn: Any, message: Any, words: int) -> None:
    """Send along every out-edge."""
    post_run(turn, words)
    for i in range(words):
        turn[RUN + i] = message[i]
    turn[RUN_END] = turn[ROW_END]
