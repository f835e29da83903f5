"""The file in which one game's record is kept up to date."""

from itertools import count
from pathlib import Path

from takamatsu.files import write_whole


class RecordFile:
    """A record's file. If another program changes it, this one moves on to a new name beside it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._known = self._content()

    def write(self, text: str) -> None:
        if self._content() not in (self._known, None):
            self.path = unused_name(self.path)
        write_whole(self.path, text)
        self._known = self._content()

    def _content(self) -> bytes | None:
        return self.path.read_bytes() if self.path.is_file() else None


def unused_name(path: Path) -> Path:
    """Return the first of game.json, game-2.json and so on that does not exist."""
    stems = (path.stem + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(name for name in map(path.with_stem, stems) if not name.exists())
