"""Finished games, as the tables of `takamatsu.columns` or as records."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from takamatsu.arena.match import Failures, Match
from takamatsu.columns import CAUSES, GAMES, MOVES, OUTCOMES, RECORDS, seat_colours
from takamatsu.engine.events import EVENT, list_events
from takamatsu.engine.groups import count_of
from takamatsu.engine.jit.compiler import in_python
from takamatsu.engine.layout import Array, scratch
from takamatsu.engine.winners import ranks_and_wins
from takamatsu.game.batch import address_of
from takamatsu.game.game import Game, dealt_anew, from_deal
from takamatsu.game.notation import Notation, notation_for
from takamatsu.game.packing import pack_moves
from takamatsu.game.setup import Deal
from takamatsu.seeds import derive
from takamatsu.store.explanations import Explanation


@dataclass(frozen=True)
class Played:
    """A range of games. `moves`, `records` and `record` need a task with `keep_moves`."""

    match: Match
    notation: Notation
    fixtures: Array
    lineups: Array
    log: Array
    failures: Failures
    start: Game | None

    @property
    def deal_key(self) -> int:
        return derive(self.match.schedule.seed, "deals")

    def games(self) -> pa.Table:
        fixtures, players, rules = self.fixtures, self.notation.players, self.notation.rules
        markers, hidden = fixtures["markers"][:, :players], fixtures["hidden_points"][:, :players]
        scores = markers + hidden
        cause, forfeit_move = np.full((2, *scores.shape), -1, np.int32)
        outcome = fixtures["capped"].astype(np.int32)
        for (game, seat), failure in self.failures.items():
            place = game - fixtures["number"][0]
            cause[place, seat] = CAUSES.index(failure.cause)
            forfeit_move[place, seat], outcome[place] = failure.move, OUTCOMES.index("forfeit")
        ranks, wins = ranks_and_wins(
            scores.T.copy(), markers.T, rules.scoring.ties, cause.T.copy() >= 0
        )
        colours = fixtures["order"][:, :players].astype(np.int32)
        if players == 2:
            second = fixtures["order"][:, 2:4]
            colours = colours * (len(rules.colours) - 1) + second - (second > colours)
        by_game = {
            "game": fixtures["number"],
            "deal": fixtures["deal"],
            "lineup": self.lineups,
            "moves": fixtures["moves"],
            "outcome": outcome,
        }
        columns = {
            **{name: values.repeat(players) for name, values in by_game.items()},
            "seat": np.tile(np.arange(players, dtype=np.int32), len(fixtures)),
            "strategy": fixtures["entrants"][:, :players],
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

    def moves(self) -> pa.Table:
        earlier = len(self.match.start["moves"]) if self.match.start else 0
        notation, events = self.notation, np.empty((self.fixtures["moves"] - earlier).sum(), EVENT)
        list_events.call(
            notation.address,
            address_of(self.start),
            self.deal_key,
            self.fixtures,
            self.log,
            events,
            scratch.workspace,
        )
        names = dict.fromkeys(("colour", "scorer"), notation.colours)
        names |= dict.fromkeys(("origin", "destination"), notation.rooms)
        return _table(MOVES, events, names, nullable=("scorer",))

    def records(self) -> pa.Table:
        """Return each game's packed moves, and the explanations of its forfeits."""
        numbers, by_game = self.fixtures["number"].copy(), defaultdict(list)
        for f in self.failures.values():
            if f.summary:
                label = self.match.entrants[f.entrant].label
                why = f.cause, f.summary, f.detail or f.summary, f.printed
                by_game[f.game].append(Explanation(f.game, f.seat, f.move, label, *why)._asdict())
        texts = [json.dumps(by_game[game]) if game in by_game else "" for game in numbers.tolist()]
        moves, ends = pack_moves(self.notation, self.start, self.deal_key, self.fixtures, self.log)
        columns = [
            pa.Array.from_buffers(pa.int64(), len(texts), [None, pa.py_buffer(numbers)]),
            pa.Array.from_buffers(
                pa.binary(), len(texts), [None, *map(pa.py_buffer, (ends, moves))]
            ),
            _texts(texts),
        ]
        return pa.Table.from_arrays(columns, schema=RECORDS)

    def groups(self) -> Array:
        """Return, by move and then by colour, how many samurai went."""
        codes = self.log[np.arange(self.log.shape[1]) < self.fixtures["moves"][:, None]]
        return np.asarray(
            in_python(count_of)(codes[:, None], np.arange(len(self.notation.colours)))
        )

    def record(self, place: int) -> dict[str, Any]:
        deal, moves = self.fixtures[["deal", "moves"]][place].tolist()
        return game_of(self.match, self.start, deal, self.log[place, :moves].tolist()).record()


def game_of(match: Match, start: Game | None, deal: int, codes: Sequence[int]) -> Game:
    """Return a deal of a match after these moves, which include those of its `start`."""
    family = derive(match.schedule.seed, "deals"), deal
    notation = notation_for(match.rules, match.schedule.players)
    return from_deal(dealt_anew(start, *family) if start else Deal(notation, *family), codes)


def _table(
    schema: pa.Schema, columns: Any, names: Mapping[str, Sequence[str]], nullable: Sequence[str]
) -> pa.Table:
    """Build a table by hand. `pa.array` imports pandas, which would double a worker's start."""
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
