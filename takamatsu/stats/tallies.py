"""This module reduces a table of games to sums of wins and scores, which add up over batches.

The table has a row for each seat, sorted by game and then by seat. It must hold whole deals: all
the games that are played with one shuffle of the cards and turn order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from takamatsu.columns import CAUSES, seat_colours
from takamatsu.rules import Rules
from takamatsu.stats.sums import Array, Tally, cross_sums, sums


@dataclass(frozen=True)
class MatchInfo:
    """The facts about a match that are needed to sum its games: rules, player count and labels."""

    rules: Rules
    players: int
    labels: tuple[str, ...]

    def by_seat(self, values: pd.Series) -> Array:
        """Reshape a column with a value for each seat of each game to (games, players)."""
        return np.asarray(values).reshape(-1, self.players)


def numbers(column: pd.Series, names: Sequence[str]) -> Array:
    """Return each value's index in `names`, and -1 for null."""
    values = pd.Categorical(column)
    indexes = {name: index for index, name in enumerate(names)}
    return np.array([*(indexes[name] for name in values.categories), -1])[values.codes]


def tally_games(games: pd.DataFrame, info: MatchInfo) -> Tally:
    """Return a dict of all the sums that a tournament's tables need, over one batch of games.

    They are wins and scores by entrant, seat and colour, and results by pair of entrants.
    """
    tally = tally_totals(games, info) | tally_seats_and_colours(games, info)
    return tally | tally_entrants(games, info) | tally_order(games, info)


def tally_totals(games: pd.DataFrame, info: MatchInfo) -> Tally:
    first = slice(None, None, info.players)
    outcome = games.outcome.iloc[first]
    return {
        "games": len(outcome),
        "deals": np.count_nonzero(np.diff(games.deal.to_numpy()[first], prepend=-1)),
        "moves": int(games.moves.to_numpy()[first].sum(dtype=np.int64)),
        "capped": int((outcome == "capped").sum()),
        "forfeits": int((outcome == "forfeit").sum()),
    }


def without_forfeits(games: pd.DataFrame, info: MatchInfo) -> pd.DataFrame:
    """Return `games` without the games that had a forfeit, and without their seat rotations.

    The rotations are the games of the same entrants and deal in the other seats. Keeping them would
    bias the win rates of the seats.
    """
    forfeits = (games.outcome == "forfeit").to_numpy()
    if not forfeits.any():
        return games
    rows = info.players**2
    return games[~forfeits.reshape(-1, rows).any(axis=1).repeat(rows)]


def turn_orders(games: pd.DataFrame, info: MatchInfo) -> Array:
    """Return an array with a row for each game: its colours' numbers, in turn order."""
    colours = info.rules.colours
    held = info.by_seat(numbers(games.colour, seat_colours(colours, info.players)))
    if info.players > 2:
        return held
    pairs = np.array(list(permutations(range(len(colours)), 2)))
    return pairs[held].swapaxes(1, 2).reshape(-1, 4)


def tally_seats_and_colours(games: pd.DataFrame, info: MatchInfo) -> Tally:
    """Return sums of wins and scores by seat and by colour.

    A game in which a bot forfeited is left out, as are its repeats with the seats rotated.
    """
    games = without_forfeits(games, info)
    deal, seat, win, score = (games[name].to_numpy() for name in ("deal", "seat", "win", "score"))
    tally = {
        "seat wins": sums(deal, seat, info.players, win),
        "seat scores": sums(deal, seat, info.players, score),
    }
    colours = info.rules.colours
    colour = numbers(games.colour, seat_colours(colours, info.players))
    if info.players == 2:
        colour = np.array(list(permutations(range(len(colours)), 2)))[colour].ravel()
        deal = deal.repeat(2)
        win = win.repeat(2)
        score = score.repeat(2)
    tally["colour wins"] = sums(deal, colour, len(colours), win)
    tally["colour scores"] = sums(deal, colour, len(colours), score)
    return tally


def tally_entrants(games: pd.DataFrame, info: MatchInfo) -> Tally:
    """Sum wins, scores and forfeits by entrant, and results by pair of entrants."""
    deal = games.deal.to_numpy()
    win = games.win.to_numpy()
    count = len(info.labels)
    entrant = numbers(games.strategy, info.labels)
    is_first_seat = _is_first_seat(info.by_seat(entrant)).ravel()
    tally = {
        "wins": sums(deal, entrant, count, win),
        "games won": sums(deal, entrant, count, win, is_first_seat),
        "scores": sums(deal, entrant, count, games.score.to_numpy()),
    }
    forfeit = numbers(games.forfeit, CAUSES)
    for number, cause in enumerate(CAUSES):
        tally[f"forfeits by {cause}"] = np.bincount(entrant[forfeit == number], minlength=count)
    deal, pair, above = meetings(games, info)
    return tally | {"above": sums(deal, pair, count**2, above)}


def tally_order(games: pd.DataFrame, info: MatchInfo) -> Tally:
    """Sum each entrant's wins against each opponent, when seated just after it and when not.

    A seat counts once for each opponent, however many seats that opponent holds.
    """
    entrant = numbers(games.strategy, info.labels)
    table = info.by_seat(entrant)
    row, other_row = _rows_of_opponents(table, info)
    counts = _is_first_seat(table).ravel()[other_row]
    row = row[counts]
    opponent = entrant[other_row[counts]]
    previous = np.roll(table, 1, axis=1).ravel()
    follows = previous[row] == opponent
    deal = games.deal.to_numpy()[row]
    win = games.win.to_numpy()[row]
    pair = entrant[row] * len(info.labels) + opponent
    pairs = len(info.labels) ** 2
    return {
        "wins after": sums(deal[follows], pair[follows], pairs, win[follows]),
        "wins apart": sums(deal[~follows], pair[~follows], pairs, win[~follows]),
        "wins after and apart": cross_sums(deal, pair, pairs, win, follows),
    }


def meetings(games: pd.DataFrame, info: MatchInfo) -> tuple[Array, Array, Array]:
    """Compare each seat of each game with each seat of another entrant, and return three arrays.

    For each such ordered pair they hold: the deal; the two entrants as `first * entrants + second`;
    and 1 if the first finished higher, 0.5 for a tie, or else 0.
    """
    entrant = numbers(games.strategy, info.labels)
    rank = games["rank"].to_numpy()
    row, other_row = _rows_of_opponents(info.by_seat(entrant), info)
    return (
        games.deal.to_numpy()[row],
        entrant[row] * len(info.labels) + entrant[other_row],
        (1 + np.sign(rank[other_row] - rank[row])) / 2,
    )


def _is_first_seat(table: Array) -> Array:
    """Return a mask that marks each entrant's first seat in each game.

    `table[game, seat]` is the entrant's number, and the mask has the same shape.
    """
    by_seat = table.T
    firsts = [(by_seat[:seat] != by_seat[seat]).all(axis=0) for seat in range(len(by_seat))]
    return np.array(firsts).T


def _rows_of_opponents(table: Array, info: MatchInfo) -> tuple[Array, Array]:
    """Return two arrays of row numbers, which pair each seat with each opponent in its game.

    `table[game, seat]` is the entrant's number, and that seat's row is `game * players + seat`.
    Seats of the same entrant are not paired.
    """
    if len(info.labels) == 1:  # There are none, and a long run of self-play need not search.
        table = table[:0]
    seat, other = np.array(list(permutations(range(info.players), 2))).T
    game, pairing = np.nonzero(table[:, seat] != table[:, other])
    return game * info.players + seat[pairing], game * info.players + other[pairing]
