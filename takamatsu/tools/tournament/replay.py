"""This module gets a saved game back, from its stored moves or by playing it again."""

import logging
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import STRIKES, Failure, Failures, Match, StrategyError
from takamatsu.arena.tasks import Task, as_rows_and_record
from takamatsu.columns import decode
from takamatsu.errors import InputError, RunError, command, one_line, quoted
from takamatsu.pages.words import counted
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.lookup import resolve_one
from takamatsu.store.runs import Chunks, Manifest, games_between

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

log = logging.getLogger("takamatsu")

Rows = list[dict[str, Any]]
_IN_PYTHON = ("file", "module", "object")


class _ReplayMismatch(RunError):
    """Raised when a saved game was played again, and its result differs from the saved one."""


def saved_rows(chunks: Chunks, game: int) -> Rows:
    """Return the saved rows of one game, one for each seat, or none if it is not saved."""
    tables = chunks.tables("games", game)
    return [row for table in tables for row in games_between(table, game, game + 1).to_pylist()]


def forfeits_of(match: Match, rows: Rows) -> Failures:
    """Return the forfeits that these saved rows record, by game and seat."""
    entrants = {entrant.label: number for number, entrant in enumerate(match.entrants)}
    return {
        (r["game"], r["seat"]): Failure(
            r["game"], r["seat"], r["forfeit_move"], entrants[r["strategy"]], r["forfeit"]
        )
        for r in rows
        if r["forfeit"]
    }


def play_again(
    arena: Arena, match: Match, games: dict[int, Rows], folder: Path | None
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Replay the games, and yield each one's number and record.

    `games` holds each game's saved rows, if it has any. A result that differs from them is an
    error.
    """
    tasks = []
    for game, rows in games.items():
        # A saved forfeit is repeated as it was, without asking the strategy to fail again.
        strict = replace(match, on_error="stop") if rows else match
        task = Task(strict, range(game, game + 1), as_rows_and_record, keep_moves=True)
        tasks.append(replace(task, quiet=True, failures=forfeits_of(match, rows)))
    try:
        chunks = [chunk for _, chunk in arena.play(tasks)]
    except StrategyError as error:
        error.folder = folder
        raise
    for chunk in chunks:
        encoded, record = chunk.result
        rows = games[chunk.games.start]
        if rows and decode(encoded).to_pylist() != rows:
            seated = ", ".join(dict.fromkeys(row["strategy"] for row in rows))
            raise _ReplayMismatch(
                f"Game {chunk.games.start} does not come out as it was saved. Among {seated}, one "
                "reads a data file or module that has changed, or does not repeat its games. "
                "Restore what changed, or try takamatsu-sim check. The saved results still load."
            )
        yield chunk.games.start, record


def check_entrants(arena: Arena, match: Match, chunks: Chunks, manifest: Manifest) -> None:
    """Replay a saved game of each entrant, to check that the bots still play as they did.

    A different result is an error. It is only a warning if a bot is known to learn into a file.
    """
    files = [entrant.target for entrant in match.entrants if entrant.origin in _IN_PYTHON]
    if manifest.versions.get("takamatsu", "").startswith("0.2.") and len(set(files)) < len(files):
        return  # Entrants of one file then shared their generators, so a game may differ.
    games: dict[str, int] = {}
    for table in chunks.tables("games"):
        seats = table.select(["game", "strategy", "forfeit"]).to_pandas()
        firsts = seats[seats.forfeit.isna()].drop_duplicates("strategy")
        games = dict(zip(firsts.strategy, firsts.game.tolist())) | games
        if len(games) == len(match.entrants):
            break
    rows = {game: saved_rows(chunks, game) for game in games.values()}
    if rows and match.has_users_bots:
        log.info("Playing %s again, to check the bots.", counted(len(rows), "saved game"))
    try:
        list(play_again(arena, match, rows, chunks.folder))
    except _ReplayMismatch:
        learners = [
            entrant.label
            for entrant in match.entrants
            if entrant.origin == "file" and arena.folders.of(entrant).learns
        ]
        if not learners:
            raise
        names = one_line(", ".join(learners))
        log.warning("A saved game comes out otherwise, as %s learns into a file.", names)


def saved_strikes(match: Match, chunks: Chunks) -> Failures:
    """Return each entrant's first few saved timeouts and crashes, by game and seat.

    Three of these strikes disqualify a bot, and must still do so when a tournament is resumed. The
    result is empty unless `match.on_error` is "forfeit".
    """
    strikes: Failures = {}
    for table in chunks.tables("games") if match.on_error == "forfeit" else ():
        if table["forfeit"].null_count < len(table):
            rows = table.to_pandas().query("forfeit in ['crash', 'timeout']")
            first = rows.groupby("strategy", observed=True).head(STRIKES)
            found = forfeits_of(match, first.astype({"forfeit_move": int}).to_dict("records"))
            counts = Counter(strike.entrant for strike in strikes.values())
            strikes |= {
                key: strike for key, strike in found.items() if counts[strike.entrant] < STRIKES
            }
    return strikes


def check_game(manifest: Manifest, game: int) -> None:
    """Raise an InputError unless `game` is the number of one of the run's games."""
    if not isinstance(game, Integral) or not 0 <= game < manifest.games:
        raise InputError(f"The run has no game {quoted(game)}. Give 0 to {manifest.games - 1}.")


def stored_games(match: Match, chunks: Chunks, rows: pa.Table) -> "Played":
    """Rebuild some saved games from the moves stored in `chunks`, without running any bot.

    `rows` has those games' saved results, sorted by game. Raise a RunError if the moves lead to
    other results.
    """
    from takamatsu.arena.played import unpacked  # Imported late, as it loads numba.

    games = np.unique(rows["game"])
    moves = list[bytes]()
    for table in chunks.tables("records", games[0] if len(games) == 1 else None):
        moves += table["moves"].filter(np.isin(table["game"], games)).to_pylist()
        if len(moves) == len(games):
            break
    played = unpacked(match, games, moves)
    if differing := differing_games(played.games(), rows):
        game = differing[0]
        raise RunError(
            f"The stored moves of game {game} do not lead to its saved result. Restore "
            "manifest.json and records/ as the run wrote them."
        )
    return played


def differing_games(played: pa.Table, saved: pa.Table) -> list[int]:
    """Return the numbers of the games whose scores or move counts differ between two tables.

    Both tables have a row for each seat of the same games, in the same order.
    """
    same = (np.equal(played[name], saved[name]) for name in ("score", "moves"))
    return list(saved["game"].to_numpy()[~np.logical_and(*same)])


def stored_record(match: Match, chunks: Chunks, game: int) -> dict[str, Any]:
    """Return the record of one saved game, rebuilt from its stored moves."""
    for table in chunks.tables("games", game):
        return stored_games(match, chunks, games_between(table, game, game + 1)).record(0)
    again = command("replay", chunks.folder, game, debug=True)
    raise InputError(
        f"Game {game} is not saved, and playing it runs the run's bots. To do so: {again}"
    )


def with_current_source(entrant: Entrant) -> Entrant:
    """Return the entrant with its plugin file read again from disk, to pick up any edits.

    An entrant that has no such file, or whose file is gone, is returned unchanged.
    """
    if entrant.origin != "file" or not Path(entrant.target).is_file():
        return entrant
    kept = {name: getattr(entrant, name) for name in ("label", "class_name", "arguments")}
    return replace(resolve_one(Path(entrant.target)), **kept)


def debug_game(match: Match, game: int, folder: Path) -> dict[str, Any]:
    """Play one game of the run in `folder` again in this process, and return its record.

    This lets a debugger stop in a plugin. The plugins' files are read as they are now, and moves
    have no time limit.
    """
    entrants = tuple(map(with_current_source, match.entrants))
    match = replace(match, entrants=entrants, on_error="stop")
    with Arena(in_process=True) as arena:
        ((_, record),) = play_again(arena, match, {game: []}, folder)
    return record
