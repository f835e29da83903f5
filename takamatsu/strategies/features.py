"""The table of moves that a `RatingStrategy` rates."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import Any

import numpy as np

from takamatsu.engine import groups
from takamatsu.engine.compiling import in_python
from takamatsu.engine.layout import FACE_DOWN, MAX_MOVES, POSITION, Array, scratch
from takamatsu.engine.moves import IllegalMove
from takamatsu.engine.rated import ENOUGH_ROWS, gains_left, list_rows, reply_with_best
from takamatsu.errors import suggest
from takamatsu.game.box import Box
from takamatsu.strategies.base import RatingStrategy


def column(compute: Callable[["Features"], Array]) -> "cached_property[Array]":
    """Computed when first read. Columns build on each other, so they are read-only."""

    @wraps(compute)
    def read_only(moves: "Features") -> Array:
        values = compute(moves)
        values.flags.writeable = False
        return values

    return cached_property(read_only)


class Features:
    """A NumPy column for each feature, with a row for each legal move of many games."""

    def __init__(self, box: Box, positions: Array, ends: Array, rows: Array) -> None:
        self._box, self._positions, self._ends, self._rows = box, positions, ends, rows
        self.players = box.players

    def __len__(self) -> int:
        return len(self._rows)

    def __getattr__(self, name: str) -> Any:
        names = [key for key in vars(Features) if not key.startswith("_")]
        raise AttributeError(f"moves has no column {name!r}. {suggest(name, names)}")

    @column
    def game(self) -> Array:
        """Which game of this batch the row belongs to. A game's rows are together."""
        return np.repeat(np.arange(len(self._ends)), np.diff(self._ends, prepend=0))

    @column
    def size(self) -> Array:
        """How many samurai move."""
        return in_python(groups.size)(self._group)

    @column
    def own_size(self) -> Array:
        """How many of them have the colour to move."""
        return in_python(groups.count_of)(self._group, self._colour)

    @column
    def gain(self) -> Array:
        """As `Move.gain`."""
        return in_python(groups.own_price)(self._rows) / self._box.scale

    @column
    def rival_gain(self) -> Array:
        """As `Move.rival_gain`."""
        return in_python(groups.rival_price)(self._rows) / self._box.scale

    @column
    def seat(self) -> Array:
        """The seat to move."""
        return self._field("seat")

    @column
    def scorer_seat(self) -> Array:
        """The seat that takes cards, or -1."""
        return np.where(self.cards > 0, self._field("seat_of", self._owner), -1)

    @column
    def cards(self) -> Array:
        """How many samurai come home to take a card."""
        arrivals = in_python(groups.count_of)(self._group, self._owner)
        return arrivals * in_python(groups.takes_cards)(self._rows)

    @column
    def hidden_cards(self) -> Array:
        """How many face-down cards of the row they take."""
        so_far = np.cumsum(self._positions["row"] == FACE_DOWN, axis=1)
        return so_far[self.game, self.cards - 1] * (self.cards > 0)

    @column
    def next_gain(self) -> Array:
        """The most that the next colour could then gain from the cards now in view."""
        return self._gains_left(own=False)

    @column
    def own_next_gain(self) -> Array:
        """The most that the mover's colour could then gain, if nothing else moved."""
        return self._gains_left(own=True)

    @column
    def origin_distance(self) -> Array:
        """Steps from the origin to the nearest home of the colour to move."""
        return self._home_distance(in_python(groups.origin_of)(self._rows))

    @column
    def destination_distance(self) -> Array:
        """The same from the destination."""
        return self._home_distance(in_python(groups.destination_of)(self._rows))

    @column
    def marker(self) -> Array:
        """The marker of the colour to move."""
        return self._field("markers", self._colour)

    @column
    def scorer_marker(self) -> Array:
        """The marker of the colour that takes cards, or 0."""
        return self._field("markers", self._owner) * (self.cards > 0)

    @column
    def rival_marker(self) -> Array:
        """The highest marker of any opponent."""
        seats, markers = self._positions["seat_of"], self._positions["markers"]
        is_rival = (seats >= 0) & (seats != self._positions["seat"][:, None])
        return markers.max(axis=1, where=is_rival, initial=markers.min()).astype(int)[self.game]

    @column
    def round(self) -> Array:
        """The round, from 0."""
        return self._field("round")

    @column
    def last_round(self) -> Array:
        """Whether the end is triggered."""
        return self._positions["last_round"][self.game]

    @cached_property
    def _group(self) -> Array:
        return in_python(groups.group_of)(self._rows)

    @cached_property
    def _colour(self) -> Array:
        return self._field("colour")

    @cached_property
    def _owner(self) -> Array:
        """Whose home the destination is; meaningless where no card is taken."""
        owners = self._box.packed["owner"][0].clip(0).astype(int)
        return owners[in_python(groups.destination_of)(self._rows)]

    def _field(self, name: str, *index: Array) -> Array:
        return self._positions[name].astype(int)[self.game, *index]

    def _home_distance(self, rooms: Array) -> Array:
        return self._box.packed["home_distance"][0][rooms, self._colour].astype(int)

    def _gains_left(self, own: bool) -> Array:
        gains = np.empty(len(self), np.int64)
        gains_left.call(self._positions, self.game, self._rows, own, gains, scratch.workspace)
        return gains / self._box.scale


def reply_by_rating(strategy: RatingStrategy, box: Box, tables: Array, places: Array) -> None:
    """Set the reply of each table at `places` to the move that `strategy` rates best."""
    while len(places):
        positions, ends = np.empty(len(places), POSITION), np.empty(len(places), np.int64)
        rows = np.empty(ENOUGH_ROWS + MAX_MOVES, np.int64)
        games = list_rows.call(tables, places, positions, ends, rows)
        moves = Features(box, positions[:games], ends[:games], rows[: ends[games - 1]])
        ratings = _as_ratings(strategy.rate(moves), len(moves))
        reply_with_best.call(tables, places, ends[:games], rows, ratings)
        places = places[games:]


def _as_ratings(returned: object, count: int) -> Array:
    ratings = np.asarray(returned)
    if ratings.shape != (count,) or ratings.dtype.kind not in "biuf":
        found = f"{ratings.dtype} of shape {ratings.shape}" if ratings.ndim else f"{returned!r:.80}"
        raise IllegalMove(f"rate returned {found}. Return one number for each of the {count} rows.")
    if np.isnan(ratings).any():
        raise IllegalMove("rate returned NaN. Look for a division by zero.")
    return np.ascontiguousarray(ratings, dtype=float)
