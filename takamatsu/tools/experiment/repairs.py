"""This module lists, applies and mutates the sets of rule changes ("repairs") that a search tries.

It also writes the changed rules as a TOML file, and lists the keys that differ.
"""

import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count, islice, product
from pathlib import Path
from typing import Any, Literal

from scipy.optimize import linear_sum_assignment

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.files import write_whole
from takamatsu.rules import Rules, as_toml, changed, colours_in_play, player_counts
from takamatsu.rules.changes import changes
from takamatsu.schema import dotted
from takamatsu.tools.experiment.design import Axis, Design

Repair = tuple[int, ...]
"""For each knob, the index of its value among the knob's options. 0 is the value as it was."""

_MOST_COMBINATIONS = 128


@dataclass(frozen=True)
class Knob:
    """One thing that the search may change, with its options: a ruleset key, or a colour's home."""

    kind: Literal["key", "home"]
    key: tuple[str, ...]
    options: Sequence[Any]
    index: int | None = None  # if it is one entry of the key's list


def changes_in(repair: Repair) -> int:
    """Return how many search variables (ruleset keys and home rooms) `repair` changes."""
    return sum(map(bool, repair))


def declared_knobs(design: Design) -> list[Knob]:
    """Return the search variables (`Knob`s) that an experiment's `[vary]` table declares.

    Each is a ruleset key or one of a colour's home rooms, with the values to try for it.
    """
    knobs = []
    for axis in design.axes:
        if not isinstance(axis.given, str):
            for value in axis.values:
                design.setup({axis.key: value})  # This refuses a value that the rules do not allow.
            knobs.append(Knob("key", axis.key, [None, *axis.values]))
        elif axis.key[0] == "in_play":
            knobs += _colour_knobs(design)
        elif not axis.asks_for_head_starts:
            knobs += _home_knobs(design, axis)
    return knobs


def _colour_knobs(design: Design) -> Iterator[Knob]:
    """Yield a search variable (`Knob`) for each player count, which picks the colours in play."""
    for players in design.file.counts:
        choices = combinations(design.base.rules.colours, colours_in_play(players))
        yield Knob("key", ("with", str(players), "in_play"), [None, *map(list, choices)])


def knobs_for_count(knobs: Sequence[Knob], players: int) -> list[Knob]:
    """Return those search variables (`knobs`) that can be set for one player count alone.

    Variables that move home rooms are left out. The keys are made relative to the ruleset's
    `[with.N]` table, which overrides the rules for N players.
    """
    keys = [knob for knob in knobs if knob.kind == "key"]
    own = {k.key[2:]: k for k in keys if k.key[:2] == ("with", str(players))}
    shared = {knob.key: knob for knob in keys if knob.key[0] != "with"}
    return [replace(knob, key=key) for key, knob in (shared | own).items()]


def _home_knobs(design: Design, axis: Axis) -> Iterator[Knob]:
    rules = design.base.rules.for_players(design.base.players)
    if axis.given == "same-area" and not rules.areas:
        problem = 'vary.homes is "same-area", but the rules have no [areas].'
        raise InputError(f'{design.path}: {problem} Add them, or give "any".')
    for colour in axis.key[1:] or rules.colours:
        if colour not in rules.colours:
            problem = f"vary.homes names {quoted(colour)}, not a colour."
            raise InputError(f"{design.path}: {problem} {suggest(colour, rules.colours)}")
        for home, was in enumerate(rules.homes[colour]):
            areas = [area for area in rules.areas.values() if was in area]
            anywhere = axis.given == "any"
            rooms = (r for r in rules.rooms if anywhere or any(r in area for area in areas))
            yield Knob("home", ("homes", colour), [was, *(r for r in rooms if r != was)], home)


class Repairs:
    """The search space of rule changes: all ways to set `knobs` in `rules`. Each is a `Repair`.

    `counts` are the player counts that matter. With `under_with`, there is one count N, and the
    changes go under the ruleset's `[with.N]`, so that they apply to that count alone.
    """

    def __init__(
        self, rules: Rules, counts: Sequence[int], knobs: Sequence[Knob], under_with: bool = False
    ) -> None:
        self.rules = rules
        self.counts = counts
        self._prefix = ("with", str(counts[0])) if under_with else ()
        self.knobs = [self._without_idle_values(k) if k.kind == "key" else k for k in knobs]
        self.nothing: Repair = (0,) * len(self.knobs)
        self._homes = self._indexes_of("home")
        self._keys = self._indexes_of("key")

    def _indexes_of(self, kind: str) -> list[int]:
        return [index for index, knob in enumerate(self.knobs) if knob.kind == kind]

    def _without_idle_values(self, knob: Knob) -> Knob:
        """Return a copy of the search variable `knob` without its useless values.

        Those are the values that make the rules invalid, or leave them as they are. The first
        option, None, stands for no change and always stays.
        """

        def matters(value: Any) -> bool:
            other = self._changed({knob.key: value})
            return bool(other and any(changes(self.rules, other, n) for n in self.counts))

        return Knob("key", knob.key, [None, *filter(matters, knob.options[1:])])

    def _changed(self, values: dict[tuple[str, ...], Any]) -> Rules | None:
        settings = {dotted((*self._prefix, *key)): value for key, value in values.items()}
        try:
            rules = changed(self.rules, settings)
            player_counts([rules], self.counts)
        except InputError:
            return None
        return rules

    def applied(self, repair: Repair) -> Rules | None:
        """Return the rules with `repair` applied, or None if its values clash with each other."""
        values: dict[tuple[str, ...], Any] = {}
        for knob, choice in zip(self.knobs, repair):
            if choice and knob.index is None:
                values[knob.key] = knob.options[choice]
            elif choice:
                entries = (p for p, other in enumerate(self.knobs) if other.key == knob.key)
                values[knob.key] = [self._value(repair, index) for index in entries]
        return self._changed(values) if values else self.rules

    def distance(self, repair: Repair) -> float:
        """Return how far the rule changes in `repair` move integer settings, such as the target.

        It is the sum of `abs(new - old) / (abs(new) + abs(old))` over the changed values, at the
        first player count.
        """
        keys = {knob.key for knob, choice in zip(self.knobs, repair) if choice}
        found = changes(self.rules, self.applied(repair) or self.rules, self.counts[0])
        return sum(
            abs(new - old) / (abs(new) + abs(old))
            for key, old, new in found
            if key in keys and type(old) is type(new) is int
        )

    def simple(self) -> Iterator[Repair]:
        """Yield the sets of rule changes to try first: no change, and then each single change.

        If the ruleset keys being varied have at most 128 combinations of values, all of those come
        before the single changes. That is skipped in a search for one player count alone.
        """
        choices = (range(len(knob.options) if knob.kind == "key" else 1) for knob in self.knobs)
        combined = list(islice(product(*choices), _MOST_COMBINATIONS + 1))
        few = len(combined) <= _MOST_COMBINATIONS and not self._prefix
        yield from sorted(combined, key=changes_in) if few else [self.nothing]
        for index in sorted(self._keys + self._homes):
            for choice in range(len(self.knobs[index].options)):
                yield self._turn(self.nothing, index, choice)

    def smaller(self, repair: Repair) -> Iterator[Repair]:
        """Yield a copy of `repair`, a set of rule changes, with each change undone in turn."""
        return (self._turn(repair, index, 0) for index, choice in enumerate(repair) if choice)

    def near(self, repair: Repair, rng: random.Random) -> Repair:
        """Return a mutation of the rule changes `repair`, with up to three variables redrawn.

        Sometimes all home rooms are redrawn instead, since moving one seldom helps.
        """
        if not (self._keys or self._homes):
            return repair
        indexes = rng.choices(sorted(self._keys + self._homes), k=rng.choice([1, 1, 2, 2, 3]))
        for index in self._homes if self._homes and rng.random() < 0.15 else indexes:
            choice = rng.randrange(len(self.knobs[index].options)) * (rng.random() > 0.15)
            repair = self._turn(repair, index, choice)
        return self._recoloured(repair)

    def _value(self, repair: Sequence[int], index: int) -> Any:
        return self.knobs[index].options[repair[index]]

    def _turn(self, repair: Repair, index: int, choice: int) -> Repair:
        """Return a copy of `repair` with search variable number `index` set to option `choice`.

        If that moves a colour's home into a room that is already a home, the two homes swap rooms.
        If the other home may not move there, `repair` is returned unchanged.
        """
        turned = list(repair)
        turned[index] = choice
        for other in self._homes if index in self._homes else ():
            if other != index and self._value(turned, other) == self._value(turned, index):
                if self._value(repair, index) not in self.knobs[other].options:
                    return repair
                turned[other] = self.knobs[other].options.index(self._value(repair, index))
        return tuple(turned)

    def _colours_are_alike(self) -> bool:
        versions = map(self.rules.for_players, self.counts)
        names_a_colour = (
            r.turn_order or r.in_play or r.scoring.head_start or r.extra_samurai or r.setup
            for r in versions
        )
        varies_colours = any(self.knobs[index].key[-1] == "in_play" for index in self._keys)
        return not (any(names_a_colour) or varies_colours)

    def _recoloured(self, repair: Repair) -> Repair:
        """Return an equivalent set of changes that moves as few home rooms as possible.

        It keeps the same pairs of home rooms, but may hand them to other colours. If the rules
        treat the colours differently, or some colour may not have some pair, `repair` is returned
        as it is.
        """
        pairs = list(zip(self._homes[::2], self._homes[1::2]))
        rooms = [[self._value(repair, index) for index in pair] for pair in pairs]
        numbers = {
            p: {room: n for n, room in enumerate(self.knobs[p].options)} for p in self._homes
        }
        choices = [
            [[numbers[p].get(r, -1) for p, r in zip(pair, two)] for two in rooms] for pair in pairs
        ]
        barred = any(-1 in choice for row in choices for choice in row)
        if not pairs or barred or not self._colours_are_alike():
            return repair
        moved = [[sum(map(bool, choice)) for choice in row] for row in choices]
        result = list(repair)
        for colour, pair in zip(*linear_sum_assignment(moved)):
            result[pairs[colour][0]], result[pairs[colour][1]] = choices[colour][pair]
        return tuple(result)


def whole_file(rules: Rules, name: str) -> str:
    """Return `rules`, renamed to `name`, as the text of a self-contained TOML file."""
    document = rules.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    return as_toml({"name": name, **document})


def save_beside(path: Path, text: str) -> Path:
    """Write `text` to `path` without overwriting other content, and return the path used.

    If `path` holds something else, a number is added to its name.
    """
    paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    free = next(
        other for other in paths if not other.exists() or other.read_bytes() == text.encode()
    )
    write_whole(free, text)
    return free


def changed_keys(before: Rules, after: Rules) -> dict[str, Any]:
    """Map each dotted key that differs between two rulesets to its value in `after`.

    A key that `after` lacks maps to None. The rulesets' names are not compared.
    """
    old, new = (rules.model_dump(mode="json", exclude={"name"}) for rules in (before, after))
    gone = {dotted(key): None for key, _ in _differences(new, old, ())}
    return gone | {dotted(key): value for key, value in _differences(old, new, ())}


def _differences(
    old: Mapping[str, Any], new: Mapping[str, Any], key: tuple[str, ...]
) -> Iterator[tuple[tuple[str, ...], Any]]:
    for name, value in new.items():
        if isinstance(value, dict) and name != "head_start":
            yield from _differences(old.get(name, {}), value, (*key, name))
        elif value != old.get(name):
            yield (*key, name), value
