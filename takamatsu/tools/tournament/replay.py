"""Playing a saved game again, and making sure that it is the same game."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import zip_longest
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from takamatsu.arena import stored
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Failure, Failures, Match, StrategyError
from takamatsu.arena.strikes import STRIKES
from takamatsu.arena.tasks import Task, as_rows_and_record
from takamatsu.columns import decode
from takamatsu.errors import InputError, RunError, command, quoted
from takamatsu.files import read_json
from takamatsu.plugins.lookup import resolve_one
from takamatsu.rules import Rules, load_rules
from takamatsu.store.chunks import Chunks, games_between
from takamatsu.store.manifest import Manifest, read_manifest

log = logging.getLogger("takamatsu")

Rows = list[dict[str, Any]]


def saved_rows(chunks: Chunks, game: int) -> Rows:
    tables = chunks.tables("games", game)
    return [row for table in tables for row in games_between(table, game, game + 1).to_pylist()]


def _forfeits(match: Match, rows: Rows) -> Failures:
    entrants = {entrant.label: number for number, entrant in enumerate(match.entrants)}
    return {
        (r["game"], r["seat"]): Failure(
            r["game"], r["seat"], r["forfeit_move"], entrants[r["strategy"]], r["forfeit"]
        )
        for r in rows
        if r["forfeit"]
    }


def play_again(
    arena: Arena, match: Match, games: dict[int, Rows]
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each game's number and record. One that has saved rows must end as they say."""
    tasks = []
    for game, rows in games.items():
        # A saved forfeit is repeated as it was, without asking the strategy to fail again.
        strict = replace(match, on_error="stop") if rows else match
        task = Task(strict, range(game, game + 1), as_rows_and_record, keep_moves=True)
        tasks.append(replace(task, quiet=True, failures=_forfeits(match, rows)))
    for _, chunk in arena.play(tasks):
        encoded, record = chunk.result
        rows = games[chunk.games.start]
        if rows and decode(encoded).to_pylist() != rows:
            seated = ", ".join(dict.fromkeys(row["strategy"] for row in rows))
            raise RunError(
                f"Game {chunk.games.start} does not come out as it was saved. Among {seated}, one "
                "reads a data file or module that has changed, or does not repeat its games. "
                "Restore what changed, or try takamatsu-sim check. The saved results still load."
            )
        yield chunk.games.start, record


def check_entrants(arena: Arena, match: Match, chunks: Chunks) -> None:
    """Play one saved game of each entrant again, where possible one that it finished itself."""
    games: dict[str, int] = {}
    for table in chunks.tables("games"):
        seats = table.select(["game", "strategy", "forfeit"]).to_pandas()
        firsts = seats[seats.forfeit.isna()].drop_duplicates("strategy")
        games = dict(zip(firsts.strategy, firsts.game.tolist())) | games
        if len(games) == len(match.entrants):
            break
    list(play_again(arena, match, {game: saved_rows(chunks, game) for game in games.values()}))


def saved_strikes(match: Match, chunks: Chunks) -> Failures:
    """The first few timeouts and crashes of each entrant, so that one that is out stays out."""
    strikes: Failures = {}
    for table in chunks.tables("games") if match.on_error == "forfeit" else ():
        if table["forfeit"].null_count < len(table):
            rows = table.to_pandas().query("forfeit in ['crash', 'timeout']")
            first = rows.groupby("strategy", observed=True).head(STRIKES)
            found = _forfeits(match, first.astype({"forfeit_move": int}).to_dict("records"))
            counts = Counter(strike.entrant for strike in strikes.values())
            strikes |= {
                key: strike for key, strike in found.items() if counts[strike.entrant] < STRIKES
            }
    return strikes


def check_game(manifest: Manifest, game: int) -> None:
    if not isinstance(game, Integral) or not 0 <= game < manifest.games:
        raise InputError(f"The run has no game {quoted(game)}. Give 0 to {manifest.games - 1}.")


def replay_game(
    match: Match, game: int, rows: Rows, folder: Path | None, isolate: bool = False
) -> dict[str, Any]:
    return _record(Arena(jobs=1, isolate=isolate), match, game, rows, folder)


def debug_game(match: Match, game: int, folder: Path) -> dict[str, Any]:
    """Play a game in this process, with the plugins as they are now and no time limit."""
    entrants = [
        replace(
            resolve_one(Path(entrant.target)),
            label=entrant.label,
            class_name=entrant.class_name,
            arguments=entrant.arguments,
        )
        if entrant.origin == "file" and Path(entrant.target).is_file()
        else entrant
        for entrant in match.entrants
    ]
    match = replace(match, entrants=tuple(entrants), on_error="stop")
    return _record(Arena(in_process=True), match, game, [], folder)


def _announce_difference(match: Match, game: int, rows: Rows, record: dict[str, Any]) -> None:
    """Say where a game that was played with the current sources leaves the saved one."""
    try:
        saved = replay_game(match, game, rows, None)["moves"] if rows else record["moves"]
    except RunError as error:
        log.warning("This may not be the saved game. %s", error)
        return
    for move, (then, now) in enumerate(zip_longest(saved, record["moves"])):
        if then != now:
            log.warning(
                "This is not the saved game: the plugins now play otherwise at move %s.", move
            )
            return


def _record(
    arena: Arena, match: Match, game: int, rows: Rows, folder: Path | None
) -> dict[str, Any]:
    try:
        with arena:
            ((_, record),) = play_again(arena, match, {game: rows})
    except StrategyError as error:
        error.folder = folder
        raise
    if any(row["forfeit"] for row in rows):  # The moves alone no longer say who won.
        del record["wins"]
    return record


def find_game(path: Path, game: int | None, debug: bool) -> tuple[dict[str, Any], list[str], Rules]:
    """The record of a run's game or of a file, the name at each seat, and the rules."""
    if path.suffix == ".json" or path.is_file():
        from takamatsu.game.game import Game  # which takes numba

        record = Game.from_record(path).record()
        names = [f"player {seat + 1}" for seat in range(record["players"])]
        if given := read_json(path).get("names"):
            names = record["names"] = given
        return record, names, load_rules(record["rules"])
    manifest = read_manifest(path)
    if game is None:
        raise InputError(f"GAME is missing. Give its number, as in: {command('replay', path, 0)}")
    check_game(manifest, game)
    match = stored.match_of(path, manifest)
    rows = saved_rows(Chunks(path, manifest.keep_moves), game)
    if debug:
        record = debug_game(match, game, path)
        _announce_difference(match, game, rows, record)
        rows = []
    else:
        stored.announce_edits(manifest)
        record = replay_game(match, game, rows, path, manifest.isolate)
    for row in rows:
        if row["forfeit"]:
            log.warning(
                "%s forfeited at move %s (%s), and random finished its seat. It is placed last.",
                *(row[key] for key in ("strategy", "forfeit_move", "forfeit")),
            )
    seating = match.schedule.seating(np.array([game]))[2][0]
    return record, [manifest.labels[entrant] for entrant in seating], manifest.rules
