"""The changes that a rebalancing may make, and how its search proposes them."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product
from typing import Any

from scipy.optimize import linear_sum_assignment

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.tools.experiment.design import Design
from takamatsu.tools.experiment.file import Axis

Repair = tuple[int, ...]
"""For each knob, the place of its value among the knob's options. 0 is the value as it was."""

_MOST_COMBINATIONS = 128


@dataclass(frozen=True)
class Knob:
    """One key, or one home."""

    key: tuple[str, ...]
    options: Sequence[Any]
    home: int | None = None


def changes_in(repair: Repair) -> int:
    return sum(map(bool, repair))


def _knob(design: Design, axis: Axis) -> Knob:
    for value in axis.values:
        design.setup({axis.key: value})  # This refuses a value that the rules do not allow.
    was: Any = design.base.rules.model_dump(mode="json")
    for part in axis.key:
        was = (was or {}).get(part)
    return Knob(axis.key, [was, *(value for value in axis.values if value != was)])


def _home_knobs(design: Design, axis: Axis) -> Iterator[Knob]:
    rules = design.base.rules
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
            yield Knob(("homes", colour), [was, *(r for r in rooms if r != was)], home)


class Repairs:
    def __init__(self, design: Design) -> None:
        self.rules, self.knobs = design.base.rules, list[Knob]()
        self.fits_head_starts = False
        for axis in design.axes:
            if axis.asks_for_head_starts:
                self.fits_head_starts = True
            elif isinstance(axis.given, str):
                self.knobs += _home_knobs(design, axis)
            else:
                self.knobs.append(_knob(design, axis))
        self.homes = [place for place, knob in enumerate(self.knobs) if knob.home is not None]
        self.nothing: Repair = (0,) * len(self.knobs)

    def changes(self, repair: Repair) -> dict[tuple[str, ...], Any]:
        changes: dict[tuple[str, ...], Any] = {}
        for knob, choice in zip(self.knobs, repair):
            if choice and knob.home is None:
                changes[knob.key] = knob.options[choice]
            elif choice:
                homes = changes.setdefault(knob.key, list(self.rules.homes[knob.key[1]]))
                homes[knob.home] = knob.options[choice]
        return changes

    def simple(self) -> Iterator[Repair]:
        """No change; every combination of keys, if they are few; and every single change."""
        choices = (range(1 if knob.home is not None else len(knob.options)) for knob in self.knobs)
        combinations = list(islice(product(*choices), _MOST_COMBINATIONS + 1))
        few = len(combinations) <= _MOST_COMBINATIONS
        yield from sorted(combinations, key=changes_in) if few else [self.nothing]
        for place, knob in enumerate(self.knobs):
            for choice in range(len(knob.options)):
                yield self._turn(self.nothing, place, choice)

    def smaller(self, repair: Repair) -> Iterator[Repair]:
        """The repair with one change undone."""
        return (self._turn(repair, place, 0) for place, choice in enumerate(repair) if choice)

    def near(self, repair: Repair, rng: random.Random) -> Repair:
        """Mostly one or two knobs away. Sometimes all homes move, since one seldom helps alone."""
        if not repair:
            return repair
        places = rng.choices(range(len(repair)), k=rng.choice([1, 1, 2, 2, 3]))
        for place in self.homes if self.homes and rng.random() < 0.15 else places:
            choice = rng.randrange(len(self.knobs[place].options)) * (rng.random() > 0.15)
            repair = self._turn(repair, place, choice)
        return self._recoloured(repair)

    def _room(self, repair: Sequence[int], place: int) -> str:
        return str(self.knobs[place].options[repair[place]])

    def _turn(self, repair: Repair, place: int, choice: int) -> Repair:
        """A home that moves onto another changes places with it."""
        turned = list(repair)
        turned[place] = choice
        for other in self.homes if place in self.homes else ():
            if other != place and self._room(turned, other) == self._room(turned, place):
                if self._room(repair, place) not in self.knobs[other].options:
                    return repair
                turned[other] = self.knobs[other].options.index(self._room(repair, place))
        return tuple(turned)

    def _colours_are_alike(self) -> bool:
        rules = self.rules
        return not (rules.turn_order or rules.scoring.head_start or rules.extra_samurai)

    def _recoloured(self, repair: Repair) -> Repair:
        """The same pairs of homes, given to the colours so that the fewest have moved."""
        pairs = list(zip(self.homes[::2], self.homes[1::2]))
        rooms = [[self._room(repair, place) for place in pair] for pair in pairs]
        places = [
            {room: n for n, room in enumerate(knob.options)} if knob.home is not None else {}
            for knob in self.knobs
        ]
        choices = [
            [[places[p].get(r, -1) for p, r in zip(pair, two)] for two in rooms] for pair in pairs
        ]
        barred = any(-1 in choice for row in choices for choice in row)
        if not pairs or barred or not self._colours_are_alike():
            return repair
        moved = [[sum(map(bool, choice)) for choice in row] for row in choices]
        result = list(repair)
        for colour, pair in zip(*linear_sum_assignment(moved)):
            result[pairs[colour][0]], result[pairs[colour][1]] = choices[colour][pair]
        return tuple(result)
