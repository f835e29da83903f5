"""This module measures how long games are, and how often a round's leader goes on to win."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from takamatsu.stats.intervals import INTERVAL, means, shares
from takamatsu.stats.measures import Play
from takamatsu.stats.sums import Tally, sums

SECONDS_PER_MOVE = 15.0
"""An assumption, for want of timed games."""

LENGTH_MEASURES = {
    "rounds_p90": "Rounds that nine games in ten stay within",
    "minutes": "Minutes in a game",
}

# Where the second and third bins begin, as shares of the target.
_SCORES = (0.5, 0.85)
_LEADS = (0.15, 0.3)


def tally_length(play: Play) -> Tally:
    """Return sums for the mean number of moves in a game, and a histogram of games by rounds."""
    most = play.info.rules.scoring.last_round
    return {
        "length": sums(play.deal, 0, 1, play.length),
        "games by rounds": np.bincount(play.rounds, minlength=most + 1),
    }


def rounds_within(tally: Tally, share: float) -> int:
    """Return the fewest rounds within which this share of the games ended."""
    ended = np.cumsum(tally["games by rounds"])
    return int(np.searchsorted(ended, max(1, min(share, 1) * ended[-1])))


def length_table(tally: Tally, alpha: float, seconds_per_move: float) -> pd.DataFrame:
    """Return two estimates of a game's length, with intervals: `rounds_p90` and `minutes`.

    They are the 90th percentile of the rounds, and the mean playing time at `seconds_per_move`. The
    table is empty if the tally has no lengths.
    """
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


def _starts(shares_of_target: tuple[float, ...], target: int) -> list[int]:
    """Return the lowest score of each of three bins. The first is 1.

    The other two are these fractions of the `target` score: (0.5, 0.85) of 20 gives [1, 10, 17].
    """
    second, third = (round(share * target) for share in shares_of_target)
    second = max(second, 2)
    return [1, second, max(third, second + 1)]


def tally_leads(play: Play) -> Tally:
    """Sum how often the player who leads at the end of a round goes on to win the game.

    Scores include hidden cards. A shared lead and a game's last round do not count. The sums are in
    nine groups: three ranges of the leader's score, by three of its lead.
    """
    number = play.moves.move.to_numpy() + 1
    target = play.info.rules.scoring.target
    ends_round = (number % play.turns == 0) & (number < play.length[play.game])
    moves = np.flatnonzero(ends_round & (play.leader >= 0))
    *_, second, top = np.sort(play.running_score[:, moves], axis=0)
    stage = np.digitize(top, _starts(_SCORES, target)[1:])
    lead = np.digitize(top - second, _starts(_LEADS, target)[1:])
    games = play.game[moves]
    return {
        "leads": sums(play.deal[games], 3 * stage + lead, 9, play.win[games, play.leader[moves]])
    }


def lead_table(tally: Tally, target: int) -> pd.DataFrame:
    """Return how often the leader at the end of a round goes on to win, with intervals.

    There is a row for each range of its `score` and of its `lead`, indexed by the ranges' lowest
    values. The ranges scale with `target`, the score that ends the game.
    """
    table = shares(tally["leads"])[INTERVAL]
    stage, lead = np.divmod(table.index.to_numpy(), 3)
    score = np.take(_starts(_SCORES, target), stage)
    lead = np.take(_starts(_LEADS, target), lead)
    return table.assign(score=score, lead=lead).set_index(["score", "lead"])
