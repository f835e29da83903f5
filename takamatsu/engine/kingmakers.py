"""Finding the games in which a seat that could not win chose who did.

Each turn of a game's last round is tried with every legal move, on the true cards. The later seats
of the round then each take the move that is best for themselves at once.
"""

from numba import int64

from takamatsu.engine.groups import MOVE_BITS, MoveCode
from takamatsu.engine.jit.compiler import array_of, compiled, entry
from takamatsu.engine.jit.instructions import components_at, overwrite
from takamatsu.engine.layout import LEVELS, WORKSPACE, Array, GameState, Workspace
from takamatsu.engine.loop import FIXTURE, Fixture
from takamatsu.engine.moves import list_moves
from takamatsu.engine.structs import Records
from takamatsu.engine.turns import deal_or_go_on, play, score_of
from takamatsu.engine.winners import winners_of


@compiled
def _selfish_move(game: GameState, workspace: Workspace) -> MoveCode:
    """Return the move with the seat's largest share of the lead, then most points; or the first."""
    moves, tried, seat = workspace.moves[1], workspace.games[1], game.position.seat
    chosen, best = 0, -(1 << 62)
    for place in range(list_moves(game.position, moves)):
        overwrite(tried, game)
        play(tried, moves[place])
        winners, count = winners_of(tried)
        worth = ((winners >> seat & 1) * (60 // count) << 40) + score_of(tried, seat)
        if worth > best:
            chosen, best = moves[place], worth
    return chosen


@compiled
def _is_kingmaker(game: GameState, workspace: Workspace) -> bool:
    """Return whether all moves end the game in this round, lost, but with different winners."""
    moves, tried, first, differ = workspace.moves[0], workspace.games[0], 0, False
    for place in range(list_moves(game.position, moves)):
        overwrite(tried, game)
        play(tried, moves[place])
        while not tried.position.over and tried.position.round == game.position.round:
            play(tried, _selfish_move(tried, workspace))
        winners = winners_of(tried)[0]
        if not tried.position.over or winners >> game.position.seat & 1:
            return False
        first = first or winners
        differ |= winners != first
    return differ


@entry(int64, int64, int64, array_of(FIXTURE), array_of("i8", 2), array_of("?"), WORKSPACE)
def find_kingmakers(
    components: int,
    start: int,
    key: int,
    fixtures: Records[Fixture],
    log: Array,
    found: Array,
    workspace: Workspace,
) -> None:
    """Play the logged games again, and set `found` for those that had a kingmaker."""
    game, turns = workspace.games[LEVELS], components_at(components).turns
    for row in range(len(fixtures)):
        deal_or_go_on(game, components, start, key, fixtures[row].deal)
        for number in range(game.position.move_count, fixtures[row].moves):
            if not found[row] and number // turns == (fixtures[row].moves - 1) // turns:
                found[row] = _is_kingmaker(game, workspace)
            play(game, log[row, number] & MOVE_BITS)
