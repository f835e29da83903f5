"""The result of `check`, and the text that reports it."""

from collections.abc import Iterator
from dataclasses import dataclass
from textwrap import indent
from typing import TypedDict

from takamatsu.pages.blocks import Block, Code, Table, Text
from takamatsu.pages.results import Result
from takamatsu.pages.words import listed, moment, share
from takamatsu.stats.rows import Interval, Row

FIXES = {
    "load": "Fix what the message says; the file must import cleanly and define one strategy.",
    "error": "Fix the line in the traceback.",
    "illegal": "Keep to the moves on offer, and return what the method is meant to.",
    "crash": "Look for os._exit, a crashing library, or a use of too much memory.",
    "timeout": "Look for an endless loop, or raise --move-timeout.",
    "state": (
        "A seat's moves depend on whether other seats run the same copy of the file. Keep state on "
        "self, made in __init__, and not on the class or in a global."
    ),
    "repeat": (
        "The same games came out differently when they were played again in another order. Keep "
        "state on self, not on the class or in a global; take random numbers from view.rng, not "
        "from the clock or a new generator; and rate each row by its own game alone."
    ),
}

PROGRAM_FIXES = {
    "load": "Fix what the message says.",
    "error": "Fix what the message says.",
    "illegal": "Answer each message of type move with one line of JSON; see docs/programs.md.",
    "crash": "Fix what the message and its last lines say.",
    "timeout": "If the message names no other cause, make it quicker or raise --move-timeout.",
    "repeat": (
        "The same games came out differently when they were played again in another order. Forget "
        "each game when the next begins, and draw all random numbers from the seed of its start."
    ),
}


class Profiled(TypedDict):
    """One function's row in the profile of a plugin.

    `share` of the time includes a function's callees, and `own_share` does not.
    """

    function: str
    place: str
    calls_per_move: float
    share: float
    own_share: float


class Checked(TypedDict, total=False):
    """What `check` found for one strategy: a problem with its fix, or its speed and strength."""

    name: str
    ok: bool
    problem: str | None
    seed: int
    detail: str
    fix: str
    kind: str
    seconds_per_move: float
    players: int
    games: int
    win_rate: Interval
    undeclared_files: list[str]
    profile: list[Profiled]  # only with --profile


@dataclass
class Checks(Result):
    """The result of `check`, which `--json` prints."""

    ok: bool
    seed: int
    strategies: list[Checked]
    skipped: list[Row]  # files of a folder that are no strategies, with `name` and `reason`


def report_blocks(report: Checked) -> Iterator[Block]:
    if report["ok"]:
        time = moment(report["seconds_per_move"])
        strength = f"wins {share(**report['win_rate'])} against {report['players'] - 1} greedy"
        yield Text(f"{report['name']} is legal and repeats; {time} a move; {strength}.", tag="ok")
        if files := report["undeclared_files"]:
            yield Text(f"It opens {listed(files)}, which a run will store with it.")
        if "profile" in report:
            yield from _profile(report)
    else:
        yield Text(report["name"], tag="FAILED")
        yield Code(indent(f"{report['detail']}\n{report['fix']}", "    "))


def _profile(report: Checked) -> Iterator[Block]:
    if not report["profile"]:
        yield Text("It has no profile, since no Python of its own runs during its moves.")
        return
    rows = [
        [
            row["function"],
            row["place"],
            f"{row['calls_per_move']:,.1f}",
            f"{row['share']:.0%}",
            f"{row['own_share']:.0%}",
        ]
        for row in report["profile"]
    ]
    yield Table(["Function", "Where", "Calls a move", "Time", "Own time"], rows, names=2)
    yield Text(
        "Time includes all that a function calls. Profiling makes short, frequent calls look "
        "slower than they are."
    )
