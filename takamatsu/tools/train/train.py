"""`train`: from the options to a net file, with its learning curve and a last measurement."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from takamatsu.arena.cells import Cell, challenge, play_cells
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.options import (
    Options,
    RunOptions,
    documents_run_options,
)
from takamatsu.arena.work_folder import WorkFolder, resumable
from takamatsu.errors import InputError
from takamatsu.files import check_writable, write_whole
from takamatsu.net.files import About, Net, check_fit, read_net, shipped_net
from takamatsu.net.learning import Learner, carried_over, random_weights
from takamatsu.pages.progress import Progress
from takamatsu.pages.words import counted
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.plugins.lookup import StrategySource, resolve_one
from takamatsu.rules import Rules, check_players, notice, title
from takamatsu.seeds import derive
from takamatsu.stats.intervals import INTERVAL, difference, shares
from takamatsu.stats.rows import Interval
from takamatsu.stats.sums import Tally
from takamatsu.store.journal import fingerprint
from takamatsu.tools.train.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from takamatsu.tools.train.result import Training
from takamatsu.tools.train.rounds import Course, net_player

log = logging.getLogger("takamatsu")

SCRATCH_RATE, ONWARD_RATE = 0.002, 0.0004
_STAGES = 12  # at least; each ends with a point of the curve and a checkpoint
_LONGEST_STAGE = 8000  # games
_CURVE_GAMES, _FINAL_GAMES = 800, 8000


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
    """Teach a net these rules by self-play. If it is interrupted, the same call goes on.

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
    options, path = Options.checked(players=players, games=games, **given), Path(out)
    ruleset = options.ruleset()
    check_players(ruleset, options.players)
    ruleset = ruleset.for_players(options.players)
    folder = WorkFolder(path.with_name(f"{path.name}.training"), "checkpoint.npz", result=path)
    _check_out(path, folder)
    start = _net_to_go_on_from(net, scratch, options.players)
    named = [] if against is None else [resolve_one(against)]
    about = About(players=options.players, rules=ruleset, against=named[0].label if named else None)
    with options.arena() as arena:
        opponents = arena.load(named) if named else ()
        with folder.held():
            options, checkpoint, learner = _begin(folder, options, ruleset, start, named)
            rng = np.random.default_rng(derive(options.seed, "weights"))
            fresh = carried_over(start, ruleset) if start else random_weights(about, rng)
            first, learner = Net(about, Learner(fresh).rounded()), learner or Learner(fresh)
            course = Course(options, about, opponents, ONWARD_RATE if start else SCRATCH_RATE)
            again = {"net": net, "scratch": scratch, "against": [e.text() for e in named]}
            with resumable(options.onward("train", **again, out=path)):
                log.info("Training on %s, seed %s.", counted(options.games, "game"), options.seed)
                checkpoint = _learn(arena, course, learner, checkpoint, folder.path / folder.marker)
                total = options.games + (start.about.games if start else 0)
                trained = Net(about.model_copy(update={"games": total}), learner.rounded())
                training = Training(
                    games=options.games,
                    against=about.against,
                    began_with="nothing" if scratch else str(net or "the shipped net"),
                    curve_against=_yardstick(course).label,
                    curve=list(checkpoint.curve),
                    path=str(path),
                    chart=str(path.with_name(f"{path.stem}-curve.png")),
                    players=options.players,
                    seed=options.seed,
                    rules=title(ruleset),
                    notice=notice(ruleset),
                    **_final_measurement(arena, course, first, trained),
                )
                _write(training, trained)
    folder.finish()
    return training


def _check_out(path: Path, folder: WorkFolder) -> None:
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path}: a net is a NumPy archive. End its name in .npz.")
    check_writable(path)
    if path.exists() and not folder.is_begun():  # With both, a kill came at the very end.
        raise _never_overwritten(path)


def _never_overwritten(path: Path) -> InputError:
    return InputError(
        f"{path}: already exists, and is never overwritten. Name another file; to go on from "
        "this net, give it as --net."
    )


def _write(training: Training, net: Net) -> None:
    from takamatsu.tools.train.page import learning_curve  # which imports matplotlib

    path, content = Path(training.path), net.to_bytes()
    if path.exists() and path.read_bytes() != content:
        raise _never_overwritten(path)
    write_whole(Path(training.chart), learning_curve(training))
    write_whole(path, content)


def _net_to_go_on_from(
    net: str | os.PathLike[str] | None, scratch: bool, players: int
) -> Net | None:
    if net is None:
        return None if scratch else shipped_net(players)
    if scratch:
        raise InputError("--net and --scratch both say where to begin. Give one of them.")
    start = read_net(Path(net))
    check_fit(start, str(net), players)
    return start


def _begin(
    folder: WorkFolder, options: Options, rules: Rules, start: Net | None, named: list[Entrant]
) -> tuple[Options, Checkpoint, Learner | None]:
    """Return the options with the training's seed, and how far the training has come."""
    setting = options.players, options.games, rules.of_play()
    weights = start and [array.tobytes() for array in start.weights.values()]
    identity = fingerprint(setting, weights, [entrant.identity for entrant in named])
    if not folder.is_begun():
        return options, Checkpoint(training=identity, seed=options.seed), None
    checkpoint, learner = read_checkpoint(folder.path / folder.marker)
    # Version 0.1 knew an opponent by its path too.
    by_path = [(e.target, e.class_name, e.arguments, e.files) for e in named]
    if checkpoint.training == fingerprint(setting, weights, by_path):
        checkpoint = checkpoint.model_copy(update={"training": identity})
    options = folder.go_on(options, checkpoint.model_dump(), {"training": identity})
    return options, checkpoint, learner


def _learn(
    arena: Arena, course: Course, learner: Learner, checkpoint: Checkpoint, file: Path
) -> Checkpoint:
    """Play the rounds that are left, stage by stage."""
    games, size = course.options.games, course.games_in_a_round
    stride = max(1, min(course.rounds // _STAGES, _LONGEST_STAGE // size))
    stages = [range(0)] * (not checkpoint.curve)  # The curve begins before any learning.
    stages += [
        range(course.rounds)[at:][:stride] for at in range(checkpoint.rounds, course.rounds, stride)
    ]
    with Progress(games) as progress:
        progress.skip(checkpoint.rounds * size)
        for rounds in stages:
            course.play(arena, learner, rounds, progress)
            pupil = Net(course.about, learner.rounded())
            tally = _measure(
                arena, course, pupil, _yardstick(course), min(_CURVE_GAMES, games // 40), "curve"
            )
            point = {"games": min(games, rounds.stop * size), **_win_rate(tally)}
            update = {"rounds": rounds.stop, "curve": (*checkpoint.curve, point)}
            checkpoint = checkpoint.model_copy(update=update)
            write_checkpoint(file, checkpoint, learner)
    return checkpoint


def _yardstick(course: Course) -> Entrant:
    return course.opponents[0] if course.opponents else built_in("heuristic")


def _measure(
    arena: Arena, course: Course, net: Net, others: Entrant, games: int, purpose: str
) -> Tally:
    """Seat the net alone at a table of `others`, in deals that training never sees."""
    pair = [net_player(net, "the new net"), replace(others, label=f"{others.label} ")]
    seed = derive(course.options.seed, purpose)
    match = challenge(course.options, course.about.rules, pair, seed=seed)
    return play_cells(arena, [Cell(match, max(games, 1), with_entrants=True)], None)[0]


def _win_rate(tally: Tally) -> Interval:
    return shares(tally["wins"])[INTERVAL].iloc[0].to_dict()


def _final_measurement(arena: Arena, course: Course, first: Net, trained: Net) -> dict[str, Any]:
    """Against the opponent, with the first net in the same seats; or against the first net."""
    games = min(_FINAL_GAMES, max(course.options.games // 5, 100))
    others = course.opponents[0] if course.opponents else net_player(first, "the first net")
    tally = _measure(arena, course, trained, others, games, "fresh")
    after, before = _win_rate(tally), None
    improved = after["low"] > 1 / course.about.players
    if course.opponents:
        earlier = _measure(arena, course, first, others, games, "fresh")
        gain = difference(shares(tally["wins"]), shares(earlier["wins"]))
        before, improved = _win_rate(earlier), bool(gain.low[0] > 0)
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
