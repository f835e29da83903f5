"""Why a strategy wins: what it does with its moves."""

import numpy as np
import pandas as pd

from takamatsu.stats.intervals import means
from takamatsu.stats.measures import Play
from takamatsu.stats.sums import NO_SUMS, Array, Tally, sums
from takamatsu.stats.tables import renamed
from takamatsu.stats.tallies import Field, numbers

# All but the first are totals for one seat in one game.
TRAITS = {
    "group_size": "Group size",
    "points_taken": "Points taken",
    "points_handed": "Points handed over",
    "bad_cards_forced": "Bad cards forced",
    "hidden_cards": "Hidden cards",
}


def tally_profiles(play: Play) -> Tally:
    moves, field, rows = play.moves, play.field, len(play.games)
    mover = play.game * field.players + moves.seat.to_numpy()
    scorer = play.game * field.players + play.scorer_seat.clip(0)
    points = (moves.open_points + moves.hidden_points).to_numpy()
    deal, entrant = play.games.deal.to_numpy(), numbers(play.games.strategy, field.labels)

    def total(seat: Array, values: Array, counts: Array = None) -> Array:
        return sums(deal, entrant, len(field.labels), np.bincount(seat, values, rows), counts)

    return {
        "group_size": total(mover, moves["size"], np.bincount(mover, minlength=rows)),
        "points_taken": total(mover, points * ~play.handed_over),
        "points_handed": total(mover, points.clip(0) * play.handed_over),
        "bad_cards_forced": total(mover, moves.bad_cards * play.handed_over),
        "hidden_cards": total(scorer, moves.hidden_cards),
    }


def profiles(tally: Tally, field: Field) -> pd.DataFrame:
    figures = {trait: means(tally.get(trait, NO_SUMS)) for trait in TRAITS}
    table = pd.concat([renamed(f, trait, f"{trait}_") for trait, f in figures.items()], axis=1)
    table.insert(0, "name", [field.labels[entrant] for entrant in table.index])
    return table.reset_index(drop=True)
