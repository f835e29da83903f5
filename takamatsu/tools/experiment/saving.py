"""A repair as a whole ruleset file, and as the keys that it changes."""

from collections.abc import Iterator, Mapping
from itertools import count
from pathlib import Path
from typing import Any

from takamatsu.files import write_whole
from takamatsu.rules import Rules, as_toml
from takamatsu.schema import dotted


def whole_file(rules: Rules, name: str) -> str:
    """Return a ruleset file that extends nothing, so that it means the same wherever it lies."""
    document = rules.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
    return as_toml({"name": name, **document})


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
