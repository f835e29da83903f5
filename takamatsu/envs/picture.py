"""This module draws the frames of `render_mode="rgb_array"`, as one seat sees the game."""

from collections.abc import Iterator
from math import cos, pi, sin
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from takamatsu.engine.layout import Array
from takamatsu.game.game import View
from takamatsu.game.retelling import table_of
from takamatsu.pages.charts import WIDTH, label
from takamatsu.pages.palace import RADIUS, draw_palace, floor_plan, inks
from takamatsu.rules import Rules

_INCHES = (WIDTH, 6.0)
_DPI = 96  # Video encoders want sides that are multiples of 16 pixels.
_BOARD = (0.01, 0.01, 0.98, 0.84)  # left, bottom, width and height, as shares of the frame
_PIECE = 0.36 * RADIUS


class Picture:
    """Draws the frames for one ruleset. The empty board is drawn only once, as that is slow."""

    def __init__(self, rules: Rules) -> None:
        self._rooms = floor_plan(rules).rooms
        self._paints = inks(rules)
        with matplotlib.style.context("default"):
            self._figure = Figure(_INCHES, _DPI)
            canvas: Any = FigureCanvasAgg(self._figure)
            self._board = draw_palace(self._figure.add_axes(_BOARD), rules, "", None)
            canvas.draw()
        self._canvas = canvas
        self._empty = canvas.copy_from_bbox(self._figure.bbox)

    def frame(self, view: View) -> Array:
        """Return the picture of a view, as height by width by RGB."""
        self._canvas.restore_region(self._empty)
        with matplotlib.style.context("default"):
            for artist in (*self._heading(view), *self._samurai(view)):
                self._figure.draw_artist(artist)
                artist.remove()
        return np.asarray(self._canvas.buffer_rgba())[..., :3].copy()

    def _heading(self, view: View) -> Iterator[Artist]:
        mover = table_of(view)["colour"]
        turn = f"{label(mover)} to move" if mover else "game over"
        cards = " ".join("?" if card is None else str(card) for card in view.row)
        yield self._figure.text(0.02, 0.96, f"Round {view.round + 1}, {turn}", weight="bold")
        yield self._figure.text(0.98, 0.96, f"Cards: {cards}", ha="right")
        for turn_number, colour in enumerate(view.colours):
            you = " (you)" if view.seat_of(colour) == view.seat else ""
            hidden = view.hidden_counts[colour]
            points = f"{view.markers[colour]}" + (f" + {hidden} hidden" if hidden else "")
            left = 0.02 + 0.98 * turn_number / len(view.colours)
            text = f"{label(colour, 8)}{you}\n{points}"
            yield self._figure.text(left, 0.88, text, color=self._paints[colour], size=9)

    def _samurai(self, view: View) -> Iterator[Artist]:
        """Yield a disc with a count for each colour in each room, along the room's lower wall."""
        for room, group in view.board.items():
            for index, (colour, count) in enumerate(group.items()):
                angle = (index - (len(group) - 1) / 2) * pi / 4
                x, y = self._rooms[room]
                x = x + 0.95 * RADIUS * sin(angle)
                y = y + 0.95 * RADIUS * cos(angle)
                disc = Circle((x, y), _PIECE, facecolor=self._paints[colour], edgecolor="white")
                yield self._board.add_artist(disc)
                yield self._board.text(
                    x, y, str(count), color="white", size=8, ha="center", va="center_baseline"
                )
