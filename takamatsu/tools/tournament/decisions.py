"""This module builds the table of `Run.decisions`: a row for each move, with its game's result.

For the optional columns `chance` and `best_chance`, a neural net rates the moves, and the ratings
are then converted to chances of winning. Importing this module loads no compiled code.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import pyarrow as pa

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match
from takamatsu.arena.tasks import Task
from takamatsu.columns import decode, encode
from takamatsu.errors import InputError, RunError, quoted
from takamatsu.learning.fitting import fitted_net, ready_net
from takamatsu.rules import Rules
from takamatsu.stats.sums import Array
from takamatsu.stats.tallies import numbers
from takamatsu.tools.tournament.replay import check_game, differing_games, forfeits_of, stored_games
from takamatsu.tools.tournament.saved import SavedRun
from takamatsu.work import stored

if TYPE_CHECKING:
    from takamatsu.arena.played import Played


MAX_ROWS = 20_000_000
_COLUMNS = (
    *("game", "deal", "move", "round", "seat", "strategy", "colour", "origin", "destination"),
    *("own_size", "rival_size", "gain", "rival_gain", "scorer_seat", "marker", "lead"),
    *("next_card", "choices", "best_gain", "win"),
)
_MOVES_AT_ONCE = 1 << 19

Columns = dict[str, Array]


def decisions(run: SavedRun, games: int | Iterable[int], chances: bool) -> pd.DataFrame:
    """Return the table of `Run.decisions`, replaying the games if their moves are not stored."""
    manifest = run.manifest
    rows = _saved_rows(run, games)
    rules = manifest.rules
    players = manifest.schedule.players
    net = _fitted_net(rules, players) if chances else None
    parts = list(
        _from_stored_moves(run, rows, net) if manifest.keep_records else _replayed(run, rows, net)
    )
    columns = {name: np.concatenate([part.pop(name) for part in parts]) for name in list(parts[0])}
    if net:
        columns |= chances_of(columns, net, rules, players)
    seats = rows.select(["game", "deal", "strategy", "win", "forfeit_move"]).to_pandas()
    row = np.searchsorted(seats.game, columns["game"]) + columns["seat"]
    columns |= {name: seats[name].to_numpy()[row] for name in ("deal", "win")}
    columns["strategy"] = numbers(seats.strategy, manifest.labels)[row]
    for name, values in {
        "strategy": manifest.labels,
        "colour": rules.colours,
        "origin": rules.rooms,
        "destination": rules.rooms,
    }.items():
        columns[name] = pd.Categorical.from_codes(columns[name], values, validate=False)
    order = [*_COLUMNS, "chance", "best_chance"] if chances else _COLUMNS
    frame = pd.DataFrame({name: columns[name] for name in order}, copy=False)
    # After a forfeit `random` plays the seat, so those moves are not the bot's decisions.
    if seats.forfeit_move.notna().any():
        return frame[~(frame.move >= seats.forfeit_move.to_numpy()[row])].reset_index(drop=True)
    return frame


def _fitted_net(rules: Rules, players: int) -> bytes:
    if net := ready_net(rules, players):
        return net
    with Arena() as arena:
        return fitted_net(rules, players, arena)


def _saved_rows(run: SavedRun, games: int | Iterable[int]) -> pa.Table:
    """Return the saved rows, one a seat, of the first `games` games or of the listed ones."""
    players = run.manifest.schedule.players
    listed = None
    if not isinstance(games, Integral):
        if not isinstance(games, Iterable):
            raise InputError(f"games is {quoted(games)}. Give a number, or a list of games.")
        for game in (listed := list(games)):
            check_game(run.manifest, game)
        games = len({*listed})
    if (count := int(games)) < 1:
        raise InputError("games is empty or below 1. Ask for at least one game.")
    tables = []
    left = count * players
    moves = 0
    for table in run.chunks.tables("games"):
        table = (
            table.slice(0, left) if listed is None else table.filter(np.isin(table["game"], listed))
        )
        tables.append(table)
        left = left - len(table)
        moves = moves + table["moves"].to_numpy().sum() // players
        if moves > MAX_ROWS:
            raise InputError(f"Those games have over {MAX_ROWS:,} moves. Ask for fewer at a time.")
        if not left:
            break
    if not moves or (listed and left):
        raise InputError("The run has not saved those games. Resume it first.")
    return pa.concat_tables(tables)


def _from_stored_moves(run: SavedRun, rows: pa.Table, net: bytes | None) -> Iterator[Columns]:
    match = stored.bare_match(run.folder, run.manifest)
    size = max(1, _MOVES_AT_ONCE // rows["moves"].to_numpy().max()) * match.schedule.players
    for start in range(0, len(rows), size):
        yield _columns(stored_games(match, run.chunks, rows.slice(start, size)), net)


def _replayed(run: SavedRun, rows: pa.Table, net: bytes | None) -> Iterator[Columns]:
    match = run.match_to_replay()
    with Arena(isolate=run.manifest.isolate) as arena:
        chunks = [chunk for _, chunk in arena.play(_tasks(match, rows, net))]
    results = [chunk.result for chunk in sorted(chunks, key=lambda chunk: chunk.games.start)]
    replayed = pa.concat_tables(decode(games) for games, _ in results)
    if differing := differing_games(replayed, rows):
        game = differing[0]
        raise RunError(f"Game {game} does not come out as it was saved. Try takamatsu-sim check.")
    return (columns for _, columns in results)


def _tasks(match: Match, rows: pa.Table, net: bytes | None) -> Iterator[Task]:
    """Yield a worker's task for each range of consecutive games in `rows`, to replay them.

    Each task returns the games' results and a row for each move, rated by `net` if one is given.
    """
    games = np.unique(rows["game"])
    known = forfeits_of(match, rows.filter(rows["forfeit"].is_valid()).to_pylist())
    for stretch in np.split(games, np.flatnonzero(np.diff(games) > 1) + 1):
        span = range(stretch[0], stretch[-1] + 1)
        yield Task(match, span, partial(_in_worker, net), True, quiet=True, failures=dict(known))


def _in_worker(net: bytes | None, played: "Played") -> tuple[bytes, Columns]:
    return encode(played.games().select(["game", "score", "moves"])), _columns(played, net)


def _columns(played: "Played", net: bytes | None) -> Columns:
    return played.decisions() | (ratings_of(played, net) if net else {})


def ratings_of(played: "Played", net: bytes) -> dict[str, Array]:
    """Rate each move of these games with a neural net, given as the bytes of its file.

    Return three arrays by move: `rating`, of the move that was played; `best_rating`, of the best
    legal move; and `best_is_last`, whether that best move would end the game.
    """
    from takamatsu.engine.layout import scratch
    from takamatsu.net.chances import list_ratings
    from takamatsu.net.files import parse_net
    from takamatsu.net.layout import LoadedNet

    loaded = LoadedNet(parse_net(net, "the net"), played.match.rules)
    ratings = np.zeros((2, played.new_moves.sum()))
    best_is_last = np.zeros(played.new_moves.sum(), bool)
    list_ratings.call(*played.logged, loaded.address, ratings, best_is_last, scratch.workspace)
    return {"rating": ratings[0], "best_rating": ratings[1], "best_is_last": best_is_last}


def chances_of(
    columns: Mapping[str, Array], net: bytes, rules: Rules, players: int
) -> dict[str, Array]:
    """Convert a neural net's ratings of moves to the mover's probability of winning the game.

    `columns` has `rating`, of each move played, and `best_rating`, of the best legal move there.
    The result has their probabilities as `chance` and `best_chance`. They also depend on the
    columns `seat` and `best_is_last`.
    """
    from takamatsu.learning.calibrations import calibration_for

    calibration = calibration_for(net, rules, players)
    return {
        name: calibration.chances(columns[rating], columns["seat"], columns["best_is_last"])
        for name, rating in (("chance", "rating"), ("best_chance", "best_rating"))
    }
