"""A journal saves a study's progress as the sums over each finished chunk of games."""

import hashlib
import json
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from takamatsu.errors import RunError
from takamatsu.stats.sums import Tally, add
from takamatsu.version import PLAY_VERSION


def fingerprint(*things: object) -> str:
    """Return a short hash of the values' `repr` and the play version, for use as a journal key."""
    return hashlib.sha256(ascii((PLAY_VERSION, *things)).encode()).hexdigest()[:24]


class Journal:
    """A journal is an append-only log of finished chunks, one checksummed JSON line each.

    With no path, nothing is written.
    """

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.lines: dict[str, dict[int, bytes]] = defaultdict(dict)  # by key and first game
        for line in path.read_bytes().splitlines() if path and path.exists() else ():
            with suppress(ValueError):  # The games of a damaged line are played again.
                checksum = int(line[:8], 16)
                entry = line[9:]
                if checksum == zlib.crc32(entry):
                    key, start, *_ = json.loads(entry)
                    self.lines[key][start] = entry
        self.unread = set(self.lines)  # the keys for which no `JournalSection` has been opened

    def write(self, key: str, games: range, tally: Tally) -> None:
        if self.path is None:
            return
        lists = {name: np.asarray(values).tolist() for name, values in tally.items()}
        line = json.dumps([key, games.start, games.stop, lists], separators=(",", ":")).encode()
        self.lines[key][games.start] = line
        try:
            with self.path.open("ab") as file:
                file.write(b"\n%08x %s" % (zlib.crc32(line), line))
        except OSError as error:
            raise RunError(
                f"{self.path}: cannot be written ({error.strerror}). Free some space."
            ) from None


class JournalSection:
    """The saved progress of one batch of games: which are done, and their summed statistics.

    It consists of the lines of the log `journal` that have the given `key`.
    """

    def __init__(self, journal: Journal, key: str) -> None:
        self.journal = journal
        self.key = key
        self.tally = Tally()
        self._saved = list[range]()
        journal.unread.discard(key)
        for _, line in sorted(journal.lines.get(key, {}).items()):
            _, start, stop, lists = json.loads(line)
            # A line that was damaged only for a time may overlap those that replaced it.
            if not self._saved or start >= self._saved[-1].stop:
                self._saved.append(range(start, stop))
                self.tally = add([self.tally, {name: np.array(v) for name, v in lists.items()}])

    def saved(self) -> list[range]:
        return self._saved

    def add(self, games: range, tally: Tally) -> None:
        self.tally = add([self.tally, tally])
        self.journal.write(self.key, games, tally)
