"""What is probably a slip in a ruleset that is valid, and so plays."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Literal

from takamatsu.rules.ruleset import Rules, distances_from

_FAR = 5  # times the usual size of a card


@dataclass(frozen=True)
class Slip:
    kind: Literal["never scores", "home", "no way out", "rooms", "card"]
    rooms: Sequence[str] = ()
    colour: str = ""
    value: int = 0


def slips(rules: Rules) -> list[Slip]:
    """Return them for the rules as they stand and for each `[with.N]`, the gravest first."""
    versions = [rules, *map(rules.for_players, getattr(rules, "with"))]
    return list(dict.fromkeys(slip for version in versions for slip in _slips(version)))


def _slips(rules: Rules) -> Iterator[Slip]:
    stops = _stops(rules)
    ahead = {
        room: {r for stop in stops[room] for r in distances_from(stop, stops)} for room in stops
    }
    homes = {home: colour for colour, pair in rules.homes.items() for home in pair}
    for colour, pair in rules.homes.items():
        # Escorts come from any colour, but a colour's own samurai come only from its homes.
        reached = ahead[pair[0]] | ahead[pair[1]]
        if reached.isdisjoint(pair):
            yield Slip("never scores", pair, colour)
        else:
            yield from (Slip("home", (home,), colour) for home in pair if home not in reached)
    in_use = set(homes).union(*(ahead[home] for home in homes))
    closed = {frozenset(ahead[r]) for r in in_use if all(r in ahead[other] for other in ahead[r])}
    for part in sorted([room for room in rules.rooms if room in part] for part in closed):
        if any(room in ahead[room] for room in in_use.difference(part)):
            yield Slip("no way out", tuple(part))
    passed = {room for home in homes for room in distances_from(home, rules.exits)}
    if unused := tuple(room for room in rules.rooms if room not in passed):
        yield Slip("rooms", unused)
    cards = rules.cards.open + rules.cards.hidden
    usual = median([abs(card) for card in cards if card] or [0])
    yield from (Slip("card", value=card) for card in cards if abs(card) > _FAR * max(usual, 2))


def _stops(rules: Rules) -> Mapping[str, Sequence[str]]:
    """Return where a move from each room can end first: further on, if `[steps]` says so."""
    stops = {}
    for room in rules.rooms:
        reached = {room}
        for _ in range(rules.steps.get(room, 1)):
            reached = {following for at in reached for following in rules.exits[at]}
        # A larger group walks past a room with a fixed distance.
        beyond = (
            ()
            if room in rules.steps
            else (r for at in reached for r in distances_from(at, rules.exits))
        )
        stops[room] = [*reached, *beyond]
    return stops
