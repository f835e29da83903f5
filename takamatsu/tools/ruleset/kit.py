"""The print-and-play kit: one page to print, with all that a group needs to play a ruleset."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from rich.cells import cell_len

from takamatsu.pages.charts import plain_labels
from takamatsu.pages.documents import template
from takamatsu.pages.floor_plan import inks, marks
from takamatsu.pages.rulebook import rulebook
from takamatsu.pages.words import counted, listed, ordinal
from takamatsu.rules import Rules, colours_in_play, notice, player_counts, title
from takamatsu.tools.ruleset.paper_board import ARROWHEAD, ROOM_RADIUS, SHEET, paper_board

SCORE_SHEET_COLUMNS = ("game", "seat", "player", "colour", "score", "rounds", "minutes")
_LONGEST_TRACK = 100
_LONGEST_ROUND_TRACK = 40

Part = TypeVar("Part")
ByCount = Mapping[int, Rules]  # the rules that hold for each number of players


@dataclass
class Variant(Generic[Part]):
    """A sentence or a component, and the numbers of players that it is for."""

    part: Part
    counts: list[int]


def kit_page(rules: Rules) -> str:
    """Return the kit as HTML. It serves every number of players that the rules allow."""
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
    """Merge the parts for each number of players into one list, keeping the order of each."""
    merged: list[Variant[Part]] = []
    for players, rules in reversed(list(by_count.items())):
        place = 0
        for part in parts_for(rules, players):
            known = [variant.part for variant in merged]
            if part in known:
                place = known.index(part)
            else:
                merged.insert(place, Variant(part, []))
            merged[place].counts.insert(0, players)
            place += 1
    return merged


def _set_up(rules: Rules, players: int) -> list[str]:
    """Return the steps that prepare a game."""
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
    """Return how to lay out the cards.

    Printed on one side, a hidden card could not be told from an open one without seeing its value.
    So a "?" stands in for it in the pile. The chances are the same, as no one looks at the row.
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
    """Yield what people at a table must know besides the rulebook, as no program does it there."""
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
    """Return where a colour's samurai start, for each number of players at which it can play."""
    return [
        rules.starting_rooms(colour, players) if colour in rules.colour_pool(players) else {}
        for players, rules in by_count.items()
    ]


def _colours(by_count: ByCount, colours: Sequence[str]) -> dict[str, dict[str, Any]]:
    """Return the look of each colour's pieces, and the most samurai that it ever needs."""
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
    """Return the face of each card: its kind, its value and a reminder of what it does."""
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
    """Return the points on the track: whole rows of ten, which go well past the target."""
    has_negative_points = any(rules.scoring.floor != 0 for rules in rulesets)
    target = max(rules.scoring.target for rules in rulesets)
    end = min(_LONGEST_TRACK, 10 * (target // 10 + 2))
    return range(-10 if has_negative_points else 0, end)
