"""A profile measures how a strategy plays, such as the pieces it moves and the points it takes."""

import numpy as np
import pandas as pd

from takamatsu.stats.intervals import means
from takamatsu.stats.measures import Play
from takamatsu.stats.sums import NO_SUMS, Array, Tally, sums
from takamatsu.stats.tables import renamed
from takamatsu.stats.tallies import MatchInfo, numbers

# All but the first are totals for one seat in one game.
TRAITS = {
    "group_size": "Group size",
    "points_taken": "Points taken",
    "points_handed": "Points handed over",
    "bad_cards_forced": "Bad cards forced",
    "hidden_cards": "Hidden cards",
}
_LEAST = {"group_size": 1, "points_handed": 0, "bad_cards_forced": 0, "hidden_cards": 0}


def tally_profiles(play: Play) -> Tally:
    """Return sums by entrant of the statistics of playing style in `TRAITS`, such as points taken.

    A seat whose bot failed is left out, because the rest of its moves were random.
    """
    moves = play.moves
    info = play.info
    seats = len(play.games)
    mover = play.game * info.players + moves.seat.to_numpy()
    scorer = play.game * info.players + play.scorer_seat.clip(0)
    points = (moves.open_points + moves.hidden_points).to_numpy()
    bonus = np.asarray(moves.get("bonus_points", 0))
    kept = play.games.forfeit.isna().to_numpy()
    deal = play.games.deal.to_numpy()[kept]
    entrant = numbers(play.games.strategy, info.labels)[kept]

    def total(seat: Array, values: Array, counts: Array = None) -> Array:
        by_seat = np.bincount(seat, values, seats)[kept]
        return sums(deal, entrant, len(info.labels), by_seat, counts)

    return {
        "group_size": total(mover, moves["size"], np.bincount(mover, minlength=seats)[kept]),
        "points_taken": total(mover, points * ~play.handed_over + bonus),
        "points_handed": total(mover, points.clip(0) * play.handed_over),
        "bad_cards_forced": total(mover, moves.bad_cards * play.handed_over),
        "hidden_cards": total(scorer, moves.hidden_cards),
    }


def profiles(tally: Tally, info: MatchInfo) -> pd.DataFrame:
    """Return a table of playing styles: a row for each entrant, from the sums in `tally`.

    It has the mean and 95% interval of each of `TRAITS`, such as the points taken in a game.
    """
    columns = []
    for trait in TRAITS:
        figures = means(tally.get(trait, NO_SUMS))
        figures["low"] = figures.low.clip(lower=_LEAST.get(trait))
        columns.append(renamed(figures, trait, f"{trait}_"))
    table = pd.concat(columns, axis=1)
    table.insert(0, "name", [info.labels[entrant] for entrant in table.index])
    return table.reset_index(drop=True)
