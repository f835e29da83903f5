"""A net's ratings of each move of logged games, as the mover saw them."""

from numba import int64

from takamatsu.engine.groups import MOVE_BITS
from takamatsu.engine.jit.compiler import array_of, entry
from takamatsu.engine.layout import LEVELS, WORKSPACE, Array, Workspace
from takamatsu.engine.loop import FIXTURE, Fixture
from takamatsu.engine.loyalties import SELFISH
from takamatsu.engine.structs import Records
from takamatsu.engine.turns import deal_or_go_on, play
from takamatsu.net.inference import rate_moves
from takamatsu.net.layout import net_at
from takamatsu.net.playouts import ends_the_game


@entry(
    *(int64, int64, int64, array_of(FIXTURE), array_of("i8", 2)),
    *(int64, array_of("f8", 2), array_of("b1"), WORKSPACE),
)
def list_ratings(
    components: int,
    start: int,
    key: int,
    fixtures: Records[Fixture],
    log: Array,
    net: int,
    ratings: Array,
    best_is_last: Array,
    workspace: Workspace,
) -> None:
    """Fill the first row of `ratings` for each move, and the second for the best in its place."""
    game = workspace.games[LEVELS]
    moves = workspace.moves[LEVELS]
    at = 0
    for row in range(len(fixtures)):
        deal_or_go_on(game, components, start, key, fixtures[row].deal)
        for number in range(game.position.move_count, fixtures[row].moves):
            move = log[row, number] & MOVE_BITS
            best = 0
            for place in range(rate_moves(net_at(net), game.position, SELFISH, workspace)):
                if moves[place] == move:
                    ratings[0, at] = workspace.values[place]
                if workspace.values[place] > workspace.values[best]:
                    best = place
            ratings[1, at] = workspace.values[best]
            best_is_last[at] = ends_the_game(game.position, moves[best])
            play(game, move)
            at += 1
