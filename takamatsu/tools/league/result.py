"""The result of `league`, which is what `--json` prints."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from takamatsu.stats.rows import Row

if TYPE_CHECKING:
    pass


@dataclass
class LeagueStandings:
    played: int  # by this call
    games: int  # that count
    players: int
    seed: int
    rules: str
    notice: str
    strategies: list[Row]
    matchups: list[Row]
    failures: list[Row]
    left_out: list[Row]
    thinking: list[Row]
