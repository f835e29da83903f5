"""What a report's `playtests` holds."""

from typing import TypedDict

from takamatsu.stats.rows import Row


class Luck(TypedDict):
    """The wins of one seat or colour, in the group's games with one player count."""

    players: int
    topic: str  # "seat" or "colour"
    name: str
    games: int
    wins: float  # of which a shared one is a part
    p_value: float  # how often luck leaves this one as far from its share
    is_more_than_luck: bool  # allowing for the number of seats and colours
    games_needed: int | None  # to show that a win rate like this is no luck, if it stays
    holder: str | None  # a player who had it in most of these games
    holder_games: int


class Style(TypedDict):
    """How like the group's games those of one style are."""

    style: str
    fits: bool
    p_value: float
    differs: list[str]  # the measures in which the group surely differs, the surest first
    measures: dict[str, Row]  # each with its `mean`, and the quantiles `p10` to `p90`


class PlaytestReport(TypedDict):
    """What the group's games show. docs/playtests.md describes each field."""

    games: int
    left_out: dict[str, int]
    fits: list[str]
    styles: list[Style]
    means: dict[str, float]
    luck: list[Luck]
    seconds_per_move: float | None
    seconds_low: float | None
    seconds_high: float | None
    timed_games: int
    results: list[Row]
    bot_seats: int
    has_seats: bool
