"""This module finds likely mistakes in a valid ruleset, such as an exit that points backwards."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import median
from typing import Any, Literal

from takamatsu.rules.files import standard
from takamatsu.rules.ruleset import Rules

_FAR = 5  # times the usual size of a card


@dataclass(frozen=True)
class LikelyMistake:
    """A likely mistake in a valid ruleset. `pages.rulebook.warning` puts it into words."""

    kind: Literal["never scores", "home", "no way out", "rooms", "card", "never ends"]
    rooms: Sequence[str] = ()
    colour: str = ""
    value: int = 0


def likely_mistakes(rules: Rules) -> list[LikelyMistake]:
    """Return the likely mistakes in a ruleset, including its variants for single player counts."""
    found: list[LikelyMistake] = []
    for version in (rules, *map(rules.for_players, getattr(rules, "with"))):
        # The standard board has none. Skipping it saves importing networkx, a tenth of a second.
        if _board(version) != _board(standard()):
            found += _board_mistakes(version)
        found += _card_mistakes(version)
    return list(dict.fromkeys(found))


def _board(rules: Rules) -> object:
    return rules.exits, rules.homes, rules.steps, rules.setup


def _board_mistakes(rules: Rules) -> Iterator[LikelyMistake]:
    import networkx

    def reachable(graph: Any, rooms: Iterable[str]) -> set[str]:
        """Return these rooms, and all that they lead to."""
        return set(chain.from_iterable(networkx.bfs_layers(graph, list(rooms))))

    corridors = networkx.DiGraph({room: list(exits) for room, exits in rules.exits.items()})
    moves = networkx.DiGraph()  # from each room to those in which a move from it can end
    for room in rules.rooms:
        ends = {room}
        for _ in range(rules.steps.get(room, 1)):
            ends = {following for end in ends for following in corridors[end]}
        if room not in rules.steps:  # A larger group walks further.
            ends = reachable(corridors, ends)
        moves.add_edges_from((room, end) for end in ends)

    starts = {c: [*rules.setup.get(c, pair)] for c, pair in rules.homes.items()}
    for colour, pair in rules.homes.items():
        # Escorts come from any colour, but a colour's own samurai come only from where they start.
        reached = reachable(moves, {end for room in starts[colour] for end in moves[room]})
        if reached.isdisjoint(pair):
            yield LikelyMistake("never scores", pair, colour)
        else:
            yield from (
                LikelyMistake("home", (home,), colour) for home in pair if home not in reached
            )

    # A part that samurai cannot leave is a dead end, unless it is the only one where they circle.
    homes = list(chain.from_iterable(starts.values()))
    in_use = moves.subgraph(reachable(moves, homes)).copy()
    parts = networkx.attracting_components(in_use)
    for part in sorted(tuple(room for room in rules.rooms if room in part) for part in parts):
        if not networkx.is_directed_acyclic_graph(in_use.subgraph(set(in_use) - set(part))):
            yield LikelyMistake("no way out", part)

    passed = reachable(corridors, homes)
    if unused := tuple(room for room in rules.rooms if room not in passed):
        yield LikelyMistake("rooms", unused)


def _card_mistakes(rules: Rules) -> Iterator[LikelyMistake]:
    cards = rules.cards.open + rules.cards.hidden
    scoring = rules.scoring
    # A stolen card moves points from the leader, and brings the table no nearer to the target.
    kept = sum(card for card in rules.cards.open if card not in rules.cards.steal)
    has_other_end = scoring.rounds != "none" or scoring.reveal == "at-target"
    if kept <= 0 and not (has_other_end or any(points > 0 for points in rules.bonus.values())):
        yield LikelyMistake("never ends", value=kept)
    usual = median([abs(card) for card in cards if card] or [0])
    yield from (
        LikelyMistake("card", value=card) for card in cards if abs(card) > _FAR * max(usual, 2)
    )
