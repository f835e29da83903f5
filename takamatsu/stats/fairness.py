"""Is it fair? Verdicts on win rates that should all be `1/players`."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from takamatsu.stats.intervals import INTERVAL, means, shares
from takamatsu.stats.measures import MEASURES, measure_table
from takamatsu.stats.sums import COUNT, Tally

TOPICS = ("seat", "colour")
MOST_CAPPED = 0.01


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
ALL_MEASURES = RESULT_MEASURES | {
    name: About(m.title, "share" if m.is_share else "") for name, m in MEASURES.items()
}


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


def check(tally: Tally, topic: str, players: int, tolerance: float, alpha: float) -> Check:
    """Return the verdict on the seats or the colours: fair, unfair or undecided."""
    rates, capped = shares(tally[f"{topic} wins"], alpha), tally["capped"] / tally["games"]
    if rates.empty:  # Every table had a forfeit.
        return Check("undecided", rates, 0.0, False, capped)
    off, low, high = (rates[name].to_numpy() - 1 / players for name in INTERVAL)
    sure, size = (low > 0) | (high < 0), float(abs(off).max())
    figures = rates, size, bool(sure.any()), capped
    if capped > MOST_CAPPED:  # More games would not help.
        return Check("undecided", *figures)
    if (low >= -tolerance).all() and (high <= tolerance).all():
        return Check("fair", *figures)
    if (sure & (abs(off) > tolerance)).any():
        return Check("unfair", *figures)
    # Widths shrink with the root of the games. An estimate outside the band may yet be noise,
    # so the aim is then a width that would tell either way.
    aim = max(tolerance - size, tolerance / 10) if size < tolerance else tolerance / 2
    needed = tally["games"] * max(2.0, ((high - low).max() / 2 / aim) ** 2)
    return Check("undecided", *figures, int(float(f"{needed:.1e}")))


def check_both(tally: Tally, players: int, tolerances: dict[str, float]) -> dict[str, Check]:
    """Check the seats and the colours of one tally, correcting for just those intervals."""
    alpha = 0.05 / count_intervals([tally])
    return {topic: check(tally, topic, players, tolerances[topic], alpha) for topic in TOPICS}


def all_measures(tally: Tally, players: int) -> pd.DataFrame:
    """Return the estimate, low and high of every measure that the tally has data for."""
    table = measure_table(tally)
    rows = dict(zip(table.index, table[INTERVAL].to_numpy()))
    if tally["seat wins"][COUNT].any():
        first_seat = shares(tally["seat wins"])[INTERVAL].to_numpy()[0]
        rows["first_player_advantage"] = first_seat - 1 / players
        for topic in TOPICS:
            wins = tally[f"{topic} wins"]
            rates = shares(wins, 0.05 / np.count_nonzero(wins[COUNT]))[INTERVAL].to_numpy()
            off, low, high = (rates - 1 / players).T
            rows[f"{topic}_bias"] = abs(off).max(), max(0, *low, *-high), max(*high, *-low)
    if "wins" in tally and tally["wins"][COUNT, 0]:
        rows["win_rate"] = shares(tally["wins"])[INTERVAL].to_numpy()[0]
        rows["mean_score"] = means(tally["scores"])[INTERVAL].to_numpy()[0]
    return pd.DataFrame(list(rows.values()), index=list(rows), columns=INTERVAL, dtype=float)


def distance_from_fair(tally: Tally, players: int, tolerances: dict[str, float]) -> float:
    """Return the sum of the squared biases, which a search for fair rules minimises.

    Each bias is divided by its tolerance, or by half its interval's width if that is larger.
    """
    total = 0.0 if tally["seat wins"][COUNT].any() else np.inf  # Forfeits must not look fair.
    for topic in TOPICS:
        rates = shares(tally[f"{topic} wins"])
        unit = np.maximum(tolerances[topic], (rates.high.to_numpy() - rates.low.to_numpy()) / 2)
        total += float((((rates.estimate.to_numpy() - 1 / players) / unit) ** 2).sum())
    return total


def within(figure: pd.Series, low: float | None, high: float | None) -> str:
    """Return whether an interval lies in the range: holds, fails or undecided."""
    least, most = -np.inf if low is None else low, np.inf if high is None else high
    if least <= figure.low and figure.high <= most:
        return "holds"
    return "fails" if figure.high < least or figure.low > most else "undecided"
