"""The position of each room in a drawing of the board, and the RGB value of each colour."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.colors
import numpy as np

from takamatsu.errors import one_line
from takamatsu.rules import Rules, standard

Point = tuple[float, float]

RADIUS = 0.47
"""The radius of a room."""
APART = 1.14
"""The distance to keep between the centres of rooms."""
_INKS = {
    "blue": "#0072B2",
    "black": "#222222",
    "purple": "#8E44AD",
    "red": "#D53E00",
    "yellow": "#E6B800",
}
_SPARE_INKS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#CC79A7",
    "#E69F00",
    "#56B4E9",
    "#000000",
    "#999999",
)


@dataclass(frozen=True)
class Plan:
    rooms: Mapping[str, Point]  # with y running down
    width: float
    height: float


def floor_plan(rules: Rules) -> Plan:
    """Return the rooms' positions: from the ruleset's `[layout]`, or else from the corridors."""
    number = {room: n for n, room in enumerate(rules.rooms)}
    start, end = np.array([(number[a], number[b]) for a in rules.rooms for b in rules.exits[a]]).T
    # Stored runs and records may have the standard board without its layout.
    layout = rules.layout or (standard().layout if rules.exits == standard().exits else {})
    points = _as_given(rules, layout, start, end) if layout else _by_corridors(rules, start, end)
    lengths = np.hypot(*(points[start] - points[end]).T)
    usual_length = np.median(lengths[lengths > 0]) if lengths.any() else 1
    points = _spread(points / usual_length * APART * 1.01)
    points -= points.min(axis=0) - 0.6
    rooms = {room: (x, y) for room, (x, y) in zip(rules.rooms, points.tolist())}
    return Plan(rooms, *(points.max(axis=0) + 0.6).tolist())


def _as_given(rules: Rules, layout: Mapping[str, Sequence[float]], start: Any, end: Any) -> Any:
    """Return each room's position in `layout`. A room that has none goes between its neighbours.

    `start` and `end` hold the numbers of the two rooms of each corridor.
    """
    points = np.array([layout.get(room, (0, 0)) for room in rules.rooms], float) * (1, -1)
    free = np.array([room not in layout for room in rules.rooms])
    joined = np.eye(len(points))
    joined[start, end] = joined[end, start] = 1
    for _ in range(200 if free.any() else 0):
        points[free] = (joined @ points / joined.sum(axis=1)[:, None])[free]
    return points


def _by_corridors(rules: Rules, start: Any, end: Any) -> Any:
    """Return a Kamada-Kawai layout, turned so that most corridors run clockwise."""
    import networkx

    graph = networkx.Graph((room, out) for room, exits in rules.exits.items() for out in exits)
    steps = dict(networkx.shortest_path_length(graph))
    # Parts of a board that nothing joins are put side by side, not infinitely far apart.
    apart = max(max(row.values()) for row in steps.values()) + 2
    lengths = {a: {b: steps[a].get(b, apart) for b in graph} for a in graph}
    places = networkx.kamada_kawai_layout(graph, dist=lengths)
    points = np.array([places[room] for room in rules.rooms])
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1]  # the long side upright
    points[:, 1] *= 1 if points[0, 1] >= 0 else -1
    turning = points[start, 0] * points[end, 1] - points[start, 1] * points[end, 0]
    points[:, 0] *= 1 if turning.sum() >= 0 else -1
    return points


def _spread(points: Any) -> Any:
    """Push rooms apart until none overlap. networkx's layouts do not ensure that."""
    points = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    for _ in range(500):
        if gaps(points).min() >= APART - 0.05:
            break
        points = pushed_apart(points, APART)
    return points


def gaps(points: Any) -> Any:
    """Return the distance of each point from each other one. From itself it is infinite."""
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    np.fill_diagonal(distances, np.inf)
    return distances


def pushed_apart(points: Any, apart: float) -> Any:
    """Return the points after one step away from those that are nearer than `apart`."""
    force = (apart / gaps(points).clip(1e-9) - 1).clip(0)
    return points + ((points[:, None] - points) * force[..., None]).sum(axis=1) / 3


def inks(rules: Rules) -> dict[str, str]:
    """Return the "#rrggbb" value with which to draw each colour of a ruleset."""
    return paints_for(rules.colours)


def paints_for(colours: Sequence[str]) -> dict[str, str]:
    """Return a "#rrggbb" value for each colour's name. An unknown name gets one from a palette."""
    named = {
        c: _INKS.get(c.lower()) or matplotlib.colors.CSS4_COLORS.get(c.lower()) for c in colours
    }
    spare = (paint for paint in _SPARE_INKS if paint not in named.values())
    return {colour: _visible(paint or next(spare, "#999999")) for colour, paint in named.items()}


def _visible(paint: Any) -> str:
    """Return a colour as "#rrggbb", darkened if it would not show on white."""
    rgb = np.array(matplotlib.colors.to_rgb(paint))
    return matplotlib.colors.to_hex(tuple(rgb * 0.75 / max(0.75, rgb @ [0.3, 0.59, 0.11])))


def marks(colours: Sequence[str]) -> dict[str, str]:
    """Return a distinct letter for each colour, for readers who are colour-blind."""
    found: dict[str, str] = {}
    for colour in colours:
        name = [letter.upper()[0] for letter in one_line(colour) if letter.isalnum()]
        # So black gets K, as in printing, once blue has B.
        found[colour] = next(
            c for c in (*name[:1], *name[::-1], *"12345678") if c not in found.values()
        )
    return found
