"""What a lead is worth: how often the leader after a round goes on to win."""

import numpy as np
import pandas as pd

from takamatsu.stats.intervals import INTERVAL, shares
from takamatsu.stats.measures import Play
from takamatsu.stats.sums import Tally, sums

# Where the second and third bins begin, as shares of the target.
_SCORES = (0.5, 0.85)
_LEADS = (0.15, 0.3)


def _starts(shares_of_target: tuple[float, ...], target: int) -> list[int]:
    """Return the lowest number of points in each of three bins, given where the last two begin."""
    second, third = (round(share * target) for share in shares_of_target)
    second = max(second, 2)
    return [1, second, max(third, second + 1)]


def tally_leads(play: Play) -> Tally:
    """Sum the wins of the leader after each round, binned by its score and by its lead."""
    number = play.moves.move.to_numpy() + 1
    target = play.field.rules.scoring.target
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
    """Return the leader's win rate, indexed by the lower bounds of its `score` and `lead` bins."""
    table = shares(tally["leads"])[INTERVAL]
    stage, lead = np.divmod(table.index.to_numpy(), 3)
    score = np.take(_starts(_SCORES, target), stage)
    lead = np.take(_starts(_LEADS, target), lead)
    return table.assign(score=score, lead=lead).set_index(["score", "lead"])
