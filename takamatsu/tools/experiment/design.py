"""An experiment's file with its rules and strategies found, and what each varied key means."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.files import read_toml
from takamatsu.pages.words import listed
from takamatsu.plugins.attachments import with_net
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.lookup import resolve
from takamatsu.rules import Rules, changed, check_players, load_rules
from takamatsu.schema import dotted, validate
from takamatsu.tools.experiment.claims import Claims, read_brief
from takamatsu.tools.experiment.file import Axis, ExperimentFile

Changes = Mapping[tuple[str, ...], Any]

# A style plays this many times fewer games than the quickest do.
_SLOWNESS = {"random": 1, "greedy": 1, "heuristic": 8, "mcts": 256, "expert": 256}
_USUAL_SLOWNESS = 16


@dataclass(frozen=True)
class Setup:
    """One point of the experiment. With a `mix` for its name, each deal has another line-up."""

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
        """Return its share of a number of games that is meant for the quickest styles."""
        slowness = max(_SLOWNESS.get(entrant.target, _USUAL_SLOWNESS) for entrant in self.entrants)
        return max(1, games // slowness)


@contextmanager
def blaming(place: object) -> Iterator[None]:
    """Start any message about bad input with `place`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def _owner(key: tuple[str, ...], entrants: Sequence[Entrant]) -> int | None:
    """The entrant whose parameter a varied key is, or None for a key of the rules."""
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
    def __init__(self, path: Path, overrides: Mapping[str, int]) -> None:
        self.path = path
        self.file = validate(
            ExperimentFile,
            read_toml(path) | dict(overrides),
            lambda key: "an option" if key and key[0] in overrides else str(path),
        )
        self.axes, self.source = self.file.axes, self.file.rules.replace("\\", "/")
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
        """Return the claims of the brief, of `[claims]` and of `[keep]`."""
        claims = {**self.file.claims, **self.file.kept_as_claims}
        if self.file.brief is None:
            return claims
        brief = read_brief(self.path.parent / self.file.brief.replace("\\", "/"))
        for text in sorted(brief.keys() & claims.keys()):
            raise InputError(f"the claim {quoted(text)} is in the brief too. Reword one of them.")
        return {**brief, **claims}

    def meaning(self, axis: Axis) -> str:
        """Whether a key is a "rule", a "parameter", "players" or "strategies"."""
        if axis.key in (("players",), ("strategies",)):
            return axis.key[0]
        with blaming(self.path):
            return "rule" if _owner(axis.key, self.base.entrants) is None else "parameter"

    def allow_only(self, meaning: str, what: str) -> None:
        for axis in self.axes:
            if self.meaning(axis) != meaning:
                raise InputError(
                    f"{self.path}: vary.{dotted(axis.key)} cannot be varied here, since "
                    f"{self.file.kind} changes only {what}. Use a sweep for it."
                )

    def setup(self, changes: Changes, start: Setup | None = None) -> Setup:
        """The setup with some varied keys at given values."""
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
