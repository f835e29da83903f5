"""A match is all that a game depends on. A failure is a strategy's in one game of it."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from takamatsu.arena.schedule import Schedule
from takamatsu.errors import RunError, command
from takamatsu.rules import Rules, colours_in_play
from takamatsu.strategies.entrants import Entrant

STRIKES = 3
"""After this many timeouts or crashes, an entrant forfeits its remaining games at once."""


@dataclass(frozen=True)
class Match:
    """Everything that a game depends on, but for its number."""

    rules: Rules
    schedule: Schedule
    entrants: tuple[Entrant, ...]
    on_error: str = "stop"
    move_timeout: float = 60.0

    @property
    def longest_game(self) -> int:
        return self.rules.scoring.max_rounds * colours_in_play(self.schedule.players)


class Failure(NamedTuple):
    game: int
    seat: int
    move: int
    entrant: int
    cause: str
    detail: str = ""


Failures = dict[tuple[int, int], Failure]
"""By game and seat."""


def struck_out(failures: Failures) -> dict[int, str]:
    """The entrants that are out, each with the cause of its last strike."""
    strikes = [f for f in list(failures.values()) if f.cause in ("crash", "timeout")]
    counts = Counter(strike.entrant for strike in strikes)
    return {s.entrant: s.cause for s in strikes if counts[s.entrant] >= STRIKES}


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
    label = match.entrants[failure.entrant].label
    place = f"in game {failure.game}, at move {failure.move} (seat {failure.seat})"
    return f"{label} {what} {place}" + (f":\n{failure.detail}" if failure.detail else ".")
