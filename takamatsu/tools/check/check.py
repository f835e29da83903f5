"""`check` tests whether plugins load and play legally and reproducibly, and how well they play."""

import re
import statistics
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match, StrategyError, describe, save_input
from takamatsu.arena.tasks import Task
from takamatsu.errors import InputError, command
from takamatsu.files import new_path
from takamatsu.pages.progress import Progress
from takamatsu.pages.words import listed
from takamatsu.plugins.entrants import Entrant, NoStrategy, built_in, sort_out
from takamatsu.plugins.lookup import StrategySource, resolve
from takamatsu.plugins.sources import PACKAGE
from takamatsu.rules import Rules, player_counts
from takamatsu.stats.intervals import INTERVAL, shares
from takamatsu.stats.sums import add
from takamatsu.tools.check.page import (
    FIXES,
    PROGRAM_FIXES,
    Checked,
    Checks,
    Profiled,
    report_blocks,
)
from takamatsu.work.cells import Cell, challenge
from takamatsu.work.options import (
    CountsOptions,
    RunOptions,
    documents_run_options,
)

if TYPE_CHECKING:
    from takamatsu.arena.played import Played


_DEALS = 2
_STRENGTH_SECONDS = 4.0

_MOST_PROFILE_ROWS = 12
_METHODS = ("choose", "rate")

Function = tuple[str, int, str]
"""A function as cProfile identifies it: by its file, its line and its name."""


class CheckOptions(CountsOptions):
    profile: bool = False
    debug: bool = False
    saves_input: bool = False  # whether what led to a failure is written under runs/


@documents_run_options
def check(
    strategies: Iterable[StrategySource],
    *,
    players: int | Sequence[int] | None = None,
    games: int | None = None,
    profile: bool = False,
    **given: Unpack[RunOptions],
) -> Checks:
    """Test that strategies load, play legally, and make the same moves again from the same seed.

    The result also says how quick and how strong each one is.

    Args:
        strategies: As for `tournament`.
        players: 2 to 5, or a list of those. By default every count that the rules allow.
        games: For measuring strength against `greedy`. By default a few seconds' worth.
        profile: Also measure where each Python plugin spends its time, by function.
        **given

    >>> takamatsu.check(["greedy"], players=3, games=30).ok
    True
    """
    options = CheckOptions.checked(players=players, games=games, profile=profile, **given)
    if options.on_error != "stop":
        raise InputError("check reports a strategy's first failure. Leave on_error out.")
    return check_each(strategies, options.ruleset(), options, lambda report: None)


def check_each(
    sources: Iterable[StrategySource],
    rules: Rules,
    options: CheckOptions,
    show: Callable[[Checked], None],
) -> Checks:
    """Test each strategy, and return the reports. Each is passed to `show` once it is ready."""
    player_counts([rules], options.counts)  # This refuses a count that cannot be played.
    named = resolve(sources)
    reports = []
    loaded = list[Entrant | InputError]()
    with Progress(len(named), "strategies") as progress:
        for entrant in named:
            with Arena(in_process=True) if options.debug else options.arena() as arena:
                loaded += arena.try_loading([entrant])
                if not (entrant.from_folder and isinstance(loaded[-1], NoStrategy)):
                    report = Checked(name=entrant.label, ok=False, problem=None, seed=options.seed)
                    reports.append(report | _check_one(arena, entrant, loaded[-1], rules, options))
                    show(reports[-1])
            progress.advance(1)
    skipped = [{"name": k, "reason": why} for k, why in sort_out(named, loaded).skipped.items()]
    result = Checks(all(report["ok"] for report in reports), options.seed, reports, skipped)
    result.set_page("Checks", (block for report in reports for block in report_blocks(report)))
    return result


def _check_one(
    arena: Arena, named: Entrant, entrant: Entrant | InputError, rules: Rules, options: CheckOptions
) -> Checked:
    counts = player_counts([rules], options.counts)
    is_program = named.origin == "program"
    if isinstance(entrant, InputError):
        return _problem("load", str(entrant), is_program)
    try:
        report = _try_out(arena, entrant, rules, options, counts)
        if report.get("ok"):
            return _shared_state(arena, entrant, rules, options, counts[-1]) or report
        return report
    except StrategyError as error:
        players = error.match.schedule.players
        again = command("check", entrant.text(), players=players, seed=options.seed, debug=True)
        detail = f"With {players} players, {describe(error.match, error.failure)}"
        if options.saves_input:
            detail += save_input(error.match, error.failure, new_path("failed-"))
        problem = _problem(error.failure.cause, detail, is_program)
        if not is_program:
            problem["fix"] += f" To stop in it, add breakpoint() and run: {again}"
        return problem


def _problem(kind: str, detail: str, is_program: bool = False) -> Checked:
    fixes = PROGRAM_FIXES if is_program else FIXES
    return {"problem": kind, "detail": detail, "fix": fixes[kind]}


def _shared_state(
    arena: Arena, entrant: Entrant, rules: Rules, options: CheckOptions, players: int
) -> Checked | None:
    """Return a problem if the entrant's seats share state that affects its moves, or else None.

    The same games are played twice: once with all seats in one copy of the plugin, and once with
    the first seat in a copy of its own. A cache on the class changes no game, and so passes. Only a
    plugin given as a file is tested, and it fails only if a shared variable was seen to change.
    """
    if entrant.origin != "file":
        return None
    pair = [entrant, replace(entrant, label=f"{entrant.label} (a copy)")]
    games = range(_DEALS * players)

    def play_with(others: int) -> _Playing:
        table = (0, *[others] * (players - 1))
        return _play(
            arena,
            options.match(rules, pair, players=players, fixed=(table,), own_deals=True),
            games,
            1,
        )

    together = play_with(others=0)
    if not (names := together.shared_state) or together.checksums == play_with(others=1).checksums:
        return None
    return _problem("state", f"Its seats share {listed(names)}, which it changes as it plays.")


def _try_out(
    arena: Arena, entrant: Entrant, rules: Rules, options: CheckOptions, counts: list[int]
) -> Checked:
    """Test an entrant against `greedy` at each of the player `counts`, and return its report.

    Some games are played twice. If they differ, that is reported as a problem. Otherwise the report
    gives its time per move and its win rate with 4 players, or with the last of `counts` if 4 is
    not among them.
    """
    pair = [entrant, replace(built_in("greedy"), label=f"greedy against {entrant.label}")]
    matches = {players: challenge(options, rules, pair, players=players) for players in counts}
    seconds = []
    for players, match in matches.items():
        games = range(_DEALS * players)
        first = _play(arena, match, games, len(games))
        again = _play(arena, match, games, 1)
        if differing := [game for game in games if first.checksums[game] != again.checksums[game]]:
            detail = f"With {players} players, game {differing[0]} does not repeat."
            if names := again.shared_state:
                detail += f" It changes {listed(names)} as it plays."
            return _problem("repeat", detail, entrant.origin == "program")
        seconds.append(first.seconds / len(games))
    # Enough games to say something of its strength, as far as its speed allows.
    affordable = min(4000, max(40, int(_STRENGTH_SECONDS / statistics.median(seconds))))
    match = matches.get(4, matches[counts[-1]])
    cell = Cell(match, options.asked("games") or affordable, with_entrants=True)
    chunks = [chunk for _, chunk in arena.play([replace(cell.task(), quiet=True)])]
    tally = add(chunk.result for chunk in chunks)
    players = match.schedule.players
    report: Checked = {
        "ok": True,
        "undeclared_files": _undeclared_files(arena, entrant),
        "kind": entrant.kind,
        "seconds_per_move": sum(chunk.seconds for chunk in chunks) / (tally["moves"] / players),
        "players": players,
        "games": tally["games"],
        "win_rate": shares(tally["wins"])[INTERVAL].iloc[0].to_dict(),
    }
    if options.profile:
        games = range(max(players, min(400, affordable // 4)))
        report["profile"] = _profile(arena, entrant, match, games)
    return report


def _undeclared_files(arena: Arena, entrant: Entrant) -> list[str]:
    """Return the files that the entrant opened but did not declare as its data."""
    opened = arena.folders.with_files(entrant).opened
    declared = entrant.data.digests if entrant.data else {}
    return sorted(opened.copies.keys() - declared.keys()) if opened else []


def _profile(arena: Arena, entrant: Entrant, match: Match, games: range) -> list[Profiled]:
    """Play these games under cProfile, and return rows for the entrant's slowest functions.

    The list is empty unless the entrant is a plugin in plain Python.
    """
    if entrant.kind not in ("python", "rating"):
        return []
    chunks = [
        chunk for _, chunk in arena.play([Task(match, games, bool, quiet=True, profiled=True)])
    ]
    chunk = max(chunks, key=lambda chunk: len(chunk.games))
    return profile_rows(entrant, chunk.profile, chunk.thinking["moves"][0])


@dataclass(frozen=True)
class _Playing:
    """A checksum of each game's moves, and the time taken, to test whether a bot repeats itself."""

    checksums: dict[int, int]  # of each game's moves
    shared_state: list[str]  # of the first entrant; see `SharedState`
    seconds: float


def _play(arena: Arena, match: Match, games: range, at_once: int) -> _Playing:
    """Play the games, and return a checksum of each one's moves, with the time taken.

    They are played in batches of `at_once`, the last batch first.
    """
    parts = [games[start:][:at_once] for start in reversed(games[::at_once])]
    tasks = (Task(match, part, _checksums, keep_moves=True, quiet=True) for part in parts)
    chunks = [chunk for _, chunk in arena.play(tasks)]
    label = match.entrants[0].label
    return _Playing(
        {game: checksum for chunk in chunks for game, checksum in zip(chunk.games, chunk.result)},
        sorted({name for chunk in chunks for name in chunk.shared_state.get(label, ())}),
        sum(chunk.seconds for chunk in chunks),
    )


def _checksums(played: "Played") -> list[int]:
    return [zlib.crc32(log[:moves]) for log, moves in zip(played.log, played.scheduled["moves"])]


def profile_rows(entrant: Entrant, stats: Mapping[Function, Any], moves: float) -> list[Profiled]:
    """Turn cProfile's `stats` into rows for the functions that take most of a plugin's time.

    They are the plugin's own functions and those that it calls directly, the slowest first. `moves`
    is how many moves it made while it was profiled.
    """
    files = {file for file, _, name in stats if name in _METHODS and not _is_in_takamatsu(file)}
    files |= {str(entrant.folder / name) for name in entrant.sources}
    rows = []
    total = 0.0
    for function, (_, calls, own, whole, callers) in stats.items():
        if function[0] in files:
            # The plugin's total time is that of the calls that takamatsu makes into it.
            total += sum(
                times[3] for (file, *_), times in callers.items() if _is_in_takamatsu(file)
            )
        elif from_plugin := [times for (file, *_), times in callers.items() if file in files]:
            calls, _, own, whole = map(sum, zip(*from_plugin))
        else:
            continue
        rows.append((whole, own, calls, function))
    return [
        Profiled(
            function=re.sub(r"^<built-in method (?:builtins\.)?(.*)>$", r"\1", name),
            place=_location(file, line, files),
            calls_per_move=calls / moves,
            share=min(whole / total, 1),
            own_share=own / total,
        )
        for whole, own, calls, (file, line, name) in sorted(rows, reverse=True)[:_MOST_PROFILE_ROWS]
        if total
    ]


def _is_in_takamatsu(file: str) -> bool:
    return Path(file).is_relative_to(PACKAGE)


def _location(file: str, line: int, own_files: set[str]) -> str:
    if file in own_files:
        return f"{Path(file).name}:{line}"
    if _is_in_takamatsu(file):
        return "takamatsu"
    return "Python" if file == "~" else Path(file).name
