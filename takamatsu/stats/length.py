"""How long games are: the spread of their rounds, and their minutes at a table."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from takamatsu.stats.intervals import INTERVAL, means
from takamatsu.stats.measures import Play
from takamatsu.stats.sums import Tally, sums

SECONDS_PER_MOVE = 15.0
"""An assumption, for want of timed games."""

LENGTH_MEASURES = {
    "rounds_p90": "Rounds that nine games in ten stay within",
    "minutes": "Minutes in a game",
}


def tally_length(play: Play) -> Tally:
    """Sum the games' moves, and count the games of each number of rounds."""
    rounds = -(-play.length // play.turns)
    most = play.field.rules.scoring.last_round
    return {
        "length": sums(play.deal, 0, 1, play.length),
        "games by rounds": np.bincount(rounds, minlength=most + 1),
    }


def rounds_within(tally: Tally, share: float) -> int:
    """Return the fewest rounds within which this share of the games ended."""
    ended = np.cumsum(tally["games by rounds"])
    return int(np.searchsorted(ended, max(1, min(share, 1) * ended[-1])))


def length_table(tally: Tally, alpha: float, seconds_per_move: float) -> pd.DataFrame:
    """Return a row for each of `LENGTH_MEASURES`, or none if the tally lacks their sums."""
    if "length" not in tally:
        return pd.DataFrame(columns=INTERVAL)
    # The interval of a quantile is that of the share below it. A deal counts as one observation.
    doubt = ndtri(1 - alpha / 2) * np.sqrt(0.9 * 0.1 / tally["deals"])
    rounds = [rounds_within(tally, share) for share in (0.9, 0.9 - doubt, 0.9 + doubt)]
    if 0.9 + doubt > 1:  # Too few games to bound it, but for the round limit.
        rounds[-1] = len(tally["games by rounds"]) - 1
    moves = means(tally["length"], alpha)[INTERVAL].to_numpy()[0]
    rows = [rounds, moves * seconds_per_move / 60]
    return pd.DataFrame(rows, index=list(LENGTH_MEASURES), columns=INTERVAL)
