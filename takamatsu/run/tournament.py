"""Playing a tournament, and going on with one."""

import logging
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Failures, Match, StrategyError
from takamatsu.arena.tasks import Task, as_parquet
from takamatsu.errors import InputError, command
from takamatsu.render.progress import Progress
from takamatsu.render.words import counted
from takamatsu.rules import RulesSource, check_players
from takamatsu.run import stored
from takamatsu.run.driver import holding, is_begun, missing, play_missing, resumable
from takamatsu.run.options import FOUR, MAX_GAMES, Options, options, read_setting
from takamatsu.run.replay import check_entrants, saved_strikes
from takamatsu.store.chunks import Chunks
from takamatsu.store.manifest import Manifest, read_manifest, write_manifest
from takamatsu.strategies.entrants import Entrant
from takamatsu.strategies.field import sort_out
from takamatsu.strategies.lookup import StrategySource, resolve

if TYPE_CHECKING:
    from takamatsu.run.results import Run

log = logging.getLogger("takamatsu")

QUICK_BUILT_INS = ("random", "greedy", "heuristic")


def tournament(
    strategies: Iterable[StrategySource] = QUICK_BUILT_INS,
    *,
    players: int = FOUR,
    games: int = 2400,
    lineups: int | Literal["all"] = 100,
    gauntlet: bool = False,
    keep_moves: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    on_error: Literal["stop", "forfeit"] = "stop",
    move_timeout: float = 60.0,
    scheduler: str | None = None,
    isolate: bool = False,
    start: Any = None,
) -> "Run":
    """Play a round robin, in which every line-up plays each deal from every seat.

    Args:
        strategies: STRATEGY texts or paths, strategy classes, or instances of them; or a dict
            of those by label.
        players: 2 to 5.
        games: For each line-up, rounded up to whole deals.
        lineups: The most line-ups that play each deal, or "all".
        gauntlet: Play only the line-ups that have the first strategy.
        keep_moves: Keep a row for every move too.
        out: A new folder to save the run in. Without it, nothing is left on disk.
        seed: Fixes every game. By default a fresh one, which the result holds.
        jobs: Worker processes. By default one for each core.
        rules: A ruleset's path, or a dict with its keys. By default the standard one.
        set: Changes to the rules by dotted key, as in `{"scoring.target": 25}`.
        on_error: Whether a failing strategy stops the work, or forfeits its seat.
        move_timeout: The seconds that one move may take.
        scheduler: The address of a Dask cluster to play on.
        isolate: Give each plugin a process of its own.
        start: A `Game`, a record, or `"RECORD[:MOVE]"`: every game goes on from there, with
            its rules and players. Cards that are drawn stay, and each deal shuffles the rest.

    >>> run = takamatsu.tournament(["greedy", "random"], players=2, games=100, seed=1)
    >>> list(run.standings.name)
    ['greedy', 'random']
    """
    ruleset, seats, record = read_setting(rules, set, players, start)
    chosen = options(
        players=seats,
        games=games,
        lineups=MAX_GAMES if str(lineups) == "all" else lineups,
        seed=seed,
        jobs=jobs,
        on_error=on_error,
        move_timeout=move_timeout,
        scheduler=scheduler,
        isolate=isolate,
    )
    named = resolve(strategies)
    check_players(ruleset, chosen.players)
    folder = None if out is None else Path(out)
    if folder:
        _check_unused(folder)
    with chosen.arena() as arena:
        entrants, left_out = _admit(arena, named, chosen, gauntlet)
        match = chosen.match(ruleset, entrants, record, gauntlet=bool(gauntlet))
        deals = match.schedule.deals_for(chosen.games)
        manifest, chunks = begin_run(arena, match, deals, keep_moves, left_out, folder)
    return _results(manifest, chunks, match)


def _results(manifest: Manifest, chunks: Chunks, match: Match | None = None) -> "Run":
    from takamatsu.run.results import Run  # so late, since play need not wait for pandas

    return Run(manifest, chunks, match)


def begin_run(
    arena: Arena,
    match: Match,
    deals: int,
    keep_moves: bool,
    left_out: Mapping[str, str],
    folder: Path | None,
    advise: bool = True,
) -> tuple[Manifest, Chunks]:
    """Play a new run. With `advise`, an interruption tells how to resume it."""
    manifest = stored.manifest_of(match, deals, keep_moves, left_out).model_copy(
        update={"isolate": arena.isolate}
    )
    _announce(manifest, match)
    with holding(folder) if folder else nullcontext():
        if folder:
            _check_unused(folder)
            stored.save(folder, manifest, match)
        chunks = Chunks(folder and folder.absolute(), manifest.keep_moves)
        _play(arena, match, manifest.games, chunks, {}, folder if advise else None)
    return manifest, chunks


def continue_run(
    arena: Callable[[], AbstractContextManager[Arena]],
    folder: Path,
    manifest: Manifest,
    check: bool = True,
) -> int:
    """Play the games that a run lacks, and return their number. Hold its folder."""
    chunks = Chunks(folder.absolute(), manifest.keep_moves)
    if left := sum(map(len, missing(chunks, manifest.games))):
        match = stored.match_of(folder, manifest)
        stored.announce_edits(manifest)
        _announce(manifest, match)
        log.info("%s left to play.", counted(left, "game"))
        with arena() as workers:
            if check:
                check_entrants(workers, match, chunks)
            write_manifest(folder, manifest)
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
    arena: Arena, named: Sequence[Entrant], chosen: Options, gauntlet: bool
) -> tuple[Sequence[Entrant], dict[str, str]]:
    """Return the entrants that load, and why each of the others is left out."""
    field = sort_out(named, arena.try_loading(named))
    for entrant in named:
        if error := field.broken.get(entrant.label):
            is_needed = entrant.origin == "built-in" or (gauntlet and entrant is named[0])
            if chosen.on_error == "stop" or is_needed or not field.entrants:
                raise error
            log.warning("Left out: %s", error)
    return field.require_entrants(), field.skipped | {k: str(v) for k, v in field.broken.items()}


def _announce(manifest: Manifest, match: Match) -> None:
    plan = match.schedule
    if manifest.games > MAX_GAMES:
        raise InputError(
            f"That makes {manifest.games:,} games, and the limit is {MAX_GAMES:,}. "
            "Lower --games or --lineups."
        )
    lineups = counted(plan.lineups, "line-up")
    if plan.lineups < plan.all_lineups:
        lineups = f"{plan.lineups:,} of {plan.all_lineups:,} line-ups each (see --lineups)"
    games, deals = counted(manifest.games, "game"), counted(manifest.schedule.deals, "deal")
    log.info("Playing %s: %s, %s, seed %s.", games, deals, lineups, plan.seed)


def _check_unused(folder: Path) -> None:
    if is_begun(folder / "manifest.json"):
        raise InputError(
            f"{folder}: already holds a run, which is never overwritten. Name another folder, as "
            "you must to play an edited strategy, or continue it: "
            f"{command('resume', folder)}"
        )


def _play(
    arena: Arena, match: Match, games: int, chunks: Chunks, strikes: Failures, folder: Path | None
) -> None:
    task = Task(match, range(games), as_parquet, "moves" in chunks.kinds, failures=strikes)
    try:
        with (
            Progress(games) as bar,
            resumable(partial(command, "resume", folder)) if folder else nullcontext(),
        ):
            play_missing(arena, [(task, chunks)], bar, chunks.thinking)
    except StrategyError as error:
        error.folder = folder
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
    read_manifest(folder)  # The lock must not make a folder that was never there.
    with holding(folder):
        manifest = read_manifest(folder)
        before = manifest.model_dump(include={name for name, new in changes.items() if new is None})
        chosen = options(games=games, jobs=jobs, scheduler=scheduler, **changes | before)
        plan = manifest.schedule
        planned = plan.deals * plan.players
        deals = stored.schedule_of(manifest).deals_for(chosen.asked("games") or planned)
        if deals < plan.deals:
            raise InputError(
                f"--games is {chosen.games:,}, but {folder} plans {planned:,} for each line-up. "
                "A run can only grow: give more, or leave --games out."
            )
        changes = {name: getattr(chosen, name) for name in changes}
        manifest = manifest.model_copy(
            update={**changes, "schedule": plan.model_copy(update={"deals": deals})}
        )
        continue_run(chosen.arena, folder, manifest)
    return _results(manifest, Chunks(folder.absolute(), manifest.keep_moves))
