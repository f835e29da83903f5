"""The pydantic model of a ruleset, with its limits and the checks between its keys."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations, permutations
from typing import Annotated, Any, Literal, Self

from pydantic import (
    Field,
    StrictBool,
    StrictInt,
    StrictStr,
    ValidationError,
    create_model,
    field_validator,
    model_validator,
)

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.schema import (
    Format,
    FrozenDict,
    Mistake,
    Model,
    ReadOnlyDict,
    check_distinct,
    check_names,
    explain,
    fields_at,
    merge,
)

MAX_ROOMS = 64
MAX_COLOURS = 8
MAX_SAMURAI = 9
MAX_CARDS = 128
MAX_ROW = 16
LOWEST_FLOOR = -1000
MAX_CARD_VALUE = 100
MAX_BONUS = 10  # A move's code has room for this, and then for a gain of up to:
_MAX_GAIN_BESIDE_BONUS = 4095

Names = tuple[StrictStr, ...]
Values = tuple[Annotated[StrictInt, Field(ge=-MAX_CARD_VALUE, le=MAX_CARD_VALUE)], ...]
Bonus = Annotated[StrictInt, Field(ge=-MAX_BONUS, le=MAX_BONUS)]
Placing = ReadOnlyDict[StrictStr, Annotated[StrictInt, Field(ge=0)]]
Coordinate = Annotated[float, Field(ge=-1e6, le=1e6, strict=True)]
Pair = Field(min_length=2, max_length=2)


def _empty() -> Any:
    return Field(default_factory=FrozenDict)


def colours_in_play(players: int) -> int:
    """Return how many colours are on the board. Two players have two each."""
    return 4 if players == 2 else players


class Scoring(Model):
    target: Annotated[StrictInt, Field(ge=1, le=1000)]
    floor: int | Literal["none"] = 0
    ties: Literal["shared", "earlier-seat", "later-seat", "higher-marker"] = "shared"
    max_rounds: Annotated[StrictInt, Field(ge=1, le=10_000)] = 200
    start: tuple[StrictInt, ...] = ()
    head_start: ReadOnlyDict[StrictStr, StrictInt] = _empty()
    reveal: Literal["at-end", "at-target"] = "at-end"
    finish: Literal["round", "at-once"] = "round"
    rounds: int | Literal["none"] = "none"
    catch_up: Annotated[StrictInt, Field(ge=0, le=MAX_BONUS)] = 0

    @property
    def last_round(self) -> int:
        """The most rounds that a game can have: `rounds` if it is set, capped by `max_rounds`."""
        return self.max_rounds if self.rounds == "none" else min(self.rounds, self.max_rounds)

    @field_validator("rounds", mode="before")
    @classmethod
    def _check_rounds(cls, rounds: object) -> object:
        if rounds != "none" and not (type(rounds) is int and 1 <= rounds <= 10_000):
            raise Mistake((), f'is {quoted(rounds)}. It must be "none" or from 1 to 10,000.')
        return rounds

    @field_validator("floor", mode="before")
    @classmethod
    def _check_floor(cls, floor: object) -> object:
        if floor != "none" and not (type(floor) is int and LOWEST_FLOOR <= floor <= 0):
            raise Mistake((), f'is {quoted(floor)}. It must be "none" or from -1,000 to 0.')
        return floor

    @model_validator(mode="after")
    def _check_start(self) -> Self:
        lowest = LOWEST_FLOOR if self.floor == "none" else self.floor
        for index, points in enumerate(self.start):
            if not lowest <= points < self.target:
                limits = f"from {lowest} to {self.target - 1}, which is below the target"
                raise Mistake(("start", index), f"is {quoted(points)}. It must be {limits}.")
        by_seat = (*self.start, 0)[:5]
        least = lowest - min(by_seat)
        most = self.target - 1 - max(by_seat)
        for colour, points in self.head_start.items():
            if not least <= points <= most:
                limits = f"from {least} to {most}, so that it starts on the track below the target"
                raise Mistake(("head_start", colour), f"is {quoted(points)}. It must be {limits}.")
        return self


class Cards(Model):
    row: Annotated[StrictInt, Field(ge=1, le=MAX_ROW)]
    open: Values = ()
    hidden: Values = ()
    steal: Values = ()

    @model_validator(mode="after")
    def _check_steal(self) -> Self:
        positive = sorted({value for value in self.open if value > 0})
        for value in (value for value in self.steal if value not in positive):
            fix = f"Choose from {quoted(positive)}." if positive else "Remove the key."
            raise Mistake(("steal",), f"names {value}, which no positive open card has. {fix}")
        return self

    @model_validator(mode="after")
    def _check_count(self) -> Self:
        if not 1 <= (count := len(self.open) + len(self.hidden)) <= MAX_CARDS:
            raise Mistake((), f"has {count} open and hidden cards. Give 1 to {MAX_CARDS} in all.")
        return self


class Movement(Model):
    escort: Literal["must", "may"] = "must"
    keep_one_from: int | Literal["never"] = 3

    @field_validator("keep_one_from", mode="before")
    @classmethod
    def _check_keep_one_from(cls, count: object) -> object:
        if count != "never" and not (type(count) is int and 3 <= count <= 45):
            raise Mistake((), f'is {quoted(count)}. It must be "never" or from 3 to 45.')
        return count


class TwoPlayers(Model):
    escort_anywhere: StrictBool = True
    partner_is_opponent: StrictBool = False


# `with` is a Python keyword, so this field cannot be written in a class, nor read with a dot.
_ByCount: Any = ReadOnlyDict[int, dict[str, Any]]
_with: dict[str, Any] = {"with": (_ByCount, _empty())}
_WithCounts: Any = create_model("_WithCounts", __base__=Model, **_with)
_THE_SAME_FOR_ALL_COUNTS = ("format", "name", "colours", "assumed", "with", "layout", "areas")


class Rules(_WithCounts):  # type: ignore[misc]
    """A whole, valid ruleset. It is read-only, and its attributes are the keys of the file."""

    format: Format = 1
    name: StrictStr = "unnamed"
    colours: Annotated[Names, Field(min_length=3, max_length=MAX_COLOURS)]
    turn_order: Names = ()
    in_play: Names = ()
    assumed: Names = ()
    scoring: Scoring
    cards: Cards
    samurai: ReadOnlyDict[int, Annotated[tuple[Annotated[StrictInt, Field(ge=0)], ...], Pair]]
    two_players: TwoPlayers = Field(default_factory=TwoPlayers)
    homes: ReadOnlyDict[StrictStr, Annotated[Names, Pair]]
    exits: ReadOnlyDict[StrictStr, Annotated[Names, Field(min_length=1, max_length=4)]]
    steps: ReadOnlyDict[StrictStr, Annotated[StrictInt, Field(ge=1, le=64)]] = _empty()
    extra_samurai: ReadOnlyDict[StrictStr, Annotated[tuple[StrictInt, ...], Pair]] = _empty()
    movement: Movement = Field(default_factory=Movement)
    setup: ReadOnlyDict[StrictStr, Placing] = _empty()
    bonus: ReadOnlyDict[StrictStr, Bonus] = _empty()
    layout: ReadOnlyDict[StrictStr, Annotated[tuple[Coordinate, ...], Pair]] = _empty()
    areas: ReadOnlyDict[StrictStr, Names] = _empty()

    def for_players(self, players: int) -> "Rules":
        """Return the rules that hold for this number of players, with their `[with.N]` applied."""
        if not getattr(self, "with"):
            return self
        document = self.model_dump(mode="json", exclude={"with"})
        document = merge(document, getattr(self, "with").get(players, {}))
        if document["extra_samurai"]:  # They need only be valid for this number of players.
            document["samurai"] = {
                k: v for k, v in document["samurai"].items() if k == str(players)
            }
        return Rules.model_validate(document)

    def colour_pool(self, players: int) -> tuple[str, ...]:
        """Return the colours that can be picked to take part in a game of this many players."""
        rules = self.for_players(players)
        if rules.turn_order:
            return rules.turn_order[: colours_in_play(players)]
        return tuple(c for c in rules.colours if c in rules.in_play or not rules.in_play)

    def colour_sets(self, players: int) -> list[tuple[str, ...]]:
        """Return each set of colours that a game can have, in the order of `colours`."""
        pool = sorted(self.colour_pool(players), key=self.colours.index)
        return list(combinations(pool, colours_in_play(players)))

    def samurai_of(self, colour: str, players: int) -> list[int]:
        """Return how many samurai a colour has in each of its homes at the start.

        This ignores `setup`, which overrides it, and `[with.N]`.
        """
        return [*map(sum, zip(self.samurai[players], self.extra_samurai.get(colour, (0, 0))))]

    def starting_rooms(self, colour: str, players: int) -> dict[str, int]:
        """Return how many samurai of a colour start in each room that has any.

        This ignores `[with.N]`, so call it on the result of `for_players`.
        """
        if colour in self.setup:
            placed = dict(self.setup[colour])
        else:
            placed = dict(zip(self.homes[colour], self.samurai_of(colour, players)))
        return {room: count for room, count in placed.items() if count}

    def of_play(self) -> dict[str, Any]:
        """Return a dict of the settings that differ from their defaults.

        `layout` and `areas`, which only say how to draw the board, are left out. Saved studies hold
        a hash of this dict, so a new setting at its default must not change it.
        """
        return self.model_dump(exclude_defaults=True, exclude={"layout", "areas"})

    def play_key(self, players: int) -> str:
        """Return a cache key for these rules at this player count. Equal keys mean the same games.

        The ruleset's name, its `assumed` list and how its board is drawn do not affect the key.
        """
        keys = self.for_players(players).of_play()
        return repr({key: keys[key] for key in keys if key not in ("name", "assumed")})

    @property
    def rooms(self) -> tuple[str, ...]:
        return tuple(self.exits)

    def distance(self, origin: str, destination: str) -> float:
        """Return the fewest steps from one room to another, or infinity if no way leads there."""
        for room in (origin, destination):
            if room not in self.exits:
                raise InputError(f"{quoted(room)} is not a room. {suggest(room, self.exits)}")
        return self._distances[origin].get(destination, math.inf)

    @cached_property
    def _distances(self) -> Mapping[str, Mapping[str, int]]:
        return {room: distances_from(room, self.exits) for room in self.exits}

    @model_validator(mode="after")
    def _check_palace(self) -> Self:
        if len(self.exits) > MAX_ROOMS:
            raise Mistake(("exits",), f"has {len(self.exits)} rooms. Give at most {MAX_ROOMS}.")
        fix = " A new room needs a line of its own under [exits]."
        for room, exits in self.exits.items():
            check_names(("exits", room), "leads to", exits, "room", self.rooms, fix)
        check_names(("steps",), "names", self.steps, "room", self.rooms)
        check_names(("layout",), "names", self.layout, "room", self.rooms)
        for area, rooms in self.areas.items():
            check_names(("areas", area), "names", rooms, "room", self.rooms)
        owners: dict[str, str] = {}
        for colour, homes in self.homes.items():
            check_names(("homes", colour), "names", homes, "room", self.rooms)
            for home in homes:
                if home in owners:
                    problem = f"names {quoted(home)}, already a home of {quoted(owners[home])}."
                    raise Mistake(("homes", colour), f"{problem} Move one of the two homes.")
                owners[home] = colour
        return self

    @model_validator(mode="after")
    def _check_colours(self) -> Self:
        check_distinct(("colours",), self.colours)
        for key, names in (("turn_order", self.turn_order), ("in_play", self.in_play)):
            check_distinct((key,), names)
            check_names((key,), "names", names, "colour", self.colours)
        fix = ' To drop inherited homes, set replace = ["homes"].'
        check_names(("homes",), "names", self.homes, "colour", self.colours, fix)
        check_names(("extra_samurai",), "names", self.extra_samurai, "colour", self.colours)
        check_names(
            ("scoring", "head_start"), "names", self.scoring.head_start, "colour", self.colours
        )
        for colour in self.colours:
            if colour not in self.homes:
                raise Mistake(("homes", colour), "is missing. Give the colour two homes.")
        # With two players a seat is known by its pair of colours, as in "blue+red".
        check_distinct(("colours",), map("+".join, permutations(self.colours, 2)))
        return self

    @model_validator(mode="after")
    def _check_samurai(self) -> Self:
        for players, split in self.samurai.items():
            key = ("samurai", str(players))
            if not 2 <= players <= 5:
                raise Mistake(key, "is not a number of players. Use 2, 3, 4 or 5.")
            if not 1 <= sum(split) <= MAX_SAMURAI:
                raise Mistake(key, f"is {quoted(split)}. Give 1 to {MAX_SAMURAI} in all.")
            for colour, extra in self.extra_samurai.items():
                counts = self.samurai_of(colour, players)
                # A number of players that has a `[with.N]` is checked in `_check_counts`.
                if players not in getattr(self, "with") and (
                    min(counts) < 0 or not 1 <= sum(counts) <= MAX_SAMURAI
                ):
                    raise Mistake(
                        ("extra_samurai", colour),
                        f"is {quoted(extra)}, which leaves {counts} with {players} players. Leave "
                        f"0 or more in each home, and 1 to {MAX_SAMURAI} in all.",
                    )
        return self

    @model_validator(mode="after")
    def _check_setup_and_bonus(self) -> Self:
        check_names(("setup",), "names", self.setup, "colour", self.colours)
        for colour, placed in self.setup.items():
            check_names(("setup", colour), "names", placed, "room", self.rooms)
            if not 1 <= (count := sum(placed.values())) <= MAX_SAMURAI:
                problem = f"has {count} samurai. Give 1 to {MAX_SAMURAI} in all."
                raise Mistake(("setup", colour), problem)
        check_names(("bonus",), "names", self.bonus, "room", self.rooms)
        cards = self.cards
        largest = max(map(abs, cards.open + cards.hidden)) + self.scoring.catch_up
        limit = _MAX_GAIN_BESIDE_BONUS // MAX_SAMURAI // (len(cards.hidden) or 1)
        if self.bonus and largest > limit:
            raise Mistake(
                ("bonus",),
                f"allows cards of up to {limit} points with {len(cards.hidden)} hidden cards, and "
                f"one gives {largest}. Use smaller values or fewer hidden cards.",
            )
        return self

    @model_validator(mode="after")
    def _check_counts(self) -> Self:
        for players, changes in getattr(self, "with").items():
            key = ("with", str(players))
            if not 2 <= players <= 5:
                raise Mistake(key, "is not a number of players. Use 2, 3, 4 or 5.")
            for name in changes.keys() & _THE_SAME_FOR_ALL_COUNTS:
                raise Mistake((*key, name), "cannot differ by number of players. Move it up.")
            try:
                self.for_players(players)
            except ValidationError as invalid:
                inner, problem = explain(Rules, invalid)
                raise Mistake((*key, *inner), problem) from None
        return self

    @model_validator(mode="after")
    def _check_assumed(self) -> Self:
        for key in self.assumed:
            table, _, inner = key.partition(".")
            check_names(("assumed",), "names", [table], "key", list(fields_at(Rules, [])))
            if inner and (known := fields_at(Rules, [table])):
                check_names(("assumed",), "names", [key], "key", [f"{table}.{k}" for k in known])
        return self


def check_players(rules: Rules, players: int) -> None:
    """Raise an InputError unless `rules` has the colours and samurai for this many players."""
    if type(players) is not int or not 2 <= players <= 5:
        raise InputError(f"players is {quoted(players)}. It must be 2, 3, 4 or 5.")
    needed = colours_in_play(players)
    rules = rules.for_players(players)
    if players not in rules.samurai:
        raise InputError(
            f"{rules.name}: samurai.{players} is missing. Add it to play with {players} players."
        )
    limit = "turn_order" if rules.turn_order else "in_play"
    for key in ("colours", limit):
        colours = getattr(rules, key)
        if 0 < len(colours) < needed:
            raise InputError(
                f"{rules.name}: {key} has {len(colours)} colours, but {players} players need "
                f"{needed}. Add colours, or change the number of players."
            )


def player_counts(rulesets: Sequence[Rules], asked: Sequence[int] = ()) -> list[int]:
    """Return the player counts in `asked`, checked; or if none, all that every ruleset allows."""
    counts = []
    errors = []
    for count in asked or range(2, 6):
        try:
            for rules in rulesets:
                check_players(rules, count)
            counts.append(count)
        except InputError as error:
            errors.append(error)
    if errors and (asked or not counts):
        raise errors[0]
    return counts


def distances_from(origin: str, exits: Mapping[str, Sequence[str]]) -> dict[str, int]:
    """Return the fewest steps from `origin` to each room that can be reached from it."""
    distances = {origin: 0}
    queue = [origin]
    for room in queue:
        for following in exits[room]:
            if following not in distances:
                distances[following] = distances[room] + 1
                queue.append(following)
    return distances
