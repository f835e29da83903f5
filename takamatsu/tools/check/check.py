"""Testing plugins: do they load, play legally and repeat, and how fast and strong are they?"""

import statistics
import zlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Unpack

from takamatsu.arena.cells import Cell, challenge
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match, StrategyError, describe
from takamatsu.arena.options import (
    Options,
    RunOptions,
    documents_run_options,
)
from takamatsu.arena.tasks import Task
from takamatsu.errors import InputError, command
from takamatsu.pages.progress import Progress
from takamatsu.pages.words import listed
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.plugins.field import NoStrategy, sort_out
from takamatsu.plugins.lookup import StrategySource, resolve
from takamatsu.rules import Rules, player_counts
from takamatsu.stats.intervals import INTERVAL, shares
from takamatsu.stats.sums import add
from takamatsu.tools.check.page import FIXES
from takamatsu.tools.check.result import Checked, Checks

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

_DEALS = 2
_STRENGTH_SECONDS = 4.0


@documents_run_options
def check(
    strategies: Iterable[StrategySource],
    *,
    players: int | None = None,
    games: int | None = None,
    **given: Unpack[RunOptions],
) -> Checks:
    """Test strategies: do they load, play legally and repeat, and how quick and strong are they?

    Args:
        strategies: As for `tournament`.
        players: 2 to 5. By default every count.
        games: For measuring strength. By default a few seconds' worth.
        **given

    >>> takamatsu.check(["greedy"], players=3, games=30).ok
    True
    """
    options = Options.checked(players=players, games=games, **given)
    if options.on_error != "stop":
        raise InputError("check reports a strategy's first failure. Leave on_error out.")
    return check_each(strategies, options.ruleset(), options, False, lambda report: None)


def check_each(
    sources: Iterable[StrategySource],
    rules: Rules,
    options: Options,
    debug: bool,
    show: Callable[[Checked], None],
) -> Checks:
    """Test each strategy, and `show` its report as soon as it is ready."""
    counts = player_counts([rules], options.asked("players"))
    named = [replace(entrant, watch_files=True) for entrant in resolve(sources)]
    reports, loaded = [], list[Entrant | InputError]()
    with Progress(len(named), "strategies") as progress:
        for entrant in named:
            with Arena(in_process=True) if debug else options.arena() as arena:
                loaded += arena.try_loading([entrant])
                if not (entrant.from_folder and isinstance(loaded[-1], NoStrategy)):
                    report = Checked(name=entrant.label, ok=False, problem=None, seed=options.seed)
                    reports.append(report | _check_one(arena, loaded[-1], rules, options, counts))
                    show(reports[-1])
            progress.advance(1)
    skipped = [{"name": k, "reason": why} for k, why in sort_out(named, loaded).skipped.items()]
    return Checks(all(report["ok"] for report in reports), options.seed, reports, skipped)


def _check_one(
    arena: Arena, entrant: Entrant | InputError, rules: Rules, options: Options, counts: list[int]
) -> Checked:
    if isinstance(entrant, InputError):
        return _problem("load", str(entrant))
    try:
        report = _try_out(arena, entrant, rules, options, counts)
        return (
            report.get("ok") and _shared_state(arena, entrant, rules, options, counts[-1])
        ) or report
    except StrategyError as error:
        players = error.match.schedule.players
        again = command("check", entrant.text(), players=players, seed=options.seed, debug=True)
        detail = f"With {players} players, {describe(error.match, error.failure)}"
        advice = f" To stop in it, add breakpoint() and run: {again}"
        return _problem(error.failure.cause, detail, advice)


def _problem(kind: str, detail: str, more: str = "") -> Checked:
    return {"problem": kind, "detail": detail, "fix": FIXES[kind] + more}


def _shared_state(
    arena: Arena, entrant: Entrant, rules: Rules, options: Options, players: int
) -> Checked | None:
    """Find state that seats share: the games change when the first seat gets a copy of its own.

    A cache on the class changes no game, and so passes.
    """
    if entrant.origin != "file":
        return None
    pair, games = (
        [entrant, replace(entrant, label=f"{entrant.label} (a copy)")],
        range(_DEALS * players),
    )

    def trial(others: int) -> _Trial:
        table = (0, *[others] * (players - 1))
        return _play(
            arena,
            options.match(rules, pair, players=players, fixed=(table,), own_deals=True),
            games,
            1,
        )

    together = trial(others=0)
    if not (names := _changed(together.states)) or together.checksums == trial(others=1).checksums:
        return None
    return _problem("state", f"Its seats share {listed(names)}, which it changes as it plays.")


def _changed(states: list[dict[str, int]]) -> list[str]:
    return [name for name in states[0] if len({state.get(name) for state in states}) > 1]


def _try_out(
    arena: Arena, entrant: Entrant, rules: Rules, options: Options, counts: list[int]
) -> Checked:
    pair = [entrant, replace(built_in("greedy"), label=f"greedy against {entrant.label}")]
    matches = {players: challenge(options, rules, pair, players=players) for players in counts}
    seconds, opened = [], list[str]()
    for players, match in matches.items():
        games = range(_DEALS * players)
        first, again = _play(arena, match, games, len(games)), _play(arena, match, games, 1)
        if differing := [game for game in games if first.checksums[game] != again.checksums[game]]:
            detail = f"With {players} players, game {differing[0]} does not repeat."
            if names := _changed(again.states):
                detail += f" It changes {listed(names)} as it plays."
            return _problem("repeat", detail)
        opened += first.opened + again.opened
        seconds.append(first.seconds / len(games))
    # Enough games to say something of its strength, as far as its speed allows.
    affordable = min(4000, max(40, int(_STRENGTH_SECONDS / statistics.median(seconds))))
    match = matches.get(4, matches[counts[-1]])
    cell = Cell(match, options.asked("games") or affordable, with_entrants=True)
    chunks = [chunk for _, chunk in arena.play([cell.task()])]
    tally = add(chunk.result for chunk in chunks)
    players = match.schedule.players
    return {
        "ok": True,
        "undeclared_files": sorted({*opened}),
        "kind": entrant.kind,
        "seconds_per_move": sum(chunk.seconds for chunk in chunks) / (tally["moves"] / players),
        "players": players,
        "games": tally["games"],
        "win_rate": shares(tally["wins"])[INTERVAL].iloc[0].to_dict(),
    }


@dataclass(frozen=True)
class _Trial:
    checksums: dict[int, int]  # of each game's moves
    states: list[dict[str, int]]  # after each chunk; see `Blueprint.shared_state`
    opened: list[str]
    seconds: float


def _play(arena: Arena, match: Match, games: range, at_once: int) -> _Trial:
    """Play the games `at_once` at a time, the last first."""
    parts = [games[start:][:at_once] for start in reversed(games[::at_once])]
    chunks = [chunk for _, chunk in arena.play(Task(match, part, _observe, True) for part in parts)]
    found = {game: value for chunk in chunks for game, value in zip(chunk.games, chunk.result[0])}
    return _Trial(
        found,
        [chunk.result[1] for chunk in chunks],
        [f for c in chunks for f in c.result[2]],
        sum(c.seconds for c in chunks),
    )


def _observe(played: "Played") -> tuple[list[int], dict[str, int], list[str]]:
    logs = zip(played.log, played.fixtures["moves"])
    return [zlib.crc32(log[:moves]) for log, moves in logs], *played.players[0].observations()
