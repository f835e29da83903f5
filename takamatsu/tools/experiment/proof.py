"""What is recommended is what was measured: a whole ruleset file, played on fresh deals."""

import tomllib
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from takamatsu.files import write_whole
from takamatsu.rules import Rules, as_toml, load_rules
from takamatsu.schema import dotted
from takamatsu.stats.fairness import MOST_CAPPED, worst_bias
from takamatsu.stats.sums import Tally
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.lab import Lab, Trial


@dataclass(frozen=True)
class BeforeAndAfter:
    setup: Setup
    before: Tally
    after: Tally


def whole_file(rules: Rules, name: str) -> str:
    """Return a ruleset file that extends nothing, so that it means the same wherever it lies."""
    document = rules.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    return as_toml({"name": name, **document})


def try_file(
    lab: Lab, text: str, games: Sequence[tuple[Setup, int]], measures: Collection[str] = ()
) -> list[BeforeAndAfter]:
    """Play each setup under its own rules and under those of a file, each by a net that fits."""
    repaired = load_rules(tomllib.loads(text))
    trials = [
        Trial(replace(setup, rules=rules), size, measures, fresh=True)
        for setup, size in games
        # A name is part of a cell's fingerprint, though it changes no game.
        for rules in (setup.rules, repaired.model_copy(update={"name": setup.rules.name}))
    ]
    tallies = iter(lab.measure(trials))
    return [BeforeAndAfter(setup, next(tallies), next(tallies)) for setup, _ in games]


def is_surely_better(results: Sequence[BeforeAndAfter]) -> bool:
    """Return whether a style's worst bias surely fell, none surely rose, and the largest fell."""
    if any(result.after["capped"] > MOST_CAPPED * result.after["games"] for result in results):
        return False
    by_style: dict[str, list[Any]] = {}
    for result in results:
        both = [worst_bias(t, result.setup.players) for t in (result.before, result.after)]
        by_style.setdefault(result.setup.style, []).append(both)
    worst = np.array([np.max(counts, axis=0) for counts in by_style.values()])
    (was, was_least, was_most), (now, now_least, now_most) = worst.transpose(1, 2, 0)
    is_worse = (now_least > was_most).any() or now.max() > was.max()
    return bool((now_most < was_least).any() and not is_worse)


def save_beside(path: Path, text: str) -> Path:
    """Write a ruleset, and return where. Other rules of that name stay, and this gets a number."""
    paths = (path.with_stem(f"{path.stem}-{n}") if n > 1 else path for n in count(1))
    free = next(
        other for other in paths if not other.exists() or other.read_bytes() == text.encode()
    )
    write_whole(free, text)
    return free


def changed_keys(before: Rules, after: Rules) -> dict[str, Any]:
    """Return the new value of each dotted key that differs, or None if the key has gone."""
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
