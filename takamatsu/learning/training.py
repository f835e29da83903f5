"""Training a net by self-play, with checkpoints from which an interrupted training goes on.

The workers play a round of games while this process learns from the last. They play through the
arena, so an opponent may be any strategy and the workers may be a cluster. What is learned does not
depend on how many workers there are.
"""

import math
import shutil
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from joblib import cpu_count
from pydantic import model_validator
from threadpoolctl import threadpool_limits

from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Failures, Match
from takamatsu.arena.played import Played
from takamatsu.arena.schedule import Schedule
from takamatsu.arena.tasks import Task
from takamatsu.engine.layout import Array, scratch
from takamatsu.errors import InputError
from takamatsu.files import MEGABYTE, read_bytes, write_whole
from takamatsu.net.files import (
    About,
    DamagedArchive,
    Net,
    pack_arrays,
    parse_net,
    shipped_net,
    unpack_arrays,
)
from takamatsu.net.layout import MAX_ON, LoadedNet
from takamatsu.net.learning import Examples, Learner, carried_over, fill_examples, join
from takamatsu.pages.progress import Progress
from takamatsu.plugins.entrants import NET_FILE, Entrant, built_in
from takamatsu.rules import Rules
from takamatsu.schema import Format, Model, Seed, validate
from takamatsu.seeds import derive
from takamatsu.stats.rows import Row

# The highest learning rate: from nothing, for new rules, and for rules that the net has learned.
SCRATCH_RATE = 0.002
NEW_RULES_RATE = 0.001
SAME_RULES_RATE = 0.0004

_LAMBDA = 0.8  # At 0.5, the net settled into a poor style of play.
_LATE, _OWN_SHARE = 0.7, 0.75  # from this part of self-play on; see `net/learning.py`
_NOISE = 0.01  # random moves, so that it also meets positions that it would avoid
_ROUNDS = 150  # at least, but in a very short training
_MOST_MOVES_IN_A_ROUND = 500_000
_STAGES = 12  # at least; each ends with a checkpoint
_LONGEST_STAGE = 8000  # games
_WORKERS_FOR_A_THREAD, _MOST_THREADS = 2, 4  # of learning
_PROBE_GAMES = 32
_FEWEST_GAMES = 16
_MANY_CHOICES = 40  # legal moves in a turn, about three times the standard game's

CHECKPOINT = "checkpoint.npz"
_ARRAYS = ("weights", "means", "squares")
_MAX_SIZE = 64 * MEGABYTE


class Checkpoint(Model):
    format: Format = 1
    training: str  # a fingerprint of all but the seed
    seed: Seed
    games: int = 0  # learned from so far
    steps: int = 0  # of Adam
    curve: tuple[Row, ...] = ()

    @model_validator(mode="before")
    @classmethod
    def _count_games(cls, stored: Any) -> Any:
        """Migrate a checkpoint of version 0.1, which counted rounds and not games."""
        if isinstance(stored, dict) and "rounds" in stored:
            stored = {key: value for key, value in stored.items() if key != "rounds"}
            stored["games"] = stored["curve"][-1]["games"]
        return stored


def write_checkpoint(folder: Path, checkpoint: Checkpoint, learner: Learner) -> None:
    about = checkpoint.model_copy(update={"steps": learner.steps})
    arrays = {f"{kind} {name}": a for kind in _ARRAYS for name, a in getattr(learner, kind).items()}
    write_whole(folder / CHECKPOINT, pack_arrays(about, arrays, compressed=False))


def read_checkpoint(folder: Path) -> tuple[Checkpoint, Learner]:
    path = folder / CHECKPOINT
    try:
        about, arrays = unpack_arrays(read_bytes(path, _MAX_SIZE), _MAX_SIZE)
    except DamagedArchive:
        raise InputError(f"{path}: is damaged. Delete its folder to train anew.") from None
    checkpoint = validate(Checkpoint, about, str(path))
    learner = Learner({})
    for key, array in arrays.items():
        kind, name = key.split()
        getattr(learner, kind)[name] = array
    learner.steps = checkpoint.steps
    return checkpoint, learner


def net_player(net: Net, label: str = "neural") -> Entrant:
    """Return an `Entrant` named `label`, for the built-in strategy `neural` playing with `net`."""
    entrant = built_in("neural").with_arguments({"net": label})
    return replace(entrant, label=label, sources={NET_FILE: net.to_bytes(compressed=False)})


@dataclass(frozen=True)
class Trainer:
    """Trains a net on `games` games under the rules in `about`, played by the workers of `arena`.

    Attributes:
        opponents: The strategy in the other seats, or none for self-play.
        rate: The learning rate at its highest.
        boards: Gives the rules of each round, by its number, if they vary.
    """

    arena: Arena
    about: About
    games: int
    seed: int
    rate: float
    opponents: Sequence[Entrant] = ()
    on_error: str = Match.on_error
    move_timeout: float = Match.move_timeout
    boards: Callable[[int], Rules] | None = None

    @property
    def round_size(self) -> int:
        """The number of games that are played between two updates of the net."""
        longest = self.about.rules.scoring.last_round * self.about.players
        wanted = min(max(self.games // _ROUNDS, 16), 256)
        return max(1, min(wanted, _MOST_MOVES_IN_A_ROUND // longest))

    def finish(
        self,
        folder: Path,
        checkpoint: Checkpoint,
        learner: Learner,
        progress: Progress,
        measure: Callable[[Net], Row] | None = None,
    ) -> Checkpoint:
        """Train `learner` on the games left after `checkpoint`, and return the final checkpoint.

        The games are played in stages, and a checkpoint is saved in `folder` after each.
        `measure(net)` evaluates the net for the learning curve, at the start and after each stage.
        """
        total = self.games
        size = self.round_size
        stage_size = size * max(1, min(total // _STAGES, _LONGEST_STAGE) // size)
        stages = list(_cut(range(checkpoint.games, total), stage_size))
        if measure and not checkpoint.curve:
            stages.insert(0, range(0))
        progress.skip(checkpoint.games)
        for games in stages:
            self.learn(learner, games, progress)
            curve = checkpoint.curve
            if measure:
                curve += ({"games": games.stop, **measure(Net(self.about, learner.rounded()))},)
            checkpoint = checkpoint.model_copy(update={"games": games.stop, "curve": curve})
            write_checkpoint(folder, checkpoint, learner)
        return checkpoint

    def learn(self, learner: Learner, games: range, progress: Progress) -> None:
        """Play the training games with the numbers `games`, and update `learner` from them."""
        workers = min(self.arena.backend.full_size, cpu_count())
        threads = min(max(workers // _WORKERS_FOR_A_THREAD, 1), _MOST_THREADS)
        learning: Future[None] | None = None
        net = Net(self.about, learner.rounded())
        strikes = Failures()
        # With more threads, BLAS would add in another order and so learn another net.
        with threadpool_limits(1), ThreadPoolExecutor(1, "takamatsu") as thread:
            for part in _cut(games, self.round_size):
                match = self._match(net, part.start // self.round_size)
                is_late = not self.opponents and part.start >= _LATE * self.games
                finish = partial(examples_of, own_share=_OWN_SHARE if is_late else 0.0)
                task = Task(match, part, finish, keep_moves=True, failures=strikes)
                examples = join(self.arena.results(task))
                if learning:
                    learning.result()
                    net = Net(self.about, learner.rounded())
                order = self._order(len(examples.targets), part)
                learning = thread.submit(learner.learn, examples, order, self._rate(part), threads)
                progress.advance(len(part))
            if learning:
                learning.result()

    def _match(self, net: Net, round_number: int) -> Match:
        rules = self.boards(round_number) if self.boards else self.about.rules
        entrants = (net_player(net).with_arguments({"noise": _NOISE}), *self.opponents)
        players = self.about.players
        seed = derive(self.seed, "training")
        table = (0, *[len(self.opponents)] * (players - 1))
        plan = Schedule(players, len(entrants), seed, fixed=(table,), own_deals=True)
        return Match(rules, plan, entrants, self.on_error, self.move_timeout)

    def _order(self, count: int, games: range) -> Array:
        """Return shuffled indexes into `count` examples: all of them, or in self-play only half.

        Positions that follow each other are so alike that the other half would add little, except
        in a very short training from nothing. `games` seeds the shuffle.
        """
        rng = np.random.default_rng(derive(self.seed, "examples", games.start))
        return rng.permutation(count)[: count if self.opponents else count // 2]

    def _rate(self, games: range) -> float:
        """Return the learning rate for the training games with the numbers `games`.

        It falls along a cosine from `self.rate` at the first game to a fiftieth of it at the last.
        """
        return self.rate * (0.51 + 0.49 * math.cos(math.pi * games.start / self.games))


def fit(arena: Arena, rules: Rules, players: int, moves: int, path: Path, seed: int = 0) -> Net:
    """Fine-tune the shipped net on about `moves` moves of self-play under `rules`, and return it.

    A turn with very many legal moves counts as several moves. Checkpoints are kept in the folder
    `path`, whose lock the caller holds. Callers leave `seed` at its default, so that a report is
    the same whether or not its net had to be trained first.
    """
    about = About(players=players, rules=rules)
    learner = Learner(carried_over(shipped_net(players), rules))
    plan = Schedule(players, 1, seed, own_deals=True)
    probe = Match(rules, plan, (net_player(Net(about, learner.rounded())),))
    effort = sum(arena.results(Task(probe, range(_PROBE_GAMES), _effort, keep_moves=True)))
    games = max(moves * _MANY_CHOICES * _PROBE_GAMES // effort, _FEWEST_GAMES)
    checkpoint = Checkpoint(training=path.stem, seed=seed)
    try:
        checkpoint, learner = read_checkpoint(path)
    except InputError:  # There is none, or it is damaged.
        shutil.rmtree(path, ignore_errors=True)
    path.mkdir(parents=True, exist_ok=True)
    with Progress(games, step="Fitting it") as progress:
        Trainer(arena, about, games, seed, NEW_RULES_RATE).finish(
            path, checkpoint, learner, progress
        )
    total = shipped_net(players).about.games + games
    return Net(about.model_copy(update={"games": total}), learner.rounded())


def _effort(played: Played) -> int:
    """Return a measure of the cost of playing these games: their legal moves, summed over turns.

    A turn with fewer than `_MANY_CHOICES` legal moves counts as that many.
    """
    return sum(max(choices, _MANY_CHOICES) for choices in played.moves()["choices"].to_pylist())


def _cut(games: range, size: int) -> Iterator[range]:
    return (games[start : start + size] for start in range(0, len(games), size))


def examples_of(played: Played, own_share: float = 0.0) -> Examples:
    """Return training examples from the moves that player 0, the net, made in the `played` games.

    Each target blends two TD(λ) returns: one over the same seat's later moves, with weight
    `own_share`, and one over all later moves. This runs in the worker process.
    """
    match = played.match
    moves = int(played.scheduled["moves"].sum())
    pupil = match.entrants[0]
    net = LoadedNet(parse_net(pupil.sources[NET_FILE], pupil.label), match.rules)
    inputs = np.empty(moves * MAX_ON, np.int16)
    starts = np.zeros(moves + 1, np.int64)
    tables = np.empty((3, moves, match.schedule.players), np.float32)
    games = (
        played.notation.address,
        played.deal_key,
        _LAMBDA,
        own_share,
        played.scheduled,
        played.log,
    )
    memory = np.empty(moves, np.int64), scratch.workspace
    count = fill_examples.call(net.address, *games, inputs, starts, *tables, *memory)
    return Examples(inputs[: starts[count]], starts[: count + 1], *tables[:, :count])
