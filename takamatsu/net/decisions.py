"""A net's chances for each move of logged games, as the mover saw them."""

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


@entry(
    *(int64, int64, int64, array_of(FIXTURE), array_of("i8", 2)),
    *(int64, array_of("f8", 2), WORKSPACE),
)
def list_chances(
    components: int,
    start: int,
    key: int,
    fixtures: Records[Fixture],
    log: Array,
    net: int,
    chances: Array,
    workspace: Workspace,
) -> None:
    """Fill the zeroed `chances`: its first row after each move, its second after the best."""
    game, at = workspace.games[LEVELS], 0
    for row in range(len(fixtures)):
        deal_or_go_on(game, components, start, key, fixtures[row].deal)
        for number in range(game.position.move_count, fixtures[row].moves):
            move = log[row, number] & MOVE_BITS
            for place in range(rate_moves(net_at(net), game.position, SELFISH, workspace)):
                if workspace.moves[LEVELS, place] == move:
                    chances[0, at] = workspace.values[place]
                chances[1, at] = max(chances[1, at], workspace.values[place])
            play(game, move)
            at += 1
