"""From the rows of whole deals to sums. Rows come as they are stored: by game, then by seat."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np
import pandas as pd

from takamatsu.columns import CAUSES, seat_colours
from takamatsu.rules import Rules
from takamatsu.stats.sums import Array, Tally, sums


@dataclass(frozen=True)
class Field:
    """The rules, the number of players and the entrants' labels."""

    rules: Rules
    players: int
    labels: tuple[str, ...]

    def by_seat(self, values: pd.Series) -> Array:
        """Return a column of the games table as an array by game and seat."""
        return np.asarray(values).reshape(-1, self.players)


def numbers(column: pd.Series, names: Sequence[str]) -> Array:
    """Return each value's index in `names`, and -1 for null."""
    values = pd.Categorical(column)
    places = {name: place for place, name in enumerate(names)}
    return np.array([*(places[name] for name in values.categories), -1])[values.codes]


def tally_games(games: pd.DataFrame, field: Field) -> Tally:
    return tally_totals(games, field) | tally_places(games, field) | tally_entrants(games, field)


def tally_totals(games: pd.DataFrame, field: Field) -> Tally:
    first = slice(None, None, field.players)
    outcome = games.outcome.iloc[first]
    return {
        "games": len(outcome),
        "deals": np.count_nonzero(np.diff(games.deal.to_numpy()[first], prepend=-1)),
        "moves": int(games.moves.to_numpy()[first].sum(dtype=np.int64)),
        "capped": int((outcome == "capped").sum()),
        "forfeits": int((outcome == "forfeit").sum()),
    }


def tally_places(games: pd.DataFrame, field: Field) -> Tally:
    """Sum wins and scores by seat and by colour.

    A forfeit would bias them, so every rotation of a line-up's deal with one is left out.
    """
    forfeits, rows = (games.outcome == "forfeit").to_numpy(), field.players**2
    if forfeits.any():
        games = games[~forfeits.reshape(-1, rows).any(axis=1).repeat(rows)]
    deal, seat, win, score = (games[name].to_numpy() for name in ("deal", "seat", "win", "score"))
    tally = {
        "seat wins": sums(deal, seat, field.players, win),
        "seat scores": sums(deal, seat, field.players, score),
    }
    colours = field.rules.colours
    colour = numbers(games.colour, seat_colours(colours, field.players))
    if field.players == 2:
        colour = np.array(list(permutations(range(len(colours)), 2)))[colour].ravel()
        deal, win, score = deal.repeat(2), win.repeat(2), score.repeat(2)
    tally["colour wins"] = sums(deal, colour, len(colours), win)
    tally["colour scores"] = sums(deal, colour, len(colours), score)
    return tally


def tally_entrants(games: pd.DataFrame, field: Field) -> Tally:
    deal, win, count = games.deal.to_numpy(), games.win.to_numpy(), len(field.labels)
    entrant, cause = numbers(games.strategy, field.labels), numbers(games.forfeit, CAUSES)
    table = field.by_seat(entrant).T
    first_seat = np.array([(table[:seat] != table[seat]).all(axis=0) for seat in range(len(table))])
    tally = {
        "wins": sums(deal, entrant, count, win),
        "games won": sums(deal, entrant, count, win, first_seat.T.ravel()),
        "scores": sums(deal, entrant, count, games.score.to_numpy()),
        **{
            f"forfeits by {c}": np.bincount(entrant[cause == n], minlength=count)
            for n, c in enumerate(CAUSES)
        },
    }
    deal, pair, above, win, follows = meetings(games, field)
    return tally | {
        "above": sums(deal, pair, count**2, above),
        "wins after": sums(deal[follows], pair[follows], count**2, win[follows]),
        "wins apart": sums(deal[~follows], pair[~follows], count**2, win[~follows]),
    }


def meetings(games: pd.DataFrame, field: Field) -> tuple[Array, Array, Array, Array, Array]:
    """Return five arrays, with an entry for each ordered pair of different entrants in a game.

    They are: the deal; the two entrants as `first * entrants + second`; whether the first finished
    above (a tie is half); the first's share of the win; and whether it moves just after the second.
    """
    if len(field.labels) == 1:
        games = games.iloc[:0]
    seat, other = np.array(list(permutations(range(field.players), 2))).T
    entrant, rank = numbers(games.strategy, field.labels), games["rank"].to_numpy()
    table = field.by_seat(entrant)
    game, pairing = np.nonzero(table[:, seat] != table[:, other])
    seat, other = game * field.players + seat[pairing], game * field.players + other[pairing]
    return (
        games.deal.to_numpy()[seat],
        entrant[seat] * len(field.labels) + entrant[other],
        (1 + np.sign(rank[other] - rank[seat])) / 2,
        games.win.to_numpy()[seat],
        (seat - other == 1) | (other - seat == field.players - 1),
    )
