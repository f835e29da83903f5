"""From the move log to what happened on each move. Only runs that keep moves pay for it."""

from numba import int64

from takamatsu.engine.compiling import array_of, entry
from takamatsu.engine.groups import MOVE_BITS, destination_of, group_of, origin_of, size
from takamatsu.engine.layout import LEVELS, NOBODY, WORKSPACE, Array, Workspace, record
from takamatsu.engine.loop import FIXTURE
from takamatsu.engine.moves import list_moves
from takamatsu.engine.turns import arrivals, deal, play

EVENT = record(
    game="i8",
    **dict.fromkeys(("move", "round", "seat", "colour", "origin", "destination", "size"), "i4"),
    **dict.fromkeys(("choices", "scorer", "cards", "open_points", "hidden_points"), "i4"),
)


@entry(int64, int64, array_of(FIXTURE), array_of("i8", 2), array_of(EVENT), WORKSPACE, nogil=True)
def chronicle(
    components: int, key: int, fixtures: Array, log: Array, events: Array, workspace: Workspace
) -> None:
    """Play the logged games again, and fill in an event for each move."""
    game, count = workspace.games[LEVELS], 0
    position, secrets = game.position, game.secrets
    for row in range(len(fixtures)):
        deal(game, components, key, fixtures[row].deal, 0, 0)
        for number in range(fixtures[row].moves):
            event, move = events[count], log[row, number] & MOVE_BITS
            event.game, event.move, event.round = fixtures[row].number, number, position.round
            event.seat, event.colour = position.seat, position.colour
            event.origin, event.destination = origin_of(move), destination_of(move)
            event.size = size(group_of(move))
            event.choices = list_moves(position, workspace.moves[LEVELS])
            scorer, arrived = arrivals(position, move)
            colour = scorer if arrived else event.colour
            seat = position.seat_of[colour]
            marker, hidden = position.markers[colour], secrets.hidden_points[seat]
            taken = secrets.drawn - position.row_length
            play(game, move)
            event.cards = secrets.drawn - position.row_length - taken
            event.scorer = scorer if event.cards else NOBODY
            event.open_points = position.markers[colour] - marker
            event.hidden_points = secrets.hidden_points[seat] - hidden
            count += 1
