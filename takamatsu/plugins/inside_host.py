"""The code that runs inside a host, the process that one entrant has to itself.

Unless the plugin is compiled, a host also detects changes to its globals and class attributes,
which all its seats share.
"""

import cProfile
import faulthandler
import gc
import io
import logging
import multiprocessing
import os
import pickle
import random
import signal
import sys
import time
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple, TypeVar

from takamatsu.engine.jit import generators
from takamatsu.engine.moves import IllegalMove
from takamatsu.errors import InputError, RunError
from takamatsu.game.game import View, notation_of
from takamatsu.game.notation import Notation
from takamatsu.game.seat import GameResult, Seat
from takamatsu.plugins.audit import record_files
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Entrant, Surroundings
from takamatsu.plugins.failures import PlayerFailed, failure_from, raise_unless_strategys
from takamatsu.plugins.loader import load_player
from takamatsu.plugins.shared_batch import DrewInBatch, GeneratorState, SharedBatch, Turns
from takamatsu.plugins.shared_memory import shared_memory
from takamatsu.plugins.sources import home_of, is_users
from takamatsu.seeds import derive
from takamatsu.strategies.player import Player

T = TypeVar("T")

# A message begins with one of these bytes. Most moves need a call of `take_turns`, and pickling it
# would take longer than the move.
PICKLE = b"p"  # A pickled call or answer follows.
TAKE_TURNS = b"t"
UNDER_WAY = b"u"  # `take_turns` has returned True.

_MOST_TIME = 0.02  # the share of the time that looking may take, if the plugin holds much data


class Loaded(NamedTuple):
    entrant: Entrant  # with its kind and all its parameters
    sees_end: bool


class Seating(NamedTuple):
    """The settings sent to a plugin's process before a batch of games, such as its number."""

    number: int  # of its player
    salt: tuple[int, ...]  # as for `Turns`
    built_ins: Mapping[int, Entrant]  # that it plays too, by number
    profiled: bool
    saves_memory: bool  # whether it is one of very many hosts
    raw_move_values: bool  # as for a `Player`


class Report(NamedTuple):
    shared_state: list[str]
    profile: Mapping[Any, Any]  # cProfile's `stats`


class EntrantRunner:
    """Loads an entrant and makes its moves, inside its host.

    Under `--debug`, the host is the user's own process.
    """

    _player: Player
    _turns: Turns

    def __init__(self) -> None:
        self._shared_state: SharedState | None = None
        self._profile: cProfile.Profile | None = None

    def answer(self, method: Callable[..., T], arguments: Sequence[Any]) -> T:
        """Return `method(self, *arguments)`, or raise `PlayerFailed` if the strategy raises."""
        try:
            return method(self, *arguments)
        except (IllegalMove, DrewInBatch):
            raise
        except BaseException as error:
            raise_unless_strategys(error)
            if not hasattr(self, "_player"):  # `load_player` has explained it.
                raise
            raise failure_from(error, self._player.entrant) from None

    def move_in(self, surroundings: Surroundings, entrant: Entrant, heartbeat: Path | None) -> None:
        """Set this process's import path, environment and working folder from `surroundings`.

        Also map the worker's shared `heartbeat` file, if given, and begin to log which files
        `entrant` uses.
        """
        sys.path[:] = surroundings.path
        sys.dont_write_bytecode = True  # Python would miss a second edit within one second.
        DataFiles.on_this_node = surroundings.data_folder
        if heartbeat:
            shared_memory.connect(heartbeat)
        if surroundings.environment is not None:
            os.environ.clear()
            os.environ.update(surroundings.environment)
        if Path(surroundings.folder).is_dir():
            os.chdir(surroundings.folder or ".")
        if location := entrant.location:
            if location.starts_in:
                working_folder = Path(os.path.normpath(location.path / location.starts_in))
                working_folder.mkdir(parents=True, exist_ok=True)
                os.chdir(working_folder)
            record_files(location)

    def load(self, entrant: Entrant, is_alone: bool) -> Loaded:
        """Import the entrant and make its player. Return its kind and parameters in a `Loaded`.

        `is_alone` says that no other entrant runs in this process. The global random generators are
        seeded first, so that random numbers drawn at import are the same each time.
        """
        generators.seed(derive(0, ascii(entrant.label)))
        player = load_player(entrant, is_alone)
        loaded = Loaded(player.described(), player.sees_end)
        if player.kind in ("python", "rating"):
            self._shared_state = SharedState(player.factory.cls)
        self._player = player
        return loaded

    # Playing at a table; see `shared_batch.py`.

    def sit(self, shared_batch: SharedBatch, seating: Seating) -> None:
        Notation.saves_memory = seating.saves_memory
        Player.raw_move_values = seating.raw_move_values
        players = {number: load_player(entrant) for number, entrant in seating.built_ins.items()}
        players[seating.number] = self._player
        arrays = shared_batch.shared_arrays()
        batch = shared_batch.batch(arrays, players, slots=0)
        batch.use_state(arrays.queue, arrays.slots)
        self._wired = players  # The batch holds only the addresses of their parameters.
        self._number = seating.number
        self._turns = Turns(batch, arrays, {seating.number: self._player}, seating.salt)
        generators.seed(0)  # so that no draw, and no other seed, can leave them as they were
        if seating.profiled and not self._profile:
            self._profile = cProfile.Profile()
            self._profile.enable()

    def take_turns(self) -> bool:
        """Make this strategy's moves in the games in shared memory, until another process must act.

        Return True if a game is still under way, and False if all those games are over.
        """
        return self._turns.play_one_game_at_a_time()

    def take_many_turns(self) -> bool:
        return self._turns.play_many_games(self._number)

    def hear_result(self, result: GameResult) -> None:
        if seat := self._turns.seat_in_this_game(result.seat):
            self._player.end_game(seat, result)

    def with_generators(
        self, state: GeneratorState | None, method: Callable[..., object], *arguments: Any
    ) -> GeneratorState:
        """Call `method`, and return the state in which it leaves the global random generators.

        They are first restored to `state`, if there is one. The method's own result is dropped.
        """
        self._turns.restore_generators(state)
        method(self, *arguments)
        return self._turns.save_generators()

    def report(self) -> Report:
        """Return a `Report` of the globals and class attributes that the plugin changed in play.

        It also holds the cProfile statistics, if the plugin was profiled.
        """
        stats = {}
        if self._profile:
            self._profile.create_stats()
            stats = self._profile.stats
            self._profile = None
        shared = self._shared_state.changed_variables() if self._shared_state else []
        return Report(shared, stats)

    def seconds_per_move(self) -> float | None:
        return self._player.seconds_per_move()

    # Playing single moves; see `hosts.py`.

    def begin_game(self, seat: Seat) -> None:
        generators.seed(derive(*seat.seed, seat.number, "globals"))
        self._player.begin_game(seat)

    def choose(self, view: View) -> tuple[int, random.Random]:
        """Ask the strategy for a move, and return (the move's integer code, `view.rng`).

        The generator is returned so that the calling process can copy its new state.
        """
        move = self._player.choose(view)
        try:
            return notation_of(view).code(move), view.rng
        except InputError as error:
            raise IllegalMove(str(error)) from None

    def move_values(self, view: View) -> dict[int, float]:
        values = self._player.move_values(view)
        return {notation_of(view).code(move): value for move, value in values.items()}

    def end_game(self, seat: Seat, result: GameResult) -> None:
        self._player.end_game(seat, result)


def serve() -> None:
    """Answer each call on standard input with its result or its error, until the input ends."""
    calls = os.fdopen(os.dup(0), "rb")
    answers = os.fdopen(os.dup(1), "wb")
    _hide_pipes(calls.fileno(), answers.fileno())
    _become_ordinary()
    gc.freeze()  # A collection would write to, and so copy, the memory that is shared.
    runner = EntrantRunner()
    while kind := os.read(calls.fileno(), 1):
        try:
            if kind == PICKLE:
                result = runner.answer(*pickle.load(calls))
            elif result := runner.answer(EntrantRunner.take_turns, ()):
                os.write(answers.fileno(), UNDER_WAY)
                continue
            answer = pickle.dumps((result, None), protocol=5)
        except (InputError, RunError, IllegalMove, PlayerFailed) as error:
            answer = pickle.dumps((None, error))
        answers.write(PICKLE)
        answers.write(answer)
        answers.flush()


def _hide_pipes(*pipes: int) -> None:
    """Point stdin at the null device and stdout at stderr, so a plugin cannot disturb the `pipes`.

    Those descriptors carry the worker's calls and their answers. A plugin's forks lose them too.
    """
    nothing = os.open(os.devnull, os.O_RDWR)
    os.dup2(nothing, 0)
    os.dup2(2, 1)
    for pipe in pipes if hasattr(os, "register_at_fork") else ():
        # The worker knows of a crash by the end of the pipe, which a fork would keep open.
        os.register_at_fork(after_in_child=partial(os.dup2, nothing, pipe))
    stream = io.FileIO(2, "w", closefd=False)
    sys.stdout = sys.stderr = io.TextIOWrapper(
        stream, "utf-8", "backslashreplace", write_through=True
    )
    logging.getLogger("takamatsu").handlers = [logging.StreamHandler(sys.stderr)]
    sys.breakpointhook = _no_debugger


def _become_ordinary() -> None:
    """Set up a plugin's process: ignore Ctrl-C, and undo the settings inherited from the worker.

    Those are the fault handler, the multiprocessing start method and the command-line arguments.
    """
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the user's process to handle.
    faulthandler.disable()  # Its list of this package's frames would bury the plugin's last lines.
    multiprocessing.set_start_method(None, force=True)
    del sys.argv[1:]


def _no_debugger(*args: object, **kwargs: object) -> None:
    raise RuntimeError("breakpoint() needs a terminal, so it works only with --debug")


class SharedState:
    """Detects changes to a plugin's globals and class attributes, by their checksums.

    Functions and values that do not pickle are not watched.
    """

    def __init__(self, cls: type) -> None:
        self._cls = cls
        self._next_look = 0.0
        self._changed: set[str] = set()
        self._first = self._checksums()

    def changed_variables(self) -> list[str]:
        """Return the names of the variables that have changed since they were first seen.

        One that only went from None to a value does not count, as when a model is loaded late. If
        looking is slow, some calls skip it and repeat the last answer.
        """
        began = time.perf_counter()
        if began >= self._next_look:
            for name, checksum in self._checksums().items():
                if self._first.setdefault(name, checksum) != checksum:
                    self._changed.add(name)
            if (seconds := time.perf_counter() - began) > 0.01:
                self._next_look = began + seconds / _MOST_TIME
        return sorted(self._changed)

    def _checksums(self) -> dict[str, int]:
        found = {}
        for name, value in self._variables():
            with suppress(Exception):  # What does not pickle is passed over.
                checksum = _Checksum()
                pickle.dump(value, checksum, protocol=5)
                found[name] = checksum.value
        return found

    def _variables(self) -> Iterator[tuple[str, Any]]:
        modules = _modules_behind(self._cls.__module__)
        # A class that came by value, as from a notebook, has globals apart from any module.
        spaces = [getattr(member, "__globals__", {}) for member in vars(self._cls).values()]
        spaces = [space for space in spaces if space.get("__name__") == self._cls.__module__]
        spaces += map(vars, modules.values())
        variables = {name: value for space in spaces for name, value in space.items()}
        for cls in [self._cls, *variables.values()]:
            if isinstance(cls, type) and cls.__module__ in (self._cls.__module__, *modules):
                variables |= {f"{cls.__name__}.{name}": value for name, value in vars(cls).items()}
        for name, value in variables.items():
            is_pythons = name.rpartition(".")[2].startswith("__")
            if not (is_pythons or value is None or callable(value)):
                yield name, value


def _modules_behind(first: str) -> dict[str, ModuleType]:
    """Return the user's own modules that module `first` reaches through its globals, by name."""
    found: dict[str, ModuleType] = {}
    waiting = [first]
    while waiting:
        name = waiting.pop()
        if name not in found and is_users(sys.modules.get(name)):
            found[name] = sys.modules[name]
            waiting += filter(None, map(home_of, list(vars(found[name]).values())))
    return dict(sorted(found.items()))


class _Checksum:
    """A file-like object that keeps only the checksum of what is written to it."""

    value = 0

    def write(self, data: bytes) -> None:
        self.value = zlib.crc32(pickle.PickleBuffer(data).raw(), self.value)
