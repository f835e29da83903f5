"""What happened on each move, worked out from the move log. Only `keep_moves` pays for it."""

from numba import int64

from takamatsu.engine.cards import take_card
from takamatsu.engine.groups import MOVE_BITS, destination_of, group_of, origin_of, size
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import overwrite
from takamatsu.engine.layout import (
    FACE_DOWN,
    LEVELS,
    NOBODY,
    WORKSPACE,
    Array,
    GameState,
    Workspace,
)
from takamatsu.engine.loop import FIXTURE, Fixture
from takamatsu.engine.moves import list_moves
from takamatsu.engine.structs import Int32, Int64, Records, dtype_of
from takamatsu.engine.turns import arrivals, deal_or_go_on, play


class Event:
    """A row of the table of moves; see `columns.MOVES`."""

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


EVENT = dtype_of(Event)


@compiled
def _note_cards(event: Event, game: GameState, move: int, spare: GameState) -> None:
    """Fill the event's fields about cards, by taking them one by one in the copy `spare`."""
    event.cards = event.hidden_cards = event.bad_cards = event.open_points = event.hidden_points = 0
    event.scorer = NOBODY
    colour, arrived = arrivals(game.position, move)
    if arrived and game.position.row_length:
        overwrite(spare, game)
        while event.cards < arrived and spare.position.row_length:
            card = spare.position.row[0]
            event.cards += 1
            event.hidden_cards += card == FACE_DOWN
            event.bad_cards += FACE_DOWN < card < 0
            take_card(spare, colour)
        seat = game.position.seat_of[colour]
        event.scorer = colour
        event.open_points = spare.position.markers[colour] - game.position.markers[colour]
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
            count += 1
