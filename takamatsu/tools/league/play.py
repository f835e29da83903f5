"""Playing the games that a league lacks."""

import logging
from contextlib import nullcontext
from math import ceil
from pathlib import Path

from takamatsu.arena import stored
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.options import Options
from takamatsu.arena.schedule import Schedule
from takamatsu.errors import command
from takamatsu.pages.words import counted
from takamatsu.plugins.entrants import Entrant
from takamatsu.seeds import derive
from takamatsu.store.manifest import StoredEntrant
from takamatsu.tools.league.file import STORE, League, version_of
from takamatsu.tools.league.round_robin import RoundRobin
from takamatsu.tools.league.runs import next_run_number, open_runs, run_path
from takamatsu.tools.tournament.tournament import begin_run, continue_run

log = logging.getLogger("takamatsu")

_DEALS = 50  # in a run, so that its intervals rest on enough of them


def finish_runs(arena: Arena, folder: Path, league: League) -> int:
    """Finish the league's interrupted runs, and return the number of games played.

    A run with an entrant that has since left or changed is skipped, with a warning.
    """
    for number in range(1, next_run_number(folder)):
        if not ((path := run_path(folder, number)) / "manifest.json").exists():
            log.warning("%s has no manifest.json, so its games are left out. Restore it.", path)
    played = 0
    for run in open_runs(folder, league):
        manifest = run.saved.manifest
        if len(run.members) < 2 or not run.gaps:
            continue
        if run.members == set(manifest.labels):
            manifest = manifest.model_copy(update={"move_timeout": league.move_timeout})
            with stored.run_folder(run.path).held():
                played += continue_run(lambda: nullcontext(arena), run.path, manifest, check=False)
        else:
            log.warning(
                "%s lacks %s. Playing them runs an entrant that has left or changed. To do so: %s",
                run.path,
                counted(sum(map(len, run.gaps)), "game"),
                command("resume", run.path),
            )
    return played


def play_new_runs(
    arena: Arena, options: Options, folder: Path, league: League, in_full: bool
) -> int:
    """Play the runs that `RoundRobin.plan` asks for, and return how many games that took."""
    if len(league.entrants) < 2:
        log.warning("A league needs two entrants before it can play.")
    plan = RoundRobin(league, open_runs(folder, league)).plan(in_full)
    entrants = {e.label: _with_files(folder, e) for e in league.entrants} if plan else {}
    played = 0
    for run in plan:
        number = next_run_number(folder)
        schedule = Schedule(league.players, len(run.names), 0, gauntlet=run.is_gauntlet)
        tables = run.repeats * schedule.all_lineups
        match = options.match(
            league.rules,
            [entrants[name] for name in run.names],
            seed=derive(league.seed, "run", number),
            gauntlet=run.is_gauntlet,
            most_lineups=max(1, round(tables / _DEALS)),
        )
        deals = ceil(tables / match.schedule.lineups)
        path = run_path(folder, number)
        manifest, _ = begin_run(
            arena, match, deals, False, {}, path, advise=False, store=folder / STORE
        )
        played += manifest.games
    return played


def _with_files(folder: Path, entrant: StoredEntrant) -> Entrant:
    own_folder = folder / "entrants" / version_of(entrant)  # where 0.1 kept them
    if own_folder.is_dir():
        return stored.entrant_from(own_folder, entrant)
    return stored.entrant_from_store(folder / STORE, entrant)
