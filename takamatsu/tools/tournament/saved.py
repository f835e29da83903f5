"""A run's manifest and games, for the tools that read or replay them."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from takamatsu.arena import stored
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match
from takamatsu.errors import InputError, RunError, command
from takamatsu.files import read_json
from takamatsu.rules import Rules, load_rules
from takamatsu.store.chunks import Chunks
from takamatsu.store.manifest import Manifest, read_manifest
from takamatsu.tools.tournament.replay import (
    check_game,
    debug_game,
    play_again,
    saved_rows,
    stored_record,
)
from takamatsu.tools.tournament.trust import require_own_bots

log = logging.getLogger("takamatsu")


@dataclass(frozen=True)
class SavedRun:
    """A run's settings (the manifest) and its stored games (the chunks)."""

    manifest: Manifest
    chunks: Chunks
    played_match: Match | None = None  # set if this process played the run, which may be unsaved
    trusted: bool = False  # whether its bots may be run to show a game whose moves are not stored

    @property
    def folder(self) -> Path:
        return self.chunks.folder or Path()

    def match_to_replay(self) -> Match:
        """Return the match with which to replay games whose moves are not stored.

        Replaying runs the bots, so this raises an InputError unless they are trusted or the user's
        own.
        """
        if not self.trusted:
            require_own_bots(self.folder, self.manifest)
        stored.announce_edits(self.manifest)
        return self.played_match or stored.match_of(self.folder, self.manifest)

    def batches(self, *kinds: str) -> Iterator[list[pd.DataFrame]]:
        """Yield the run's rows in batches of whole deals, as a DataFrame for each of `kinds`.

        A kind is "games" or "moves".
        """
        for batch in self.chunks.deals(self.manifest.games_per_deal, kinds):
            yield [batch[kind].to_pandas(use_threads=False) for kind in kinds]

    def labels_at(self, game: int) -> list[str]:
        """Return the label of the entrant at each seat of a game."""
        seating = stored.schedule_of(self.manifest).seating(np.array([game]))[2][0]
        return [self.manifest.labels[entrant] for entrant in seating]

    def record(self, game: int) -> dict[str, Any]:
        check_game(self.manifest, game)
        return self.records([int(game)], partial(Arena, 1, isolate=self.manifest.isolate))[game]

    def records(
        self, games: Iterable[int], arena: Callable[[], AbstractContextManager[Arena]]
    ) -> dict[int, dict[str, Any]]:
        """Return the record of each game, by number.

        `arena` is called to start workers only if the games must be played again.
        """
        manifest = self.manifest
        folder = self.folder
        rows = {game: saved_rows(self.chunks, game) for game in sorted(games)}
        if manifest.keep_records:
            match = stored.bare_match(folder, manifest)
            records = {game: stored_record(match, self.chunks, game) for game in rows}
        else:
            match = self.match_to_replay()
            with arena() as workers:
                records = dict(sorted(play_again(workers, match, rows, self.chunks.folder)))
        for game, record in records.items():
            if failed := [row for row in rows[game] if row["forfeit"]]:
                record["forfeits"] = [
                    {"seat": r["seat"], "move": r["forfeit_move"]} for r in failed
                ]
                del record["wins"]  # The moves no longer say who won.
        return records


def open_run(folder: Path, trusted: bool = False) -> SavedRun:
    manifest = read_manifest(folder)
    return SavedRun(manifest, Chunks(folder.absolute(), manifest), trusted=trusted)


def find_game(
    path: Path, game: int | None, debug: bool = False, trust: bool = False
) -> tuple[dict[str, Any], list[str], Rules]:
    """Return a game's record, the name at each seat, and its rules.

    `path` is a record's file, or the folder of a run in which `game` is looked up.
    """
    if path.suffix == ".json" or path.is_file():
        from takamatsu.game.game import Game  # Imported late, as it loads numba.

        record = Game.from_record(path).record()
        names = [f"player {seat + 1}" for seat in range(record["players"])]
        record |= {
            key: v for key, v in read_json(path).items() if key in ("names", "forfeits") and v
        }
        names = record.get("names", names)
        return record, names, load_rules(record["rules"])
    run = open_run(path, trust or debug)
    if game is None:
        raise InputError(f"GAME is missing. Give its number, as in: {command('replay', path, 0)}")
    check_game(run.manifest, game)
    if debug:
        record = debug_game(stored.match_of(path, run.manifest), game, path)
        _announce_difference(run, game, record)
    else:
        record = run.record(game)
        _announce_forfeits(run, game)
    return record, run.labels_at(game), run.manifest.rules


def _announce_forfeits(run: SavedRun, game: int) -> None:
    reasons = {why.seat: why.summary for why in run.chunks.explanations(game)}
    for row in saved_rows(run.chunks, game):
        if row["forfeit"]:
            text = (
                f"{row['strategy']} forfeited at move {row['forfeit_move']} ({row['forfeit']}), "
                "and random finished its seat. It is placed last."
            )
            log.warning("%s", f"{text} {reasons.get(row['seat'], '')}".strip())


def _announce_difference(run: SavedRun, game: int, record: dict[str, Any]) -> None:
    """Warn of the first move at which `record` differs from the saved game, if any does."""
    try:
        saved = run.record(game) if saved_rows(run.chunks, game) else record
    except RunError as error:
        log.warning("This may not be the saved game. %s", error)
        return
    for move, (then, now) in enumerate(zip_longest(saved["moves"], record["moves"])):
        if then != now:
            log.warning(
                "This is not the saved game: the plugins now play otherwise at move %s.", move
            )
            return
