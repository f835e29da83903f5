"""`tournament` plays a new tournament, and `resume` continues or extends a saved one."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any, Literal, Unpack

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Failures, Match, StrategyError
from takamatsu.arena.saved_games import missing, play_missing
from takamatsu.arena.tasks import Chunk, Task, as_parquet
from takamatsu.errors import InputError, command
from takamatsu.pages.progress import Progress
from takamatsu.pages.words import counted
from takamatsu.plugins.entrants import Entrant, sort_out
from takamatsu.plugins.lookup import StrategySource, resolve
from takamatsu.rules import check_players
from takamatsu.store.runs import Chunks, Manifest, read_manifest, write_manifest
from takamatsu.tools.tournament.replay import check_entrants, saved_strikes
from takamatsu.work import stored
from takamatsu.work.options import (
    MAX_GAMES,
    MOST_LINEUPS,
    Games,
    Options,
    RunOptions,
    documents_run_options,
    with_start,
)
from takamatsu.work.work_folder import resumable

if TYPE_CHECKING:
    from takamatsu.tools.tournament.run import Run

log = logging.getLogger("takamatsu")

QUICK_BUILT_INS = ("random", "greedy", "heuristic")


class _TournamentOptions(Options):
    lineups: Games = MOST_LINEUPS


@documents_run_options
def tournament(
    strategies: Iterable[StrategySource] = QUICK_BUILT_INS,
    *,
    players: int | None = None,
    games: int = 2400,
    lineups: int | Literal["all"] = MOST_LINEUPS,
    gauntlet: bool = False,
    in_order: bool = False,
    keep_moves: bool = False,
    out: str | os.PathLike[str] | None = None,
    start: Any = None,
    **given: Unpack[RunOptions],
) -> "Run":
    """Play a round robin among strategies, and return its results.

    Every line-up (combination of strategies at a table) plays each deal (a shuffle of the cards and
    turn order) from every seat. If there are more than `lineups`, only that many play each deal.

    Args:
        strategies: STRATEGY texts or paths, strategy classes, or instances of them; or a dict
            of those by label.
        players: 2 to 5. By default 4, or those of `start`.
        games: For each line-up, rounded up to whole deals.
        lineups: The most line-ups that play each deal, or "all".
        gauntlet: Play only the line-ups that have the first strategy.
        in_order: Play one line-up, with an entrant for each seat, in the circular order in which
            they are named. Seats still rotate.
        keep_moves: Keep a row for every move too.
        out: A new folder to save the run in. Without it, nothing is left on disk.
        start: A `Game`, a record, or `"RECORD[:MOVE]"`: every game goes on from there, with
            its rules and players. Cards that are drawn stay, and each deal shuffles the rest.
        **given

    >>> run = takamatsu.tournament(["greedy", "random"], players=2, games=100, seed=1)
    >>> list(run.standings.name)
    ['greedy', 'random']
    """
    most = MAX_GAMES if str(lineups) == "all" else lineups
    options = _TournamentOptions.checked(players=players, games=games, lineups=most, **given)
    options, ruleset, record = with_start(options, start)
    named = resolve(strategies)
    check_players(ruleset, options.players)
    if in_order and len(named) != options.players:
        raise InputError(
            f"--in-order needs an entrant for each of the {options.players} seats, but there "
            f"{'is' if len(named) == 1 else 'are'} {len(named)}. Name one again, or give --players."
        )
    folder = None if out is None else Path(out)
    if folder:
        _check_unused(folder)
    with options.arena() as arena:
        entrants, left_out = (
            (arena.load(named), {}) if in_order else _admit(arena, named, options, gauntlet)
        )
        seating = {"gauntlet": bool(gauntlet), "in_order": bool(in_order)}
        match = options.match(ruleset, entrants, record, most_lineups=options.lineups, **seating)
        deals = match.schedule.deals_for(options.games)
        manifest, chunks = begin_run(arena, match, deals, keep_moves, left_out, folder)
    return _results(manifest, chunks, match)


def _results(manifest: Manifest, chunks: Chunks, match: Match | None = None) -> "Run":
    # Imported late, so that play does not wait for pandas.
    from takamatsu.tools.tournament.run import Run
    from takamatsu.tools.tournament.saved import SavedRun

    return Run(SavedRun(manifest, chunks, match, trusted=True))


def begin_run(
    arena: Arena,
    match: Match,
    deals: int,
    keep_moves: bool,
    left_out: Mapping[str, str],
    folder: Path | None,
    advise: bool = True,
    store: Path | None = None,
) -> tuple[Manifest, Chunks]:
    """Play a new tournament, and return its settings (the manifest) and its stored games.

    It plays `deals` shuffles, and is saved in `folder` if there is one. `left_out` says why some
    entrants could not play. With `advise`, the message after an interruption says how to resume.
    With `store`, the entrants' files are kept in that folder instead; see `stored.keep_files`.
    """
    shared = Path(os.path.relpath(store, folder)).as_posix() if store and folder else None
    as_stored = replace(match, entrants=tuple(map(arena.folders.with_files, match.entrants)))
    manifest = stored.manifest_of(as_stored, deals, keep_moves, left_out).model_copy(
        update={"isolate": arena.isolate, "store": shared}
    )
    _announce(manifest, match)
    with stored.run_folder(folder).held() if folder else nullcontext():
        if folder:
            _check_unused(folder)
            stored.save(folder, manifest, as_stored)
            stored.keep_up_to_date(folder, manifest, match, arena.folders)
        chunks = Chunks(folder and folder.absolute(), manifest)
        _play(arena, match, manifest.games, chunks, {}, folder if advise else None)
    return manifest, chunks


def continue_run(
    arena: Callable[[], AbstractContextManager[Arena]],
    folder: Path,
    manifest: Manifest,
    check: bool = True,
) -> int:
    """Play the games that a saved run lacks, and return how many that was.

    The caller must hold the lock on the run's folder. With `check`, some saved games are replayed
    first, to see that the bots still play as they did.
    """
    chunks = Chunks(folder.absolute(), manifest)
    if left := sum(map(len, missing(chunks.saved(), manifest.games))):
        match = stored.match_of(folder, manifest)
        stored.announce_edits(manifest)
        _announce(manifest, match)
        log.info("%s left to play.", counted(left, "game"))
        with arena() as workers:
            if check:
                check_entrants(workers, match, chunks, manifest)
            write_manifest(folder, manifest)
            stored.save_start(folder, match)
            stored.keep_up_to_date(folder, manifest, match, workers.folders)
            _play(
                workers,
                match,
                manifest.games,
                chunks,
                saved_strikes(match, chunks),
                folder if check else None,
            )
    return left


def _admit(
    arena: Arena, named: Sequence[Entrant], options: Options, gauntlet: bool
) -> tuple[Sequence[Entrant], dict[str, str]]:
    """Load the entrants. Return those that loaded, and a dict of why each other did not, by label.

    A failure to load is raised instead if `options.on_error` is "stop", or the tournament cannot do
    without that entrant.
    """
    field = sort_out(named, arena.try_loading(named))
    for entrant in named:
        if error := field.broken.get(entrant.label):
            is_needed = entrant.origin == "built-in" or (gauntlet and entrant is named[0])
            if options.on_error == "stop" or is_needed or not field.entrants:
                raise error
            log.warning("Left out: %s", error)
    return field.require_entrants(), field.skipped | {k: str(v) for k, v in field.broken.items()}


def _announce(manifest: Manifest, match: Match) -> None:
    """Log how many games will be played, or raise an InputError if they are too many."""
    plan = match.schedule
    if manifest.games > MAX_GAMES:
        raise InputError(
            f"That makes {manifest.games:,} games, and the limit is {MAX_GAMES:,}. "
            "Lower --games or --lineups."
        )
    lineups = counted(plan.lineups, "line-up")
    if plan.lineups < plan.all_lineups:
        lineups = f"{plan.lineups:,} of {plan.all_lineups:,} line-ups each (see --lineups)"
    games = counted(manifest.games, "game")
    deals = counted(manifest.schedule.deals, "deal")
    log.info("Playing %s: %s, %s, seed %s.", games, deals, lineups, plan.seed)


def _check_unused(folder: Path) -> None:
    if stored.run_folder(folder).is_begun():
        raise InputError(
            f"{folder}: already holds a run, which is never overwritten. Name another folder, as "
            "you must to play an edited strategy, or continue it: "
            f"{command('resume', folder)}"
        )


def _play(
    arena: Arena, match: Match, games: int, chunks: Chunks, strikes: Failures, folder: Path | None
) -> None:
    """Play and store a tournament's missing games, with a progress bar.

    `games` is the planned total, and `chunks` stores the results. `strikes` has earlier timeouts
    and crashes, which count towards disqualifying a bot. If `folder` is given, the message after an
    interruption or a failure names it.
    """
    finish = partial(as_parquet, kinds=chunks.kinds)
    needs_moves = chunks.kinds != ("games",)
    task = Task(match, range(games), finish, needs_moves, failures=strikes, timed=True)
    task = replace(task, folder=folder or chunks.folder)

    def take_notes(chunk: Chunk) -> None:
        chunks.thinking.add(chunk.games, dict(chunk.thinking))
        chunks.add_shared_state(chunk.shared_state)

    try:
        with (
            Progress(games) as bar,
            resumable(partial(command, "resume", folder)) if folder else nullcontext(),
        ):
            play_missing(arena, [(task, chunks)], bar, take_notes)
    except StrategyError as error:
        error.saved_in(folder)
        raise


def resume(
    path: str | os.PathLike[str],
    *,
    games: int | None = None,
    jobs: int | None = None,
    on_error: Literal["stop", "forfeit"] | None = None,
    move_timeout: float | None = None,
    scheduler: str | None = None,
    isolate: bool | None = None,
) -> "Run":
    """Finish a saved run, or extend it. This runs the plugins that are stored in it.

    Args:
        path: The run's folder.
        games: Extend the run to this many for each line-up.
        jobs: Worker processes. By default one for each core.
        on_error: As for `tournament`. By default it stays as it was.
        move_timeout: Likewise.
        isolate: Likewise.
        scheduler: The address of a Dask cluster to play on.

    >>> _ = takamatsu.tournament(["greedy"], games=8, out="saved")
    >>> takamatsu.resume("saved", games=20)
    <Run of 20 games: greedy>
    """
    folder = Path(path)
    changes = {"on_error": on_error, "move_timeout": move_timeout, "isolate": isolate}
    read_manifest(folder)  # Fail on a missing run before the lock would create its folder.
    with stored.run_folder(folder).held():
        manifest = read_manifest(folder)
        before = manifest.model_dump(include={name for name, new in changes.items() if new is None})
        options = Options.checked(games=games, jobs=jobs, scheduler=scheduler, **changes | before)
        plan = manifest.schedule
        planned = plan.deals * plan.players
        deals = stored.schedule_of(manifest).deals_for(options.asked("games") or planned)
        if deals < plan.deals:
            raise InputError(
                f"--games is {options.games:,}, but {folder} plans {planned:,} for each line-up. "
                "A run can only grow: give more, or leave --games out."
            )
        changes = {name: getattr(options, name) for name in changes}
        manifest = manifest.model_copy(
            update={**changes, "schedule": plan.model_copy(update={"deals": deals})}
        )
        with TemporaryDirectory(prefix="takamatsu-") as scratch:
            copies = Path(scratch, "copies") if manifest.store else None  # as in its league
            continue_run(partial(options.arena, copies), folder, manifest)
    return _results(manifest, Chunks(folder.absolute(), manifest))
