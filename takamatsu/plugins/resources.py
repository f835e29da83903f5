"""How many bots' processes a worker may run, given its memory and its limit on open files."""

import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

import psutil

_MOST_PROCESSES = 160
_FILES_EACH = 5  # pipes for its calls, its answers, its output (two ends) and its process group
_OTHER_FILES = 80  # for the worker, and for a bot itself, whose fork inherits the numbers in use
_LEAST_FREE_MEMORY = 0.1  # as a share of the limit

# For versions 2 and 1 of cgroups: the folder, the limit, the use, and the part of the use that is
# only a cache of files.
_CGROUP_FILES = (
    ("", "memory.max", "memory.current", "inactive_file"),
    ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


@cache
def most_processes() -> int:
    """Return how many plugins' processes a worker may keep, and as many idle programs.

    The limit on open files is raised first if need be.
    """
    if sys.platform == "win32":
        return _MOST_PROCESSES
    import resource

    wanted = _OTHER_FILES + 2 * _MOST_PROCESSES * _FILES_EACH  # Plugins and programs count apart.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if soft == resource.RLIM_INFINITY or soft >= wanted:
        return _MOST_PROCESSES
    allowed = wanted if hard == resource.RLIM_INFINITY else min(wanted, hard)
    resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return max(0, allowed - _OTHER_FILES) // (2 * _FILES_EACH)


def is_memory_short(root: Path = Path("/")) -> bool:
    """Return whether under a tenth is left of the machine's memory, or of a container's."""
    machine = psutil.virtual_memory()
    limits = [(machine.total, machine.available), *_cgroup_limits(root)]
    return any(free < _LEAST_FREE_MEMORY * limit for limit, free in limits)


def _cgroup_limits(root: Path) -> Iterator[tuple[int, int]]:
    """Yield the limit and the free bytes of each control group that holds this process."""
    for controller, limit_file, use_file, cache_key in _CGROUP_FILES:
        for group in _groups(root, controller):
            folder = root / "sys/fs/cgroup" / controller / group.relative_to("/")
            with suppress(OSError, ValueError, KeyError):  # It has no limit.
                limit = int((folder / limit_file).read_text())
                used = int((folder / use_file).read_text())
                lines = (folder / "memory.stat").read_text().splitlines()
                cached = int(dict(line.split() for line in lines)[cache_key])
                yield limit, limit - used + cached


def _groups(root: Path, controller: str) -> Iterator[PurePosixPath]:
    """Yield this process's control group and those above it."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controller in controllers.split(","):
                yield PurePosixPath(path)
                yield from PurePosixPath(path).parents
