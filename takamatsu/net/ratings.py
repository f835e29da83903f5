"""The net as a `RatingStrategy` sees it, in the column `chance`."""

from takamatsu.engine.groups import MOVE_BITS
from takamatsu.engine.jit.compiler import array_of, entry
from takamatsu.engine.layout import POSITION, Array, Position
from takamatsu.engine.structs import Records
from takamatsu.net.chances import chances


@entry(array_of(POSITION), array_of("i8"), array_of("i8"), array_of("f8"))
def chances_of_rows(positions: Records[Position], games: Array, rows: Array, found: Array) -> None:
    """Fill `found` with the mover's chance after each move, as `kernel.chances` gives it."""
    for row in range(len(rows)):
        position = positions[games[row]]
        found[row] = chances(position, rows[row] & MOVE_BITS)[position.seat]
