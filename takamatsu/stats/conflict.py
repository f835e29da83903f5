"""Measures of conflict and cooperation, from games in which some seats ally or hold a grudge.

A tally has the sums of each such set-up under "MEASURE at DISTANCE"; see `work/loyalties.py`.
"""

import pandas as pd

from takamatsu.stats.intervals import INTERVAL, means, shares
from takamatsu.stats.sums import COUNT, Tally

CONFLICT_MEASURES = {
    "pact_win_rate": "Two players in a pact win",
    "opposed_pact_win_rate": "That pact wins, if each other player works against it",
    "countered_pact_win_rate": "That pact wins, if two others make their own",
    "grudge_win_rate": "The target of a grudge wins",
    "kingmaker_gain": "Gain from a hopeless player's help",
    "neighbour_gain": "Gain from moving just after a weaker player",
    "skill_gain": "Gain from being the one stronger player",
}


def conflict_table(tally: Tally, players: int, alpha: float = 0.05) -> pd.DataFrame:
    """Return a row for each measure in the tally, at the seat distance where it is most extreme."""
    rows: dict[str, pd.Series] = {}
    for name in CONFLICT_MEASURES:
        figures = _by_distance(tally, name, players, alpha)
        if figures.empty:
            continue
        if name in ("opposed_pact_win_rate", "countered_pact_win_rate") and "pact_win_rate" in rows:
            figures = figures.loc[[rows["pact_win_rate"]["distance"]]]
        # The intervals hold together, so the best of their ends bound the best distance's figure.
        if name == "grudge_win_rate":
            best = figures.min()
            distance = figures.estimate.idxmin()
        else:
            best = figures.max()
            distance = figures.estimate.idxmax()
        rows[name] = pd.Series({**best, "distance": distance})
    return pd.DataFrame(rows.values(), index=list(rows), columns=[*INTERVAL, "distance"])


def _by_distance(tally: Tally, name: str, players: int, alpha: float) -> pd.DataFrame:
    keys = {distance: f"{name} at {distance}" for distance in range(players)}
    found = {d: tally[key] for d, key in keys.items() if key in tally and tally[key][COUNT].any()}
    method = means if name == "neighbour_gain" else shares
    rows = [method(sums, alpha / len(found))[INTERVAL].iloc[0] for sums in found.values()]
    figures = pd.DataFrame(rows, index=list(found), columns=INTERVAL)
    if name == "neighbour_gain":  # Its sums are against all the other strong seats together.
        return figures / (players - 2)
    return figures - 1 / players if name.endswith("_gain") else figures
