"""`train`: from the options to a net file, with its learning curve and a last measurement."""

import logging
import os
import shutil
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np

from takamatsu.analysis.intervals import INTERVAL, difference, shares
from takamatsu.analysis.results import Interval, Training
from takamatsu.analysis.sums import Tally
from takamatsu.arena.dispatch import Arena
from takamatsu.errors import InputError, command
from takamatsu.files import check_writable, write_whole
from takamatsu.net.files import About, Net, check_fit, read_net, shipped_net
from takamatsu.net.learning import Learner, carried_over, random_weights
from takamatsu.render.progress import Progress
from takamatsu.render.words import counted
from takamatsu.rules import RulesSource, check_players, notice, title
from takamatsu.rules.settings import as_setting
from takamatsu.run.driver import holding, is_begun, resumable
from takamatsu.run.options import options, read_rules, rules_path
from takamatsu.seeds import derive
from takamatsu.store.journal import fingerprint
from takamatsu.strategies.entrants import Entrant, built_in
from takamatsu.strategies.lookup import StrategySource, resolve_one
from takamatsu.study.cells import Cell, challenge, play_cells
from takamatsu.study.train.checkpoint import Checkpoint, read_checkpoint, write_checkpoint
from takamatsu.study.train.rounds import Course, net_player

log = logging.getLogger("takamatsu")

SCRATCH_RATE, ONWARD_RATE = 0.002, 0.0004
_STAGES = 12  # at least; each ends with a point of the curve and a checkpoint
_LONGEST_STAGE = 8000  # games
_CURVE_GAMES, _FINAL_GAMES = 800, 8000


def train(
    out: str | os.PathLike[str],
    *,
    games: int = 40_000,
    net: str | os.PathLike[str] | None = None,
    scratch: bool = False,
    against: StrategySource = None,
    players: int = 4,
    seed: int | None = None,
    jobs: int | None = None,
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    on_error: Literal["stop", "forfeit"] = "stop",
    move_timeout: float = 60.0,
    scheduler: str | None = None,
    isolate: bool = False,
) -> Training:
    """Teach a net these rules by self-play. If it is interrupted, the same call goes on.

    Args:
        out: The net's file, which must be new and end in .npz. A chart is put beside it.
        games: How many to learn from.
        net: The file of a net to go on from. By default the shipped one.
        scratch: Begin from nothing instead.
        against: Learn one seat against this strategy in the others: a best response to it.
        players: 2 to 5. A net is for one number of players.
        seed: Fixes every game. By default a fresh one, which the result holds.
        jobs: Worker processes. By default one for each core.
        rules: A ruleset's path, or a dict with its keys. By default the standard one.
        set: Changes to the rules by dotted key, as in `{"scoring.target": 25}`.
        on_error: Whether a failing strategy stops the work, or forfeits its seat.
        move_timeout: The seconds that one move may take.
        scheduler: The address of a Dask cluster to play on.
        isolate: Give each plugin a process of its own.

    >>> takamatsu.train("mine.npz", against="random", games=40, seed=1).win_rate > 0.8
    True
    """
    path, ruleset = Path(out), read_rules(rules, set)
    given: dict[str, Any] = {
        "players": players,
        "games": games,
        "jobs": jobs,
        "scheduler": scheduler,
    }
    given |= {"on_error": on_error, "move_timeout": move_timeout, "isolate": isolate}
    chosen = options(seed=seed, **given)
    check_players(ruleset, chosen.players)
    ruleset = ruleset.for_players(chosen.players)
    chart = _check_out(path)
    start = _net_to_go_on_from(net, scratch, chosen.players)
    named = [] if against is None else [resolve_one(against)]
    identity = fingerprint(
        (chosen.players, chosen.games, ruleset.of_play()),
        start and [array.tobytes() for array in start.weights.values()],
        [(e.target, e.class_name, e.arguments, e.files) for e in named],
    )
    file = path.with_name(f"{path.name}.training") / "checkpoint.npz"
    checkpoint, learner = _earlier_start(file, identity, seed)
    chosen = options(seed=checkpoint.seed if checkpoint else chosen.seed, **given)

    about = About(players=chosen.players, rules=ruleset, against=named[0].label if named else None)
    rng = np.random.default_rng(derive(chosen.seed, "weights"))
    fresh = carried_over(start, ruleset) if start else random_weights(about, rng)
    first, learner = Net(about, Learner(fresh).rounded()), learner or Learner(fresh)
    again = {"net": net, "scratch": scratch, "against": [e.text() for e in named], "out": path}
    again |= {
        "rules": rules_path(rules),
        "set": [as_setting(*pair) for pair in (set or {}).items()],
    }
    onward = partial(command, "train", **chosen.model_dump(exclude_defaults=True), **again)
    with chosen.arena() as arena:
        opponents = arena.load(named) if named else ()
        course = Course(chosen, about, opponents, ONWARD_RATE if start else SCRATCH_RATE)
        with holding(file.parent), resumable(onward):
            doing = "Continuing to train" if checkpoint else "Training"
            log.info("%s on %s, seed %s.", doing, counted(chosen.games, "game"), chosen.seed)
            checkpoint = checkpoint or Checkpoint(training=identity, seed=chosen.seed)
            checkpoint = _learn(arena, course, learner, checkpoint, file)
            total = chosen.games + (start.about.games if start else 0)
            trained = Net(about.model_copy(update={"games": total}), learner.rounded())
            result = _final_measurement(arena, course, first, trained)
            write_whole(path, trained.to_bytes())
    shutil.rmtree(file.parent, ignore_errors=True)
    training = Training(
        games=chosen.games,
        against=about.against,
        began_with="nothing" if scratch else str(net or "the shipped net"),
        curve_against=_yardstick(course).label,
        curve=list(checkpoint.curve),
        path=str(path),
        chart=str(chart),
        players=chosen.players,
        seed=chosen.seed,
        rules=title(ruleset),
        notice=notice(ruleset),
        **result,
    )
    from takamatsu.render.training import learning_curve

    write_whole(chart, learning_curve(training))
    return training


def _check_out(path: Path) -> Path:
    """Return where the chart goes."""
    if path.suffix.lower() != ".npz":
        raise InputError(f"{path}: a net is a NumPy archive. End its name in .npz.")
    check_writable(path)
    if path.exists():
        raise InputError(
            f"{path}: already exists, and is never overwritten. Name another file; to go on from "
            "this net, give it as --net."
        )
    return path.with_name(f"{path.stem}-curve.png")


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


def _earlier_start(
    file: Path, identity: str, seed: int | None
) -> tuple[Checkpoint, Learner] | tuple[None, None]:
    if not is_begun(file):
        return None, None
    checkpoint, learner = read_checkpoint(file)
    if checkpoint.training != identity or seed not in (None, checkpoint.seed):
        raise InputError(
            f"{file.parent}: holds an unfinished training with other options, rules or strategies. "
            "Give those again to go on, or delete that folder, or name another --out."
        )
    return checkpoint, learner


def _learn(
    arena: Arena, course: Course, learner: Learner, checkpoint: Checkpoint, file: Path
) -> Checkpoint:
    """Play the rounds that are left, stage by stage."""
    games, size = course.chosen.games, course.games_in_a_round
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
    seed = derive(course.chosen.seed, purpose)
    match = challenge(course.chosen, course.about.rules, pair, seed=seed)
    return play_cells(arena, [Cell(match, max(games, 1), with_entrants=True)], None)[0]


def _win_rate(tally: Tally) -> Interval:
    return shares(tally["wins"])[INTERVAL].iloc[0].to_dict()


def _final_measurement(arena: Arena, course: Course, first: Net, trained: Net) -> dict[str, Any]:
    """Against the opponent, with the first net in the same seats; or against the first net."""
    games = min(_FINAL_GAMES, max(course.chosen.games // 5, 100))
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
