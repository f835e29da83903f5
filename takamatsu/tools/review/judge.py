"""This module finds mistakes in a game, and estimates chances to win for hints and graphs.

A move is judged only on what its player could see. A tree search picks the suspect moves, but is
too noisy to call one a mistake. Playouts (simulated continuations) then choose the best
alternative, and fresh ones measure the win chance lost. Playouts miss the point of a move that
needs a clever follow-up, so a loss counts only as far as the search sees it too. Hints come from
the same search, so the best hint is never a mistake.

A chance is how often a seat wins when the bot `neural` plays every seat to the end. A hint uses
only what the mover knows, and the graph uses every card on the table. Stopping halfway and asking
the net would put the graph ten percentage points off, since the net sees the hidden cards of one
seat at most.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import isotonic_regression

from takamatsu.engine.layout import GAME, Array, fields, scratch
from takamatsu.game.game import Game, View, notation_of, position_of, state_of
from takamatsu.game.move import Move, as_step
from takamatsu.learning.calibrations import as_chances
from takamatsu.net.calibration import Calibration
from takamatsu.net.files import parse_net
from takamatsu.net.layout import LoadedNet
from takamatsu.net.playouts import play_in_the_open, play_out, ratings_after
from takamatsu.net.shape import LEADS_SEEN
from takamatsu.plugins.entrants import NET_FILE, built_in
from takamatsu.plugins.loader import load_player
from takamatsu.seeds import derive
from takamatsu.stats.rows import Row
from takamatsu.strategies.player import Player
from takamatsu.tools.review.reasons import find_reason
from takamatsu.tools.review.result import Judgement

TO_THE_END = 0  # as a number of rounds
_FOR_THE_BEST_HINT = 320  # playouts
_FOR_ANOTHER_HINT = 140

_BATCH = 40  # playouts
_MOST_ONLOOKER_BATCHES = 4
_ERROR = 0.03  # the standard error at which a point of the graph is known well enough
_FORFEIT = -(1 << 28)  # points, with which a seat cannot win

LABELS = {"blunder": 0.48, "mistake": 0.24, "inaccuracy": 0.12}
"""The least loss for each, as a part of the fair share: 12, 6 and 3 points with four players."""

_SEARCH = {"simulations": 600}
_ALTERNATIVES = 3
_ROUNDS = 3  # of a playout
_PLAYOUTS = 40
_MOST_BATCHES = 8
_SURE = 2.5  # standard errors
_NOISE = 0.02
"""The most that is added at random to a move's rating in a playout. With five cards in view, exact
play would follow one line only, and every playout would repeat the net's own mistakes."""


def movers_playouts(
    net: LoadedNet,
    view: View,
    moves: Sequence[Move],
    count: int,
    key: int,
    rounds: int = TO_THE_END,
    noise: float = 0.0,
) -> Array:
    """Play on `count` times after each of `moves`, and return the mover's result in each playout.

    The array is indexed by playout and move. A result is the mover's share of the win, or the net's
    rating if the playout stops after `rounds`. `key` is the random seed, and `noise` is the most
    that is added at random to a move's rating.
    """
    codes = np.array([notation_of(view).code(move) for move in moves])
    results = np.empty((count, len(moves), view.players))
    position = position_of(view)
    play_out.call(net.address, position, codes, rounds, noise, key, results, scratch.workspace)
    return results[:, :, view.seat]


def movers_chances(net: LoadedNet, view: View, ranked: Sequence[Move], key: int) -> list[float]:
    """Return the mover's chance to win after each move of `ranked`, estimated by playouts.

    A search has ordered the moves, the best first. Playouts cannot tell moves apart that are nearly
    as good, so moves whose results contradict that order get the mean of all their playouts.
    """
    counts = [_FOR_THE_BEST_HINT] + [_FOR_ANOTHER_HINT] * (len(ranked) - 1)
    means = [movers_playouts(net, view, [m], count, key).mean() for m, count in zip(ranked, counts)]
    return list(isotonic_regression(means, weights=counts, increasing=False).x.tolist())


def onlookers_chances(
    net: LoadedNet, game: Game, key: int, forfeited: Sequence[int] = ()
) -> list[float]:
    """Estimate each seat's chance to win by playouts that know every card on the table.

    `key` is the random seed, and the seats in `forfeited` cannot win.
    """
    wins = np.empty((0, game.view().players))
    for batch in range(_MOST_ONLOOKER_BATCHES):
        more = onlookers_playouts(net, game, _BATCH, derive(key, batch), forfeited)
        wins = np.vstack([wins, more])
        if wins.std(axis=0, ddof=1).max() <= _ERROR * len(wins) ** 0.5:
            break
    return list(wins.mean(axis=0).round(12).tolist())


def onlookers_playouts(
    net: LoadedNet, game: Game, count: int, key: int, forfeited: Sequence[int] = ()
) -> Array:
    """Play `game` to its end `count` times with `net`, and return win shares by playout and seat.

    The playouts keep the true cards on the table, hidden ones too. `key` is their random seed, and
    the seats in `forfeited` cannot win.
    """
    state = state_of(game).copy()
    fields(state, GAME)["secrets"]["hidden_points"][list(forfeited)] = _FORFEIT
    wins = np.empty((count, game.view().players))
    play_in_the_open.call(net.address, state, key, wins, scratch.workspace)
    return wins


@dataclass(frozen=True)
class Judge:
    """Evaluates moves with a net, a tree search and playouts, for hints and reviews."""

    net: LoadedNet
    searcher: Player
    seed: int

    def ratings(self, view: View) -> dict[Move, float]:
        """Map each legal move to the neural net's value of it for the mover, with no search."""
        notation = notation_of(view)
        moves = notation.moves(position_of(view))
        codes = np.array([notation.code(move) for move in moves])
        ratings = np.empty((len(moves), view.players))
        ratings_after.call(self.net.address, position_of(view), codes, ratings)
        return dict(zip(moves, ratings[:, view.seat].tolist()))

    def playouts(
        self, view: View, moves: list[Move], count: int, key: int, rounds: int | None = None
    ) -> Array:
        """Play on `count` times after each of `moves`, and return how well the mover then stands.

        The array is indexed by playout and move, and `key` is the random seed. By default the net
        rates the position after three rounds, or the game is played out if the lead is too large
        for the net.
        """
        if rounds is None:
            rounds = TO_THE_END if self._is_beyond_the_net(view) else _ROUNDS
        return movers_playouts(self.net, view, moves, count, key, rounds, _NOISE)

    def _is_beyond_the_net(self, view: View) -> bool:
        """Return whether the mover leads or trails by more than the net's inputs can represent."""
        markers = list(view.markers.values())
        totals = [sum(markers[seat :: view.players]) for seat in range(view.players)]
        own = totals.pop(view.seat)
        least, most = LEADS_SEEN
        return not least <= (own - max(totals)) / self.net.unit <= most

    def hints(self, view: View, count: int) -> dict[Move, float]:
        """Return the search's `count` best moves, each with the mover's chance to win after it."""
        values = self.searcher.move_values(view)
        ranked = sorted(values, key=lambda move: -values[move])[:count]
        key = derive(self.seed, len(view.history), "hint")
        return dict(zip(ranked, movers_chances(self.net, view, ranked, key)))

    def judge(self, view: View, played: Move, forfeited: bool = False) -> Judgement:
        """Return a judgement of `played`: the best move found, and what `played` loses against it.

        It has a label, such as "mistake", only if the loss is large and surely above 0. A move for
        a seat that has `forfeited` is not judged, and loses 0.
        """
        number = len(view.history)
        fair = 1 / view.players
        played = view.moves[view.moves.index(played)]
        values = {played: 0.0} if forfeited else self.searcher.move_values(view)
        ranked = sorted(values, key=lambda move: (-values[move], move != played))
        best = ranked[0]
        loss = values[ranked[0]] - values[played]
        label = None
        if loss >= LABELS["inaccuracy"] * fair:
            better = [move for move in ranked[:_ALTERNATIVES] if values[move] > values[played]]
            best = self._best_of(view, better, values, derive(self.seed, number, "choice"))
            loss, error = self._loss(view, best, played, derive(self.seed, number))
            is_sure = loss > _SURE * error
            loss = min(loss, values[best] - values[played])
            if is_sure:
                label = next((name for name, least in LABELS.items() if loss >= least * fair), None)
        best = best if loss > 0 else played
        return Judgement(
            move=number,
            round=view.round,
            seat=view.seat,
            colour=view.colour,
            played=as_step(played),
            best=as_step(best),
            chances=[],  # `judge_moves` fills in these two, which a single verdict does not need.
            best_chance=0.0,
            choices=len(view.moves),
            loss=max(loss, 0.0),
            label=label,
            forfeited=forfeited,
            facts=find_reason(view, played, best) if label else None,
            line=self._line(view, played) if label else [],
            best_line=self._line(view, best) if label else [],
        )

    def _best_of(
        self, view: View, moves: list[Move], values: Mapping[Move, float], key: int
    ) -> Move:
        if len(moves) == 1:
            return moves[0]
        # So few playouts are about as good a guess as the search's.
        blend = self.playouts(view, moves, _PLAYOUTS // 2, key).mean(axis=0) + [
            values[m] for m in moves
        ]
        return moves[int(blend.argmax())]

    def _loss(self, view: View, best: Move, played: Move, key: int) -> tuple[float, float]:
        """Return the win chance that `played` loses against `best`, and its standard error.

        Both come from playouts, which stop once the loss is surely too small for a label, or is
        known well enough.
        """
        differences = np.empty(0)
        least = LABELS["inaccuracy"] / view.players
        for batch in range(_MOST_BATCHES):
            results = self.playouts(view, [best, played], _PLAYOUTS, derive(key, batch))
            differences = np.append(differences, results[:, 0] - results[:, 1])
            loss = differences.mean()
            error = differences.std(ddof=1) / len(differences) ** 0.5
            if loss + error < least or (batch and error < max(loss / 6, least / 4)):
                break
        return float(loss), float(error)

    def _line(self, view: View, first: Move) -> list[Row]:
        """Return a likely continuation: the move `first`, and then the net's moves for one round.

        It is played with one random guess at the cards that the mover cannot see.
        """
        game = view.sample()
        line = [first]
        game.play(first)
        while not game.is_over and len(line) <= len(view.colours):
            ratings = self.ratings(game.view())
            line.append(max(ratings, key=lambda reply: ratings[reply]))
            game.play(line[-1])
        return [as_step(move) for move in line]


def judge_for(game: Game, net: bytes | None, seed: int) -> Judge:
    notation = notation_of(game.view())
    expert = replace(built_in("expert"), sources={NET_FILE: net} if net else {})
    loaded = LoadedNet(parse_net(net, "--net"), notation.rules) if net else notation.net
    return Judge(loaded, load_player(expert.with_arguments(_SEARCH)), seed)


def judge_moves(
    record: Mapping[str, Any],
    moves: Sequence[int],
    net: bytes | None,
    calibration: Calibration,
    seed: int,
    with_chances: bool,
) -> Iterator[Judgement]:
    """Analyse the moves of a recorded game whose numbers are in `moves`, in a worker process.

    Yield a `Judgement` for each: the best move found, and the win chance lost. `with_chances` adds
    each seat's chance to win after the move.
    """
    game = Game.from_record(record, moves[0])
    judge = judge_for(game, net, seed)
    for number in range(moves[0], moves[-1] + 1):
        if number not in moves:
            game.play(Move(**record["moves"][number]))
            continue
        out = [f["seat"] for f in record.get("forfeits", ()) if f["move"] <= number]
        # Its own seed, since the chance of a game's views may hint at the deal.
        view = game.view(seed=seed)
        played = Move(**record["moves"][number])
        judgement = judge.judge(view, played, forfeited=view.seat in out)
        if view.seat not in out:
            chances = as_chances(judge.ratings(view), view, calibration)
            judgement["best_chance"] = max(chances.values())
        game.play(played)
        if game.is_over:  # A seat may also fail when it is told the result.
            out = [forfeit["seat"] for forfeit in record.get("forfeits", ())]
        if with_chances:
            judgement["chances"] = onlookers_chances(judge.net, game, derive(seed, "graph"), out)
        yield judgement
