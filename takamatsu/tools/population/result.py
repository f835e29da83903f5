"""The result of `population`, which is what `--json` prints."""

from dataclasses import dataclass

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Row


@dataclass
class Population(Result):
    """The result of `population`, which is what `--json` prints.

    The `basin` of a stable mix or cycle is the share of all starting mixes that end there.

    Its `confidence` is the share of bootstrap resamples of the deals that find it too.
    """

    strategies: list[str]
    payoffs: list[Row]  # the win rate of one seat of `strategy` at a `table` of seats by name
    alike: list[list[str]]  # Groups that the games cannot tell apart. Each splits its share evenly.
    stable: list[Row]  # each with `shares` by name, `basin` and `confidence`
    cycles: list[Row]  # likewise with mean shares, and the `order` in which strategies take over
    games: int
    forfeits: int
    capped: int
    players: int
    seed: int
    rules: str
    notice: str
