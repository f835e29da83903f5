"""This module turns finished games into table rows, or into records that can be replayed."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa

from takamatsu.arena.match import Failures, Match
from takamatsu.columns import (
    CAUSES,
    GAMES,
    MOVES,
    MOVES_WITH_BONUS,
    OUTCOMES,
    RECORDS,
    Explanation,
    seat_colours,
)
from takamatsu.engine.groups import count_of
from takamatsu.engine.jit.compiler import in_python
from takamatsu.engine.layout import Array, scratch
from takamatsu.engine.packing import MOST_BYTES, pack_moves, unpack_moves
from takamatsu.engine.replays import (
    COUNTS,
    EVENT,
    POINTS,
    find_kingmakers,
    list_decisions,
    list_events,
)
from takamatsu.engine.turns import ranks_and_wins
from takamatsu.game.batch import address_of, new_scheduled_games
from takamatsu.game.game import Game, dealt_anew, from_deal, log_of
from takamatsu.game.notation import Notation, notation_for
from takamatsu.game.setup import Deal
from takamatsu.seeds import derive


@dataclass(frozen=True)
class Played:
    """A range of finished games, which can be turned into table rows or records.

    Whatever lists or replays moves needs a task with `keep_moves`. `games` does not.
    """

    match: Match
    notation: Notation
    scheduled: Array
    lineups: Array
    log: Array
    failures: Failures
    start: Game | None

    @property
    def deal_key(self) -> int:
        return derive(self.match.schedule.seed, "deals")

    def games(self) -> pa.Table:
        scheduled = self.scheduled
        players = self.notation.players
        rules = self.notation.rules
        markers = scheduled["markers"][:, :players]
        hidden = scheduled["hidden_points"][:, :players]
        scores = markers + hidden
        cause, forfeit_move = np.full((2, *scores.shape), -1, np.int32)
        outcome = scheduled["capped"].astype(np.int32)
        for (game, seat), failure in self.failures.items():
            index = game - scheduled["number"][0]
            cause[index, seat] = CAUSES.index(failure.cause)
            forfeit_move[index, seat] = failure.move
            outcome[index] = OUTCOMES.index("forfeit")
        ranks, wins = ranks_and_wins(
            scores.T.copy(), markers.T, rules.scoring.ties, cause.T.copy() >= 0
        )
        colours = scheduled["order"][:, :players].astype(np.int32)
        if players == 2:
            second = scheduled["order"][:, 2:4]
            colours = colours * (len(rules.colours) - 1) + second - (second > colours)
        by_game = {
            "game": scheduled["number"],
            "deal": scheduled["deal"],
            "lineup": self.lineups,
            "moves": scheduled["moves"],
            "outcome": outcome,
        }
        columns = {
            **{name: values.repeat(players) for name, values in by_game.items()},
            "seat": np.tile(np.arange(players, dtype=np.int32), len(scheduled)),
            "strategy": scheduled["entrants"][:, :players],
            "colour": colours,
            "score": scores,
            "marker": markers,
            "hidden_points": hidden,
            "win": wins.T,
            "rank": ranks.T,
            "forfeit": cause,
            "forfeit_move": forfeit_move,
        }
        names = {
            "strategy": [entrant.label for entrant in self.match.entrants],
            "colour": seat_colours(rules.colours, players),
            "outcome": OUTCOMES,
            # The last is listed only if it is used, so that new chunks match those of format 1.
            "forfeit": CAUSES[: max(len(CAUSES) - 1, cause.max() + 1)],
        }
        return _table(GAMES, columns, names, nullable=("forfeit", "forfeit_move"))

    @property
    def logged(self) -> tuple[int, int, int, Array, Array]:
        """Return the first five arguments of the compiled functions that replay these games.

        They are the memory addresses of the rules and of the starting position, the seed for
        shuffling the cards, the array of games, and the array of their moves.
        """
        start = address_of(self.start)
        return self.notation.address, start, self.deal_key, self.scheduled, self.log

    @property
    def new_moves(self) -> Array:
        """Return, for each game, the number of moves made after the starting position."""
        return self.scheduled["moves"] - (len(self.match.start["moves"]) if self.match.start else 0)

    @cached_property
    def events(self) -> Array:
        events = np.empty(self.new_moves.sum(), EVENT)
        list_events.call(*self.logged, events, scratch.workspace)
        return events

    def moves(self) -> pa.Table:
        notation = self.notation
        names = dict.fromkeys(("colour", "scorer"), notation.colours)
        names |= dict.fromkeys(("origin", "destination"), notation.rooms)
        schema = MOVES_WITH_BONUS if notation.rules.bonus else MOVES
        return _table(schema, self.events, names, nullable=("scorer",))

    def decisions(self) -> dict[str, Array]:
        """Replay the games, and return {column name: array with a value for each move}.

        These are columns of the table `run.decisions`, which describes the choice at each move.
        """
        moves = self.new_moves.sum()
        counts = np.empty((len(COUNTS), moves), np.int32)
        points = np.empty((len(POINTS), moves))
        list_decisions.call(*self.logged, counts, points, scratch.workspace)
        games = self.scheduled["number"].repeat(self.new_moves)
        return {"game": games, **dict(zip(COUNTS, counts)), **dict(zip(POINTS, points))}

    def kingmakers(self) -> Array:
        """Return, by game, whether a seat that could not win chose the winner in the last round."""
        found = np.zeros(len(self.scheduled), bool)
        find_kingmakers.call(*self.logged, found, scratch.workspace)
        return found

    def records(self) -> pa.Table:
        """Return a table with each game's number, its moves as bytes, and any forfeit reasons."""
        numbers = self.scheduled["number"].copy()
        by_game = defaultdict(list)
        for f in self.failures.values():
            if f.summary:
                label = self.match.entrants[f.entrant].label
                why = f.cause, f.summary, f.detail or f.summary, f.printed
                by_game[f.game].append(Explanation(f.game, f.seat, f.move, label, *why)._asdict())
        texts = [json.dumps(by_game[game]) if game in by_game else "" for game in numbers.tolist()]
        moves = np.empty(MOST_BYTES * int(self.new_moves.sum()), np.uint8)
        ends = np.zeros(len(texts) + 1, np.int32)
        pack_moves.call(*self.logged, moves, ends, scratch.workspace)
        columns = [
            pa.Array.from_buffers(pa.int64(), len(texts), [None, pa.py_buffer(numbers)]),
            pa.Array.from_buffers(
                pa.binary(), len(texts), [None, *map(pa.py_buffer, (ends, moves[: ends[-1]]))]
            ),
            _texts(texts),
        ]
        return pa.Table.from_arrays(columns, schema=RECORDS)

    def groups(self) -> Array:
        """Return an array [move, colour] of how many samurai (pieces) went in each move."""
        codes = self.log[np.arange(self.log.shape[1]) < self.scheduled["moves"][:, None]]
        return np.asarray(
            in_python(count_of)(codes[:, None], np.arange(len(self.notation.colours)))
        )

    def record(self, index: int) -> dict[str, Any]:
        deal, moves = self.scheduled[["deal", "moves"]][index].tolist()
        return game_of(self.match, self.start, deal, self.log[index, :moves].tolist()).record()


def unpacked(match: Match, games: Array, moves: Sequence[bytes]) -> Played:
    """Rebuild a `Played` from stored games, by replaying them.

    `games` has their numbers in `match`, and `moves` has each one's moves packed as bytes. A game
    whose moves do not fit its deal comes back with 0 moves.
    """
    notation = notation_for(match.rules, match.schedule.players)
    deals, lineups, seating = match.schedule.seating(games)
    start = Game.from_record(match.start) if match.start else None
    earlier = np.frombuffer(log_of(start) if start else b"", np.int64)
    log = np.empty((len(games), len(earlier) + max(map(len, moves))), np.int64)
    log[:, : len(earlier)] = earlier
    played = Played(
        match, notation, new_scheduled_games(games, deals, seating), lineups, log, {}, start
    )
    ends = np.cumsum([0, *map(len, moves)], dtype=np.int32)
    packed = np.frombuffer(bytearray().join(moves), np.uint8)
    unpack_moves.call(*played.logged, packed, ends, scratch.workspace)
    return played


def game_of(match: Match, start: Game | None, deal: int, codes: Sequence[int]) -> Game:
    """Return the `Game` after the moves `codes` are played on deal number `deal` of a match.

    `start` is the match's starting position, if it has one. `codes` then begin with its moves, and
    `deal` shuffles only the cards that it has not drawn.
    """
    family = derive(match.schedule.seed, "deals"), deal
    notation = notation_for(match.rules, match.schedule.players)
    return from_deal(dealt_anew(start, *family) if start else Deal(notation, *family), codes)


def _table(
    schema: pa.Schema, columns: Any, names: Mapping[str, Sequence[str]], nullable: Sequence[str]
) -> pa.Table:
    """Return an Arrow table with `schema`, from `columns`, which maps names to NumPy arrays.

    A column in `names` holds indexes into the strings given there. In a `nullable` column, negative
    values become null. `pa.array` is avoided, since it imports pandas, which doubles the time that
    a worker takes to start.
    """
    arrays = []
    for field in schema:
        kind = field.type.index_type if field.name in names else field.type
        values = np.ascontiguousarray(columns[field.name], dtype=_NUMPY_TYPES[kind]).ravel()
        valid = np.packbits(values >= 0, bitorder="little") if field.name in nullable else None
        buffers = [None if valid is None else pa.py_buffer(valid), pa.py_buffer(values)]
        array = pa.Array.from_buffers(kind, len(values), buffers)
        if field.name in names:
            array = pa.DictionaryArray.from_arrays(array, _texts(names[field.name]), safe=False)
        arrays.append(array)
    return pa.Table.from_arrays(arrays, schema=schema)


_NUMPY_TYPES = {pa.int32(): np.int32, pa.int64(): np.int64, pa.float64(): np.float64}


def _texts(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(texts), buffers)
