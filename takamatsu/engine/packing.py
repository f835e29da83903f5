"""Compressing a game's moves to about a byte each. Changing this changes the format of runs.

A move is one number. From the lowest up, its digits are:

- which of the rooms with a samurai of the colour to move it leaves;
- for each colour, how many samurai go, from none to all that the room holds;
- which of the rooms within the group's reach it ends in.

The number is written seven bits to a byte, the lowest first, with the top bit set if more follow.
"""

from numba import int64

from takamatsu.engine.groups import (
    MOVE_BITS,
    NO_MOVE,
    MoveCode,
    all_of,
    count_of,
    destination_of,
    group_of,
    make_move,
    origin_of,
    samurai_of,
    size,
)
from takamatsu.engine.jit.compiler import array_of, entry, inlined
from takamatsu.engine.jit.instructions import components_at, lowest, rooms_with, without_lowest
from takamatsu.engine.layout import LEVELS, WORKSPACE, Array, Position, Records, Workspace
from takamatsu.engine.loop import SCHEDULED_GAME, ScheduledGame, note_result
from takamatsu.engine.moves import LEGAL, faults_of, with_gain
from takamatsu.engine.turns import deal_or_go_on, play

_GAMES = int64, int64, int64, array_of(SCHEDULED_GAME), array_of("i8", 2)
MOST_BYTES = 5  # of one move: 64 rooms, 10 ** 5 groups and 64 destinations fit in 35 bits


@inlined
def _count(rooms: int) -> int:
    count = 0
    while rooms:
        count = count + 1
        rooms = without_lowest(rooms)
    return count


@inlined
def _number_of(position: Position, move: MoveCode) -> int:
    """Encode a legal move as a small number, whose digits the module's docstring lists."""
    origin = origin_of(move)
    group = group_of(move)
    components = components_at(position.components)
    number = _count(components.reach[origin, size(group)] & ~(-1 << destination_of(move)))
    for colour in range(components.colours - 1, -1, -1):
        number = number * (count_of(position.board[origin], colour) + 1) + count_of(group, colour)
    rooms = rooms_with(position, all_of(position.colour))
    return number * _count(rooms) + _count(rooms & ~(-1 << origin))


@inlined
def _nth(rooms: int, n: int) -> int:
    for _ in range(n):
        rooms = without_lowest(rooms)
    return lowest(rooms)


@inlined
def _move_of(position: Position, number: int) -> MoveCode:
    """Decode `number`, a move as `_number_of` compressed it in `position`, into the move's code.

    A number from another position may give NO_MOVE or an illegal move.
    """
    components = components_at(position.components)
    rooms = rooms_with(position, all_of(position.colour))
    origin = _nth(rooms, number % _count(rooms))
    number = number // _count(rooms)
    group = 0
    for colour in range(components.colours):
        choices = count_of(position.board[origin], colour) + 1
        group = group + samurai_of(colour, number % choices)
        number = number // choices
    reach = components.reach[origin, size(group)]
    return make_move(origin, _nth(reach, number), group) if number < _count(reach) else NO_MOVE


@entry(*_GAMES, array_of("u1"), array_of("i4"), WORKSPACE)
def pack_moves(
    components: int,
    start: int,
    key: int,
    scheduled: Records[ScheduledGame],
    log: Array,
    packed: Array,
    ends: Array,
    workspace: Workspace,
) -> None:
    """Compress the moves in `log`, a row for each game, into the bytes `packed`.

    The bytes of game `i` are `packed[ends[i] : ends[i + 1]]`. If the games went on from a game at
    address `start`, the moves already played in that one are left out.
    """
    game = workspace.games[LEVELS]
    end = 0
    for row in range(len(scheduled)):
        deal_or_go_on(game, components, start, key, scheduled[row].deal)
        for index in range(game.position.move_count, scheduled[row].moves):
            move = log[row, index] & MOVE_BITS
            number = _number_of(game.position, move)
            while number > 127:
                packed[end] = number & 127 | 128
                end = end + 1
                number = number >> 7
            packed[end] = number
            end = end + 1
            play(game, move)
        ends[row + 1] = end


@entry(*_GAMES, array_of("u1"), array_of("i4"), WORKSPACE)
def unpack_moves(
    components: int,
    start: int,
    key: int,
    scheduled: Records[ScheduledGame],
    log: Array,
    packed: Array,
    ends: Array,
    workspace: Workspace,
) -> None:
    """Decompress the moves in `packed` into `log`, a row for each game, by replaying the games.

    The bytes of game `i` are `packed[ends[i] : ends[i + 1]]`. Its result is written to
    `scheduled[i]`, unless its bytes run out or give an illegal move before it is over. Neither
    raises an error.
    """
    game = workspace.games[LEVELS]
    for row in range(len(scheduled)):
        deal_or_go_on(game, components, start, key, scheduled[row].deal)
        number = shift = 0
        for byte in packed[ends[row] : ends[row + 1]]:
            number = number | (byte & 127) << shift
            shift = shift + 7
            if byte > 127 and shift < 7 * MOST_BYTES:
                continue
            move = _move_of(game.position, number)
            index = game.position.move_count
            if faults_of(game.position, move) != LEGAL or index >= log.shape[1]:
                break
            log[row, index] = with_gain(game.position, move)
            number = 0
            shift = 0
            play(game, move)
        if game.position.over:
            note_result(game, scheduled[row])
