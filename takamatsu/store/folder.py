"""A run's folder: making it, holding it, and the copies of its plugins."""

import hashlib
import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, count
from pathlib import Path

from filelock import FileLock, Timeout

from takamatsu.errors import InputError, RunError, command
from takamatsu.files import check_writable, write_whole


def new_path(prefix: str = "", suffix: str = "") -> Path:
    """An unused name under `runs/`."""
    stem = prefix + time.strftime("%Y-%m-%d-%H%M%S")
    endings = chain([""], (f"-{number}" for number in count(2)))
    names = (Path("runs", stem + ending + suffix) for ending in endings)
    return next(name for name in names if not name.exists())


def check_unused(folder: Path) -> None:
    check_writable(folder / "manifest.json")
    if (folder / "manifest.json").exists():
        raise InputError(
            f"{folder}: already holds a run, which is never overwritten. Name another folder, or "
            f"continue it: {command('resume', folder)}"
        )
    if folder.exists() and set(os.listdir(folder)) - {".lock"}:  # noqa: PTH208
        raise InputError(f"{folder}: is not empty. Name a new folder.")


@contextmanager
def holding(folder: Path) -> Iterator[None]:
    """The right to write in `folder`. The system takes it back if the process dies."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise RunError(
            f"{folder}: another process is playing it. Wait, or stop that one."
        ) from None
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}). Use another.") from None
    try:
        yield
    finally:
        lock.release()


def digests(sources: Mapping[str, bytes]) -> dict[str, str]:
    return {name: hashlib.sha256(source).hexdigest() for name, source in sources.items()}


def write_plugin(folder: Path, entrant: int, sources: Mapping[str, bytes]) -> None:
    for name, source in sources.items():
        write_whole(folder / "plugins" / str(entrant) / name, source)


def read_plugin(folder: Path, entrant: int, expected: Mapping[str, str]) -> dict[str, bytes]:
    home, sources = folder / "plugins" / str(entrant), {}
    for name in expected:
        sources[name] = (home / name).read_bytes() if (home / name).is_file() else b""
        if digests({name: sources[name]})[name] != expected[name]:
            raise RunError(f"{home / name}: the run's copy is missing or was changed. Restore it.")
    return sources
