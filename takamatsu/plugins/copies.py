"""A league's bots play in copies of their whole folders, which this module makes."""

import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from takamatsu.errors import RunError
from takamatsu.plugins.data import MAX_FILES, MAX_SIZE
from takamatsu.plugins.lookup import is_tools_folder


def path_in_copy(folder: Path) -> Path:
    """Return an absolute path without its root, as in `/a/bots` to `a/bots`, to place a copy at.

    All folder names are kept, so that package names and relative paths work in the copy.
    """
    return Path(*folder.parts[1:])


def copy_folder(folder: Path, copies: Path) -> Path:
    """Copy `folder` to a place below `copies`, unless that is done already, and return the copy.

    Only `MAX_FILES` entries are taken, the least deeply nested first. Any other is fetched later,
    if a plugin asks for it. Once `MAX_SIZE` is used up, the larger files become symbolic links.
    """
    copy = copies / path_in_copy(folder)
    done = copy / ".copied"
    if done.exists():
        return copy
    room = MAX_SIZE
    try:
        copy.mkdir(parents=True, exist_ok=True)
        entries = list(islice(_nearest_first(folder, copies.parent.resolve()), MAX_FILES))
        for path in (path for path in entries if path.is_dir()):
            (copy / path.relative_to(folder)).mkdir(exist_ok=True)
        for size, path in sorted((path.stat().st_size, path) for path in entries if path.is_file()):
            room -= size
            _copy_or_link(path, copy / path.relative_to(folder), has_room=room >= 0)
        done.touch()
    except OSError as error:
        raise RunError(
            f"{copy}: cannot be written ({error.strerror}). Free some space or check the folder."
        ) from None
    return copy


def _copy_or_link(path: Path, copy: Path, has_room: bool) -> None:
    if os.path.lexists(copy) or not os.access(path, os.R_OK):
        return
    if has_room:
        shutil.copy2(path, copy)
    else:
        with suppress(OSError):  # Windows may allow no link.
            copy.symlink_to(path)


def _nearest_first(folder: Path, excluded: Path) -> Iterator[Path]:
    """Yield the files and folders below `folder`, breadth first.

    The folder `excluded` is skipped, as are `.git`, virtual environments and the like.
    """
    waiting = deque([folder])
    while waiting:
        with suppress(OSError):
            for path in sorted(waiting.popleft().iterdir()):
                if not path.is_dir():
                    yield path
                elif not is_tools_folder(path) and path.resolve() != excluded:
                    waiting.append(path)
                    yield path
