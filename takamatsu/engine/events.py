"""What happened on each move, worked out from the move log. Only `keep_moves` pays for it."""

from typing import Annotated

from numba import int64

from takamatsu.engine.cards import move_marker, take_card
from takamatsu.engine.groups import MOVE_BITS, destination_of, group_of, origin_of, size
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import overwrite
from takamatsu.engine.layout import (
    FACE_DOWN,
    LEVELS,
    MAX_SEATS,
    NOBODY,
    WORKSPACE,
    Array,
    GameState,
    Workspace,
)
from takamatsu.engine.loop import FIXTURE, Fixture
from takamatsu.engine.moves import list_moves
from takamatsu.engine.structs import Int32, Int64, Records, dtype_of
from takamatsu.engine.turns import arrivals, bonus_of, deal_or_go_on, play


class Event:
    """A row of the table of moves; see `columns.MOVES`. Only studies use `markers`."""

    game: Int64
    move: Int32
    round: Int32
    seat: Int32
    colour: Int32
    origin: Int32
    destination: Int32
    size: Int32
    choices: Int32
    scorer: Int32
    cards: Int32
    open_points: Int32
    hidden_points: Int32
    hidden_cards: Int32
    bad_cards: Int32
    bonus_points: Int32
    markers: Annotated[Array, "i4", MAX_SEATS]  # after the move, by turn


EVENT = dtype_of(Event)


@compiled
def _note_cards(event: Event, game: GameState, move: int, spare: GameState) -> None:
    """Fill the event's fields about points, by taking them one by one in the copy `spare`."""
    event.cards = event.hidden_cards = event.bad_cards = event.open_points = event.hidden_points = 0
    event.scorer, event.bonus_points = NOBODY, 0
    colour, arrived = arrivals(game.position, move)
    mover, markers = game.position.colour, spare.position.markers
    if arrived or bonus_of(game.position, move):
        overwrite(spare, game)
        move_marker(spare.position, mover, bonus_of(game.position, move))
        event.bonus_points = markers[mover] - game.position.markers[mover]
    if arrived and game.position.row_length:
        before, seat = markers[colour], game.position.seat_of[colour]
        while event.cards < arrived and spare.position.row_length:
            card = spare.position.row[0]
            event.cards += 1
            event.hidden_cards += card == FACE_DOWN
            event.bad_cards += FACE_DOWN < card < 0
            take_card(spare, colour)
        event.scorer, event.open_points = colour, markers[colour] - before
        event.hidden_points = spare.secrets.hidden_points[seat] - game.secrets.hidden_points[seat]


@entry(
    int64,
    int64,
    int64,
    array_of(FIXTURE),
    array_of("i8", 2),
    array_of(EVENT),
    WORKSPACE,
    nogil=True,
)
def list_events(
    components: int,
    start: int,
    key: int,
    fixtures: Records[Fixture],
    log: Array,
    events: Records[Event],
    workspace: Workspace,
) -> None:
    """Play the logged games again, and fill in an event for each move."""
    game, count = workspace.games[LEVELS], 0
    position = game.position
    for row in range(len(fixtures)):
        deal_or_go_on(game, components, start, key, fixtures[row].deal)
        for number in range(position.move_count, fixtures[row].moves):
            event, move = events[count], log[row, number] & MOVE_BITS
            event.game, event.move, event.round = fixtures[row].number, number, position.round
            event.seat, event.colour = position.seat, position.colour
            event.origin, event.destination = origin_of(move), destination_of(move)
            event.size = size(group_of(move))
            event.choices = list_moves(position, workspace.moves[LEVELS])
            _note_cards(event, game, move, workspace.games[0])
            play(game, move)
            for turn in range(MAX_SEATS):
                event.markers[turn] = position.markers[position.order[turn]]
            count += 1
