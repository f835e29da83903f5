"""`Match`, which holds all that a game depends on, and the failures of strategies in its games.

If forfeits are allowed, an entrant is disqualified after three timeouts or crashes, counted in the
order of the games. Workers play chunks of games side by side, so one may play on with an entrant
that an earlier chunk is about to disqualify. Chunks are therefore *settled*, or accepted as final,
in the order of their games, and one that assumed wrongly is played again.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from textwrap import indent
from typing import Any, NamedTuple

from takamatsu.arena.schedule import Schedule
from takamatsu.errors import RunError, command, one_line
from takamatsu.files import write_whole
from takamatsu.pages.words import listed
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules, colours_in_play

STRIKES = 3


@dataclass(frozen=True)
class Match:
    """A match holds everything that a game depends on, apart from the game's number."""

    rules: Rules
    schedule: Schedule
    entrants: tuple[Entrant, ...]
    on_error: str = "stop"
    move_timeout: float = 60.0
    start: Mapping[str, Any] | None = None  # the record of a game so far, from which all go on
    forced_move: int = 0  # the code of a move that is made at `start`; see `ScheduledGame`
    shared_random: bool = False  # Runs of 0.1 store no moves, and replay only if this is set.
    raw_move_values: bool = False  # as in the manifest of a run that is older than 0.3

    @property
    def has_users_bots(self) -> bool:
        return any(entrant.origin != "built-in" for entrant in self.entrants)

    @property
    def longest_game(self) -> int:
        """Return the most moves that a game can have."""
        return self.rules.scoring.last_round * colours_in_play(self.schedule.players)


class Failure(NamedTuple):
    """One seat's failure in a game: an error, an illegal move, a crash or a timeout, for example.

    A failure that is read back from a run's rows has no explanatory texts.
    """

    game: int
    seat: int
    move: int
    entrant: int
    cause: str
    summary: str = ""  # This and the next two are as in `Explanation`.
    detail: str = ""
    printed: str = ""
    sent: bytes = b""  # a program's messages in that game, or else the game's record so far


Failures = dict[tuple[int, int], Failure]
"""By game and seat."""


def failure_in(match: Match, failure: Failure) -> Failure:
    """Return `failure` with a default summary for its timeout or crash, if it has none."""
    limit = f"It passed the move timeout of {match.move_timeout:g} s."
    fallback = limit if failure.cause == "timeout" else "It ended its process."
    return failure._replace(summary=failure.summary or fallback)


class StrategyError(RunError):
    """Raised when a strategy fails in a match that allows no forfeits."""

    def __init__(self, match: Match, failure: Failure) -> None:
        super().__init__(match, failure)
        self.match = match
        self.failure = failure
        self.folder: Path | None = None  # where the match is saved, if anywhere
        self.note = ""  # on the file with the strategy's input

    def saved_in(self, folder: Path | None) -> None:
        """Note that the run is saved in `folder`, so that the message can say how to replay it.

        Also write there the game record or program messages that led to the failure.
        """
        self.folder = folder
        self.note = save_input(self.match, self.failure, folder)

    def __str__(self) -> str:
        advice = "The takamatsu-sim command, or a tournament with out=, can repeat the game."
        if self.folder:
            advice = (
                f"To repeat it: {command('replay', self.folder, self.failure.game, debug=True)}"
            )
        return f"{describe(self.match, self.failure)}{self.note}\n{advice}"


def describe(match: Match, failure: Failure) -> str:
    what = {
        "error": "raised an error",
        "illegal": "gave no legal move",
        "crash": "ended its process",
        "timeout": f"passed the move timeout of {match.move_timeout:g} s",
    }[failure.cause]
    label = one_line(match.entrants[failure.entrant].label)
    where = f"in game {failure.game}, at move {failure.move} (seat {failure.seat})"
    text = f"{label} {what} {where}" + (f":\n{failure.detail}" if failure.detail else ".")
    if failure.printed:
        text += f"\nThe last lines that it printed:\n{indent(failure.printed, '    ')}"
    return text


def save_input(match: Match, failure: Failure, folder: Path | None) -> str:
    """Save the input on which a strategy failed, under `failures/` in the run's `folder`.

    The input is the game's record so far, or the messages sent to an external program. Return a
    line for the error message that names the file, or "" if none was written.
    """
    is_program = match.entrants[failure.entrant].origin == "program"
    with suppress(RunError):
        if folder and failure.sent:
            name = f"{failure.game}-{failure.seat}.{'jsonl' if is_program else 'json'}"
            write_whole(path := folder / "failures" / name, failure.sent)
            if is_program:
                return f"\nThe messages of that game, to feed to its standard input: {path}"
            return f"\nThe game up to that move, for Game.from_record or --start: {path}"
    return ""


def describe_shared_state(label: str, names: Sequence[str]) -> str:
    return (
        f"{one_line(label)} changes {one_line(listed(names))} as it plays, which all its seats and "
        "games share. Unless that is only a cache, its results depend on the order of the games. "
        "takamatsu-sim check tells which."
    )


def first_games_out(failures: Failures, games: range) -> dict[int, int]:
    """Return {entrant: the first game within `games` in which it is disqualified}.

    An entrant is disqualified from the game after its third timeout or crash in `failures`.
    Entrants that may play all of `games` are left out.
    """
    strikes = defaultdict(list)
    for failure in failures.values():
        if failure.cause in ("crash", "timeout"):
            strikes[failure.entrant].append(failure.game)
    firsts = {e: sorted(at)[STRIKES - 1] + 1 for e, at in strikes.items() if len(at) >= STRIKES}
    return {e: max(first, games.start) for e, first in firsts.items() if first < games.stop}


def settle(settled: Failures, assumed: Failures, games: range) -> bool:
    """Check a worker's results for `games`, and return False if they must be played again.

    `settled` holds the confirmed failures of all earlier games, and `assumed` those that the worker
    knew of. The results are valid if both disqualify the same strategies from the same games. New
    failures are added to `settled`, up to the first game that was played wrongly.
    """
    seen = {key: failure for key, failure in assumed.items() if failure.game in games}
    played = first_games_out(assumed, games)
    due = first_games_out(settled | seen, games)
    wrong_from = min((first for _, first in played.items() ^ due.items()), default=games.stop)
    settled |= {key: failure for key, failure in seen.items() if failure.game < wrong_from}
    return played == due
