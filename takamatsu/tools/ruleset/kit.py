"""The print-and-play kit is one page to print, with all that a group needs to play a ruleset.

Its board is at the size for a table, laid out over sheets of paper. Lengths are in millimetres.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np
from rich.cells import cell_len

from takamatsu.errors import InputError
from takamatsu.pages.charts import plain_labels
from takamatsu.pages.documents import template
from takamatsu.pages.palace import APART, Point, floor_plan, gaps, inks, marks, pushed_apart
from takamatsu.pages.rulebook import rulebook
from takamatsu.pages.words import counted, listed, ordinal
from takamatsu.rules import Rules, colours_in_play, notice, player_counts, title

SHEET = (184, 236)
"""The width and the height of a sheet's part of the board. It fits both A4 and Letter."""
ROOM_RADIUS = 28
ARROWHEAD = 7
_SHORTEST_ARROW = 13
_ROOMS_APART = 2 * ROOM_RADIUS + _SHORTEST_ARROW
_CLEARANCE = 3  # between an arrow and a room that it passes
_MAX_SHEETS = 100
_BENDS = (20, -20, 45, -45, 70, -70, 95, -95)  # how far an arrow's middle may swing aside

SCORE_SHEET_COLUMNS = ("game", "seat", "player", "colour", "score", "rounds", "minutes")
_LONGEST_TRACK = 100
_LONGEST_ROUND_TRACK = 40

Part = TypeVar("Part")
ByCount = Mapping[int, Rules]  # the rules that hold for each number of players


@dataclass(frozen=True)
class Sheet:
    name: str  # the letter of its column and the number of its row, as on a map
    corner: Point  # the upper left one
    name_at: Point  # in the corner that has most space


@dataclass(frozen=True)
class PaperBoard:
    """Where the rooms and arrows lie on the printed board, once its sheets are joined.

    No edge of a sheet cuts a room or an arrowhead.
    """

    width: float
    height: float
    rooms: dict[str, Point]
    arrows: dict[tuple[str, str], list[Point]]  # from wall to wall, by the rooms that they join
    sheets: list[Sheet]  # without those that would be blank


def paper_board(rules: Rules) -> PaperBoard:
    """Lay a board out on sheets of paper, adding sheets until each room has its full size."""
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
    """Return the rooms' centres, moved so that each is wholly on one sheet and clear of others.

    Return None if there is no space for that.
    """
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
    """Return the points of the arrow from room `origin` to `destination` on the printed board.

    It is the straightest curve that avoids the other rooms, or else the one that overlaps them
    least.
    """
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
    """Return points about a millimetre apart on a parabola from `start` to `end`.

    Its middle lies `bend` millimetres to the right of the straight line.
    """
    way = end - start
    length = np.hypot(*way)
    right = np.array([-way[1], way[0]]) / length
    done = np.linspace(0, 1, int(length + 2 * abs(bend)))[:, None]
    return start + done * way + 4 * done * (1 - done) * bend * right


def _loop(centre: Any, angle: float) -> Any:
    """Return the points of the small circular arrow for an exit from a room back to itself.

    It is centred on the room's wall, in the direction `angle` from `centre`, and begins inside.
    """
    middle = centre + ROOM_RADIUS * np.array([np.cos(angle), np.sin(angle)])
    around = angle + np.linspace(-np.pi, np.pi, 60)
    return middle + 9 * np.column_stack([np.cos(around), np.sin(around)])


@dataclass
class Variant(Generic[Part]):
    """A sentence or a component of the kit, with the numbers of players that it is for."""

    part: Part
    counts: list[int]


def kit_page(rules: Rules) -> str:
    """Return the HTML of a printable copy of the game: its board, cards, pieces and rules.

    It covers every number of players that the rules allow.
    """
    by_count = {players: rules.for_players(players) for players in player_counts([rules])}
    colours = [c for c in rules.colours if any(c in rules.colour_pool(n) for n in by_count)]
    return template("tools/ruleset/templates/kit.html").render(
        title=f"Takamatsu: {title(rules)}",
        notice=notice(rules),
        counts=list(by_count),
        listed=listed,
        cell_len=cell_len,
        set_up=_variants(by_count, _set_up),
        starts={colour: _starts(by_count, colour) for colour in colours},
        rulebook=_variants(by_count, rulebook),
        details=_variants(by_count, _details),
        boards=_variants(by_count, lambda rules, _: [_board(rules, colours)]),
        decks=_variants(by_count, lambda rules, _: [_deck(rules)]),
        colours=_colours(by_count, colours),
        track=_score_track(list(by_count.values())),
        targets=_variants(by_count, lambda rules, _: [rules.scoring.target]),
        rounds=min(_LONGEST_ROUND_TRACK, max(r.scoring.last_round for r in by_count.values())),
        columns=SCORE_SHEET_COLUMNS,
        sheet_size=SHEET,
        radius=ROOM_RADIUS,
        arrowhead=ARROWHEAD,
    )


def _variants(
    by_count: ByCount, parts_for: Callable[[Rules, int], Iterable[Part]]
) -> list[Variant[Part]]:
    """Call `parts_for` for each player count, and merge the results into one ordered list.

    A part, such as a sentence of the rules, appears once, with the player counts that it is for.
    """
    merged: list[Variant[Part]] = []
    for players, rules in reversed(list(by_count.items())):
        index = 0
        for part in parts_for(rules, players):
            known = [variant.part for variant in merged]
            if part in known:
                index = known.index(part)
            else:
                merged.insert(index, Variant(part, []))
            merged[index].counts.insert(0, players)
            index += 1
    return merged


def _set_up(rules: Rules, players: int) -> list[str]:
    """Return the printed instructions for setting up a game, as a list of steps."""
    scoring = rules.scoring
    has_head_start = any(scoring.start) or any(scoring.head_start.values())
    head_starts = ", and add each head start that the rules give it" if has_head_start else ""
    return [
        *_turn_order(rules, players),
        "Put the samurai of the colours in play on the board, as the table shows. The homes of "
        "any other colour are plain rooms.",
        f"Put each colour's marker on 0 of the score track{head_starts}. Put the round marker on "
        "round 1.",
        *_dealing(rules),
    ]


def _turn_order(rules: Rules, players: int) -> list[str]:
    pool = rules.colour_pool(players)
    if rules.turn_order:
        order = f"The colours in play are {listed(pool)}, and take turns in that order."
    else:
        among = "" if pool == rules.colours else f", from those of {listed(pool)}"
        how_many = "four markers" if players == 2 else "a marker for each player"
        order = (
            f"Without looking, draw {how_many}{among}. Those colours are in play, and take turns "
            "in the order drawn."
        )
    if players > 2:
        return [f"{order} Each player takes one, and whoever has the first is in seat 1."]
    turns = [ordinal(turn) for turn in range(colours_in_play(players))]
    return [
        f"{order} The player in seat 1 has the {listed(turns[::2])}, and the other has the "
        f"{listed(turns[1::2])}."
    ]


def _dealing(rules: Rules) -> list[str]:
    """Return the printed instructions for shuffling the cards and laying out the row of cards.

    Cards are printed on one side, so a hidden card cannot be told from an open one without showing
    its value. So the draw pile has "?" cards, each swapped for a face-down hidden card when drawn.
    This leaves the odds unchanged.
    """
    cards = rules.cards
    length = min(cards.row, len(cards.open) + len(cards.hidden))
    row = (
        f"From the draw pile, lay a row of {counted(length, 'card')}, face up. The first that you "
        "lay is the front of the row, and is the next to be taken."
    )
    if not cards.hidden:
        return ["Shuffle the cards into a draw pile, face down.", row]
    return [
        'Shuffle the open cards and the "?" cards together into a draw pile, face down. Shuffle '
        "the hidden cards into a second pile, face down.",
        f'{row} Whenever you draw a "?", now or later, put it out of the game, and lay a hidden '
        "card in its place, face down and unseen.",
    ]


def _details(rules: Rules, players: int) -> Iterator[str]:
    """Yield paragraphs of detailed rules for the printed game, which the short rulebook omits."""
    yield (
        "A round is one turn for each colour in play. No one may pass. After each round, move the "
        "round marker on."
    )
    if players == 2:
        yield (
            "In a turn, your colour is the one whose turn it is, and your rooms are those that "
            "hold its samurai. Each colour has its own marker and hidden cards, and the two "
            "markers are not added up until the game is over."
        )
    yield (
        "A group stays together, and goes its whole distance. Nothing blocks it, and a room holds "
        "any number of samurai: stack them if need be."
    )
    if any(len(set(exits)) > 1 for exits in rules.exits.values()):
        yield "Where several arrows leave a room, the mover chooses one, also in mid-move."
    yield (
        "Samurai that only pass a home, or were there already, take no card. A group that comes "
        "round to where it began has arrived there. Samurai at home stay in play, and can be "
        "moved again."
    )
    yield (
        "Cards are taken one at a time. Discard an open card once it has moved the marker. After "
        "each card, lay a new one at the far end of the row. When you need one and the draw pile "
        "is empty, shuffle the discards into a new pile. With no card in the row, a samurai takes "
        "nothing."
    )
    if rules.cards.hidden:
        yield "You may look at your hidden cards. The others may only know how many you have."
    yield (
        "Each time that a colour scores, check whether it has reached the target. That counts even "
        "if its marker falls back afterwards."
    )


def _starts(by_count: ByCount, colour: str) -> list[dict[str, int]]:
    """Return where a colour's samurai start, as one {room: number} dict for each player count.

    The dict is empty for a count at which that colour cannot be in play.
    """
    return [
        rules.starting_rooms(colour, players) if colour in rules.colour_pool(players) else {}
        for players, rules in by_count.items()
    ]


def _colours(by_count: ByCount, colours: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Map each colour to its printed label, ink and letter, and the samurai pieces to print.

    That number is the most that the colour needs at any player count.
    """
    rules = next(iter(by_count.values()))
    paints = inks(rules)
    letters = marks(rules.colours)
    return {
        colour: {
            "label": label,
            "paint": paints[colour],
            "letter": letters[colour],
            "samurai": max(sum(start.values()) for start in _starts(by_count, colour)),
        }
        for colour, label in zip(colours, plain_labels(colours, 12))
    }


def _board(rules: Rules, colours: Sequence[str]) -> dict[str, Any]:
    homes = {home: colour for colour in colours for home in rules.homes[colour]}
    rooms = [
        {
            "name": room,
            "label": label,
            "exits": list(dict.fromkeys(rules.exits[room])),
            "home": homes.get(room),
            "steps": rules.steps.get(room),
            "bonus": rules.bonus.get(room),
        }
        for room, label in zip(rules.rooms, plain_labels(rules.rooms, 18))
    ]
    return {"rooms": rooms, "paper": paper_board(rules)}


def _deck(rules: Rules) -> list[dict[str, str]]:
    """Return the face of each card: its kind, its value and a reminder of what it does.

    Each hidden card also gets a "?" card, which stands for it in the draw pile.
    """
    cards = rules.cards
    faces = []
    for value in sorted(cards.open):
        note = f"steals {value}" if value in cards.steal else "moves the marker at once"
        faces.append({"kind": "open", "value": _signed(value), "note": note})
    stand_in = {"kind": "stand-in", "value": "?", "note": "lay a hidden card in its place"}
    faces += [stand_in] * len(cards.hidden)
    for value in sorted(cards.hidden):
        faces.append({"kind": "hidden", "value": _signed(value), "note": "keep it face down"})
    return faces


def _signed(value: int) -> str:
    return f"{value:+}".replace("-", "\N{MINUS SIGN}") if value else "0"


def _score_track(rulesets: Sequence[Rules]) -> range:
    """Return the range of scores to print on the score track, in whole rows of ten.

    It goes at least ten past the winning score, but never beyond 99.
    """
    has_negative_points = any(rules.scoring.floor != 0 for rules in rulesets)
    target = max(rules.scoring.target for rules in rulesets)
    end = min(_LONGEST_TRACK, 10 * (target // 10 + 2))
    return range(-10 if has_negative_points else 0, end)
