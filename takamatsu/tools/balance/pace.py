"""How long games take, and where they are too short, too long or stuck."""

from collections.abc import Iterator, Sequence

from takamatsu.rules import colours_in_play
from takamatsu.stats.fairness import MOST_CAPPED
from takamatsu.stats.length import length_table, rounds_within
from takamatsu.stats.measures import measure_table
from takamatsu.stats.rows import Row
from takamatsu.tools.balance.counts import Count, Style

FEWEST_ROUNDS = 6
MOST_MINUTES = 90


def lengths(counts: Sequence[Count], seconds_per_move: float) -> Iterator[Row]:
    """Yield each style's mean length, and the minutes between which eight games in ten end."""
    for count in counts:
        minutes_per_round = colours_in_play(count.players) * seconds_per_move / 60
        for style in count.styles:
            yield {
                "players": count.players,
                "style": style.label,
                "rounds": _mean(style, "mean_rounds"),
                "minutes": _minutes(style, seconds_per_move),
                "minutes_p10": minutes_per_round * rounds_within(style.play, 0.1),
                "minutes_p90": minutes_per_round * rounds_within(style.play, 0.9),
            }


def troubles(counts: Sequence[Count], seconds_per_move: float) -> Iterator[Row]:
    """Yield a row for each style whose games are capped, stall, or are too short or too long."""
    for count in counts:
        for style in count.styles:
            for kind, value in _troubles_of(count, style, seconds_per_move):
                yield {"players": count.players, "style": style.label, "kind": kind, "value": value}


def _troubles_of(count: Count, style: Style, seconds: float) -> Iterator[tuple[str, float]]:
    capped = style.checks.topics["seat"].capped
    if capped > MOST_CAPPED:
        yield "capped", capped
    if style.checks.stalls:
        yield "stalls", _mean(style, "longest_stall")
    if count.is_judge(style):
        if (rounds := _mean(style, "mean_rounds")) < FEWEST_ROUNDS:
            yield "short", rounds
        if (minutes := _minutes(style, seconds)) > MOST_MINUTES:
            yield "long", minutes


def _mean(style: Style, measure: str) -> float:
    return measure_table({measure: style.play[measure]}).estimate.item()


def _minutes(style: Style, seconds_per_move: float) -> float:
    return length_table(style.play, 0.05, seconds_per_move).estimate["minutes"]
