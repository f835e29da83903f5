"""Playing a tournament, and going on with one."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Literal

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Failures, Match, Order, StrategyError
from takamatsu.errors import InputError, RunError, command
from takamatsu.render.progress import Progress
from takamatsu.render.words import counted
from takamatsu.rules import RulesSource, check_players, load_rules
from takamatsu.run import stored
from takamatsu.run.finishing import as_parquet
from takamatsu.run.options import MAX_GAMES, Options, options
from takamatsu.run.replaying import check_entrants, saved_strikes
from takamatsu.run.results import Run
from takamatsu.store.chunks import Chunks, gaps
from takamatsu.store.folder import check_unused, holding
from takamatsu.store.manifest import Manifest, read_manifest, write_manifest
from takamatsu.strategies.entrants import Entrant
from takamatsu.strategies.resolving import StrategySource, resolve

log = logging.getLogger("takamatsu")

QUICK_BUILT_INS = ("random", "greedy", "heuristic")


def tournament(
    strategies: Iterable[StrategySource] = QUICK_BUILT_INS,
    *,
    players: int = 4,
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
) -> Run:
    """Play a round robin. Keywords are the command's options; without `out`, nothing is saved."""
    chosen = options(
        players=players,
        games=games,
        lineups=MAX_GAMES if lineups == "all" else lineups,
        seed=seed,
        jobs=jobs,
        on_error=on_error,
        move_timeout=move_timeout,
        scheduler=scheduler,
    )
    ruleset, named = load_rules(rules, set), resolve(strategies)
    check_players(ruleset, chosen.players)
    folder = None if out is None else Path(out)
    if folder:
        check_unused(folder)
    with chosen.arena() as arena, ExitStack() as lock:
        entrants, left_out = _admit(arena, named, chosen, gauntlet)
        match = chosen.match(ruleset, entrants, gauntlet=bool(gauntlet))
        deals = match.schedule.deals_for(chosen.games)
        manifest = stored.manifest_of(match, deals, keep_moves, left_out)
        _announce(manifest, match)
        if folder:
            lock.enter_context(holding(folder))
            check_unused(folder)
            stored.save(folder, manifest, match)
        chunks = Chunks(folder and folder.absolute(), manifest.keep_moves)
        _play(arena, match, chunks, [range(manifest.games)], {}, folder)
    return Run(manifest, chunks, match)


def _admit(
    arena: Arena, named: Sequence[Entrant], chosen: Options, gauntlet: bool
) -> tuple[Sequence[Entrant], dict[str, str]]:
    """The entrants that load, and under `forfeit` why each of the others does not."""
    if chosen.on_error == "stop":
        return arena.load(named), {}
    results = arena.try_loading(named)
    entrants = [result for result in results if isinstance(result, Entrant)]
    failed = [(e, result) for e, result in zip(named, results) if isinstance(result, InputError)]
    for entrant, error in failed:
        if entrant.origin == "built-in" or not entrants or (gauntlet and entrant is named[0]):
            raise error
        log.warning("Left out: %s", error)
    return entrants or arena.load(named), {entrant.label: str(error) for entrant, error in failed}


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


def _play(
    arena: Arena,
    match: Match,
    chunks: Chunks,
    missing: list[range],
    strikes: Failures,
    folder: Path | None,
) -> None:
    keep_moves = "moves" in chunks.kinds
    orders = [Order(match, games, as_parquet, keep_moves, failures=strikes) for games in missing]
    try:
        with Progress(sum(map(len, missing))) as progress:
            for _, chunk in arena.play(orders):
                chunks.add(chunk.games, chunk.result)
                progress.advance(len(chunk.games), chunk.seconds)
    except StrategyError as error:
        if folder:
            error.folder = folder
            onward = command("resume", folder, on_error="forfeit")
            error.add_note(f"What was played is saved. To go on with forfeits: {onward}")
        raise
    except (KeyboardInterrupt, RunError, InputError) as error:
        if folder:
            error.add_note(f"What was played is saved. To go on: {command('resume', folder)}")
        raise


def resume(folder: Path, **given: Any) -> Run:
    """Finish a run, or extend it to `games` for each line-up. Keywords are those of `Options`."""
    read_manifest(folder)  # The lock must not make a folder that was never there.
    with holding(folder):
        manifest = read_manifest(folder)
        before = {"on_error": manifest.on_error, "move_timeout": manifest.move_timeout}
        chosen = options(**before | given)
        plan = manifest.schedule
        planned = plan.deals * plan.players
        deals = stored.schedule_of(manifest).deals_for(chosen.asked("games") or planned)
        if deals < plan.deals:
            raise InputError(
                f"--games is {chosen.games:,}, but {folder} plans {planned:,} for each line-up. "
                "A run can only grow: give more, or leave --games out."
            )
        changes = {name: getattr(chosen, name) for name in before}
        manifest = manifest.model_copy(
            update={**changes, "schedule": plan.model_copy(update={"deals": deals})}
        )
        chunks = Chunks(folder.absolute(), manifest.keep_moves)
        if missing := gaps(chunks.tidy(), manifest.games):
            match = stored.match_of(folder, manifest)
            stored.announce_edits(match)
            _announce(manifest, match)
            log.info("%s left to play.", counted(sum(map(len, missing)), "game"))
            with chosen.arena() as arena:
                check_entrants(arena, match, chunks)
                write_manifest(folder, manifest)
                _play(arena, match, chunks, missing, saved_strikes(match, chunks), folder)
    return Run(manifest, chunks)
