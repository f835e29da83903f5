"""This module reads users' text, TOML and JSON with clear errors, and writes files atomically."""

import io
import json
import os
import re
import shutil
import time
import tomllib
from collections.abc import Callable
from itertools import chain, count
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, RunError, quoted, suggest

MEGABYTE = 1 << 20
MAX_NESTING = 20

_LOOK_ALIKES = {
    "[“”‘’„]": 'Replace the curly quotes with straight ones (").',
    "[\u00a0\u202f\u3000\u200b\ufeff]": "Replace the special space on that line with a plain one.",
    "[\u2212\u2013\uff01-\uff5e]": "Retype the wide or typographic signs as plain ASCII.",
    r"""^[^"'=#]*([^ -~\t]|\w +\w)[^"'=#]*(=|\]$)""": "Put names with accents or spaces in quotes.",
    r'"[^"]*\\': "Write a path with / or in 'single quotes'.",
    r'=\s*\[[^#]*(\d +-?\d|" +")': "Put a comma between the entries of that list.",
    r"^[\w. -]+=\s*(?!(?i:true|false)\b)[A-Za-z][\w./-]*\s*$": "Put the text after = in quotes.",
}


def read_bytes(path: Path, limit: int = MEGABYTE) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. {nearest_path(path)}") from None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise InputError(f"{path}: cannot be read ({reason}). Name a readable file.") from None
    if len(data) > limit:
        raise InputError(f"{path}: is over the limit of {limit // MEGABYTE} MB. Shorten it.")
    return data


def nearest_path(path: Path, *others: str) -> str:
    """Return a hint for a missing path: a similar name from its folder or from `others`.

    If there is none, the hint is "Check the path."
    """
    try:
        names = [str(near) for near in path.parent.iterdir() if near.suffix == path.suffix]
    except (OSError, ValueError):
        names = []
    advice = suggest(path, [*others, *names])
    return advice if advice.startswith("Did") else "Check the path."


def nearby_path(path: Path) -> Path:
    """Return `path` relative to the working folder, or unchanged if it is on another drive."""
    try:
        return Path(os.path.relpath(path))
    except ValueError:
        return path


def read_text(path: Path, limit: int = MEGABYTE) -> str:
    """Return the text of a UTF-8 or UTF-16 file, without a byte-order mark and with LF line ends.

    Raise an InputError if it cannot be read or decoded, or has more than `limit` bytes.
    """
    data = read_bytes(path, limit)
    try:
        return io.TextIOWrapper(io.BytesIO(data), json.detect_encoding(data)).read()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}: line {line} is neither UTF-8 nor UTF-16, and guessing the encoding could "
            "garble names. Save the file as UTF-8."
        ) from None


def read_toml(path: Path) -> dict[str, Any]:
    return _parse(path, "TOML", tomllib.loads, read_text(path))


def read_json(path: Path, limit: int = 16 * MEGABYTE) -> dict[str, Any]:
    return _parse(path, "JSON", json.loads, read_text(path, limit))


def _parse(path: Path, language: str, loads: Callable[[str], Any], text: str) -> dict[str, Any]:
    try:
        document = loads(text)
    except RecursionError:
        raise _too_deep(path) from None
    except ValueError as error:
        where = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(where[1]) - 1] if where else ""
        fixes = (fix for signs, fix in _LOOK_ALIKES.items() if re.search(signs, line[:1000]))
        fix = next(fixes, f"Correct the line {quoted(line.strip())}." if line else "Correct it.")
        raise InputError(f"{path}: is not valid {language}: {error}. {fix}") from None
    if not isinstance(document, dict):
        raise InputError(f"{path}: holds {quoted(document)}. It should be one object in braces.")
    check_nesting(document, path)
    return document


def check_nesting(value: object, where: object, depth: int = 0) -> None:
    if depth > MAX_NESTING:
        raise _too_deep(where)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            check_nesting(item, where, depth + 1)


def _too_deep(where: object) -> InputError:
    return InputError(f"{where}: is nested more than {MAX_NESTING} levels deep. Flatten it.")


def check_writable(path: Path) -> None:
    """Raise an InputError if `path` could not be written, so that no long work is wasted."""
    folder = next(parent for parent in path.absolute().parents if os.path.lexists(parent))
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises on a name that is too long)
        raise InputError(f"{path}: is a folder. Name a file.")
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{path}: {folder} is not a folder that you can write to. Name another.")


def write_whole(path: Path, content: bytes | str | Path) -> None:
    """Write a file atomically, through a temporary one. If `content` is a path, copy that file."""
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    draft = path.with_name(f".{os.getpid()}-{path.name[-100:]}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                if isinstance(data, Path):
                    shutil.copy(data, draft)
                else:
                    file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RunError(
            f"{path}: cannot be written ({error.strerror}). Free some space or check the folder."
        ) from None


def drafted_name(path: Path) -> str | None:
    """Return the name that a temporary file of `write_whole` was to get, or None if it is not one.

    For example, ".123-report.html.tmp" gives "report.html".
    """
    draft = re.fullmatch(r"\.\d+-(.*)\.tmp", path.name)
    return draft[1] if draft else None


def new_path(prefix: str = "", suffix: str = "") -> Path:
    """Return an unused path `runs/PREFIX<time>-<process id>SUFFIX`, without creating it."""
    stem = f"{prefix}{time.strftime('%Y-%m-%d-%H%M%S')}-{os.getpid()}"
    endings = chain([""], (f"-{number}" for number in count(2)))
    names = (Path("runs", stem + ending + suffix) for ending in endings)
    return next(name for name in names if not name.exists())
