"""Reading an experiment's file, which declares what to vary.

`ExperimentFile` validates the file, and `Design` finds the rules and strategies that it names.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, StrictStr, field_validator, model_validator

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.files import read_toml
from takamatsu.pages.words import listed
from takamatsu.plugins.attachments import with_net
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.lookup import resolve
from takamatsu.rules import Rules, changed, check_players, load_rules
from takamatsu.rules.files import split_key
from takamatsu.schema import Format, Mistake, Model, Players, Seed, check_names, dotted, validate
from takamatsu.stats.fairness import default_tolerance
from takamatsu.stats.figures import ALL_MEASURES
from takamatsu.stats.rounds import SECONDS_PER_MOVE
from takamatsu.tools.experiment.claims import Claim, Claims, Limits, read_brief
from takamatsu.work.options import Games, Seconds, Share

MAX_CELLS = 10_000
_POINTS_IN_RANGE = 5
# The words that may stand for a list of values.
_WORDS = {"homes": ("any", "same-area"), "with": ("any",), "in_play": ("any",)}
_ONLY_FOR = {
    "measures": ["sweep"],
    "variants": ["sweep"],
    "claims": ["sweep", "rebalance"],
    "brief": ["sweep", "rebalance"],
    "seconds_per_move": ["sweep", "rebalance"],
    "strong_games": ["sweep"],
    "trials": ["tune", "rebalance"],
    "tolerance": ["rebalance"],
    "keep": ["rebalance"],
    "styles": ["rebalance"],
}

Changes = Mapping[tuple[str, ...], Any]

# A style plays this many times fewer games than the quickest do.
_SLOWNESS = {"random": 1, "greedy": 1, "heuristic": 8, "mcts": 256, "expert": 256}
_USUAL_SLOWNESS = 16


class Tolerance(Model):
    """The largest bias in win rate that still counts as fair, for seats and for colours."""

    seat: Share | None = None
    colour: Share | None = None

    def of(self, topic: str, players: int) -> float:
        """Return the largest bias in win rate that is fair, by default a tenth of an equal share.

        The topic "seat" gets the seats' tolerance, and "colour" and "set" get the colours'.
        """
        return (self.seat if topic == "seat" else self.colour) or default_tolerance(players)


@dataclass(frozen=True)
class Range:
    min: float
    max: float
    step: float | None = None

    @property
    def is_whole(self) -> bool:
        return all(isinstance(number, int) for number in (self.min, self.max, self.step or 1))

    def values(self) -> list[Any]:
        """Return the values from `min` to `max`, `step` apart.

        Without a step, these are all whole numbers in the range if both ends are integers, and
        otherwise five evenly spaced values.
        """
        step = self.step or (1 if self.is_whole else (self.max - self.min) / (_POINTS_IN_RANGE - 1))
        count = int(min((self.max - self.min) / step + 1e-9, MAX_CELLS)) + 1 if step else 1
        return [round(self.min + step * index, 12) for index in range(count)]


@dataclass(frozen=True)
class Axis:
    """One line of an experiment's `[vary]`: a key, and the values to try for it."""

    key: tuple[str, ...]
    given: list[Any] | Range | Literal["any", "same-area"]

    @property
    def asks_for_head_starts(self) -> bool:
        return self.key[0] == "with" and self.given == "any"

    @property
    def values(self) -> list[Any]:
        return self.given.values() if isinstance(self.given, Range) else list(self.given)


class ExperimentFile(Model):
    """The validated content of an experiment's TOML file."""

    format: Format = 1
    kind: Literal["sweep", "tune", "rebalance"]
    rules: StrictStr = "standard"
    set: dict[str, Any] = Field(default_factory=dict)
    players: Players | tuple[Players, ...] = 4
    styles: tuple[StrictStr, ...] = ()
    strategies: Annotated[tuple[StrictStr, ...], Field(min_length=1)] = ("greedy",)
    games: Games | None = None
    strong_games: Games | None = None
    seed: Seed | None = None
    vary: dict[str, Any] = Field(default_factory=dict)
    measures: tuple[StrictStr, ...] = ()
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)
    claims: dict[str, Claim] = Field(default_factory=dict)
    brief: StrictStr | None = None
    seconds_per_move: Seconds = SECONDS_PER_MOVE
    trials: Annotated[StrictInt, Field(ge=1, le=100_000)] | None = None
    tolerance: Tolerance = Field(default_factory=Tolerance)
    keep: dict[str, Limits] = Field(default_factory=dict)

    @field_validator("players", mode="plain")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        counts = given if isinstance(given, list) else [given]
        if not counts or not all(type(count) is int and 2 <= count <= 5 for count in counts):
            raise Mistake((), f"is {quoted(given)}. Give a whole number from 2 to 5.")
        return tuple(given) if isinstance(given, list) else given

    @field_validator("tolerance", mode="before")
    @classmethod
    def _one_for_both(cls, given: object) -> object:
        return given if isinstance(given, dict) else {"seat": given, "colour": given}

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if isinstance(self.players, tuple) and self.kind != "rebalance":
            raise Mistake(("players",), "is a list. Give one number, or put the list under [vary].")
        if self.styles and "strategies" in self.model_fields_set:
            raise Mistake(("styles",), "stands beside strategies. Give one of the two.")
        for key, kinds in _ONLY_FOR.items():
            if key in self.model_fields_set and self.kind not in kinds:
                raise Mistake((key,), f"is for {' or '.join(kinds)}, not {self.kind}. Remove it.")
        for key, names in (("measures", self.measures), ("keep", self.keep)):
            check_names((key,), "names", names, "measure", list(ALL_MEASURES))
        for name, limits in self.keep.items():
            limits.check_unit(("keep", name), name)
        keys = [axis.key for axis in self.axes]
        if not keys and not self.variants:
            raise Mistake(("vary",), "is missing. Add a [vary] table with what to try.")
        if any(axis.asks_for_head_starts for axis in self.axes) and not self.is_joint:
            raise Mistake(("vary", "with"), "needs a rebalancing with a list, as in players = [4].")
        for varied in keys:
            if sum(other[: len(varied)] == varied for other in keys) > 1:
                raise Mistake(("vary", *varied), "is given twice. Remove one.")
        return self

    @property
    def kept_as_claims(self) -> Claims:
        """Convert the file's `[keep]` table of limits on measures into `Claim`s, keyed by name.

        They apply to every player count and style.
        """
        return {
            f"Keep {name}": Claim(measure=name, min=limits.min, max=limits.max)
            for name, limits in self.keep.items()
        }

    @property
    def is_joint(self) -> bool:
        """Return whether the file gives `styles`, or a list of player counts.

        A rebalancing then looks for one set of rule changes that suits them all.
        """
        return bool(self.styles) or isinstance(self.players, tuple)

    @property
    def counts(self) -> list[int]:
        return sorted(set(self.players)) if isinstance(self.players, tuple) else [self.players]

    @property
    def axes(self) -> list[Axis]:
        return [axis for key, given in self.vary.items() for axis in _axes(split_key(key), given)]


def _axes(key: tuple[str, ...], given: Any) -> Iterator[Axis]:
    if isinstance(given, Mapping) and given.keys() & {"min", "max"}:
        yield Axis(key, _range(("vary", *key), given))
    elif isinstance(given, Mapping) and given:
        for inner, value in given.items():
            # The names of rooms and colours may hold dots; other quoted keys are split.
            is_name = key[0] in ("exits", "homes", "steps", "bonus", "setup")
            yield from _axes((*key, *([inner] if is_name else split_key(inner))), value)
    elif (isinstance(given, list) and given) or given in _WORDS.get(key[0], ()):
        yield Axis(key, given)
    else:
        fix = "Give a list of values to try, or {min = ..., max = ...}."
        raise Mistake(("vary", *key), f"is {quoted(given)}. {fix}")


def _range(key: tuple[str, ...], given: Mapping[str, Any]) -> Range:
    check_names(key, "has", given, "part of a range", ["min", "max", "step"])
    numbers = all(type(value) in (int, float) and abs(value) <= 1e15 for value in given.values())
    if not numbers or not given.keys() >= {"min", "max"}:
        raise Mistake(key, f"is {quoted(given)}. A range needs a number for each of min and max.")
    if given["min"] > given["max"] or given.get("step", 1) <= 0:
        raise Mistake(key, f"is {quoted(given)}. Give a min up to the max, and a step above 0.")
    return Range(**given)


@dataclass(frozen=True)
class Setup:
    """The rules, player count and strategies (`entrants`) for one batch of an experiment's games.

    If `mix` is not empty, the strategies at the table change with each shuffle of the cards, and
    `mix` is the name under which the results are shown.
    """

    rules: Rules
    players: int
    entrants: tuple[Entrant, ...]
    mix: str = ""

    @property
    def style(self) -> str:
        return self.mix or " and ".join(entrant.label for entrant in self.entrants)

    @property
    def is_quick(self) -> bool:
        return all(entrant.target in ("random", "greedy", "heuristic") for entrant in self.entrants)

    def share_of(self, games: int) -> int:
        """Return `games` divided by how slow this setup's slowest bot is, but at least 1.

        The fastest bots get all of `games`, and `mcts` gets 1 in 256.
        """
        slowness = max(_SLOWNESS.get(entrant.target, _USUAL_SLOWNESS) for entrant in self.entrants)
        return max(1, games // slowness)


@contextmanager
def blaming(where: object) -> Iterator[None]:
    """Put `where` in front of the message of any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def _owner(key: tuple[str, ...], entrants: Sequence[Entrant]) -> int | None:
    """Return the index of the entrant that a key of the form LABEL.PARAMETER refers to.

    Return None if `key` belongs to the ruleset, and raise an InputError if it is neither.
    """
    labels = [entrant.label for entrant in entrants]
    if (label := ".".join(key[:-1])) in labels:
        return labels.index(label)
    if key[0] in Rules.model_fields:
        return None
    known = ["players", "strategies", *Rules.model_fields, *labels]
    advice = suggest(key[0], known)
    if len(key) > 1 and not advice.startswith("Did"):
        advice = f'Give the strategy that label, as in "{label}={labels[0]}".'
    raise InputError(
        f"vary.{dotted(key)} is no key of the rules, and no LABEL.PARAMETER of {listed(labels)}. "
        f"{advice}"
    )


class Design:
    """An experiment's validated TOML file, with the ruleset and strategies that it names loaded."""

    def __init__(self, path: Path, overrides: Mapping[str, int]) -> None:
        self.path = path
        self.file = validate(
            ExperimentFile,
            read_toml(path) | dict(overrides),
            lambda key: "an option" if key and key[0] in overrides else str(path),
        )
        self.axes = self.file.axes
        self.source = self.file.rules.replace("\\", "/")
        if self.source != "standard":
            self.source = str(path.parent / self.source)
        with blaming(path):
            rules = changed(load_rules(self.source), self.file.set, "set")
            entrants = resolve(self.file.styles or self.file.strategies, path.parent)
            tables = [(e,) for e in entrants] if self.file.styles else [tuple(entrants)]
            self.setups = [Setup(rules, n, table) for table in tables for n in self.file.counts]
            self.base = self.setups[0]
            if all(axis.key != ("players",) for axis in self.axes):
                for players in self.file.counts:
                    check_players(rules, players)
            self.claims = self._all_claims()

    def _all_claims(self) -> Claims:
        """Return all of the experiment's claims (limits on measures), keyed by their text.

        They come from its `brief` file, and from its `[claims]` and `[keep]` tables.
        """
        claims = {**self.file.claims, **self.file.kept_as_claims}
        if self.file.brief is None:
            return claims
        brief = read_brief(self.path.parent / self.file.brief.replace("\\", "/"))
        for text in sorted(brief.keys() & claims.keys()):
            raise InputError(f"the claim {quoted(text)} is in the brief too. Reword one of them.")
        return {**brief, **claims}

    def meaning(self, axis: Axis) -> str:
        """Return what an axis varies: "rule", "parameter", "players" or "strategies"."""
        if axis.key in (("players",), ("strategies",)):
            return axis.key[0]
        with blaming(self.path):
            return "rule" if _owner(axis.key, self.base.entrants) is None else "parameter"

    def allow_only(self, meaning: str, what: str) -> None:
        """Raise an InputError if the experiment varies anything but one kind of thing.

        `meaning` is that kind: "rule" or "parameter". `what` names it in the error message.
        """
        for axis in self.axes:
            if self.meaning(axis) != meaning:
                raise InputError(
                    f"{self.path}: vary.{dotted(axis.key)} cannot be varied here, since "
                    f"{self.file.kind} changes only {what}. Use a sweep for it."
                )

    def setup(self, changes: Changes, start: Setup | None = None) -> Setup:
        """Return a copy of the setup `start` with `changes` to its rules, players or strategies.

        `changes` maps keys of `[vary]` to values. By default `start` is the file's own setup.
        """
        start = start or self.base
        rest = dict(changes)
        players = rest.pop(("players",), start.players)
        entrants = list(start.entrants)
        with blaming(self.path):
            if (texts := rest.pop(("strategies",), None)) is not None:
                texts = texts if isinstance(texts, list) else [texts]
                if not all(isinstance(text, str) for text in texts):
                    raise InputError(f"vary.strategies has {quoted(texts)}. Give text in quotes.")
                entrants = resolve(texts, self.path.parent)
            for key in list(rest):
                if (owner := _owner(key, entrants)) is not None:
                    entrants[owner] = entrants[owner].with_arguments({key[-1]: rest.pop(key)})
                    if key[-1] == "net":
                        entrants[owner] = with_net(entrants[owner], self.path.parent)
            rules = changed(start.rules, {dotted(key): v for key, v in rest.items()}, "vary")
            check_players(rules, players)
        return Setup(rules, players, tuple(entrants))

    def variant(self, name: str) -> Setup:
        with blaming(self.path):
            rules = changed(self.base.rules, self.file.variants[name], dotted(["variants", name]))
        return replace(self.base, rules=rules)
