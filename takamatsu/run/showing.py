"""Finding the game that `replay` is to show."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from takamatsu.errors import InputError, command
from takamatsu.files import read_json
from takamatsu.game.game import Game
from takamatsu.rules import Rules, load_rules
from takamatsu.run import stored
from takamatsu.run.replaying import check_game, debug_game, replay_game, saved_rows
from takamatsu.store.chunks import Chunks
from takamatsu.store.manifest import read_manifest

log = logging.getLogger("takamatsu")


def find_game(path: Path, game: int | None, debug: bool) -> tuple[dict[str, Any], list[str], Rules]:
    """The record of a run's game or of a file, the name at each seat, and the rules."""
    if path.suffix == ".json" or path.is_file():
        record = Game.from_record(path).record()
        names = [f"player {seat + 1}" for seat in range(record["players"])]
        if given := read_json(path).get("names"):
            names = record["names"] = given
        return record, names, load_rules(record["rules"])
    manifest = read_manifest(path)
    if game is None:
        raise InputError(f"GAME is missing. Give its number, as in: {command('replay', path, 0)}")
    check_game(manifest, game)
    match = stored.match_of(path, manifest)
    rows = [] if debug else saved_rows(Chunks(path, manifest.keep_moves), game)
    if debug:
        record = debug_game(match, game, path)
    else:
        stored.announce_edits(match)
        record = replay_game(match, game, rows, path)
    for row in rows:
        if row["forfeit"]:
            log.warning(
                "%s forfeited at move %s (%s), and random finished its seat. It is placed last.",
                *(row[key] for key in ("strategy", "forfeit_move", "forfeit")),
            )
    seating = match.schedule.seating(np.array([game]))[2][0]
    return record, [manifest.labels[entrant] for entrant in seating], manifest.rules
