"""This module opens a saved run and finds its games, without running bots that are not trusted."""

import logging
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from importlib.machinery import PathFinder
from itertools import zip_longest
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match
from takamatsu.errors import InputError, RunError, command, one_line
from takamatsu.files import read_json
from takamatsu.pages.words import listed
from takamatsu.plugins.attachments import INTERPRETERS
from takamatsu.plugins.data import is_intact
from takamatsu.plugins.entrants import command_words
from takamatsu.plugins.lookup import installed_plugins
from takamatsu.rules import Rules, load_rules
from takamatsu.store.runs import Chunks, Manifest, StoredEntrant, read_manifest
from takamatsu.tools.tournament.replay import (
    check_game,
    debug_game,
    play_again,
    saved_rows,
    stored_record,
)
from takamatsu.work import stored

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
        """Return the run's rules, schedule and bots as a `Match`, to play its games again.

        Replaying runs the bots. So for a run without stored moves, this raises an InputError unless
        they are trusted or the user's own. A run with stored moves is not checked: read those
        moves instead.
        """
        if not self.trusted:
            require_own_bots(self.folder, self.manifest)
        stored.announce_edits(self.manifest)
        return self.played_match or stored.match_of(self.folder, self.manifest)

    def batches(self, *kinds: str) -> Iterator[list[pd.DataFrame]]:
        """Yield the run's rows in batches of whole deals, as a DataFrame for each of `kinds`.

        A kind is "games" or "moves". A deal is all the games that share one shuffle.
        """
        for batch in self.chunks.deals(self.manifest.games_per_deal, kinds):
            yield [batch[kind].to_pandas(use_threads=False) for kind in kinds]

    def labels_at(self, game: int) -> list[str]:
        """Return the label of the entrant at each seat of a game."""
        seating = stored.schedule_of(self.manifest).entrants_at(np.array([game]))[0]
        return [self.manifest.labels[entrant] for entrant in seating]

    def record(self, game: int) -> dict[str, Any]:
        check_game(self.manifest, game)
        return self.records([int(game)], partial(Arena, 1, isolate=self.manifest.isolate))[game]

    def records(
        self, games: Iterable[int], arena: Callable[[], AbstractContextManager[Arena]]
    ) -> dict[int, dict[str, Any]]:
        """Return the record of each game, by number.

        `arena` is called to start workers only if the games must be played again. The record of a
        game with a forfeit has `forfeits` in place of `wins`.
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
    """Return a saved game's record of moves, the name at each seat, and its rules.

    `path` is a record's file, or a tournament's folder in which game number `game` is looked up.
    `debug` plays a tournament's game again in this process, whoever wrote its bots. Otherwise
    others' bots run only with `trust`, and only if no moves are stored.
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


def require_own_bots(folder: Path, manifest: Manifest) -> None:
    """Raise an InputError if showing a game would run code that is not the user's own.

    That concerns only runs saved by takamatsu 0.1, which have no stored moves. A bot counts as the
    user's own if it is a built-in or an installed module, or if its original files are on this
    machine, unchanged. Anyone can write a manifest, so files inside the run's folder prove nothing.
    """
    if warning := _warning(folder, manifest):
        raise InputError(
            f"{warning} Read the files under plugins/ and the commands in manifest.json. If you "
            "trust them, add --trust, or in Python use takamatsu.load(path, trust=True)."
        )


def asks_and_trusts(folder: Path) -> bool:
    """Ask at the terminal whether a run's untrusted bots may be run, and return the answer.

    Return False without asking if there is no terminal or no such bot, or if the run has stored
    moves, since showing its games then runs no bot.
    """
    if not (sys.stdin.isatty() and (folder / "manifest.json").is_file()):
        return False
    warning = _warning(folder, read_manifest(folder))
    return bool(warning) and click.confirm(f"{warning} Run it?", err=True)


def _warning(folder: Path, manifest: Manifest) -> str:
    """Return a warning that names the untrusted bots that a replay would run, or "" if none."""
    foreign = [entrant.label for entrant in manifest.entrants if not _is_own(entrant, folder)]
    if manifest.keep_records or not foreign:
        return ""
    return one_line(
        f"{folder}: has no stored moves, so showing a game runs the code of {listed(foreign)}, "
        "whose source is not on this machine as it was."
    )


def _is_own(entrant: StoredEntrant, run: Path) -> bool:
    if entrant.origin == "built-in":
        return True
    if entrant.origin == "file":
        path = Path(os.path.normpath(entrant.target))
        return path.name in entrant.files and _holds_originals(path.parent, entrant, run)
    if entrant.origin == "program":
        return _only_starts_own_file(entrant) and _holds_originals(Path.cwd(), entrant, run)
    if entrant.files:  # An instance is stored as a pickle, which can run anything.
        return False
    return entrant.target in sys.modules or _is_installed(entrant.target)


def _holds_originals(folder: Path, entrant: StoredEntrant, run: Path) -> bool:
    """Return whether `folder` lies outside the run and has the entrant's files unchanged."""
    # A relative path or a link, as /proc/self/cwd is, could lead to files that came with the run.
    if "\0" in str(folder) or folder.resolve() != folder or folder.is_relative_to(run.resolve()):
        return False
    digests = entrant.files | entrant.data
    return all(
        is_intact(folder / name, digest) and not (folder / name).is_relative_to(run.resolve())
        for name, digest in digests.items()
    )


def _only_starts_own_file(entrant: StoredEntrant) -> bool:
    """Return whether an external bot's command does nothing but run one of its stored files.

    `./bot` and `node bot.js` qualify. A command with any more arguments does not.
    """
    words = command_words(entrant.parameters.get("command"))
    if repr(entrant.parameters["command"]) != entrant.arguments.get("command"):
        return False
    if len(words) > 1 and (INTERPRETERS.fullmatch(words[0]) or words[0] == sys.executable):
        words = words[1:]
    return len(words) == 1 and Path(words[0]).as_posix() in entrant.data


def _is_installed(module: str) -> bool:
    announced = (reference.partition(":")[0].strip() for reference in installed_plugins().values())
    path = [entry for entry in sys.path if Path(entry).resolve() != Path.cwd()]
    return module in announced or bool(PathFinder.find_spec(module.partition(".")[0], path))
