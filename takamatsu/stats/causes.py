"""Where each colour's points come from."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from takamatsu.stats.measures import Play
from takamatsu.stats.sums import Array, Tally
from takamatsu.stats.tallies import numbers


def tally_causes(play: Play, groups: Array) -> Tally:
    """Sum each colour's points by source. `groups[move, colour]` is how many samurai went."""
    rules, moves = play.field.rules, play.moves
    mover, scorer = (numbers(moves[key], rules.colours) for key in ("colour", "scorer"))
    points = np.where(scorer >= 0, moves.open_points + moves.hidden_points, 0)
    first_homes = [rules.rooms.index(pair[0]) for pair in rules.homes.values()]
    is_first = np.isin(numbers(moves.destination, rules.rooms), first_homes)
    by_colour = {
        "games": (play.order.ravel(), None),
        "moves": (mover, None),
        "shared": (mover, np.count_nonzero(groups, axis=1) > 1),
        "first_home": (scorer.clip(0), points * is_first),
        "second_home": (scorer.clip(0), points * ~is_first),
        "own_moves": (scorer.clip(0), points * (mover == scorer)),
        "others_moves": (scorer.clip(0), points * (mover != scorer)),
    }
    return {
        f"causes: {name}": np.bincount(colour, values, len(rules.colours))
        for name, (colour, values) in by_colour.items()
    }


def cause_table(tally: Tally, colours: Sequence[str]) -> pd.DataFrame:
    """Return each colour's mean points a game, by home and by who made the move.

    The column `shared` is the share of its moves that took another colour along.
    """
    sums = {key.removeprefix("causes: "): v for key, v in tally.items() if key.startswith("causes")}
    table = pd.DataFrame(sums, index=pd.Index(colours, name="colour")).query("moves > 0")
    points = table[["first_home", "second_home", "own_moves", "others_moves"]]
    return points.div(table.games, axis=0).assign(shared=table.shared / table.moves)
