"""Dotted keys, and `--set KEY=VALUE`."""

import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from typing import Any

from takamatsu.errors import InputError, quoted
from takamatsu.schema import plain

_KEY_PART = r"""\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^.="']+)\s*"""


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Return `KEY=VALUE` options as a mapping. A value is TOML, or else text."""
    changes: dict[str, Any] = {}
    for setting in settings:
        parts = re.fullmatch(r"""((?:"(?:[^"\\]|\\.)*"|'[^']*'|[^="'])+)=(.*)""", setting, re.S)
        if not parts:
            raise InputError(f"--set {quoted(setting)} is not KEY=VALUE, as in scoring.target=25.")
        changes.pop(parts[1], None)  # A repeated key moves to the end, so that it wins.
        changes[parts[1]] = _toml_or_text(parts[2].strip())
    return changes


def as_setting(key: str, value: Any) -> str:
    """Return one change as `--set` takes it."""
    if isinstance(value, Mapping):
        pairs = (as_setting(json.dumps(str(k), ensure_ascii=False), v) for k, v in value.items())
        return f"{key}={{{', '.join(pairs)}}}"
    return f"{key}={json.dumps(plain(value), ensure_ascii=False)}"


def _toml_or_text(text: str) -> Any:
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text
    return value


def split_key(key: str) -> tuple[str, ...]:
    """Return the parts of a dotted key. A part in quotes may hold dots."""
    parts = [part.strip() for part in re.findall(_KEY_PART, key)]
    return tuple(str(_toml_or_text(p)) if p.startswith(("'", '"')) else p for p in parts) or (key,)
