"""`league`: standings that last. Each call plays only the games that its entrants still lack."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from takamatsu.analysis.results import LeagueStandings
from takamatsu.arena.dispatch import Arena
from takamatsu.errors import InputError, command, quoted, suggest
from takamatsu.rules import RulesSource, check_players, load_rules
from takamatsu.run import stored
from takamatsu.run.driver import holding, is_begun, resumable
from takamatsu.run.league_results import games_by_entrant, standings
from takamatsu.run.options import Options, options, read_rules
from takamatsu.run.tournament import begin_run, continue_run
from takamatsu.seeds import derive
from takamatsu.store.league import League, read_league, run_folders, version_of, write_league
from takamatsu.store.manifest import read_manifest
from takamatsu.strategies.entrants import Entrant
from takamatsu.strategies.field import MAX_ENTRANTS, sort_out
from takamatsu.strategies.lookup import resolve

log = logging.getLogger("takamatsu")

_DEFAULTS = {"games": 1000, "move_timeout": 10.0}
_DEALS = 50  # in a run, so that its intervals rest on enough of them


def league(
    folder: Path,
    strategies: Sequence[str],
    remove: Sequence[str],
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    **given: Any,
) -> LeagueStandings:
    """Make or update a league. Keywords are those of `Options`."""
    named = resolve(strategies) if strategies else []
    if not is_begun(folder / "league.json") and not named:
        raise InputError(f"{folder}: is no league yet. Name its entrants after it.")
    _settings(folder, rules, set, given, quiet=False)  # Bad input must not leave a folder behind.
    with holding(folder), resumable(partial(command, "league", folder)):
        before, state = _settings(folder, rules, set, given, quiet=True)
        chosen = options(
            **given | state.model_dump(include={"players", "seed", *_DEFAULTS, "isolate"}),
            on_error="forfeit",
        )
        with chosen.arena() as arena:
            state = _enter(arena, folder, state, named, remove)
            write_league(folder, state)
            played = _finish_runs(arena, folder, state)
            played += _play_what_is_lacking(
                arena, chosen, folder, state, before is not None and state.games > before.games
            )
    return standings(folder, state, played)


def _settings(
    folder: Path,
    rules: RulesSource,
    changes: Mapping[str, Any] | None,
    given: dict[str, Any],
    quiet: bool,
) -> tuple[League | None, League]:
    """Return the league as it is stored, if it is, and with the options of this call."""
    before = read_league(folder) if (folder / "league.json").exists() else None
    kept = (
        before.model_dump(include={"players", "seed", *_DEFAULTS, "isolate"})
        if before
        else _DEFAULTS
    )
    chosen = options(**kept | {name: value for name, value in given.items() if value is not False})
    source = before.rules if before and rules is None else rules
    ruleset = (load_rules if quiet else read_rules)(source, changes)
    check_players(ruleset, chosen.players)
    settings = chosen.model_dump(include={"players", "seed", *_DEFAULTS, "isolate"})
    state = League(**settings, rules=ruleset.for_players(chosen.players))
    if before is None:
        return None, state
    for name, was, now in (
        ("--players", before.players, state.players),
        ("--seed", before.seed, state.seed),
        ("rules", before.rules.of_play(), state.rules.of_play()),
    ):
        if was != now:
            raise InputError(
                f"{folder}: was begun with other {name}. Leave that out, or name a new folder."
            )
    return before, before.model_copy(update=settings)


def _enter(
    arena: Arena, folder: Path, state: League, named: Sequence[Entrant], remove: Sequence[str]
) -> League:
    """Take in new entrants and new versions, and let go of those that are withdrawn."""
    entrants, removed, left_out = (
        {e.label: e for e in state.entrants},
        dict(state.removed),
        dict(state.left_out),
    )
    origins = {e.label: str(Path(e.target).parent.resolve()) for e in named if e.from_folder}
    # What was in a folder that is named again is in it still, or is withdrawn.
    for name, origin in state.folders.items():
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
        state.folders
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


def _finish_runs(arena: Arena, folder: Path, state: League) -> int:
    """Finish the runs that were cut short, unless one of their entrants has gone since."""
    current, played = {*map(version_of, state.entrants)}, 0
    for run in run_folders(folder):
        manifest = read_manifest(run)
        if current.issuperset(map(version_of, manifest.entrants)):
            with holding(run):
                played += continue_run(lambda: nullcontext(arena), run, manifest, check=False)
    return played


def _play_what_is_lacking(
    arena: Arena, chosen: Options, folder: Path, state: League, wants_more: bool
) -> int:
    """Give a run to each entrant with too few games, or one run to all if many have."""
    if len(state.entrants) < 2:
        log.warning("A league needs two entrants before it can play.")
        return 0
    entrants, played = list[Entrant](), 0
    for _ in state.entrants:
        games = games_by_entrant(folder, state)
        # Others' withdrawals cost an entrant games too, but are made up for only beyond half.
        lacking = [
            name
            for name, count in games.items()
            if count < state.games * (0.9 if wants_more else 0.5)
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
        number = len(run_folders(folder)) + 1
        lineups = max(1, round(total / state.players / _DEALS))
        match = chosen.match(
            state.rules,
            order,
            seed=derive(state.seed, "run", number),
            gauntlet=not everyone,
            most_lineups=lineups,
        )
        run = folder / "runs" / f"{number:04}"
        shutil.rmtree(run, ignore_errors=True)  # A kill may have left it, with no game in it yet.
        deals = -int(-total // match.schedule.games_per_deal)
        played += begin_run(arena, match, deals, False, {}, run, advise=False)[0].games
    return played
