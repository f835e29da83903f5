"""The result of `train`, which is what `--json` prints."""

from dataclasses import dataclass

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Interval, Row


@dataclass
class Training(Result):
    """The result of `train`. `win_rate` is that of one seat, in games that training never saw."""

    games: int
    against: str | None  # In self-play None, and the other seats hold the net that it began with.
    win_rate: float
    low: float
    high: float
    before: Interval | None  # with `against`: the win rate of the net that it began with
    improved: bool
    fresh_games: int
    forfeits: int
    capped: int
    began_with: str
    curve_against: str
    curve: list[Row]
    path: str
    chart: str
    players: int
    seed: int
    rules: str
    notice: str
