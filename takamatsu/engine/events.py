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
    Game,
    Record,
    Workspace,
    record,
)
from takamatsu.engine.loop import FIXTURE
from takamatsu.engine.moves import list_moves
from takamatsu.engine.turns import arrivals, deal_or_go_on, play

EVENT = record(
    game="i8",
    **dict.fromkeys(("move", "round", "seat", "colour", "origin", "destination", "size"), "i4"),
    **dict.fromkeys(("choices", "scorer", "cards", "open_points", "hidden_points"), "i4"),
    **dict.fromkeys(("hidden_cards", "bad_cards"), "i4"),
)


@compiled
def _note_cards(event: Record, game: Game, move: int, spare: Game) -> None:
    """Take the move's cards one by one, in a copy of the game."""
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
    fixtures: Array,
    log: Array,
    events: Array,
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
