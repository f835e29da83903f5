"""What `tournament --json` prints."""

from typing import TypedDict

from takamatsu.stats.rows import Interval, Row


class Summary(TypedDict):
    """The results of a tournament, as `tournament --json` prints them."""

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
    shared_state: list[Row]  # the `variables` that each entrant changed, and that its seats share
    start_move: int | None  # with --start: how many moves had been made
