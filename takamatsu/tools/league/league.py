"""`league` creates or updates a league, and plays only the games that the standings lack."""

import logging
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from datetime import datetime
from functools import partial
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Unpack

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.schedule import Schedule
from takamatsu.errors import InputError, command
from takamatsu.pages.words import counted
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.lookup import StrategySource, as_list
from takamatsu.rules import check_players, load_rules, notice, title
from takamatsu.seeds import derive
from takamatsu.store.runs import StoredEntrant
from takamatsu.tools.league.file import STORE, League, read_league, version_of, write_league
from takamatsu.tools.league.page import LeagueStandings, overview, page
from takamatsu.tools.league.roster import update_roster
from takamatsu.tools.league.round_robin import (
    RoundRobin,
    next_run_number,
    open_runs,
    run_path,
    with_found_files,
)
from takamatsu.tools.league.standings import (
    latest_changes,
    ratings_over_time,
    read_history,
    record_update,
    standings_of,
)
from takamatsu.tools.league.submissions import Submission, Unpacker, collect
from takamatsu.tools.tournament.tournament import begin_run, continue_run
from takamatsu.work import stored
from takamatsu.work.options import Options, RunOptions, documents_run_options, warned
from takamatsu.work.work_folder import WorkFolder, resumable

log = logging.getLogger("takamatsu")

_COPIES = "copies"
_DEFAULTS = {"games": 1000, "move_timeout": 10.0}
_KEPT = {"players", "seed", "games", "move_timeout", "isolate"}  # from one call to the next

_DEALS = 50  # in a run, so that its intervals rest on enough of them


@documents_run_options
def league(
    path: str | os.PathLike[str],
    strategies: Iterable[StrategySource] = (),
    *,
    remove: Iterable[str] = (),
    players: int | None = None,
    games: int | None = None,
    **given: Unpack[RunOptions],
) -> LeagueStandings:
    """Make or update a league, and write its page as `index.html` in its folder.

    Options that are left out stay as they were, except `jobs` and `scheduler`. In a league a bot
    that fails always forfeits, and the move timeout is 10 seconds by default.

    Args:
        path: The league's folder.
        strategies: STRATEGY texts, and paths of plugins, folders or archives; or a dict of
            strategies by label.
        remove: The names of entrants to withdraw.
        players: 2 to 5. By default 4.
        games: For each entrant. By default 1,000.
        **given

    >>> cup = takamatsu.league("cup", ["greedy", "random"], players=2, games=40, seed=1)
    >>> [(row["rank"], row["name"]) for row in cup.strategies]
    [(1, 'greedy'), (2, 'random')]
    """
    everything = {"players": players, "games": games, **given}
    asked = {name: value for name, value in everything.items() if value is not None}
    if asked.pop("on_error", "forfeit") != "forfeit":
        raise InputError("In a league, a bot that fails always forfeits. Leave on_error out.")
    # The files of entrants are stored before league.json; 0.1 stored them under entrants/.
    unmarked = rf"{STORE}/[0-9a-f]{{64}}|entrants/[0-9a-f]{{24}}/.*|{_COPIES}/.*"
    folder = WorkFolder(Path(path), "league.json", unmarked)
    with TemporaryDirectory(prefix="takamatsu-archives-") as scratch:
        submissions = collect(strategies, Unpacker(Path(scratch)))
        if not folder.is_begun() and not submissions:
            raise InputError(f"{path}: is no league yet. Name its entrants after it.")
        warned(_with_options(folder, asked).rules)  # Bad input must not leave a folder behind.
        with folder.held():
            result = _update(folder, submissions, as_list(remove), asked)
            result.set_page(f"League: {folder.path.resolve().name}", page(result), overview(result))
            result.report(folder.path / "index.html")
    return result


def _with_options(folder: WorkFolder, asked: dict[str, Any]) -> League:
    """Return the `League` stored in `folder`, or a new one, with the options in `asked` applied.

    Raise an InputError if they would change a stored league's players, seed or rules.
    """
    before = read_league(folder.path) if folder.is_begun() else None
    kept = before.model_dump(include=_KEPT) | {"rules": before.rules} if before else _DEFAULTS
    options = Options.checked(**kept | asked)
    ruleset = load_rules(options.rules, options.set)
    check_players(ruleset, options.players)
    settings = options.model_dump(include=_KEPT)
    now = League(**settings, rules=ruleset.for_players(options.players))
    if before is None:
        return now
    folder.check_same(_fixed_options(before), _fixed_options(now))
    return before.model_copy(update=settings)


def _fixed_options(state: League) -> dict[str, Any]:
    return {"players": state.players, "seed": state.seed, "rules": state.rules.of_play()}


def _update(
    folder: WorkFolder,
    submissions: Sequence[Submission],
    remove: Sequence[str],
    asked: dict[str, Any],
) -> LeagueStandings:
    """Update the league in `folder`, play its missing games, and return its standings.

    `submissions` enter, the entrants named in `remove` leave, and `asked` has the user's options.
    """
    path = folder.path
    state = _with_options(folder, asked)
    if folder.is_begun() and not read_history(path):
        _begin_history(path)
    options = Options.checked(**asked | state.model_dump(include=_KEPT), on_error="forfeit")
    state = with_found_files(state, open_runs(path, state))
    with _folder_for_copies(path) as copies, options.arena(copies) as arena:
        state = update_roster(arena, path, state, submissions, remove)
        write_league(path, state)
        with resumable(partial(command, "league", path, games=asked.get("games"))):
            played = finish_runs(arena, path, state)
            played += play_new_runs(arena, options, path, state, in_full="games" in asked)
    standings = standings_of(state, RoundRobin(state, open_runs(path, state)))
    record_update(path, state, standings.strategies, datetime.now())
    updates = read_history(path)
    return LeagueStandings(
        **vars(standings),
        played=played,
        players=state.players,
        seed=state.seed,
        move_timeout=state.move_timeout,
        rules=title(state.rules),
        notice=notice(state.rules),
        updated=updates[-1].date.isoformat(),
        left_out=[{"name": name, "reason": why} for name, why in state.left_out.items()],
        changes=latest_changes(updates),
        history=ratings_over_time(updates),
    )


@contextmanager
def _folder_for_copies(league: Path) -> Iterator[Path]:
    """Yield the path for temporary copies of the bots' files, within the league's folder.

    Whatever is there is deleted before and afterwards.
    """
    copies = league.absolute() / _COPIES
    shutil.rmtree(copies, ignore_errors=True)
    try:
        yield copies
    finally:
        shutil.rmtree(copies, ignore_errors=True)


def _begin_history(path: Path) -> None:
    """Save a league's current standings as the first entry of its history, if no games are missing.

    This is for a league that was made by takamatsu 0.1, which kept no history.
    """
    state = read_league(path)
    round_robin = RoundRobin(state, open_runs(path, state))
    if round_robin.runs and not round_robin.runs[-1].gaps and not round_robin.plan(in_full=False):
        date = datetime.fromtimestamp((path / "league.json").stat().st_mtime)
        record_update(path, state, standings_of(state, round_robin).strategies, date)


def finish_runs(arena: Arena, folder: Path, league: League) -> int:
    """Finish the league's interrupted runs, and return the number of games played.

    A run with an entrant that has since left or changed is skipped. A warning is logged if two or
    more of its entrants still count.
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
    """Play new tournaments until each entrant has enough games. Return the number of games played.

    Unless `in_full` is set, nothing is played while every group of line-ups has at least half of
    its wanted games; see `RoundRobin`.
    """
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
