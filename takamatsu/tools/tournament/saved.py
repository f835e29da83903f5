"""A run's manifest and games, for the tools that read or replay them."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from takamatsu.arena import stored
from takamatsu.arena.match import Match
from takamatsu.store.chunks import Chunks
from takamatsu.store.manifest import Manifest, read_manifest
from takamatsu.tools.tournament.replay import check_game, replay_game, saved_rows


@dataclass(frozen=True)
class SavedRun:
    manifest: Manifest
    chunks: Chunks
    played_match: Match | None = None  # if this process played it, since it may have no folder

    def match(self) -> Match:
        return self.played_match or stored.match_of(self.chunks.folder or Path(), self.manifest)

    def batches(self, *kinds: str) -> Iterator[list[pd.DataFrame]]:
        """Yield the tables of these kinds, "games" or "moves", a few whole deals at a time."""
        for batch in self.chunks.deals(self.manifest.games_per_deal, kinds):
            yield [batch[kind].to_pandas(use_threads=False) for kind in kinds]

    def labels_at(self, game: int) -> list[str]:
        """Return the label of the entrant at each seat of a game."""
        seating = stored.schedule_of(self.manifest).seating(np.array([game]))[2][0]
        return [self.manifest.labels[entrant] for entrant in seating]

    def record(self, game: int) -> dict[str, Any]:
        check_game(self.manifest, game)
        rows = saved_rows(self.chunks, int(game))
        return replay_game(self.match(), int(game), rows, self.chunks.folder, self.manifest.isolate)


def open_run(folder: Path) -> SavedRun:
    manifest = read_manifest(folder)
    return SavedRun(manifest, Chunks(folder.absolute(), manifest.keep_moves))
