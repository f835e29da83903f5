"""The engine's memory. A record is passed as one pointer, so kernels never allocate.

Rooms and colours are numbered in the order of the ruleset. A set of rooms is a word with a bit
for each. Only the engine and `takamatsu.game` know these layouts.
"""

import mmap
import threading
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from takamatsu.rules.ruleset import MAX_CARDS, MAX_COLOURS, MAX_ROOMS, MAX_ROW, MAX_SAMURAI

MAX_SEATS = 5
MAX_GROUP = MAX_SEATS * MAX_SAMURAI
MAX_MOVES = 200_000
LEVELS = 16

TIES = ("shared", "earlier-seat", "later-seat", "higher-marker")

NOBODY = -1
FACE_DOWN = -128
"""A hidden card in the public row. An open card is its value."""
HIDDEN = 128
"""In the draw pile, the ruleset's hidden card number `n` is `HIDDEN + n`."""


def record(**members: Any) -> np.dtype[np.void]:
    return np.dtype(list(members.items()), align=True)


STREAM = record(state="u8")

COMPONENTS = record(
    players="i8",
    turns="i8",  # in a round
    colours="i8",
    rooms="i8",
    target="i8",
    floor="i8",
    max_rounds="i8",
    final_round="i8",  # from 0, in a game of fixed length; else -1
    row="i8",
    open_count="i8",
    hidden_count="i8",
    scale="i8",  # Gains are counted in 1/scale points, so that ties between them are exact.
    hidden_mean="i8",  # in 1/scale points
    net="i8",  # the address of the shipped net, once a plugin has asked for it
    tie_break="i8",  # its place in TIES
    must_escort="?",
    partner_is_opponent="?",
    fixed_order="?",
    reveals="?",  # whether hidden cards count toward the target
    ends_at_once="?",
    turn_order=("i1", MAX_COLOURS),
    rivals_first=("u1", (MAX_SEATS, MAX_SEATS)),  # by turn: all turns, its own seat's last
    start=("i8", MAX_SEATS),
    head_start=("i8", MAX_COLOURS),
    samurai=("i8", (MAX_COLOURS, 2)),
    homes=("i1", (MAX_COLOURS, 2)),
    home_rooms=("i8", MAX_COLOURS),
    owner=("i1", MAX_ROOMS),  # the colour whose home a room is
    open=("i1", MAX_CARDS),
    hidden=("i1", MAX_CARDS),
    home_distance=("i1", (MAX_ROOMS, MAX_COLOURS)),
    # By origin and group size: the destinations; and for groups up to that size, the most
    # destinations that any has and the colours that any could bring home.
    reach=("i8", (MAX_ROOMS, MAX_GROUP + 1)),
    most_destinations=("i1", (MAX_ROOMS, MAX_GROUP + 1)),
    homebound=("i8", (MAX_ROOMS, MAX_GROUP + 1)),
    scoring_sizes=("i8", (MAX_ROOMS, MAX_COLOURS)),  # the group sizes that bring a colour home
)

# What the seat to move may know. Everything from `round` up to `discards` makes `Game.key`.
POSITION = record(
    components="i8",  # an address
    own_hidden=("i8", 2),  # a bit for each hidden card that this seat holds
    move_count="i8",
    round="i8",
    last_round="?",
    row_length="i8",
    over="?",
    discard_count="u1",
    turn="u1",  # within the round; indexes are unsigned to spare numba's test for negative ones
    colour="u1",
    seat="u1",
    absent="u1",  # a bit for each turn whose colour has no samurai, in a position set by hand
    order=("u1", MAX_COLOURS),
    seat_of=("i1", MAX_COLOURS),
    row=("i1", MAX_ROW),
    markers=("i4", MAX_COLOURS),
    hidden_counts=("i4", MAX_COLOURS),
    board=("u4", MAX_ROOMS),
    discards=("i1", MAX_CARDS),
    rivals=("i8", MAX_COLOURS),  # the colours that count as opposing each colour
    row_is_due="?",  # Cards were taken, but the next ones are not known.
)

SECRETS = record(
    stream=STREAM,
    drawn="i8",
    script="i8",  # the address of cards that a record prescribes
    script_length="i8",
    pile_size="i8",
    pile=("i2", MAX_CARDS),
    row=("i2", MAX_ROW),
    hands=("i8", (MAX_SEATS, 2)),  # by seat, as `own_hidden`
    hidden_points=("i4", MAX_SEATS),
    hidden_of_colour=("i4", MAX_COLOURS),  # the same points, by the colour that took them
)

GAME = record(position=POSITION, secrets=SECRETS)

# Level LEVELS is the engine's own. Pages that are never touched cost no memory.
WORKSPACE = record(
    tickets=(record(end="i8", shift="i8", span="i4", width="u1", origin="u1"), MAX_ROOMS),
    homecomings=("i8", MAX_ROOMS * MAX_GROUP),
    games=(GAME, LEVELS + 1),
    positions=(POSITION, LEVELS + 1),
    moves=("i8", (LEVELS + 1, MAX_MOVES)),
    values=("f8", MAX_MOVES),  # of the moves at the engine's level
)

# Names for annotations: numba sees the records above, and Python never looks inside.
Position: TypeAlias = Any
Secrets: TypeAlias = Any
Game: TypeAlias = Any
Stream: TypeAlias = Any
Workspace: TypeAlias = Any
Record: TypeAlias = Any
Array: TypeAlias = NDArray[Any]

Memory: TypeAlias = bytes | bytearray | memoryview | mmap.mmap
"""How Python holds a record."""


def blank(layout: np.dtype[np.void]) -> bytearray:
    return bytearray(layout.itemsize)


def fields(memory: Memory, layout: np.dtype[np.void]) -> Any:
    """The record that `memory` holds, for Python to read and write by name."""
    return np.frombuffer(memory, layout, 1)[0]


def offset(layout: np.dtype[np.void], field: str) -> int:
    return int(dict(layout.fields or {})[field][1])


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.workspace = mmap.mmap(-1, WORKSPACE.itemsize, access=mmap.ACCESS_COPY)
        self.listed = fields(self.workspace, WORKSPACE)["moves"][LEVELS]


scratch = _Scratch()
"""This thread's workspace, and the engine's own list of moves within it."""
