"""The result of `league`, which is what `--json` prints."""

from dataclasses import dataclass

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Row


@dataclass
class LeagueStandings(Result):
    """docs/league.md lists the columns of the rows."""

    played: int  # by this call
    games: int  # that count
    players: int
    seed: int
    move_timeout: float
    rules: str
    notice: str
    updated: str  # when the standings last changed, in ISO 8601
    strategies: list[Row]
    matchups: list[Row]
    failures: list[Row]
    errors: list[Row]
    left_out: list[Row]
    thinking: list[Row]
    changes: list[Row]
    history: list[Row]
