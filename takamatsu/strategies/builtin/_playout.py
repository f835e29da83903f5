"""The greedy playouts with which `lookahead` and `mcts` evaluate a move."""

from takamatsu import kernel
from takamatsu.engine.jit.compiler import compiled
from takamatsu.engine.layout import GameState, Position, Stream, Workspace

WORTH_OF_WINNING = 10.0


@compiled
def moves_in_rounds(rounds: int, position: Position) -> int:
    """Return the number of moves in `rounds` rounds, in each of which every colour moves once."""
    players = kernel.players(position)
    return rounds * (4 if players == 2 else players)


@compiled
def play_greedily(game: GameState, plies: int, rng: Stream, workspace: Workspace) -> None:
    while plies > 0 and not kernel.is_over(game.position):
        kernel.play(game, kernel.greedy_move(game.position, rng, workspace))
        plies -= 1


@compiled
def margin(game: GameState, seat: int, bonus: float) -> float:
    """Return the score of `seat` minus the midpoint of its opponents' mean and best scores.

    In the last round, `bonus` is added if the seat leads and subtracted if it trails. Waiting for
    the game to be over would let a short search see only the last seat's wins, and gang up on that
    seat.
    """
    players = kernel.players(game.position)
    total = 0
    best = -(1 << 40)
    for other in range(players):
        if other != seat:
            total += kernel.score(game, other)
            best = max(best, kernel.score(game, other))
    own = kernel.score(game, seat)
    lead = own - (total / (players - 1) + best) / 2
    return lead + bonus * kernel.last_round(game.position) * ((own > best) - (own < best))
