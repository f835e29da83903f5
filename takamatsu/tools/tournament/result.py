"""What `tournament --json` prints."""

from typing import TYPE_CHECKING, TypedDict

from takamatsu.stats.rows import Interval, Row

if TYPE_CHECKING:
    pass


class Summary(TypedDict):
    """Of a tournament."""

    games: int
    deals: int
    planned_games: int
    complete: bool
    players: int
    seed: int
    rules: str
    notice: str
    path: str | None
    mean_moves: float | None
    capped: int
    forfeits: int
    strategies: list[Row]
    seats: list[Row]
    colours: list[Row]
    first_player_advantage: Interval
    matchups: list[Row]
    order_effects: list[Row]
    cycles: list[list[str]]
    profiles: list[Row]
    forfeits_by_strategy: list[Row]
    left_out: list[Row]
    start_move: int | None  # with --start: how many moves had been made
