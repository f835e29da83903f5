"""A drawing of any board."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import matplotlib as mpl
import networkx
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch

from takamatsu.render.blocks import Chart
from takamatsu.render.charts import PALETTE, WIDTH, label
from takamatsu.rules import Rules

Point = tuple[float, float]

RADIUS = 0.38
"""Of a room, where no two rooms are less than 1 apart."""
_SMALLEST_FONT = 5.5  # Points. A longer name is cut.
_INKS = {
    "blue": "#0072B2",
    "black": "#222222",
    "purple": "#8E44AD",
    "red": "#D53E00",
    "yellow": "#E6B800",
}


@dataclass(frozen=True)
class Plan:
    rooms: Mapping[str, Point]
    corridors: list[tuple[Point, Point]]  # from wall to wall
    width: float
    height: float


def floor_plan(rules: Rules) -> Plan:
    """The rooms laid out upright, with y running down and most corridors running clockwise."""
    graph = networkx.Graph((room, out) for room, exits in rules.exits.items() for out in exits)
    steps = dict(networkx.shortest_path_length(graph))
    # Parts of a board that nothing joins are put side by side, not infinitely far apart.
    apart = max(max(row.values()) for row in steps.values()) + 2
    lengths = {a: {b: steps[a].get(b, apart) for b in graph} for a in graph}
    places = networkx.kamada_kawai_layout(graph, dist=lengths)
    points = np.array([places[room] for room in rules.rooms])
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1]  # the long side upright
    number = {room: n for n, room in enumerate(rules.rooms)}
    start, end = np.array([(number[a], number[b]) for a in rules.rooms for b in rules.exits[a]]).T
    points[:, 1] *= 1 if points[0, 1] >= 0 else -1
    turning = points[start, 0] * points[end, 1] - points[start, 1] * points[end, 0]
    points[:, 0] *= 1 if turning.sum() >= 0 else -1
    usual_length = np.median(np.hypot(*(points[start] - points[end]).T)).clip(0.05)
    points = _spread(points / usual_length * 1.15)
    points -= points.min(axis=0) - 0.6
    start, end = start[start != end], end[start != end]
    ways = points[end] - points[start]
    walls = RADIUS * ways / np.hypot(*ways.T)[:, None]
    ends = zip((points[start] + walls).tolist(), (points[end] - walls).tolist())
    rooms = {room: (x, y) for room, (x, y) in zip(rules.rooms, points.tolist())}
    return Plan(rooms, list(ends), *(points.max(axis=0) + 0.6))


def _spread(points: Any) -> Any:
    """Push rooms apart until none overlap."""
    points = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    for _ in range(500):
        between = points[:, None] - points
        distance = np.hypot(between[..., 0], between[..., 1]) + 9 * np.eye(len(points))
        if distance.min() >= 1:
            break
        points += (between * ((1.05 - distance).clip(0) / distance)[..., None]).sum(axis=1) / 3
    return points


def inks(rules: Rules) -> dict[str, str]:
    """A paint for each colour: its own if it names one, else the next of the palette."""
    named = {
        c: _INKS.get(c.lower()) or mpl.colors.CSS4_COLORS.get(c.lower()) for c in rules.colours
    }
    spare = (paint for paint in (*PALETTE, "#999999") if paint not in named.values())
    return {colour: _visible(paint or next(spare, "#999999")) for colour, paint in named.items()}


def _visible(paint: Any) -> str:
    """Darkened, if it would not show on white."""
    rgb = np.array(mpl.colors.to_rgb(paint))
    return mpl.colors.to_hex(tuple(rgb * 0.75 / max(0.75, rgb @ [0.3, 0.59, 0.11])))


def draw_palace(ax: Axes, rules: Rules, title: str, heat: Mapping[str, float] | None) -> Axes:
    plan, paints = floor_plan(rules), inks(rules)
    owners = {home: colour for colour, homes in rules.homes.items() for home in homes}
    for_eight_letters = 0.17 * 72 * min(WIDTH / plan.width, _height(plan) / plan.height)
    size = min(9.0, for_eight_letters)
    letters = max(8, int(8 * for_eight_letters / _SMALLEST_FONT))
    hottest = max([*(heat or {}).values(), 1e-9])
    arrow: dict[str, Any] = {
        "arrowstyle": "-|>",
        "shrinkA": 0,
        "shrinkB": 0,
        "color": "#777777",
        "linewidth": 0.8,
    }
    for start, end in plan.corridors:
        ax.add_patch(FancyArrowPatch(start, end, mutation_scale=size * 1.3, **arrow))
    for room, (x, y) in plan.rooms.items():
        warmth, owner = (heat or {}).get(room, 0) / hottest, owners.get(room)
        wall, width = (paints[owner], size / 3) if owner else ("#aaaaaa", 0.8)
        fill, ink = mpl.colormaps["Greys"](0.8 * warmth), "white" if warmth > 0.6 else "black"
        ax.add_patch(Circle((x, y), RADIUS, facecolor=fill, edgecolor=wall, lw=width, zorder=2))
        lines = [label(line, letters) for line in _inscription(rules, room, owner, heat)]
        fitted = min(size, for_eight_letters * 8 / max(map(len, lines)))
        text = "\n".join(lines)
        ax.text(x, y, text, ha="center", va="center", fontsize=fitted, color=ink, linespacing=1)
    ax.set(xlim=(0, plan.width), ylim=(plan.height, 0), aspect="equal")
    ax.set_axis_off()
    ax.set_title(label(title, 44), fontsize=10, fontweight="bold")
    return ax


def _inscription(
    rules: Rules, room: str, owner: str | None, heat: Mapping[str, float] | None
) -> Iterator[str]:
    yield f"{room} ↺" if room in rules.exits[room] else room
    if owner:
        yield owner
    if heat:
        yield f"{heat[room]:.1f}"
    elif room in rules.steps:
        yield f"go {rules.steps[room]}"


def _height(plan: Plan) -> float:
    return min(7.5, WIDTH * plan.height / plan.width)


def palace_chart(
    rules: Rules, name: str, title: str, caption: str = "", heat: Mapping[str, float] | None = None
) -> Chart:
    draw = partial(draw_palace, rules=rules, title=title, heat=heat)
    return Chart(name, caption, draw, _height(floor_plan(rules)) + 0.3)
