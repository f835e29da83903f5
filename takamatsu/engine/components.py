"""Converting a ruleset into the `Components` record: the lookup tables that kernels read."""

from functools import lru_cache
from typing import Any

import numpy as np

from takamatsu.engine.groups import BONUS_BITS
from takamatsu.engine.layout import COMPONENTS, MAX_GROUP, NOBODY, TIES
from takamatsu.rules import Rules, colours_in_play
from takamatsu.rules.ruleset import MAX_CARD_VALUE

_NO_FLOOR = -(2**31)
UNREACHABLE = 127


def pack(rules: Rules, players: int) -> Any:
    """Return the `Components` record for these rules, as an array of length one.

    Positions hold its address, so the caller must keep the array alive.
    """
    packed = np.zeros(1, COMPONENTS)
    scoring = rules.scoring
    cards = rules.cards
    turns = colours_in_play(players)
    room_number = {room: number for number, room in enumerate(rules.rooms)}
    homes = np.array([[room_number[home] for home in rules.homes[c]] for c in rules.colours])
    exits = tuple(tuple(room_number[room] for room in out) for out in rules.exits.values())
    steps = tuple(rules.steps.get(room, 0) for room in rules.rooms)
    placed = [rules.starting_rooms(colour, players) for colour in rules.colours]
    samurai = np.array([[rooms.get(room, 0) for room in rules.rooms] for rooms in placed])
    keep_one_from = rules.movement.keep_one_from
    must_escort = rules.movement.escort == "must"
    values: dict[str, Any] = {
        "players": players,
        "turns": turns,
        "colours": len(rules.colours),
        "colours_drawn": len(rules.colour_pool(players)),
        "rooms": len(exits),
        "target": scoring.target,
        "floor": _NO_FLOOR if scoring.floor == "none" else scoring.floor,
        "max_rounds": scoring.last_round,
        "final_round": scoring.last_round - 1 if scoring.rounds == scoring.last_round else -1,
        "reveals": scoring.reveal == "at-target",
        "ends_at_once": scoring.finish == "at-once",
        "row": cards.row,
        "open_count": len(cards.open),
        "hidden_count": len(cards.hidden),
        "scale": len(cards.hidden) or 1,
        "hidden_mean": sum(cards.hidden),
        "tie_break": TIES.index(scoring.ties),
        "keep_one_from": MAX_GROUP + 1 if keep_one_from == "never" else keep_one_from,
        "catch_up": scoring.catch_up,
        "bonus": [rules.bonus.get(room, 0) for room in rules.rooms],
        "bonus_bits": BONUS_BITS if rules.bonus else 0,
        "steals": [value in cards.steal for value in range(MAX_CARD_VALUE + 1)],
        "has_extras": bool(rules.bonus or cards.steal or scoring.catch_up),
        "escorts_are_optional": not must_escort,
        "must_escort": must_escort and players == 2 and rules.two_players.escort_anywhere,
        "partner_is_opponent": rules.two_players.partner_is_opponent,
        "fixed_order": bool(rules.turn_order),
        "turn_order": [rules.colours.index(c) for c in rules.colour_pool(players)],
        "rivals_first": [_rivals_first(turn, turns, players) for turn in range(turns)],
        "start": scoring.start[:turns],
        "head_start": [scoring.head_start.get(colour, 0) for colour in rules.colours],
        "starting_rooms": (samurai > 0) @ (1 << np.arange(len(exits))),
        "samurai": samurai,
        "open": cards.open,
        "hidden": cards.hidden,
        **_palace(*_routes(exits, steps), homes),
    }
    for name, value in values.items():
        field: Any = packed[name]
        filled_part = [slice(length) for length in np.shape(value)]
        field[0, *filled_part] = value
    return packed


def _rivals_first(turn: int, turns: int, players: int) -> list[int]:
    """Return a round's turn numbers, 0 to `turns - 1`, sorted so that opponents come first.

    Those are the opponents of the seat that moves on `turn`, which itself is last. With two
    players, that seat's other turn is just before it.
    """
    return sorted(range(turns), key=lambda other: ((other - turn) % players == 0, other == turn))


def _palace(arrives: Any, distance: Any, homes: Any) -> dict[str, Any]:
    """Return the lookup tables about rooms and homes, as a dict by field name of `Components`.

    `arrives` and `distance` come from `_routes`. `homes[colour]` has that colour's two home rooms.
    """
    colours = np.arange(len(homes))
    owner = np.full(len(arrives), NOBODY)
    owner[homes] = colours[:, None]
    comes_home = arrives[:, :, homes].any(axis=3)  # by origin, size and colour
    room_bits = 1 << np.arange(len(arrives))
    size_bits = 1 << np.arange(MAX_GROUP + 1)
    colour_masks = 15 << 4 * colours
    return {
        "home_rooms": (1 << homes).sum(axis=1),
        "owner": owner,
        "home_distance": distance[:, homes].min(axis=2),
        "reach": arrives @ room_bits,
        "most_destinations": np.maximum.accumulate(arrives.sum(axis=2), axis=1),
        "homebound": np.bitwise_or.accumulate(comes_home @ colour_masks, axis=1),
        "scoring_sizes": size_bits @ comes_home,
    }


@lru_cache(maxsize=8)
def _routes(exits: tuple[tuple[int, ...], ...], steps: tuple[int, ...]) -> tuple[Any, Any]:
    """Return two arrays for a board: where a group can end its move, and the rooms' distances.

    The first is boolean, by `[origin, group size, destination]` (rules 10 and 11). The second is by
    `[origin, destination]`. `exits[room]` lists the next rooms. A group walks as many steps as it
    has samurai, or `steps[origin]` if that is not 0.
    """
    leads_to = np.array([[room in out for room in range(len(exits))] for out in exits])
    walks = [np.eye(len(exits), dtype=bool)]
    for _ in range(max(MAX_GROUP, len(exits), *steps)):
        walks.append(walks[-1] @ leads_to)
    by_length = np.stack(walks, axis=1)
    arrives = by_length[:, : MAX_GROUP + 1].copy()
    for room, length in enumerate(steps):
        if length:
            arrives[room] = by_length[room, length]
    arrives[:, 0] = False
    return arrives, np.where(by_length.any(axis=1), by_length.argmax(axis=1), UNREACHABLE)
