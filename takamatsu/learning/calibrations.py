"""Finding or measuring a calibration, which turns a net's raw outputs into win probabilities."""

import hashlib
import logging
from collections.abc import Mapping
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

import numpy as np
from filelock import FileLock
from joblib import cpu_count

from takamatsu.engine.jit.compiler import off_the_clock
from takamatsu.errors import InputError
from takamatsu.files import read_json, write_whole
from takamatsu.game.game import View, notation_of, position_of
from takamatsu.game.move import Move
from takamatsu.game.notation import notation_for
from takamatsu.learning.fitting import moves_to_fit, path_to_read, path_to_write
from takamatsu.net.calibration import Calibration, calibrate
from takamatsu.net.files import parse_net, shipped_path
from takamatsu.net.layout import LoadedNet
from takamatsu.net.playouts import is_last_move
from takamatsu.rules import Rules, standard
from takamatsu.schema import validate
from takamatsu.store.journal import fingerprint

log = logging.getLogger("takamatsu")

_RECIPE = 1  # Raise this when calibrating changes, so that those in caches are not used any more.
_PART_OF_A_FIT = 8  # A calibration plays one move for so many that a fitted net learns from.


def calibration_for(net: bytes | None, rules: Rules, players: int) -> Calibration:
    """Return the `Calibration` that turns a net's raw ratings into win chances under these rules.

    `net` is the bytes of a net's file, or None for the net that comes with the package. A
    calibration that is neither shipped nor cached is measured by self-play, and then cached.
    """
    net = net or _shipped_net(players)
    key = rules.play_key(players)
    if net == _shipped_net(players) and key == standard().play_key(players):
        return _read(shipped_path(players).with_suffix(".json"))
    moves = moves_to_fit() // _PART_OF_A_FIT
    name = f"{players}-{fingerprint(hashlib.sha256(net).hexdigest(), key, _RECIPE, moves)}.json"
    with suppress(InputError):  # It is missing or damaged.
        return _read(path_to_read(name))
    path = path_to_write(name)
    with off_the_clock(), FileLock(path.with_suffix(".lock")):
        with suppress(InputError):  # Another command may have measured it meanwhile.
            return _read(path)
        log.info("Calibrating the net's chances for these rules. Later commands reuse that.")
        calibration = measure(net, rules, players, moves)
        write_whole(path, calibration.model_dump_json() + "\n")
    return calibration


def measure(net: bytes, rules: Rules, players: int, moves: int) -> Calibration:
    """Let the net play itself for `moves` moves on all cores, and return its fitted `Calibration`.

    `net` is the bytes of a net's file. Nothing is cached. A turn with very many legal moves counts
    as several moves.
    """
    notation = notation_for(rules, players)
    loaded = LoadedNet(parse_net(net, "the net"), notation.rules)
    return calibrate(loaded, notation.address, players, moves, cpu_count())


def as_chances(
    ratings: Mapping[Move, float], view: View, calibration: Calibration
) -> dict[Move, float]:
    """Convert the net's raw `ratings` of all legal moves into the mover's chances to win.

    The result maps each move to its probability, as corrected by `calibration`. If the best move
    ends the game, the ratings are returned unchanged.
    """
    best = max(ratings, key=lambda move: ratings[move])
    is_counted = is_last_move.call(position_of(view), notation_of(view).code(best))
    chances = calibration.chances(np.array([*ratings.values()]), view.seat, is_counted)
    return dict(zip(ratings, chances.tolist()))


@cache
def _shipped_net(players: int) -> bytes:
    return shipped_path(players).read_bytes()


@lru_cache(maxsize=32)
def _read(path: Path) -> Calibration:
    return validate(Calibration, read_json(path), str(path))
