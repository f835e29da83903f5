"""`what_if` compares moves in one position, by having bots finish many games after each.

Every move is tested with the same shuffles of the unknown cards.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Unpack

import numpy as np
import pandas as pd

from takamatsu.arena.tasks import Task
from takamatsu.errors import InputError
from takamatsu.game.game import Game, notation_of
from takamatsu.game.move import Move
from takamatsu.pages.progress import Progress
from takamatsu.plugins.lookup import StrategySource, resolve_one
from takamatsu.stats.estimates import difference, estimate
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.sums import Array
from takamatsu.work.options import Options, RunOptions, documents_run_options, with_start
from takamatsu.work.study_nets import StudyNets

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

_MOST_GAMES = 10_000_000  # for all moves together


@documents_run_options
def what_if(
    game: Game,
    moves: Iterable[Move],
    strategy: StrategySource = "neural",
    games: int = 2000,
    **given: Unpack[RunOptions],
) -> pd.DataFrame:
    """Find out how often the seat to move wins after each of some moves.

    Every move meets the same deals of the cards that the mover cannot know.

    Args:
        game: The position. It has its own rules, so leave `rules` and `set` out.
        moves: Legal moves. The others are compared with the first.
        strategy: What plays on, at every seat. `neural` and `expert` get the fitted net.
        games: For each move.
        **given

    Returns:
        A row for each move: `win_rate` with `low` and `high`, and its `difference` from the first
        move with `difference_low` and `difference_high`.

    >>> game = takamatsu.Game()
    >>> table = takamatsu.what_if(game, game.moves[:2], "greedy", games=100, seed=1)
    >>> len(table), float(table.difference[0])
    (2, 0.0)
    """
    options = Options.checked(games=games, **given)
    tried = _legal(game, moves)
    if options.games * len(tried) > _MOST_GAMES:
        raise InputError(f"That makes over {_MOST_GAMES:,} games. Try fewer games or moves.")
    options, rules, record = with_start(options, game)
    wins = np.empty((len(tried), options.games))
    with options.arena() as arena, Progress(wins.size) as progress:
        entrants = StudyNets(arena).give(
            arena.load([resolve_one(strategy)]), rules, options.players
        )
        match = options.match(rules, entrants, record, own_deals=True)
        codes = map(notation_of(game.view()).code, tried)
        finish = partial(_wins_of, game.seat)
        tasks = (
            Task(replace(match, forced_move=code), range(options.games), finish, tag=row)
            for row, code in enumerate(codes)
        )
        for task, chunk in arena.play(tasks):
            wins[task.tag, chunk.games.start : chunk.games.stop] = chunk.result
            progress.advance(len(chunk.games), chunk.seconds)
    return _table(tried, wins)


def _legal(game: Game, moves: Iterable[Move]) -> list[Move]:
    """Return the moves as a list, or raise an error if there are none or one is illegal."""
    if not isinstance(game, Game):
        raise InputError("game must be a Game, such as Game.from_record(record, move=10).")
    tried: list[Move] = [moves] if isinstance(moves, Move) else list(moves)
    if not tried:
        raise InputError("moves is empty. Give some of game.moves.")
    for move in tried:
        game.copy().play(move)  # For an illegal move, this raises an error that says why.
    return tried


def _wins_of(seat: int, played: "Played") -> Array:
    wins = played.games().to_pandas(use_threads=False).win.to_numpy()
    return wins[seat :: played.match.schedule.players]


def _table(moves: list[Move], wins: Array) -> pd.DataFrame:
    """Return a table of each move's win rate, and its difference from that of the first move.

    `wins[i, j]` is the mover's share of the win in game j after move i.
    """
    rows = list[list[object]]()
    deals = np.arange(wins.shape[1])
    for move, own in zip(moves, wins):
        both = pd.DataFrame({"deal": np.tile(deals, 2), "win": np.append(own, wins[0])})
        both["tried"] = both.index < len(deals)
        rate = estimate(both[both.tried], "win")[INTERVAL].iloc[0]
        gap = difference(both, "win", "tried")[INTERVAL].iloc[0] if rows else [0.0] * 3
        rows.append([move, *rate, *gap])
    columns = ["move", "win_rate", "low", "high", "difference", "difference_low", "difference_high"]
    table = pd.DataFrame(rows, columns=columns)
    table.attrs = {"title": "Win rate after each move", "is_share": True}
    return table
