"""This module finds what differs between two rulesets, for one number of players."""

from typing import Any, NamedTuple

from takamatsu.rules.ruleset import Rules, colours_in_play
from takamatsu.schema import Key


class Change(NamedTuple):
    """One difference between two rulesets: a key, with its old and its new value.

    A value is None if that ruleset has no entry for the room or the colour, and `_DEFAULTS` has
    none either.
    """

    key: Key
    old: Any
    new: Any


def changes(before: Rules, after: Rules, players: int) -> list[Change]:
    """Return every change that can affect a game of this many players."""
    old = _settings(before.for_players(players), players)
    new = _settings(after.for_players(players), players)
    found = []
    for key in old | new:
        default = _DEFAULTS.get(key[:-1])
        change = Change(key, old.get(key, default), new.get(key, default))
        if change.old != change.new:
            found.append(change)
    return found


# What holds for a seat, a colour or a room that these tables leave out.
_DEFAULTS: dict[Key, object] = {
    ("scoring", "start"): 0,
    ("scoring", "head_start"): 0,
    ("bonus",): 0,
    ("extra_samurai",): [0, 0],
}


def _settings(rules: Rules, players: int) -> dict[Key, Any]:
    """Return the settings that affect a game of `players`, as a flat dict by key path.

    They are normalized (cards are sorted, for example), so that equivalent rules compare equal.
    """
    turns = colours_in_play(players)
    document = rules.model_dump(mode="json")
    pool = list(rules.colour_pool(players))
    limits_the_draw = not rules.turn_order and len(pool) < len(rules.colours)
    settings: dict[Key, Any] = {
        ("colours",): document["colours"],
        ("turn_order",): pool if rules.turn_order else [],
        ("in_play",): pool if limits_the_draw else [],
        ("samurai", players): list(rules.samurai[players]),
    }

    for turn, points in enumerate(document["scoring"].pop("start")[:turns]):
        settings["scoring", "start", turn] = points
    for colour, points in document["scoring"].pop("head_start").items():
        settings["scoring", "head_start", colour] = points

    cards = document["cards"]
    cards["open"].sort()
    cards["hidden"].sort()
    cards["steal"] = sorted(set(cards["steal"]))
    document["exits"] = {room: sorted(set(exits)) for room, exits in rules.exits.items()}
    document["setup"] = {colour: rules.starting_rooms(colour, players) for colour in rules.setup}
    if players != 2:
        document["two_players"] = {}
    for table in (
        *("scoring", "cards", "movement", "two_players", "homes", "exits", "steps"),
        *("extra_samurai", "setup", "bonus"),
    ):
        settings |= {(table, name): value for name, value in document[table].items()}
    return settings
