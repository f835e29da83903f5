"""Where each colour's points come from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from takamatsu.stats.measures import Play
from takamatsu.stats.sums import Array, Tally
from takamatsu.stats.tallies import numbers

PARTS = ("head_start", "first_home", "second_home", "bonus", "stolen")
"""The sources of points, which add up to a colour's score."""


def tally_causes(play: Play, groups: Array) -> Tally:
    """Sum each colour's points by source. `groups[move, colour]` counts the samurai moved."""
    rules = play.field.rules
    moves = play.moves
    order = play.order
    mover, scorer = (numbers(moves[key], rules.colours) for key in ("colour", "scorer"))
    points = (moves.open_points + moves.hidden_points).to_numpy()
    taker = scorer.clip(0)
    first_homes = [rules.rooms.index(pair[0]) for pair in rules.homes.values()]
    is_first = np.isin(numbers(moves.destination, rules.rooms), first_homes)
    by_turn = np.array([*rules.scoring.start, *[0] * play.turns][: play.turns])
    start = by_turn + np.array([rules.scoring.head_start.get(c, 0) for c in rules.colours])[order]
    last_markers = play.markers[play.first_move + play.length - 1, : play.turns]
    by_colour = {
        "games": (order.ravel(), None),
        "moves": (mover, None),
        "shared": (mover, np.count_nonzero(groups, axis=1) > 1),
        "markers": (order.ravel(), last_markers.ravel()),
        "hidden": (taker, moves.hidden_points),
        "head_start": (order.ravel(), start.ravel()),
        "first_home": (taker, points * is_first),
        "second_home": (taker, points * ~is_first),
        "bonus": (mover, moves.get("bonus_points", np.zeros(len(moves)))),
        "own_moves": (taker, points * (mover == scorer)),
        "others_moves": (taker, points * (mover != scorer)),
    }
    return {
        f"causes: {name}": np.bincount(colour, values, len(rules.colours))
        for name, (colour, values) in by_colour.items()
    }


def cause_table(tally: Tally, colours: Sequence[str]) -> pd.DataFrame:
    """Return each colour's mean `score`, its `PARTS`, and its cards' points by who made the move.

    The column `shared` is the share of its moves that took another colour along.
    """
    sums = {key.removeprefix("causes: "): v for key, v in tally.items() if key.startswith("causes")}
    table = pd.DataFrame(sums, index=pd.Index(colours, name="colour")).query("games > 0")
    table["score"] = table.markers + table.hidden
    # Nothing else moves a marker.
    table["stolen"] = table.score - table[list(PARTS[:-1])].sum(axis=1)
    points = table[["score", *PARTS, "own_moves", "others_moves"]]
    return points.div(table.games, axis=0).assign(shared=table.shared / table.moves.clip(lower=1))
