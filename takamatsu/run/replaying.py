"""Playing a saved game again, and making sure that it is the same game."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from numbers import Integral
from pathlib import Path
from typing import Any

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import STRIKES, Failure, Failures, Match, Order, StrategyError
from takamatsu.errors import InputError, RunError, quoted
from takamatsu.run.finishing import as_rows_and_record
from takamatsu.store.chunks import Chunks, games_between
from takamatsu.store.encoding import decode
from takamatsu.store.manifest import Manifest
from takamatsu.strategies.sources import read_sources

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


def play_again(arena: Arena, match: Match, games: dict[int, Rows]) -> Iterator[dict[str, Any]]:
    """The record of each game. One that has saved rows must end as they say."""
    orders = []
    for game, rows in games.items():
        # A saved forfeit is repeated as it was, without asking the strategy to fail again.
        strict = replace(match, on_error="stop") if rows else match
        order = Order(strict, range(game, game + 1), as_rows_and_record, keep_moves=True)
        orders.append(replace(order, quiet=True, failures=_forfeits(match, rows)))
    for _, chunk in arena.play(orders):
        encoded, record = chunk.result
        rows = games[chunk.games.start]
        if rows and decode(encoded).to_pylist() != rows:
            seated = ", ".join(dict.fromkeys(row["strategy"] for row in rows))
            raise RunError(
                f"Game {chunk.games.start} does not come out as it was saved. Among {seated}, one "
                "reads a data file or module that has changed, or does not repeat its games. "
                "Restore what changed, or try takamatsu-sim check. The saved results still load."
            )
        yield record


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


def replay_game(match: Match, game: int, rows: Rows, folder: Path | None) -> dict[str, Any]:
    return _record(Arena(jobs=1), match, game, rows, folder)


def debug_game(match: Match, game: int, folder: Path) -> dict[str, Any]:
    """Play a game in this process, with the plugins as they are now and no time limit."""
    entrants = [
        replace(entrant, sources=read_sources(Path(entrant.target)))
        if entrant.origin == "file" and Path(entrant.target).is_file()
        else entrant
        for entrant in match.entrants
    ]
    match = replace(match, entrants=tuple(entrants), on_error="stop")
    return _record(Arena(in_process=True), match, game, [], folder)


def _record(
    arena: Arena, match: Match, game: int, rows: Rows, folder: Path | None
) -> dict[str, Any]:
    try:
        with arena:
            (record,) = play_again(arena, match, {game: rows})
    except StrategyError as error:
        error.folder = folder
        raise
    if any(row["forfeit"] for row in rows):  # The moves alone no longer say who won.
        del record["wins"]
    return record
