"""This module lists every statistic (measure) that a report can name, and computes each.

The measures of conflict come from games in which some players ally, or work against one player.
Their sums are kept under keys such as "pact_win_rate at 2", where the number is how many seats
apart those players sit; see `work/cells.py`.
"""

from typing import NamedTuple

import pandas as pd

from takamatsu.stats.fairness import largest_bias
from takamatsu.stats.intervals import INTERVAL, means, shares
from takamatsu.stats.measures import MEASURES, measure_table
from takamatsu.stats.rounds import LENGTH_MEASURES, SECONDS_PER_MOVE, length_table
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
    """Return a table of win rates and gains in win rate under alliances and grudges.

    There is a row for each of `CONFLICT_MEASURES` that has data, with its interval. Each was
    measured with the players concerned sitting various numbers of seats apart, and its row is for
    the `distance` with the highest figure, or for a grudge the lowest. Measures of resisting an
    alliance use the alliance's best distance.
    """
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


class About(NamedTuple):
    title: str
    unit: str = ""  # "share", "points" for a difference of shares, or empty for a count


# Measures that come from the seats, the colours and the first strategy.
_RESULT_MEASURES = {
    "first_player_advantage": About("First-player advantage", "points"),
    "seat_bias": About("Largest seat bias", "points"),
    "colour_bias": About("Largest colour bias", "points"),
    "set_bias": About("Largest bias of a colour in any set", "points"),
    "win_rate": About("Win rate of the first strategy", "share"),
    "mean_score": About("Mean score of the first strategy"),
}
ALL_MEASURES = (
    _RESULT_MEASURES
    | {name: About(m.title, "share" if m.is_share else "") for name, m in MEASURES.items()}
    | {name: About(title) for name, title in LENGTH_MEASURES.items()}
    | {
        name: About(title, "points" if name.endswith("_gain") else "share")
        for name, title in CONFLICT_MEASURES.items()
    }
)


def measures_of_play(
    tally: Tally, players: int, alpha: float = 0.05, seconds_per_move: float = SECONDS_PER_MOVE
) -> pd.DataFrame:
    """Return a table of statistics on how the games went, with columns estimate, low and high.

    `tally` holds sums over the games. The rows are those of `MEASURES` (such as lead changes),
    `LENGTH_MEASURES` (such as minutes) and `CONFLICT_MEASURES` (such as two allies' win rate) that
    it has data for, indexed by name.
    """
    tables = (
        measure_table(tally, alpha),
        length_table(tally, alpha, seconds_per_move),
        conflict_table(tally, players, alpha),
    )
    return pd.concat([table[INTERVAL].astype(float) for table in tables])


def all_measures(
    tally: Tally, players: int, seconds_per_move: float = SECONDS_PER_MOVE
) -> pd.DataFrame:
    """Return a table of every statistic in `ALL_MEASURES` that the sums in `tally` have data for.

    It has a row for each name, such as "seat_bias", and the columns estimate, low and high.
    """
    table = measures_of_play(tally, players, seconds_per_move=seconds_per_move)
    rows = dict(zip(table.index, table.to_numpy()))
    if tally["seat wins"][COUNT].any():
        first_seat = shares(tally["seat wins"])[INTERVAL].to_numpy()[0]
        rows["first_player_advantage"] = first_seat - 1 / players
        for topic in ("seat", "colour", "set"):
            if f"{topic} wins" in tally:
                rows[f"{topic}_bias"] = largest_bias(tally, topic, players)
    if "wins" in tally and tally["wins"][COUNT, 0]:
        rows["win_rate"] = shares(tally["wins"])[INTERVAL].to_numpy()[0]
        rows["mean_score"] = means(tally["scores"])[INTERVAL].to_numpy()[0]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=INTERVAL, dtype=float)
