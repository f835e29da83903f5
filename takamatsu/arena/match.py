"""A match is all that a game depends on. A failure is a strategy's in one game of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from takamatsu.arena.schedule import Schedule
from takamatsu.errors import RunError, command, one_line
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules, colours_in_play


@dataclass(frozen=True)
class Match:
    """Everything that a game depends on, but for its number."""

    rules: Rules
    schedule: Schedule
    entrants: tuple[Entrant, ...]
    on_error: str = "stop"
    move_timeout: float = 60.0
    start: Mapping[str, Any] | None = None  # the record of a game so far, from which all go on

    @property
    def longest_game(self) -> int:
        return self.rules.scoring.last_round * colours_in_play(self.schedule.players)


class Failure(NamedTuple):
    game: int
    seat: int
    move: int
    entrant: int
    cause: str
    detail: str = ""


Failures = dict[tuple[int, int], Failure]
"""By game and seat."""


class StrategyError(RunError):
    """A strategy failed, and the match is not one in which it forfeits."""

    def __init__(self, match: Match, failure: Failure) -> None:
        super().__init__(match, failure)
        self.match, self.failure = match, failure
        self.folder: Path | None = None  # where the match is saved, if anywhere

    def __str__(self) -> str:
        advice = "The takamatsu-sim command, or a tournament with out=, can repeat the game."
        if self.folder:
            advice = (
                f"To repeat it: {command('replay', self.folder, self.failure.game, debug=True)}"
            )
        return f"{describe(self.match, self.failure)}\n{advice}"


def describe(match: Match, failure: Failure) -> str:
    what = {
        "error": "raised an error",
        "illegal": "gave no legal move",
        "crash": "ended its process",
        "timeout": f"passed the move timeout of {match.move_timeout:g} s",
    }[failure.cause]
    label = one_line(match.entrants[failure.entrant].label)
    place = f"in game {failure.game}, at move {failure.move} (seat {failure.seat})"
    return f"{label} {what} {place}" + (f":\n{failure.detail}" if failure.detail else ".")
