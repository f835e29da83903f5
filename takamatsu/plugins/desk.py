"""The desk: shared memory in which a worker lays out waiting turns for a host to answer.

Sending a position through a pipe would cost more than most moves do. A worker asks one host at a
time, so one desk serves them all. It holds only what each waiting seat may know.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from takamatsu.engine.jit.compiler import array_of, entry
from takamatsu.engine.jit.instructions import overwrite
from takamatsu.engine.layout import Array
from takamatsu.engine.loop import SLOT, SlotState
from takamatsu.engine.structs import Records
from takamatsu.plugins.watch import watch

MOST_TURNS = 2048
_SLOTS, _WORDS = array_of(SLOT), array_of("i8")


class Desk(NamedTuple):
    slots: Array  # each with a position, the random stream of its seat, and room for the reply
    histories: Array  # the moves so far of each of those games, end to end


def desk() -> Desk:
    return _desk_of(watch.path)


@lru_cache(1)
def _desk_of(_connection: str) -> Desk:
    slots = np.frombuffer(watch.desk, SLOT, MOST_TURNS)
    return Desk(slots, np.frombuffer(watch.desk, np.int64, offset=slots.nbytes))


@entry(_SLOTS, _WORDS, array_of("i8", 2), _SLOTS, _WORDS, _nrt=False)
def lay_out(
    slots: Records[SlotState], places: Array, log: Array, desk: Records[SlotState], histories: Array
) -> int:
    """Copy the turns at `places` to the desk, and return how many fitted.

    If `log` has no rows, they go without their histories.
    """
    count, end = min(len(places), len(desk)), 0
    for turn in range(count):
        slot = slots[places[turn]]
        position = slot.game.position
        if len(log):
            if end + position.move_count > len(histories):
                return turn
            row = slot.fixture % len(log)
            for move in range(position.move_count):
                histories[end + move] = log[row, move]
            end += position.move_count
        overwrite(desk[turn].game.position, position)
        overwrite(desk[turn].streams[position.seat], slot.streams[position.seat])
    return count


@entry(_SLOTS, _WORDS, _SLOTS, _nrt=False)
def take_replies(slots: Records[SlotState], places: Array, desk: Records[SlotState]) -> None:
    """Give the games at `places` their replies, and their seats' streams as the host left them."""
    for turn in range(len(places)):
        slot = slots[places[turn]]
        seat = slot.game.position.seat
        slot.reply = desk[turn].reply
        overwrite(slot.streams[seat], desk[turn].streams[seat])
