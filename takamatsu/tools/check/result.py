"""The result of `check`, which is what `--json` prints."""

from dataclasses import dataclass
from typing import TypedDict

from takamatsu.pages.results import Result
from takamatsu.stats.rows import Interval, Row


class Profiled(TypedDict):
    """One row of a profile. `share` of the time includes a function's callees; `own_share` not."""

    function: str
    place: str
    calls_per_move: float
    share: float
    own_share: float


class Checked(TypedDict, total=False):
    """What `check` found of one strategy: either a problem with its fix, or how it plays."""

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
    """The result of `check`, which is what `--json` prints."""

    ok: bool
    seed: int
    strategies: list[Checked]
    skipped: list[Row]  # files of a folder that are no strategies, with `name` and `reason`
