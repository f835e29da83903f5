"""This module draws the board, and decides each room's position and each colour's RGB value.

The board is drawn as a matplotlib chart, and as data for `templates/board.js`. The two are meant
to look alike.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from textwrap import wrap
from typing import Any

import matplotlib as mpl
import matplotlib.colors
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from rich.cells import cell_len

from takamatsu.errors import one_line
from takamatsu.pages.blocks import Chart
from takamatsu.pages.charts import WIDTH, label, labels, plain_labels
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

_GROUND = "#e9e2cf"
_FLOOR = "#fffdf5"
_WALL = "#8a7a58"
_LETTERS = 11  # in a line of a room's name

_SIZE = 100  # of the drawing, for each unit of the floor plan


@dataclass(frozen=True)
class Plan:
    rooms: Mapping[str, Point]  # with y running down
    width: float
    height: float


def floor_plan(rules: Rules) -> Plan:
    """Return the rooms' positions: from the ruleset's `[layout]`, or else from the corridors.

    They are rescaled and pushed apart to make space for the rooms. The standard board has its usual
    layout by default.
    """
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
    """Compute an (x, y) position for each room from the board's graph, by Kamada-Kawai.

    The layout is mirrored if needed, so that the corridors mostly run clockwise. Corridor `i` leads
    from room number `start[i]` to `end[i]`.
    """
    import networkx

    graph = networkx.Graph((room, out) for room, exits in rules.exits.items() for out in exits)
    steps = dict(networkx.shortest_path_length(graph))
    # Parts of a board that nothing joins are put side by side, not infinitely far apart.
    apart = max(max(row.values()) for row in steps.values()) + 2
    lengths = {a: {b: steps[a].get(b, apart) for b in graph} for a in graph}
    positions = networkx.kamada_kawai_layout(graph, dist=lengths)
    points = np.array([positions[room] for room in rules.rooms])
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1]  # the long side upright
    points[:, 1] *= 1 if points[0, 1] >= 0 else -1
    turning = points[start, 0] * points[end, 1] - points[start, 1] * points[end, 0]
    points[:, 0] *= 1 if turning.sum() >= 0 else -1
    return points


def _spread(points: Any) -> Any:
    """Return the rooms' (x, y) positions, pushed apart until no two rooms overlap."""
    points = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    for _ in range(500):
        if gaps(points).min() >= APART - 0.05:
            break
        points = pushed_apart(points, APART)
    return points


def gaps(points: Any) -> Any:
    """Return the matrix of distances between the points, with infinity on its diagonal."""
    distances = np.linalg.norm(points[:, None] - points, axis=-1)
    np.fill_diagonal(distances, np.inf)
    return distances


def pushed_apart(points: Any, apart: float) -> Any:
    """Return the (x, y) points, each moved a little away from any that is nearer than `apart`."""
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
    """Return a distinct letter or digit for each colour, for readers who are colour-blind."""
    found: dict[str, str] = {}
    for colour in colours:
        name = [letter.upper()[0] for letter in one_line(colour) if letter.isalnum()]
        # So black gets K, as in printing, once blue has B.
        found[colour] = next(
            c for c in (*name[:1], *name[::-1], *"12345678") if c not in found.values()
        )
    return found


def draw_palace(ax: Axes, rules: Rules, title: str, heat: Mapping[str, float] | None) -> Axes:
    """Draw the rooms and corridors. With `heat`, shade each room by its value there."""
    plan = floor_plan(rules)
    paints = inks(rules)
    owners = {home: colour for colour, homes in rules.homes.items() for home in homes}
    unit = 72 * 0.95 * min(WIDTH / plan.width, _height(plan) / plan.height)  # in points
    hottest = max([*(heat or {}).values(), 1e-9])
    for room, exits in rules.exits.items():
        for out in set(exits) - {room}:
            start = np.array(plan.rooms[room])
            end = np.array(plan.rooms[out])
            wall = RADIUS * (end - start) / np.hypot(*(end - start))
            arrow = FancyArrowPatch(
                tuple(start + wall), tuple(end - wall), arrowstyle="-|>", shrinkA=0, shrinkB=0
            )
            arrow.set(mutation_scale=unit / 4, color=_WALL, linewidth=unit / 40)
            ax.add_patch(arrow)
    for (room, (x, y)), name in zip(plan.rooms.items(), labels(plan.rooms, 2 * _LETTERS)):
        owner = owners.get(room)
        warmth = (heat or {}).get(room, 0) / hottest
        floor = (paints[owner], 0.18) if owner else _FLOOR
        fill = mpl.colormaps["Greys"](0.8 * warmth) if heat else floor
        wall_paint, width = (paints[owner], unit / 18) if owner else (_WALL, unit / 60)
        ax.add_patch(Circle((x, y), RADIUS, facecolor=_FLOOR, lw=0))
        ax.add_patch(Circle((x, y), RADIUS, facecolor=fill, edgecolor=wall_paint, lw=width))
        lines = wrap(name, _LETTERS, break_long_words=False) or [""]
        lines += [label(f"⌂ {one_line(owner)}", _LETTERS)] if owner else []
        lines += [f"{heat[room]:.1f}"] if heat else []
        lines += [f"go {rules.steps[room]}"] if room in rules.steps and not heat else []
        lines += [f"bonus {rules.bonus[room]:+}"] if rules.bonus.get(room) and not heat else []
        starters = [f"{n[room]} {one_line(c)}" for c, n in rules.setup.items() if n.get(room)]
        lines += [] if heat else labels(starters, _LETTERS)
        lines += ["↺"] if room in rules.exits[room] else []
        # A letter is about 0.6 of its size wide, and the text must fit the circle's inner square.
        extent = max(0.62 * max(map(cell_len, lines)), 1.3 * len(lines))
        size = min(9.0, 1.6 * RADIUS * unit / extent)
        ink = "white" if warmth > 0.6 else "black"
        ax.text(x, y, "\n".join(lines), ha="center", va="center", fontsize=size, color=ink)
    ax.set(
        xlim=(0, plan.width),
        ylim=(plan.height, 0),
        aspect="equal",
        xticks=[],
        yticks=[],
        facecolor=_GROUND,
    )
    ax.spines[:].set_visible(False)
    ax.set_title(label(title, 44), fontsize=10, fontweight="bold")
    return ax


def _height(plan: Plan) -> float:
    return min(8.5, WIDTH * plan.height / plan.width)


def palace_chart(
    rules: Rules, name: str, title: str, caption: str = "", heat: Mapping[str, float] | None = None
) -> Chart:
    draw = partial(draw_palace, rules=rules, title=title, heat=heat)
    return Chart(name, caption, draw, _height(floor_plan(rules)) + 0.3)


def board_data(rules: Rules, colours: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """Return the data from which `templates/board.js` draws the rooms, colours and players."""
    plan = floor_plan(rules)
    paints = inks(rules)
    letters = marks(rules.colours)
    homes = {home: colour for colour in colours for home in rules.homes[colour]}
    short = plain_labels(names, 12)
    return {
        "width": round(_SIZE * plan.width),
        "height": round(_SIZE * plan.height),
        "radius": _SIZE * RADIUS,
        "target": rules.scoring.target,
        "rooms": [
            {
                "name": room,
                "label": one_line(room),
                "x": round(_SIZE * x),
                "y": round(_SIZE * y),
                "exits": list(dict.fromkeys(rules.exits[room])),
                "home": homes.get(room),
                "steps": rules.steps.get(room),
                "bonus": rules.bonus.get(room),
            }
            for room, (x, y) in plan.rooms.items()
        ],
        "colours": [
            {
                "name": colour,
                "label": one_line(colour),
                "paint": paints[colour],
                "mark": letters[colour],
                "seat": turn % len(names),
                "player": one_line(names[turn % len(names)]),
                "short": short[turn % len(names)],
            }
            for turn, colour in enumerate(colours)
        ],
    }


def with_route(rules: Rules, step: Mapping[str, Any]) -> dict[str, Any]:
    """Return a copy of `step`, one move of a game's record, with the key `route` added.

    The route lists the rooms on one possible path from the move's origin to its destination.
    """
    origin = step["origin"]
    ways = {origin: [origin]}
    for _ in range(rules.steps.get(origin, sum(step["group"].values()))):
        ways = {out: [*way, out] for room, way in ways.items() for out in rules.exits[room]}
    return {**step, "route": ways[step["destination"]]}
