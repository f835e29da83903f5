"""Drawing the board: as a matplotlib chart, and as data for `templates/board.js`.

The two are meant to look alike.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from textwrap import wrap
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from rich.cells import cell_len

from takamatsu.errors import one_line
from takamatsu.pages.blocks import Chart
from takamatsu.pages.charts import WIDTH, label, labels, plain_labels
from takamatsu.pages.floor_plan import RADIUS, Plan, floor_plan, inks, marks
from takamatsu.rules import Rules

_GROUND = "#e9e2cf"
_FLOOR = "#fffdf5"
_WALL = "#8a7a58"
_LETTERS = 11  # in a line of a room's name

_SIZE = 100  # of the drawing, for each unit of the floor plan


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
    """Return a record's move with a `route` added: the rooms on one path to its destination."""
    origin = step["origin"]
    ways = {origin: [origin]}
    for _ in range(rules.steps.get(origin, sum(step["group"].values()))):
        ways = {out: [*way, out] for room, way in ways.items() for out in rules.exits[room]}
    return {**step, "route": ways[step["destination"]]}
