"""The board as the pages draw it: `templates/board.js` gets this, and the frames of a game."""

from collections.abc import Mapping, Sequence
from typing import Any

from takamatsu.errors import one_line
from takamatsu.pages.charts import plain_labels
from takamatsu.pages.floor_plan import RADIUS, floor_plan, inks, marks
from takamatsu.rules import Rules

_SIZE = 100  # of the drawing, for each unit of the floor plan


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
