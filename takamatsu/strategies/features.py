"""`Features` is the table of moves that a `RatingStrategy` rates."""

from collections.abc import Callable
from functools import cached_property, wraps
from typing import NoReturn

import numpy as np

from takamatsu.engine import groups
from takamatsu.engine.entries import MOVER, NEXT_COLOUR, RIVALS, gains_left, points_of
from takamatsu.engine.jit.compiler import in_python
from takamatsu.engine.layout import FACE_DOWN, Array, scratch
from takamatsu.game.batch import LegalMoves
from takamatsu.game.notation import Notation


def column(compute: Callable[["Features"], Array]) -> "cached_property[Array]":
    """Decorate a method as a column: an array that is computed on first use, and is read-only."""

    @wraps(compute)
    def read_only(moves: "Features") -> Array:
        values = compute(moves)
        values.setflags(write=False)
        return values

    return cached_property(read_only)


class Features:
    """The table that `rate` gets: a row for each legal move of many games, in NumPy columns."""

    # Nearly every strategy reads these two, and together they cost less than one lazy column.
    __slots__ = {
        "__dict__": None,
        "gain": "As `Move.gain`.",
        "rival_gain": "As `Move.rival_gain`.",
    }

    def __init__(self, notation: Notation, legal: LegalMoves) -> None:
        self._notation = notation
        _, self._positions, self._ends, rows = legal
        self.players = notation.players
        self._rows = rows
        self.gain = np.empty(len(rows))
        self.rival_gain = np.empty(len(rows))
        points_of.call(rows, notation.scale, notation.bonus_bits, self.gain, self.rival_gain)
        self.gain.setflags(write=False)
        self.rival_gain.setflags(write=False)

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, key: object) -> NoReturn:
        raise TypeError("moves holds columns: write moves.gain, an array with a row for each move")

    @column
    def game(self) -> Array:
        """Return, for each row, the index from 0 of its game among the games in this table.

        A game's rows are next to each other.
        """
        return np.repeat(np.arange(len(self._ends)), np.diff(self._ends, prepend=0))

    @column
    def size(self) -> Array:
        """Return the number of samurai in the moving group."""
        return in_python(groups.size)(self._group)

    @column
    def own_size(self) -> Array:
        """Return the number of samurai in the moving group that have the mover's colour."""
        return in_python(groups.count_of)(self._group, self._colour)

    @column
    def seat(self) -> Array:
        """Return, for each row (a legal move), the seat that would make that move."""
        return self._field("seat")

    @column
    def scorer_seat(self) -> Array:
        """Return, for each move, the seat that gets cards from it, or -1 if none does."""
        return np.where(self.cards > 0, self._field("seat_of", self._owner), -1)

    @column
    def cards(self) -> Array:
        """Return the number of samurai that the move brings home, each of which takes a card."""
        arrivals = in_python(groups.count_of)(self._group, self._owner)
        return arrivals * in_python(groups.takes_cards)(self._rows)

    @column
    def hidden_cards(self) -> Array:
        """Return the number of face-down cards that the move takes from the row."""
        so_far = np.cumsum(self._positions["row"] == FACE_DOWN, axis=1)
        return so_far[self.game, self.cards - 1] * (self.cards > 0)

    @column
    def next_gain(self) -> Array:
        """Return the most that the next colour could gain after the move, by the cards in view."""
        return self._gains_left(NEXT_COLOUR)

    @column
    def own_next_gain(self) -> Array:
        """Return the most that the mover's colour could gain if it moved again at once."""
        return self._gains_left(MOVER)

    @column
    def rivals_next_gain(self) -> Array:
        """Return the most that any opponent's colour could gain if it moved right after this."""
        return self._gains_left(RIVALS)

    @column
    def hidden_points(self) -> Array:
        """Return the sum of the hidden cards that the seat to move holds."""
        values = np.array(self._notation.rules.cards.hidden, int)
        cards = np.arange(len(values))
        is_held = self._positions["own_hidden"][:, cards // 64] >> cards % 64 & 1
        return (is_held @ values)[self.game]

    @column
    def chance(self) -> Array:
        """Return the shipped net's rating of the move for the mover, from 0 to 1.

        It is not calibrated, so it ranks moves well but is not the true chance to win.
        """
        from takamatsu.net.chances import chances_of_rows

        self._notation.packed["net"] = self._notation.net.address
        chances = np.empty(len(self))
        chances_of_rows.call(self._positions, self.game, self._rows, chances)
        return chances

    @column
    def origin_distance(self) -> Array:
        """Return the steps from the move's origin to the nearest home of the mover's colour."""
        return self._home_distance(in_python(groups.origin_of)(self._rows))

    @column
    def destination_distance(self) -> Array:
        """Return the steps from the destination to the nearest home of the mover's colour."""
        return self._home_distance(in_python(groups.destination_of)(self._rows))

    @column
    def marker(self) -> Array:
        """Return, for each move, the mover's score before it, not counting hidden cards."""
        return self._field("markers", self._colour)

    @column
    def scorer_marker(self) -> Array:
        """Return, for each move, the score so far of the colour that gets cards from it, or 0.

        The score leaves out hidden cards. It is 0 where the move takes no cards.
        """
        return self._field("markers", self._owner) * (self.cards > 0)

    @column
    def rival_marker(self) -> Array:
        """Return, for each move, the highest score of an opposing colour, without hidden cards."""
        seats = self._positions["seat_of"]
        markers = self._positions["markers"]
        is_rival = (seats >= 0) & (seats != self._positions["seat"][:, None])
        return markers.max(axis=1, where=is_rival, initial=markers.min()).astype(int)[self.game]

    @column
    def round(self) -> Array:
        """Return the round, from 0."""
        return self._field("round")

    @column
    def last_round(self) -> Array:
        """Return whether this is the last round, because the game's end has been triggered."""
        return self._positions["last_round"][self.game]

    @column
    def _group(self) -> Array:
        return in_python(groups.group_of)(self._rows)

    @column
    def _colour(self) -> Array:
        return self._field("colour")

    @column
    def _owner(self) -> Array:
        """Return, for each move, the number of the colour whose home room it ends in.

        It is meaningless where no card is taken.
        """
        owners = self._notation.packed["owner"][0].clip(0).astype(int)
        return owners[in_python(groups.destination_of)(self._rows)]

    def _field(self, name: str, *index: Array) -> Array:
        """Return a field of the engine's `Position` (see `engine/layout.py`) for each row.

        Where the field is an array, such as `board`, `index` says which element each row takes.
        """
        return self._positions[name].astype(int)[self.game, *index]

    def _home_distance(self, rooms: Array) -> Array:
        return self._notation.packed["home_distance"][0][rooms, self._colour].astype(int)

    def _gains_left(self, whose: int) -> Array:
        gains = np.empty(len(self), np.int64)
        gains_left.call(self._positions, self.game, self._rows, whose, gains, scratch.workspace)
        return gains / self._notation.scale
