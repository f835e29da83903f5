"""Measures of how a game plays, each a total divided by a count; see docs/balance.md."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
import pandas as pd

from takamatsu.rules import colours_in_play
from takamatsu.stats.intervals import means, shares
from takamatsu.stats.sums import NO_SUMS, Array, Tally, sums
from takamatsu.stats.tallies import MatchInfo, numbers, turn_orders


class Play:
    """A batch of finished games and their moves, from which measures are computed.

    Attributes:
        games: A DataFrame with a row for each seat of each game, as a run's table `games`.
        moves: A DataFrame with a row for each move, as a run's table `moves`. docs/files.md lists
            the columns of both.
        markers: `markers[move, n]` is the visible score, after that move, of the nth colour in the
            turn order.
        kingmakers: For each game, whether in its last round a player who could not win decided by
            its move who did.
    """

    def __init__(
        self,
        games: pd.DataFrame,
        moves: pd.DataFrame,
        info: MatchInfo,
        markers: Array = None,
        kingmakers: Array = None,
    ) -> None:
        self.games = games
        self.moves = moves
        self.info = info
        self.markers = markers
        self.kingmakers = kingmakers
        self.turns = colours_in_play(info.players)
        self.deal, self.length = (info.by_seat(games[name])[:, 0] for name in ("deal", "moves"))
        self.score = info.by_seat(games.score)
        self.win = info.by_seat(games.win)

    @cached_property
    def game(self) -> Array:
        """Return, for each move, the index of its game among the games of this batch."""
        return np.searchsorted(self.info.by_seat(self.games.game)[:, 0], self.moves.game)

    @cached_property
    def first_move(self) -> Array:
        return self.length.cumsum() - self.length

    @cached_property
    def rounds(self) -> Array:
        """Return, for each game, the number of rounds that were begun."""
        return (self.length + self.turns - 1) // self.turns

    def per_game(self, values: Array) -> Array:
        """Given a value for each move, return the sum of those values for each game."""
        return np.bincount(self.game, values, len(self.length))

    @cached_property
    def order(self) -> Array:
        """Return an array with a row for each game: its colours' numbers, in turn order."""
        return turn_orders(self.games, self.info)

    def turn_of(self, colour: Array) -> Array:
        """Given a colour's number for each move, return its place in that game's turn order.

        A colour of -1, meaning none, gives -1.
        """
        turns = np.full((len(self.length), len(self.info.rules.colours) + 1), -1)
        np.put_along_axis(turns, self.order, np.arange(self.turns), axis=1)
        return turns[self.game, colour]

    @cached_property
    def scorer_turn(self) -> Array:
        return self.turn_of(numbers(self.moves.scorer, self.info.rules.colours))

    @cached_property
    def scorer_seat(self) -> Array:
        return np.where(self.scorer_turn < 0, -1, self.scorer_turn % self.info.players)

    @cached_property
    def handed_over(self) -> Array:
        """Return, for each move, whether it made an opponent of the mover take scoring cards."""
        return (self.scorer_seat >= 0) & (self.scorer_seat != self.moves.seat.to_numpy())

    @cached_property
    def _running_hidden(self) -> Array:
        """Return each colour's running total of points from face-down cards, after each move.

        There is a row for each place in the turn order, and a column for each move.
        """
        is_scorer = self.scorer_turn == np.arange(self.turns)[:, None]
        gained = self.moves.hidden_points.to_numpy() * is_scorer
        total = gained.cumsum(axis=1)
        return total - (total - gained)[:, self.first_move].repeat(self.length, axis=1)

    @cached_property
    def running_score(self) -> Array:
        """Return an array whose `[seat, move]` is the seat's score after that move.

        Hidden cards are included.
        """
        by_turn = self.markers.T[: self.turns] + self._running_hidden
        return by_turn.reshape(-1, self.info.players, len(self.game)).sum(axis=0)

    @cached_property
    def running_marker(self) -> Array:
        """Return each colour's points toward the target score that ends the game, after each move.

        There is a row for each place in the turn order, and a column for each move. Hidden cards
        are included only if the rules count them toward the target.
        """
        markers = self.markers.T[: self.turns]
        counts_hidden = self.info.rules.scoring.reveal
        return markers + self._running_hidden if counts_hidden == "at-target" else markers

    def first_reaching(self, points: float) -> tuple[Array, Array]:
        """Find the first move of each game after which some colour has at least `points`.

        Return two arrays of indexes: the games that have such a move, and those moves. The points
        are those of `running_marker`.
        """
        reached = np.flatnonzero(self.running_marker.max(axis=0) >= points)
        games, first = np.unique(self.game[reached], return_index=True)
        return games, reached[first]

    @cached_property
    def leader(self) -> Array:
        """Return, for each move, the seat that is alone in front after it, or -1."""
        return _alone_on_top(self.running_score)

    @cached_property
    def winner(self) -> Array:
        """Return, for each game, the seat that alone has the top score, or -1."""
        return _alone_on_top(self.score.T)


def _alone_on_top(points: Array) -> Array:
    """Return, for each column, the row that alone has the most points, or -1 for a tie."""
    on_top = points == points.max(axis=0)
    return np.where(on_top.sum(axis=0) == 1, np.arange(len(points)) @ on_top, -1)


Ratio = tuple[Array, Array]
"""By game: a total, and the count that it is spread over (None for 1)."""


def _margin(play: Play) -> Ratio:
    ordered = np.sort(play.score, axis=1)
    return ordered[:, -1] - ordered[:, -2], None


def _lead_changes(play: Play) -> Ratio:
    game = play.game[play.leader >= 0]
    leader = play.leader[play.leader >= 0]
    changes = (game[1:] == game[:-1]) & (leader[1:] != leader[:-1])
    return np.bincount(game[1:], changes, len(play.length)), None


def _comebacks(play: Play) -> Ratio:
    half = np.maximum(play.length // play.turns // 2, 1) * play.turns
    halfway = play.first_move + np.minimum(half, play.length) - 1
    decided = play.winner >= 0
    return decided & (_alone_on_top(-play.running_score[:, halfway]) == play.winner), decided


def _decisive_round(play: Play) -> Ratio:
    move = play.moves.move.to_numpy()
    open_until = np.where(play.leader != play.winner[play.game], move + 1, 0)
    decided = play.winner >= 0
    return (np.maximum.reduceat(open_until, play.first_move) // play.turns + 1) * decided, decided


def _hidden_upsets(play: Play) -> Ratio:
    visible = _alone_on_top(play.info.by_seat(play.games.marker).T)
    overtaken = play.score[np.arange(len(visible)), visible] < play.score.max(axis=1)
    return overtaken & (visible >= 0), visible >= 0


def _wins_of(play: Play, games: Array, seats: Array) -> Ratio:
    """Return two arrays by game, wins and counts, for the win rate of one chosen seat a game.

    Game `games[i]` gets the win of seat `seats[i]`, and a count of 1. All other games get 0 in
    both.
    """
    wins, counted = np.zeros((2, len(play.length)))
    wins[games] = play.win[games, seats]
    counted[games] = 1
    return wins, counted


def _trigger_wins(play: Play) -> Ratio:
    games, moves = play.first_reaching(play.info.rules.scoring.target)
    return _wins_of(play, games, play.running_marker[:, moves].argmax(axis=0) % play.info.players)


def _leader_wins(play: Play) -> Ratio:
    games, moves = play.first_reaching(play.info.rules.scoring.target / 2)
    leaders = play.leader[moves]
    return _wins_of(play, games[leaders >= 0], leaders[leaders >= 0])


def _kingmakers(play: Play) -> Ratio:
    counted = np.full(len(play.length), play.info.players > 2)
    return play.kingmakers & counted, counted


def _handed_over(play: Play) -> Ratio:
    cards = play.moves.cards.to_numpy()
    return play.per_game(cards * play.handed_over), play.per_game(cards)


def _longest_stall(play: Play) -> Ratio:
    number = np.arange(len(play.game))
    taken = play.moves.cards.to_numpy() > 0
    last_card = np.maximum.accumulate(np.where(taken, number, play.first_move[play.game] - 1))
    return np.maximum.reduceat(number - last_card, play.first_move) / play.turns, None


def _capped(play: Play) -> Ratio:
    return play.info.by_seat(play.games.outcome == "capped")[:, 0], None


def _choices(play: Play) -> Ratio:
    return play.per_game(play.moves.choices), play.length


def _forced(play: Play) -> Ratio:
    return play.per_game(play.moves.choices == 1), play.length


@dataclass(frozen=True)
class Measure:
    """The definition of a statistic that is a total divided by a count, such as rounds per game.

    Attributes:
        ratio: Given a batch of games, returns each game's part of the total and of the count.
        is_share: Whether it is a proportion. It is then shown in percent, with a Wilson interval.
        needs_moves: Whether `ratio` reads `Play.moves`, which takes longer to make.
    """

    title: str
    ratio: Callable[[Play], Ratio]
    is_share: bool = False
    needs_moves: bool = False


_share = partial(Measure, is_share=True)
_of_moves = partial(Measure, needs_moves=True)
_share_of_moves = partial(Measure, is_share=True, needs_moves=True)

MEASURES = {
    "mean_rounds": Measure("Rounds in a game", lambda play: (play.rounds, None)),
    "mean_margin": Measure("Winning margin, in points", _margin),
    "tie_rate": _share("Games tied on top", lambda play: (play.winner < 0, None)),
    "capped_rate": _share("Games stopped at the round limit", _capped),
    "lead_changes": _of_moves("Lead changes in a game", _lead_changes),
    "comeback_rate": _share_of_moves("Winner was last at half-time", _comebacks),
    "decisive_round": _of_moves("Round from which the winner leads", _decisive_round),
    "hidden_upset_rate": _share("Hidden cards overturn the leader", _hidden_upsets),
    "trigger_win_rate": _share_of_moves("Whoever triggers the end wins", _trigger_wins),
    "mean_choices": _of_moves("Legal moves in a turn", _choices),
    "forced_rate": _share_of_moves("Turns with one legal move", _forced),
    "handed_over_rate": _share_of_moves("Cards that came by an opponent's move", _handed_over),
    "longest_stall": _of_moves("Most rounds on end without a card", _longest_stall),
    "leader_win_rate": _share_of_moves("The leader at half the target wins", _leader_wins),
    "kingmaker_rate": _share_of_moves("Games in which a loser picks the winner", _kingmakers),
}


def tally_measures(play: Play, names: Iterable[str]) -> Tally:
    return {name: sums(play.deal, 0, 1, *MEASURES[name].ratio(play)) for name in names}


def tally_palace(play: Play) -> Tally:
    """Count, for each room of the board, the samurai that arrived and the cards taken there."""
    rooms = play.info.rules.rooms
    room = numbers(play.moves.destination, rooms)
    counts = {"arrivals": play.moves["size"], "cards": play.moves.cards}
    return {name: np.bincount(room, values, len(rooms)) for name, values in counts.items()}


def measure_table(tally: Tally, alpha: float = 0.05) -> pd.DataFrame:
    """Return the estimate and interval of each of `MEASURES` that has data, indexed by name."""
    rows = [
        (shares if measure.is_share else means)(tally[name], alpha).rename(index={0: name})
        for name, measure in MEASURES.items()
        if name in tally
    ]
    return pd.concat(rows) if rows else shares(NO_SUMS)
