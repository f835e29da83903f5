"""What runs inside a host: the process that one file of plugins has to itself.

It answers calls of the functions here, or of any other, which come as pickles. `hosts.py` is the
other end.
"""

import faulthandler
import gc
import io
import logging
import os
import pickle
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO

from takamatsu.engine.heartbeat import PULSE
from takamatsu.engine.jit.cache import cache_folder
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, RunError
from takamatsu.game.game import Game, owner_of
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import PlayerFailed
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.modules import Plugin
from takamatsu.plugins.opened import FileTrial, may_open_files, read_from_copies
from takamatsu.plugins.watch import watch
from takamatsu.seeds import derive
from takamatsu.strategies import generators
from takamatsu.strategies.player import Player

ASKS_FOR_OUTPUT = "last lines?"
"""What a host sends in the middle of a call, to learn what it has printed."""

_pipes: list[IO[bytes]] = []


def serve() -> None:
    """Answer each call on standard input with its result and its error, until the input ends."""
    _pipes[:] = calls, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    _hide_pipes()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # A collection would write to, and so copy, the memory that is shared.
    while calls.peek(1):
        try:
            function, arguments = pickle.load(calls)
            answer = pickle.dumps((function(*arguments), None), protocol=5)
        except Exception as error:
            if not isinstance(error, InputError | RunError | IllegalMove | PlayerFailed):
                error.add_note(f"In a plugin's process:\n{traceback.format_exc()}")
            answer = pickle.dumps((None, error))
        answers.write(answer)
        answers.flush()


def _hide_pipes() -> None:
    """Give the plugin an empty input, and send all that it prints to stderr at once."""
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    stream = io.FileIO(2, "w", closefd=False)
    sys.stdout = sys.stderr = io.TextIOWrapper(
        stream, "utf-8", "backslashreplace", write_through=True
    )
    logging.getLogger("takamatsu").handlers = [logging.StreamHandler(sys.stderr)]
    faulthandler.disable()  # Its list of this package's frames would bury the plugin's last lines.
    sys.breakpointhook = _no_debugger


def _no_debugger(*args: object, **kwargs: object) -> None:
    raise RuntimeError("breakpoint() needs a terminal, so it works only with --debug")


def last_lines() -> str:
    """Return the end of what this host has printed, which only its parent knows."""
    calls, answers = _pipes
    answers.write(pickle.dumps(ASKS_FOR_OUTPUT))
    answers.flush()
    return str(pickle.load(calls))


def begin(path: Sequence[str], data_folder: str, heartbeat: str) -> None:
    """Take the import path of the user's process, and the rest from the parent."""
    sys.path[:], sys.dont_write_bytecode = path, True  # Python would miss a quick second edit.
    DataFiles.on_this_node, Plugin.is_imported_once = data_folder, True
    if heartbeat != watch.path:
        watch.connect(heartbeat)


def use_stored_files(entrant: Entrant) -> None:
    if may_open_files(entrant):
        read_from_copies(entrant)


def load(entrant: Entrant) -> Player:
    """Load an entrant, so that what it draws at random while it loads is the same each time."""
    with watch.loading():
        generators.set_state(derive(0, ascii(entrant.label)))
        return load_player(entrant)


def describe(entrant: Entrant) -> Entrant:
    return load(entrant).described()


_trials: list[tuple[FileTrial, Player | None]] = []


def files_to_load(entrant: Entrant) -> tuple[set[str], set[str]]:
    """Begin a `FileTrial`, and return the files that a plugin reads and writes as it loads."""
    trial, player = FileTrial(entrant, cache_folder() or Path(tempfile.gettempdir())), None
    with suppress(InputError):  # `describe` will say why.
        player = load(entrant)
    _trials.append((trial, player))
    return trial.names()


def files_to_play(players: int, seconds: float) -> tuple[set[str], set[str]]:
    """Go on with the trial by a game under the standard rules, and return all files so far."""
    trial, player = _trials[-1]
    game, seats, deadline = Game(players), dict[int, Seat](), time.monotonic() + seconds
    with suppress(Exception, SystemExit):
        while player and not game.is_over and time.monotonic() < deadline:
            view = game.view()
            if view.seat not in seats:
                seats[view.seat] = owner_of(view)
                player.begin_game(seats[view.seat])
            watch.heartbeat[PULSE] += 1
            game.play(player.choose(view))
        if player and seats:
            player.end_game(seats[0], GameResult(0, game.scores, game.wins))
    return trial.names()
