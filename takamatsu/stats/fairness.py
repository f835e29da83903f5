"""Is it fair? Verdicts on win rates that should all be `1/players`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from takamatsu.stats.conflict import CONFLICT_MEASURES, conflict_table
from takamatsu.stats.intervals import INTERVAL, means, shares
from takamatsu.stats.measures import MEASURES, measure_table
from takamatsu.stats.sums import COUNT, Tally

TOPICS = ("seat", "colour")
MOST_CAPPED = 0.01

NET_GAMES = "games by net"
"""The key by which a tally says that a net played in its games."""
# Nets that are trained alike still differ. This is the standard deviation of a win rate from one
# to the next, by topic and number of players; docs/statistics.md has its basis.
_NET_SPREAD = {
    "seat": {2: 0.015, 3: 0.01, 4: 0.005, 5: 0.005},
    "colour": {2: 0.02, 3: 0.015, 4: 0.01, 5: 0.01},
}


class About(NamedTuple):
    title: str
    unit: str = ""  # "share", "points" for a difference of shares, or empty for a count


# Measures that come from the seats, the colours and the first strategy.
RESULT_MEASURES = {
    "first_player_advantage": About("First-player advantage", "points"),
    "seat_bias": About("Largest seat bias", "points"),
    "colour_bias": About("Largest colour bias", "points"),
    "win_rate": About("Win rate of the first strategy", "share"),
    "mean_score": About("Mean score of the first strategy"),
}
ALL_MEASURES = (
    RESULT_MEASURES
    | {name: About(m.title, "share" if m.is_share else "") for name, m in MEASURES.items()}
    | {
        name: About(title, "points" if name.endswith("_gain") else "share")
        for name, title in CONFLICT_MEASURES.items()
    }
)


@dataclass(frozen=True)
class Check:
    verdict: str
    rates: pd.DataFrame
    size: float  # the largest distance of an estimate from fair
    biased: bool  # whether any interval excludes fair
    capped: float
    games_needed: int | None = None  # if more games would decide it


def count_intervals(tallies: list[Tally]) -> int:
    """Return how many intervals these tallies' checks make, for the Bonferroni correction."""
    counts = (tally[f"{topic} wins"][COUNT] for tally in tallies for topic in TOPICS)
    return max(1, sum(map(np.count_nonzero, counts)))


def win_rates(tally: Tally, topic: str, alpha: float = 0.05) -> pd.DataFrame:
    """Return the win rates of the seats or the colours, with intervals that allow for any net."""
    rates = shares(tally[f"{topic} wins"], alpha)
    if not (margin := _net_margin(tally, topic, alpha)):
        return rates
    low = rates.estimate - np.hypot(rates.estimate - rates.low, margin)
    high = rates.estimate + np.hypot(rates.high - rates.estimate, margin)
    return rates.assign(low=low.clip(lower=0), high=high.clip(upper=1))


def _net_margin(tally: Tally, topic: str, alpha: float) -> float:
    """Return the half-width that an interval keeps however many games one net plays."""
    if NET_GAMES not in tally:
        return 0.0
    players = tally["seat wins"].shape[1]
    return float(ndtri(1 - alpha / 2) * _NET_SPREAD[topic][players])


def check(tally: Tally, topic: str, players: int, tolerance: float, alpha: float) -> Check:
    """Return the verdict on the seats or the colours: fair, unfair or undecided.

    It is fair if every interval is inside the band, and unfair if one is wholly outside.
    """
    rates, capped = win_rates(tally, topic, alpha), tally["capped"] / tally["games"]
    if rates.empty:  # Every table had a forfeit.
        return Check("undecided", rates, 0.0, False, capped)
    off, low, high = (rates[name].to_numpy() - 1 / players for name in INTERVAL)
    sure, size = (low > 0) | (high < 0), float(abs(off).max())
    figures = rates, size, bool(sure.any()), capped
    if capped > MOST_CAPPED:  # More games would not help.
        return Check("undecided", *figures)
    if (low >= -tolerance).all() and (high <= tolerance).all():
        return Check("fair", *figures)
    if ((low > tolerance) | (high < -tolerance)).any():
        return Check("unfair", *figures)
    # Widths shrink with the root of the games, and must come down to the distance from the band.
    aim = max(abs(size - tolerance), tolerance / 10)
    half_width, margin = (high - low).max() / 2, _net_margin(tally, topic, alpha)
    if margin >= aim:  # Only the games' part of the width shrinks.
        return Check("undecided", *figures)
    needed = tally["games"] * max(2.0, (half_width**2 - margin**2) / (aim**2 - margin**2))
    return Check("undecided", *figures, int(float(f"{needed:.1e}")))


def largest_bias(rates: pd.DataFrame, players: int) -> tuple[float, float, float]:
    """Return the largest distance of these win rates from fair, with its lower and upper bound."""
    if rates.empty:
        return 0.0, 0.0, 1.0
    off, low, high = (rates[INTERVAL].to_numpy() - 1 / players).T
    return float(abs(off).max()), float(max(0, *low, *-high)), float(max(*high, *-low))


def worst_bias(tally: Tally, players: int) -> tuple[float, float, float]:
    """Return `largest_bias` of the seats and colours together."""
    alpha = 0.05 / count_intervals([tally])
    return largest_bias(pd.concat(win_rates(tally, topic, alpha) for topic in TOPICS), players)


def check_both(tally: Tally, players: int, tolerances: dict[str, float]) -> dict[str, Check]:
    """Check the seats and the colours of one tally, correcting for just those intervals."""
    alpha = 0.05 / count_intervals([tally])
    return {topic: check(tally, topic, players, tolerances[topic], alpha) for topic in TOPICS}


def measures_of_play(tally: Tally, players: int, alpha: float = 0.05) -> pd.DataFrame:
    """Return the measures that are not about seats, colours or one strategy."""
    tables = measure_table(tally, alpha)[INTERVAL], conflict_table(tally, players, alpha)[INTERVAL]
    return pd.concat([table.astype(float) for table in tables])


def all_measures(tally: Tally, players: int) -> pd.DataFrame:
    """Return the estimate, low and high of every measure that the tally has data for."""
    table = measures_of_play(tally, players)
    rows = dict(zip(table.index, table.to_numpy()))
    if tally["seat wins"][COUNT].any():
        first_seat = win_rates(tally, "seat")[INTERVAL].to_numpy()[0]
        rows["first_player_advantage"] = first_seat - 1 / players
        for topic in TOPICS:
            alpha = 0.05 / np.count_nonzero(tally[f"{topic} wins"][COUNT])
            rows[f"{topic}_bias"] = largest_bias(win_rates(tally, topic, alpha), players)
    if "wins" in tally and tally["wins"][COUNT, 0]:
        rows["win_rate"] = shares(tally["wins"])[INTERVAL].to_numpy()[0]
        rows["mean_score"] = means(tally["scores"])[INTERVAL].to_numpy()[0]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=INTERVAL, dtype=float)


def within(figure: pd.Series, low: float | None, high: float | None) -> str:
    """Return whether an interval lies in the range: holds, fails or undecided."""
    least, most = -np.inf if low is None else low, np.inf if high is None else high
    if least <= figure.low and figure.high <= most:
        return "holds"
    return "fails" if figure.high < least or figure.low > most else "undecided"
