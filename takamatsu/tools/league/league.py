"""`league`: standings that last. Each call plays only the games that its entrants still lack."""

import logging
import os
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from takamatsu.arena import stored
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.driver import missing
from takamatsu.arena.options import Options, warned
from takamatsu.arena.work_folder import WorkFolder, resumable
from takamatsu.errors import InputError, command, quoted, suggest
from takamatsu.pages.words import counted
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.field import MAX_ENTRANTS, sort_out
from takamatsu.plugins.lookup import resolve
from takamatsu.rules import check_players, load_rules
from takamatsu.seeds import derive
from takamatsu.store.chunks import Chunks
from takamatsu.store.manifest import read_manifest
from takamatsu.tools.league.file import (
    League,
    next_run_number,
    read_league,
    run_path,
    version_of,
    write_league,
)
from takamatsu.tools.league.result import LeagueStandings
from takamatsu.tools.league.standings import games_by_entrant, standings
from takamatsu.tools.tournament.tournament import begin_run, continue_run

log = logging.getLogger("takamatsu")

_DEFAULTS = {"games": 1000, "move_timeout": 10.0}
_KEPT = {"players", "seed", "games", "move_timeout", "isolate"}  # from one call to the next
_DEALS = 50  # in a run, so that its intervals rest on enough of them


def league(
    path: Path, strategies: Sequence[str], remove: Sequence[str], **given: Any
) -> LeagueStandings:
    """Make or update a league. Keywords are those of `Options`."""
    named = resolve(strategies) if strategies else []
    folder = WorkFolder(path, "league.json", unmarked=r"entrants/[0-9a-f]{24}/.*")
    if not folder.is_begun() and not named:
        raise InputError(f"{path}: is no league yet. Name its entrants after it.")
    warned(_settings(folder, given).rules)  # Bad input must not leave a folder behind.
    with folder.held():
        state = _settings(folder, given)
        options = Options.checked(**given | state.model_dump(include=_KEPT), on_error="forfeit")
        with options.arena() as arena:
            state = _enter(arena, path, state, named, remove)
            write_league(path, state)
            with resumable(partial(command, "league", path, games=given.get("games"))):
                played = _finish_runs(arena, path, state)
                played += _play_what_is_lacking(arena, options, path, state, "games" in given)
    return standings(path, state, played)


def _settings(folder: WorkFolder, given: dict[str, Any]) -> League:
    """Return the league as it is stored, or a new one, with the options of this call."""
    before = read_league(folder.path) if folder.is_begun() else None
    kept = before.model_dump(include=_KEPT) | {"rules": before.rules} if before else _DEFAULTS
    options = Options.checked(**kept | given)
    ruleset = load_rules(options.rules, options.set)
    check_players(ruleset, options.players)
    settings = options.model_dump(include=_KEPT)
    state = League(**settings, rules=ruleset.for_players(options.players))
    if before is None:
        return state
    stored, asked = (
        {"players": one.players, "seed": one.seed, "rules": one.rules.of_play()}
        for one in (before, state)
    )
    folder.check_same(stored, asked)
    return before.model_copy(update=settings)


def _enter(
    arena: Arena, folder: Path, state: League, named: Sequence[Entrant], remove: Sequence[str]
) -> League:
    """Take in new entrants and new versions, and let go of those that are withdrawn."""
    entrants, removed, left_out = (
        {e.label: e for e in state.entrants},
        dict(state.removed),
        dict(state.left_out),
    )
    origins = {e.label: _origin(folder, e) for e in named if e.from_folder}
    folders = _folders_after_moves(folder, state, named)
    # Withdraw the entrants whose files have left a folder that is named again.
    for name, origin in folders.items():
        if origin in origins.values() and name not in origins:
            left_out.pop(name, None)
            if entrants.pop(name, None):
                log.warning("%s is no longer in its folder, and leaves the standings.", name)
    field = sort_out(named, arena.try_loading(named))
    for name, error in field.broken.items():
        log.warning("Left out: %s", error)
        entrants.pop(name, None)
    left_out |= field.skipped | {name: str(error) for name, error in field.broken.items()}
    for entrant in field.entrants:
        version = version_of(description := stored.description_of(entrant))
        left_out.pop(entrant.label, None)
        if not (entrant.from_folder and removed.get(entrant.label) == version):
            stored.save_files(folder / "entrants" / version, entrant)
            entrants[entrant.label] = description
            removed.pop(entrant.label, None)
    for name in remove:
        if name not in {*entrants, *left_out, *removed}:
            raise InputError(
                f"--remove: {quoted(name)} is not in the league. {suggest(name, entrants)}"
            )
        left_out.pop(name, None)
        if name in entrants:
            removed[name] = version_of(entrants.pop(name))
    if len(entrants) > MAX_ENTRANTS:
        raise InputError(f"A league has at most {MAX_ENTRANTS} entrants. Remove some.")
    found_in = (
        folders
        | origins
        | {file: origin for e in named for file in e.passed_over for origin in [origins[e.label]]}
    )
    update = {
        "entrants": tuple(entrants.values()),
        "removed": removed,
        "left_out": left_out,
        "folders": found_in,
    }
    return state.model_copy(update=update)


def _relative(league: Path, path: Path) -> str:
    """Return a path as seen from the league's folder, so that the two can move together."""
    try:
        return Path(os.path.relpath(path.resolve(), league.resolve())).as_posix()
    except ValueError:  # On Windows, it is on another drive.
        return str(path.resolve())


def _origin(league: Path, entrant: Entrant) -> str:
    return _relative(league, Path(entrant.target).parent)


def _folders_after_moves(league: Path, state: League, named: Sequence[Entrant]) -> dict[str, str]:
    """Return the folder in which each name was found, or the one that it has since become.

    A folder that is gone has become a named one if that holds half of its entrants, unchanged.
    """
    now = {
        (e.label, str(stored.description_of(e).files)): _origin(league, e)
        for e in named
        if e.from_folder
    }
    current = {}
    for origin in set(state.folders.values()):
        members = [e for e in state.entrants if state.folders.get(e.label) == origin]
        found = Counter(now[key] for e in members if (key := (e.label, str(e.files))) in now)
        current[origin] = _relative(league, league.resolve() / origin)
        for other, count in found.most_common(1):
            if 2 * count >= len(members) and not (league.resolve() / origin).exists():
                current[origin] = other
    return {name: current[origin] for name, origin in state.folders.items()}


def _finish_runs(arena: Arena, folder: Path, state: League) -> int:
    """Play the games that the runs lack, and name those that cannot be played."""
    current, played = {*map(version_of, state.entrants)}, 0
    for number in range(1, next_run_number(folder)):
        run = run_path(folder, number)
        if not (run / "manifest.json").exists():
            log.warning("%s has no manifest.json, so its games are left out. Restore it.", run)
            continue
        manifest = read_manifest(run)
        staying = sum(version_of(entrant) in current for entrant in manifest.entrants)
        if staying == len(manifest.entrants):
            with stored.run_folder(run).held():
                played += continue_run(lambda: nullcontext(arena), run, manifest, check=False)
        elif staying > 1 and (
            gaps := missing(Chunks(run, manifest.keep_moves).held(), manifest.games)
        ):
            log.warning(
                "%s lacks %s. Playing them runs an entrant that has left. To do so: %s",
                run,
                counted(sum(map(len, gaps)), "game"),
                command("resume", run),
            )
    return played


def _play_what_is_lacking(
    arena: Arena, options: Options, folder: Path, state: League, games_were_asked: bool
) -> int:
    """Give a run to each entrant with too few games, or one run to all if many have."""
    if len(state.entrants) < 2:
        log.warning("A league needs two entrants before it can play.")
        return 0
    entrants, played = list[Entrant](), 0
    for _ in state.entrants:
        games = games_by_entrant(folder, state)
        # An entrant loses games when others leave. Without --games, it may lose half of them.
        lacking = [
            name
            for name, count in games.items()
            if count < state.games * (0.9 if games_were_asked else 0.5)
        ]
        if not lacking:
            break
        entrants = entrants or [
            stored.entrant_from(folder / "entrants" / version_of(e), e) for e in state.entrants
        ]
        needed, everyone = (
            state.games - min(games.values()),
            len(lacking) * state.players > len(entrants),
        )
        first = min(games, key=games.__getitem__)
        order = (
            entrants if everyone else sorted(entrants, key=lambda entrant: entrant.label != first)
        )
        total = needed * max(1, len(entrants) / state.players) if everyone else needed
        number = next_run_number(folder)
        lineups = max(1, round(total / state.players / _DEALS))
        match = options.match(
            state.rules,
            order,
            seed=derive(state.seed, "run", number),
            gauntlet=not everyone,
            most_lineups=lineups,
        )
        run = run_path(folder, number)
        deals = -int(-total // match.schedule.games_per_deal)
        played += begin_run(arena, match, deals, False, {}, run, advise=False)[0].games
    return played
