"""The result of `compare`, which is what `--json` prints."""

from dataclasses import dataclass

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Interval


@dataclass
class Comparison(Result):
    """The result of `compare`: whether `a` is stronger than `b`, and by how much in win rate."""

    verdict: str
    games: int
    deals: int
    advantage: Interval
    a: str
    b: str
    against: str | None
    players: int
    margin: float
    alpha: float
    forfeits: int  # games with any
    forfeits_of_a: int
    forfeits_of_b: int
    spoiled_by_forfeits: bool  # Both sides forfeited so often that there is no verdict.
    seed: int
    rules: str
    notice: str
