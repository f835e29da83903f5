"""How an experiment continues where it stopped.

A study is a function of its file and its seed, so it can simply start again: the journal gives
back the tally of every chunk that was played before, and only the rest is played.
"""

import hashlib
import json
import zlib
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import numpy as np

from takamatsu.analysis.sums import Tally
from takamatsu.errors import RunError
from takamatsu.version import PLAY_VERSION


def fingerprint(*things: object) -> str:
    """Of things whose `repr` says all about them."""
    return hashlib.sha256(ascii((PLAY_VERSION, *things)).encode()).hexdigest()[:24]


class Journal:
    """A line of JSON for each chunk, after its checksum. A damaged line is played again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lines: dict[str, dict[int, bytes]] = defaultdict(dict)
        for line in path.read_bytes().splitlines() if path.exists() else ():
            with suppress(ValueError):
                if int(line[:8], 16) == zlib.crc32(line[9:]):
                    key, start, *_ = json.loads(line[9:])
                    self._lines[key][start] = line[9:]

    def chunks(self, key: str) -> list[tuple[range, Tally]]:
        """In order, and without overlaps, which a line that was damaged only for a time leaves."""
        found: list[tuple[range, Tally]] = []
        for _, line in sorted(self._lines.get(key, {}).items()):
            _, start, stop, tally = json.loads(line)
            if not found or start >= found[-1][0].stop:
                found.append((range(start, stop), {name: np.array(v) for name, v in tally.items()}))
        return found

    def add(self, key: str, games: range, tally: Tally) -> None:
        lists = {name: np.asarray(values).tolist() for name, values in tally.items()}
        line = json.dumps([key, games.start, games.stop, lists], separators=(",", ":")).encode()
        self._lines[key][games.start] = line
        try:
            with self.path.open("ab") as file:
                file.write(b"\n%08x %s" % (zlib.crc32(line), line))
        except OSError as error:
            raise RunError(
                f"{self.path}: cannot be written ({error.strerror}). Free some space."
            ) from None
