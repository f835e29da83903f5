"""A board at the size for a table, laid out over sheets of paper. Lengths are in millimetres."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from takamatsu.errors import InputError
from takamatsu.pages.floor_plan import APART, Point, floor_plan, gaps, pushed_apart
from takamatsu.rules import Rules, title

SHEET = (184, 236)
"""The width and the height of a sheet's part of the board. It fits both A4 and Letter."""
ROOM_RADIUS = 28
ARROWHEAD = 7
_SHORTEST_ARROW = 13
_ROOMS_APART = 2 * ROOM_RADIUS + _SHORTEST_ARROW
_CLEARANCE = 3  # between an arrow and a room that it passes
_MAX_SHEETS = 100
_BENDS = (20, -20, 45, -45, 70, -70, 95, -95)  # how far an arrow's middle may swing aside


@dataclass(frozen=True)
class Sheet:
    name: str  # the letter of its column and the number of its row, as on a map
    corner: Point  # the upper left one
    name_at: Point  # in the corner that has most space


@dataclass(frozen=True)
class PaperBoard:
    """Where everything lies once the sheets are joined. No edge cuts a room or an arrowhead."""

    width: float
    height: float
    rooms: dict[str, Point]
    arrows: dict[tuple[str, str], list[Point]]  # from wall to wall, by the rooms that they join
    sheets: list[Sheet]  # without those that would be blank


def paper_board(rules: Rules) -> PaperBoard:
    """Lay a board out on as few sheets as leave each room its full size."""
    centres, size = _room_centres(rules)
    rooms = dict(zip(rules.rooms, centres))
    arrows = {
        (room, following): _arrow(rules, rooms, room, following, size)
        for room, exits in rules.exits.items()
        for following in exits
    }
    drawn = np.concatenate([centres, *arrows.values()])
    used = {(int(row), int(column)) for column, row in drawn // SHEET}
    return PaperBoard(
        width=float(size[0]),
        height=float(size[1]),
        rooms=dict(zip(rules.rooms, _as_points(centres))),
        arrows={corridor: _as_points(line) for corridor, line in arrows.items()},
        sheets=[_sheet(row, column, drawn) for row, column in sorted(used)],
    )


def _as_points(array: Any) -> list[Point]:
    return [(round(x, 1), round(y, 1)) for x, y in array.tolist()]


def _sheet(row: int, column: int, drawn: Any) -> Sheet:
    letters = chr(ord("A") + column % 26) * (1 + column // 26)
    corner = (column * SHEET[0], row * SHEET[1])
    spots = np.array([(x, y) for y in (6, SHEET[1] - 6) for x in (8, SHEET[0] - 8)]) + corner
    free_space = _distances(spots, drawn).min(axis=1)
    return Sheet(f"{letters}{row + 1}", corner, _as_points(spots)[free_space.argmax()])


def _room_centres(rules: Rules) -> tuple[Any, Any]:
    """Return the centre of each room, and the size of all the sheets together."""
    plan = floor_plan(rules)
    plan_size = np.array([plan.width, plan.height])
    shares = np.array(list(plan.rooms.values())) / plan_size
    scale = 0.85 * _ROOMS_APART / APART  # A plan has some slack, so a smaller one is tried first.
    while (grid := np.ceil(plan_size * scale / SHEET)).prod() <= _MAX_SHEETS:
        size = grid * SHEET
        if (centres := _clear_of_edges(shares * size)) is not None:
            return centres, size
        scale *= 1.1
    raise InputError(
        f"{title(rules)}: the board would spread over more than {_MAX_SHEETS} sheets. "
        "Place its rooms closer together under [layout]."
    )


def _clear_of_edges(centres: Any) -> Any:
    """Move each room wholly onto its sheet, and away from the others. None means no space."""
    corners = centres // SHEET * SHEET
    inset = ROOM_RADIUS + ARROWHEAD + 1
    for _ in range(200):
        centres = centres.clip(corners + inset, corners + SHEET - inset)
        if gaps(centres).min() >= _ROOMS_APART:
            return centres
        centres = pushed_apart(centres, _ROOMS_APART + 1)
    return None


def _distances(points: Any, others: Any) -> Any:
    return np.linalg.norm(points[:, None] - others, axis=-1)


def _arrow(rules: Rules, rooms: dict[str, Any], origin: str, destination: str, size: Any) -> Any:
    """Return the points of the straightest arrow that keeps clear of the other rooms."""
    start = rooms[origin]
    end = rooms[destination]
    if origin == destination:
        lines = [_loop(start, angle) for angle in np.arange(16) * np.pi / 8]
    else:
        is_two_way = origin in rules.exits[destination]  # Then each arrow keeps to its own side.
        lines = [_curve(start, end, bend) for bend in (10 if is_two_way else 0, *_BENDS)]
    lines = [line[_distances(line, np.array([start, end])).min(1) > ROOM_RADIUS] for line in lines]
    others = np.array([at for room, at in rooms.items() if room not in (origin, destination)])

    def faults(line: Any) -> tuple[bool, float]:
        leaves_the_board = bool((line < _CLEARANCE).any() or (line > size - _CLEARANCE).any())
        overlap = (ROOM_RADIUS + _CLEARANCE - _distances(line, others)).clip(0).sum()
        return leaves_the_board, overlap

    return min(lines, key=faults)


def _curve(start: Any, end: Any, bend: float) -> Any:
    """Return points a millimetre apart on a parabola, whose middle is `bend` to the right."""
    way = end - start
    length = np.hypot(*way)
    right = np.array([-way[1], way[0]]) / length
    done = np.linspace(0, 1, int(length + 2 * abs(bend)))[:, None]
    return start + done * way + 4 * done * (1 - done) * bend * right


def _loop(centre: Any, angle: float) -> Any:
    """Return the points of a small circle on a room's wall, beginning inside the room."""
    middle = centre + ROOM_RADIUS * np.array([np.cos(angle), np.sin(angle)])
    around = angle + np.linspace(-np.pi, np.pi, 60)
    return middle + 9 * np.column_stack([np.cos(around), np.sin(around)])
