"""The memory layout of a game's state, as the kernels hold it.

    GameState
    ├── position: what the seat to move may know
    │   ├── board[room]   0x0201: four bits a colour, so one samurai of colour 0 and two of colour 2
    │   ├── row           [3, FACE_DOWN, -1, 2, 4]: the cards on offer, the next one first
    │   ├── markers[colour], hidden_counts[colour], discards, round, turn, ...
    │   └── components ──> Components: the ruleset's tables, which all its games share
    └── secrets: the draw pile, the face-down cards of the row, and every seat's hand

Rooms and colours are numbered in the order of the ruleset. A set of rooms is an int with a bit
for each.

A record is a class that declares a block of memory, like a C struct:

    class Node:
        visits: Int64                                 # a number
        position: Position                            # another record
        chances: Annotated[Array, "f8", 5]            # an array: its NumPy type, then its shape
        games: Annotated[Records[GameState], 2]       # an array of records

    NODE = dtype_of(Node)

mypy checks the kernels against the class. numba sees only the dtype, and passes a record as one
pointer. No instance of such a class is ever made: Python holds a record as a buffer of bytes.
"""

import inspect
import mmap
import threading
from typing import Annotated, Any, Protocol, TypeAlias, TypeVar, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from takamatsu.rules.ruleset import (
    MAX_CARD_VALUE,
    MAX_CARDS,
    MAX_COLOURS,
    MAX_ROOMS,
    MAX_ROW,
    MAX_SAMURAI,
)

R_co = TypeVar("R_co", covariant=True)

Array: TypeAlias = NDArray[Any]
Int64: TypeAlias = Annotated[int, "i8"]
Int32: TypeAlias = Annotated[int, "i4"]
UInt8: TypeAlias = Annotated[int, "u1"]


class Records(Protocol[R_co]):
    """The type hint for an array of records in a kernel."""

    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> R_co: ...


def dtype_of(record: type) -> np.dtype[np.void]:
    """Return the NumPy dtype of a record class: its fields in order, aligned as in C."""
    fields = inspect.get_annotations(record).items()
    return np.dtype([(name, _field_dtype(hint)) for name, hint in fields], align=True)


def _field_dtype(hint: Any) -> np.dtype[Any]:
    if get_origin(hint) is not Annotated:
        is_number = issubclass(hint, int | float | np.generic)
        return np.dtype(hint) if is_number else dtype_of(hint)
    kind, *details = get_args(hint)
    if get_origin(kind) is Records:
        return np.dtype((dtype_of(get_args(kind)[0]), tuple(details)))
    element, *shape = details
    return np.dtype((element, tuple(shape)))


# The engine's records


MAX_SEATS = 5
MAX_GROUP = MAX_SEATS * MAX_SAMURAI
MAX_MOVES = 200_000
LEVELS = 16
"""How many lists of moves, positions and games a strategy can keep in its workspace."""

TIES = ("shared", "earlier-seat", "later-seat", "higher-marker")

NOBODY = -1
FACE_DOWN = -128
"""A hidden card in the public row. An open card is its value."""
HIDDEN = 128
"""In the draw pile, the ruleset's hidden card number `n` is `HIDDEN + n`."""


class Stream:
    """The state of a random number generator; see `streams.py`."""

    state: np.uint64


class Components:
    """The lookup tables of a ruleset for one number of players. `components.pack` fills them."""

    players: Int64
    turns: Int64  # in a round
    colours: Int64
    colours_drawn: Int64  # how many of `turn_order` a deal shuffles
    rooms: Int64
    target: Int64
    floor: Int64
    max_rounds: Int64
    final_round: Int64  # from 0, in a game of fixed length; else -1
    row: Int64
    open_count: Int64
    hidden_count: Int64
    scale: Int64  # Gains are counted in 1/scale points, so that ties between them are exact.
    hidden_mean: Int64  # in 1/scale points
    net: Int64  # the address of the shipped net, once a plugin has asked for it
    tie_break: Int64  # its index in TIES
    keep_one_from: Int64
    catch_up: Int64
    bonus_bits: Int64  # of a move's code; see `groups.py`
    has_extras: bool  # whether the rules have bonus rooms, stealing or catch-up
    escorts_are_optional: bool
    must_escort: bool
    partner_is_opponent: bool
    fixed_order: bool
    reveals: bool  # whether hidden cards count toward the target
    ends_at_once: bool
    turn_order: Annotated[Array, "i1", MAX_COLOURS]
    # For each turn, all turns of the round: the opponents' first, and that turn itself last.
    rivals_first: Annotated[Array, "u1", MAX_SEATS, MAX_SEATS]
    start: Annotated[Array, "i8", MAX_SEATS]
    head_start: Annotated[Array, "i8", MAX_COLOURS]
    starting_rooms: Annotated[Array, "i8", MAX_COLOURS]
    samurai: Annotated[Array, "i1", MAX_COLOURS, MAX_ROOMS]  # how many start in each room
    bonus: Annotated[Array, "i1", MAX_ROOMS]
    steals: Annotated[Array, "u1", MAX_CARD_VALUE + 1]  # by the value of an open card
    home_rooms: Annotated[Array, "i8", MAX_COLOURS]
    owner: Annotated[Array, "i1", MAX_ROOMS]  # the colour whose home a room is
    open: Annotated[Array, "i1", MAX_CARDS]
    hidden: Annotated[Array, "i1", MAX_CARDS]
    home_distance: Annotated[Array, "i1", MAX_ROOMS, MAX_COLOURS]
    # By origin and group size: the set of rooms that the group can end in.
    reach: Annotated[Array, "i8", MAX_ROOMS, MAX_GROUP + 1]
    # By origin and size limit: the most destinations that a group within the limit has, and a mask
    # of the colours that such a group could bring home.
    most_destinations: Annotated[Array, "i1", MAX_ROOMS, MAX_GROUP + 1]
    homebound: Annotated[Array, "i8", MAX_ROOMS, MAX_GROUP + 1]
    # By origin and colour: a bit for each group size that reaches a home of that colour.
    scoring_sizes: Annotated[Array, "i8", MAX_ROOMS, MAX_COLOURS]


class Position:
    """The part of a game that the seat to move may know.

    `Game.key` is made of the fields from `round` to `discards`.
    """

    components: Int64  # an address, for `components_at`
    own_hidden: Annotated[Array, "i8", 2]  # a bit for each hidden card that this seat holds
    move_count: Int64
    round: Int64
    last_round: bool
    row_length: Int64
    over: bool
    discard_count: UInt8
    turn: UInt8  # within the round; indexes are unsigned to spare numba's test for negative ones
    colour: UInt8
    seat: UInt8
    absent: UInt8  # a bit for each turn whose colour has no samurai, in a position set by hand
    order: Annotated[Array, "u1", MAX_COLOURS]  # the colour of each turn
    seat_of: Annotated[Array, "i1", MAX_COLOURS]
    row: Annotated[Array, "i1", MAX_ROW]
    markers: Annotated[Array, "i4", MAX_COLOURS]
    hidden_counts: Annotated[Array, "i4", MAX_COLOURS]
    board: Annotated[Array, "u4", MAX_ROOMS]
    discards: Annotated[Array, "i1", MAX_CARDS]
    rivals: Annotated[Array, "i8", MAX_COLOURS]  # for each colour, a mask of those that oppose it
    row_is_due: bool  # Cards were taken, but the ones that replace them are not known.


class Secrets:
    """The part of a game that no strategy sees: the pile, the face-down cards and all hands."""

    stream: Stream  # for drawing cards
    drawn: Int64
    script: Int64  # the address of the cards that a replayed game must draw first
    script_length: Int64
    pile_size: Int64
    pile: Annotated[Array, "i2", MAX_CARDS]
    row: Annotated[Array, "i2", MAX_ROW]
    hands: Annotated[Array, "i8", MAX_SEATS, 2]  # by seat, as `own_hidden`
    hidden_points: Annotated[Array, "i4", MAX_SEATS]
    hidden_of_colour: Annotated[Array, "i4", MAX_COLOURS]  # the same points, by colour


class GameState:
    position: Position
    secrets: Secrets


class Tickets:
    """A record of one room's share of the numbers from which `shortcuts.random_move` draws.

    Each number, or ticket, stands for a group and a destination of a move from that room.
    """

    end: Int64  # the number of tickets of this room and all earlier ones
    shift: Int64  # added to a ticket, gives its index within `span`
    span: Int32  # the number of pairs of a group and a destination, legal or not
    width: UInt8  # tickets for each group
    origin: UInt8


class Workspace:
    """A thread's scratch memory, so that kernels need not allocate. Untouched pages cost nothing.

    The first index of `games`, `positions` and `moves` is called the level. Strategies use the
    levels below LEVELS, and the engine uses level LEVELS itself.
    """

    tickets: Annotated[Records[Tickets], MAX_ROOMS]
    homecomings: Annotated[Array, "i8", MAX_ROOMS * MAX_GROUP]
    games: Annotated[Records[GameState], LEVELS + 1]
    positions: Annotated[Records[Position], LEVELS + 1]
    moves: Annotated[Array, "i8", LEVELS + 1, MAX_MOVES]
    values: Annotated[Array, "f8", MAX_MOVES]  # of the moves in `moves[LEVELS]`


STREAM = dtype_of(Stream)
COMPONENTS = dtype_of(Components)
POSITION = dtype_of(Position)
GAME = dtype_of(GameState)
WORKSPACE = dtype_of(Workspace)

Memory: TypeAlias = bytes | bytearray | memoryview | mmap.mmap
"""How Python holds a record."""


def blank(layout: np.dtype[np.void]) -> bytearray:
    """Return a zeroed buffer for one record of this dtype."""
    return bytearray(layout.itemsize)


def fields(memory: Memory, layout: np.dtype[np.void]) -> Any:
    """Return a NumPy view of the record in `memory`, whose fields can be read and set by name."""
    return np.frombuffer(memory, layout, 1)[0]


def offset(layout: np.dtype[np.void], field: str) -> int:
    """Return the offset in bytes of a field within a record."""
    return int(dict(layout.fields or {})[field][1])


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.workspace = mmap.mmap(-1, WORKSPACE.itemsize, access=mmap.ACCESS_COPY)
        self.listed = fields(self.workspace, WORKSPACE)["moves"][LEVELS]


scratch = _Scratch()
"""This thread's workspace, and the engine's own list of moves within it."""
