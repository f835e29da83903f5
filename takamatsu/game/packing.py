"""The moves of a game in about a byte each, as runs store them. Changing this changes the format.

A move is one number. From the lowest up, its digits are:

- which of the rooms with a samurai of the colour to move it leaves;
- for each colour, how many samurai go, from none to all that the room holds;
- which of the rooms within the group's reach it ends in.

The number is written seven bits to a byte, the lowest first, with the top bit set if more follow.
"""

from collections.abc import Iterator

import numpy as np
from numba import int64

from takamatsu.engine import groups
from takamatsu.engine.groups import (
    MOVE_BITS,
    MoveCode,
    all_of,
    count_of,
    destination_of,
    group_of,
    origin_of,
    size,
)
from takamatsu.engine.jit.compiler import array_of, entry, in_python, inlined
from takamatsu.engine.jit.instructions import components_at, rooms_with, without_lowest
from takamatsu.engine.layout import (
    LEVELS,
    POSITION,
    WORKSPACE,
    Array,
    Position,
    Workspace,
    fields,
    scratch,
)
from takamatsu.engine.loop import FIXTURE, Fixture
from takamatsu.engine.structs import Records
from takamatsu.engine.turns import deal_or_go_on, play
from takamatsu.game.batch import address_of
from takamatsu.game.game import Game, state_of
from takamatsu.game.notation import Notation

_MOST_BYTES = 5  # of one move: 64 rooms, 10 ** 5 groups and 64 destinations fit in 35 bits


@inlined
def _count(rooms: int) -> int:
    count = 0
    while rooms:
        count, rooms = count + 1, without_lowest(rooms)
    return count


@inlined
def _number_of(position: Position, move: MoveCode) -> int:
    origin, group, components = origin_of(move), group_of(move), components_at(position.components)
    number = _count(components.reach[origin, size(group)] & ~(-1 << destination_of(move)))
    for colour in range(components.colours - 1, -1, -1):
        number = number * (count_of(position.board[origin], colour) + 1) + count_of(group, colour)
    rooms = rooms_with(position, all_of(position.colour))
    return number * _count(rooms) + _count(rooms & ~(-1 << origin))


@entry(
    int64,
    int64,
    int64,
    array_of(FIXTURE),
    array_of("i8", 2),
    array_of("u1"),
    array_of("i4"),
    WORKSPACE,
)
def _pack(
    components: int,
    start: int,
    key: int,
    fixtures: Records[Fixture],
    log: Array,
    packed: Array,
    ends: Array,
    workspace: Workspace,
) -> None:
    game, end = workspace.games[LEVELS], 0
    for row in range(len(fixtures)):
        deal_or_go_on(game, components, start, key, fixtures[row].deal)
        for index in range(game.position.move_count, fixtures[row].moves):
            move = log[row, index] & MOVE_BITS
            number = _number_of(game.position, move)
            while number > 127:
                packed[end], end, number = number & 127 | 128, end + 1, number >> 7
            packed[end], end = number, end + 1
            play(game, move)
        ends[row + 1] = end


def pack_moves(
    notation: Notation, start: Game | None, deal_key: int, fixtures: Array, log: Array
) -> tuple[Array, Array]:
    """Return the bytes of all these games' moves after `start`, and the offsets between games."""
    packed = np.empty(_MOST_BYTES * int(fixtures["moves"].sum()), np.uint8)
    ends, games = np.zeros(len(fixtures) + 1, np.int32), (deal_key, fixtures, log)
    _pack.call(notation.address, address_of(start), *games, packed, ends, scratch.workspace)
    return packed[: ends[-1]], ends


def play_packed(game: Game, notation: Notation, packed: bytes) -> None:
    """Play packed moves in a game. Those of another game raise ValueError or IndexError."""
    position, count_of = fields(state_of(game), POSITION), in_python(groups.count_of)
    for number in _numbers(packed):
        board, mover = position["board"].tolist(), int(position["colour"])
        rooms = [room for room, held in enumerate(board) if count_of(held, mover)]
        number, choice = divmod(number, len(rooms) or 1)
        origin, group = rooms[choice], 0
        for colour in range(len(notation.colours)):
            number, count = divmod(number, count_of(board[origin], colour) + 1)
            group += in_python(groups.samurai_of)(colour, count)
        reach = int(notation.packed["reach"][0, origin, in_python(groups.size)(group)])
        destination = [room for room in range(len(board)) if reach >> room & 1][number]
        game.play(notation[in_python(groups.make_move)(origin, destination, group)])


def _numbers(packed: bytes) -> Iterator[int]:
    number = shift = 0
    for byte in packed:
        number, shift = number | (byte & 127) << shift, shift + 7
        if byte < 128:
            yield number
            number = shift = 0
