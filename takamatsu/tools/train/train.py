"""`train` trains a net, measures how well it plays, and writes it with its learning curve."""

import logging
import os
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from takamatsu.errors import InputError
from takamatsu.files import check_writable, write_whole
from takamatsu.learning.fitting import net_key, with_fitted_nets
from takamatsu.learning.training import (
    CHECKPOINT,
    NEW_RULES_RATE,
    SAME_RULES_RATE,
    SCRATCH_RATE,
    Checkpoint,
    Trainer,
    net_player,
    read_checkpoint,
)
from takamatsu.net.files import About, Net, check_players_of, read_net, shipped_net
from takamatsu.net.learning import Learner, carried_over, random_weights
from takamatsu.pages.charts import picture
from takamatsu.pages.progress import Progress
from takamatsu.pages.words import counted
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.plugins.lookup import StrategySource, resolve_one
from takamatsu.rules import check_players, notice, title
from takamatsu.seeds import derive
from takamatsu.stats.intervals import INTERVAL, difference, shares
from takamatsu.stats.rows import Interval, Row
from takamatsu.stats.sums import Tally
from takamatsu.store.journal import fingerprint
from takamatsu.tools.train.page import Training, conclusion, learning_curve
from takamatsu.work.cells import Cell, challenge, play_cells
from takamatsu.work.options import Options, RunOptions, documents_run_options
from takamatsu.work.work_folder import WorkFolder, resumable

log = logging.getLogger("takamatsu")

_CURVE_GAMES = 800  # at most, for each point of the learning curve
_FINAL_GAMES = 8000  # at most, for the measurement at the end


@documents_run_options
def train(
    out: str | os.PathLike[str],
    *,
    games: int = 40_000,
    net: str | os.PathLike[str] | None = None,
    scratch: bool = False,
    against: StrategySource = None,
    players: int = 4,
    **given: Unpack[RunOptions],
) -> Training:
    """Train a neural net for a ruleset, by self-play or `against` a strategy, and save it.

    If it is interrupted, the same call continues where it stopped.

    Args:
        out: The net's file, which must be new and end in .npz. A chart is put beside it.
        games: How many to learn from.
        net: The file of a net to go on from. By default the shipped one.
        scratch: Begin from nothing instead.
        against: Learn one seat against this strategy in the others: a best response to it.
        players: 2 to 5. A net is for one number of players.
        **given

    >>> takamatsu.train("mine.npz", against="random", games=40, seed=1).win_rate > 0.8
    True
    """
    options = Options.checked(players=players, games=games, **given)
    path = Path(out)
    rules = options.ruleset()
    check_players(rules, options.players)
    rules = rules.for_players(options.players)
    folder = WorkFolder(path.with_name(f"{path.name}.training"), CHECKPOINT, result=path)
    _check_out(path, folder)
    start = _net_to_go_on_from(net, scratch, options.players)
    named = [] if against is None else [resolve_one(against)]
    about = About(players=options.players, rules=rules, against=named[0].label if named else None)
    began_with = "nothing" if scratch else str(net or "the shipped net")
    again = {"net": net, "scratch": scratch, "against": [e.text() for e in named], "out": path}

    with options.arena() as arena, ExitStack() as stack:
        opponents = arena.load(named) if named else ()
        stack.enter_context(folder.held())
        options, checkpoint, learner = _begin(folder, options, about, start, named)
        stack.enter_context(resumable(options.onward("train", **again)))
        log.info("Training on %s, seed %s.", counted(options.games, "game"), options.seed)
        opponents = with_fitted_nets(opponents, rules, options.players, options.arena)
        plan = about, options.games, options.seed, _learning_rate(start, about)
        trainer = Trainer(arena, *plan, opponents, options.on_error, options.move_timeout)
        with Progress(options.games) as progress:
            measure = partial(curve_point, trainer)
            checkpoint = trainer.finish(folder.path, checkpoint, learner, progress, measure)
        total = options.games + (start.about.games if start else 0)
        trained = Net(about.model_copy(update={"games": total}), learner.rounded())
        first = Net(about, _first_learner(start, about, options.seed).rounded())
        training = Training(
            games=options.games,
            against=about.against,
            began_with=began_with,
            curve_against=yardstick(trainer).label,
            curve=list(checkpoint.curve),
            path=str(path),
            chart=str(path.with_name(f"{path.stem}-curve.png")),
            players=options.players,
            seed=options.seed,
            rules=title(rules),
            notice=notice(rules),
            **final_measurement(trainer, first, trained),
        )
        _write(training, trained)
    folder.finish()
    return training


def _check_out(path: Path, folder: WorkFolder) -> None:
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path}: a net is a NumPy archive. End its name in .npz.")
    check_writable(path)
    if path.exists() and not folder.is_begun():  # Both exist if a run was killed at its end.
        raise _never_overwritten(path)


def _never_overwritten(path: Path) -> InputError:
    return InputError(
        f"{path}: already exists, and is never overwritten. Name another file; to go on from "
        "this net, give it as --net."
    )


def _write(training: Training, net: Net) -> None:
    path = Path(training.path)
    content = net.to_bytes()
    if path.exists() and path.read_bytes() != content:
        raise _never_overwritten(path)
    curve = learning_curve(training)
    training.set_page(f"Training: {path.name}", [*conclusion(training), curve])
    write_whole(Path(training.chart), picture([curve], "png", curve.caption))
    write_whole(path, content)


def _net_to_go_on_from(
    net: str | os.PathLike[str] | None, scratch: bool, players: int
) -> Net | None:
    if net is None:
        return None if scratch else shipped_net(players)
    if scratch:
        raise InputError("--net and --scratch both say where to begin. Give one of them.")
    start = read_net(Path(net))
    check_players_of(start, str(net), players)
    return start


def _first_learner(start: Net | None, about: About, seed: int) -> Learner:
    if start:
        return Learner(carried_over(start, about.rules))
    return Learner(random_weights(about, np.random.default_rng(derive(seed, "weights"))))


def _learning_rate(start: Net | None, about: About) -> float:
    if not start:
        return SCRATCH_RATE
    learned, wanted = (net_key(a.rules, about.players) for a in (start.about, about))
    return SAME_RULES_RATE if learned == wanted else NEW_RULES_RATE


def _begin(
    folder: WorkFolder, options: Options, about: About, start: Net | None, named: list[Entrant]
) -> tuple[Options, Checkpoint, Learner]:
    """Start training a net, or resume from `folder`. Return the options, checkpoint and learner.

    `about` describes the new net, `start` is the net to begin from, and `named` has the opponent,
    if any. A resumed training keeps its seed, so the returned options may differ from those given.
    """
    setting = options.players, options.games, about.rules.of_play()
    weights = start and [array.tobytes() for array in start.weights.values()]
    identity = fingerprint(setting, weights, [entrant.identity for entrant in named])
    if not folder.is_begun():
        checkpoint = Checkpoint(training=identity, seed=options.seed)
        return options, checkpoint, _first_learner(start, about, options.seed)
    checkpoint, learner = read_checkpoint(folder.path)
    # Version 0.1 knew an opponent by its path too.
    by_path = [(e.target, e.class_name, e.arguments, e.files) for e in named]
    if checkpoint.training == fingerprint(setting, weights, by_path):
        checkpoint = checkpoint.model_copy(update={"training": identity})
    options = folder.go_on(options, checkpoint.model_dump(), {"training": identity})
    return options, checkpoint, learner


def yardstick(trainer: Trainer) -> Entrant:
    """Return the opponent for the learning curve: the one trained against, or else `heuristic`."""
    return trainer.opponents[0] if trainer.opponents else built_in("heuristic")


def curve_point(trainer: Trainer, net: Net) -> Row:
    """Return a point of the learning curve: the net's win rate against `yardstick(trainer)`."""
    games = min(_CURVE_GAMES, trainer.games // 40)
    return dict(_win_rate(_play_alone(trainer, net, yardstick(trainer), games, "curve")))


def final_measurement(trainer: Trainer, first: Net, trained: Net) -> dict[str, Any]:
    """Play fresh games, and return the fields of `Training` that say whether the net improved.

    After training against an opponent, the `first` and the `trained` net each play that opponent.
    After self-play, the trained net plays against the first.
    """
    games = min(_FINAL_GAMES, max(trainer.games // 5, 100))
    others = trainer.opponents[0] if trainer.opponents else net_player(first, "the first net")
    tally = _play_alone(trainer, trained, others, games, "fresh")
    after = _win_rate(tally)
    before = None
    improved = after["low"] > 1 / trainer.about.players
    if trainer.opponents:
        earlier = _play_alone(trainer, first, others, games, "fresh")
        gain = difference(shares(tally["wins"]), shares(earlier["wins"]))
        before = _win_rate(earlier)
        improved = bool(gain.low[0] > 0)
    return {
        "win_rate": after["estimate"],
        "low": after["low"],
        "high": after["high"],
        "before": before,
        "improved": improved,
        "fresh_games": int(tally["games"]),
        "forfeits": int(tally["forfeits"]),
        "capped": int(tally["capped"]),
    }


def _play_alone(trainer: Trainer, net: Net, others: Entrant, games: int, purpose: str) -> Tally:
    """Play games with `net` in one seat and `others` in the rest, and return the summed results.

    The seed is derived from the word `purpose`, so the shuffles differ from those of training.
    """
    pair = [net_player(net, "the new net"), replace(others, label=f"{others.label} ")]
    options = Options.checked(
        players=trainer.about.players, on_error=trainer.on_error, move_timeout=trainer.move_timeout
    )
    match = challenge(options, trainer.about.rules, pair, seed=derive(trainer.seed, purpose))
    return play_cells(trainer.arena, [Cell(match, max(games, 1), with_entrants=True)], None)[0]


def _win_rate(tally: Tally) -> Interval:
    return shares(tally["wins"])[INTERVAL].iloc[0].to_dict()
