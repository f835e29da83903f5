"""The result of `league`, which is what `--json` prints."""

from dataclasses import dataclass

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Row


@dataclass
class LeagueStandings(Result):
    """The result of `league`, which `--json` prints. docs/league.md lists the rows' columns."""

    played: int  # the games that this call played
    games: int  # the games that the standings rest on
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
