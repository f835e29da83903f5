"""`review` judges the moves of one game, or of a sample of a run's games.

It sums them up as a game's turning points, or as each entrant's mean loss.
"""

import math
import os
import random
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from takamatsu.arena.dispatch import Arena
from takamatsu.errors import InputError, command, quoted, suggest
from takamatsu.files import nearby_path
from takamatsu.game.game import Game
from takamatsu.game.retelling import played_moves
from takamatsu.learning.calibrations import calibration_for
from takamatsu.learning.fitting import has_learned, net_to_judge_by
from takamatsu.pages.progress import Progress
from takamatsu.rules import load_rules, notice, title
from takamatsu.seeds import derive
from takamatsu.stats.intervals import means
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import sums
from takamatsu.stats.tables import renamed
from takamatsu.stats.tallies import numbers
from takamatsu.tools.review.judge import judge_moves
from takamatsu.tools.review.page import game_review, run_review
from takamatsu.tools.review.result import GameReview, Judgement, ReviewedMove, RunReview
from takamatsu.tools.review.wording import in_words
from takamatsu.tools.tournament.replay import Rows, saved_rows
from takamatsu.tools.tournament.run import Run, load, saved_of
from takamatsu.tools.tournament.saved import SavedRun, find_game
from takamatsu.work import stored
from takamatsu.work.options import Options

Record = Mapping[str, Any]

_MOVES_IN_A_JOB = 8
_MOST_JOBS = 200
_GAMES = 24
_GAMES_TO_SEARCH = 100_000  # for those of one entrant
_WORST = 3  # positions of each strategy

_TURNING_POINTS = 3
_LEAST_SWING = 0.12  # The playouts' own noise is about a third of that.
IN_THE_RACE = 0.5
"""A move counts toward the mean loss only if its seat could still keep this part of a fair share.

A seat that has lost already has nothing to lose, and would otherwise seem to play well.
"""


def review(
    source: Record | Game | Run | str | os.PathLike[str],
    game: int | None = None,
    *,
    games: int | None = None,
    entrant: str | None = None,
    net: str | os.PathLike[str] | None = None,
    seed: int = 1,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> GameReview | RunReview:
    """Find the moves that lost a game, or the mistakes that the entrants of a run make.

    Args:
        source: A record, its file or a `Game`; or a `Run` or its folder.
        game: The number of one game of the run. Without it, a sample of its games.
        games: How many are in that sample. By default 24.
        entrant: The label of one entrant of the run, on whose moves the whole sample is spent.
        net: The file of a net to judge by. By default one that is fitted to the rules.
        seed: For the playouts and the sample.
        jobs: Worker processes. By default one for each core.
        scheduler: The address of a Dask cluster to work on.

    Returns:
        An object with the keys of `--json` as attributes. For a run, its tables are DataFrames.

    >>> game = takamatsu.Game()
    >>> game.play(game.moves[0])
    >>> [sorted(move["played"]) for move in takamatsu.review(game).moves]
    [['destination', 'group', 'origin']]
    """
    options = Options.checked(games=games, seed=seed, jobs=jobs, scheduler=scheduler)
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        source = load(source)
    if isinstance(source, Run) and game is None:
        return _review_run(saved_of(source), options, net, entrant)
    for option, value in (("--games", games), ("--entrant", entrant)):
        if value is not None:
            raise InputError(f"{option} is for a sample of a run, not for one game. Leave it out.")
    record, names = named_record(source, game)
    with options.arena() as arena:
        judge = net_to_judge_by(net, load_rules(record["rules"]), record["players"], arena)
        return review_game(arena, record, names, options.seed, judge)


def named_record(source: Any, game: int | None, trust: bool = False) -> tuple[Record, list[str]]:
    """Return a game's record and its players' names, from a run, a file, a `Game` or a record."""
    if isinstance(source, Run):
        return source.record(game or 0), saved_of(source).labels_at(game or 0)
    if isinstance(source, str | os.PathLike):
        return find_game(Path(source), game, trust=trust)[:2]
    given = source.record() if isinstance(source, Game) else source
    record = Game.from_record(given).record() | {"forfeits": given.get("forfeits", [])}
    return record, list(given.get("names") or [f"player {n + 1}" for n in range(record["players"])])


def _judge_all(
    arena: Arena,
    games: Sequence[tuple[Record, Sequence[int]]],
    net: bytes,
    seed: int,
    with_chances: bool,
) -> list[list[Judgement]]:
    """Judge the given moves of each record on the workers, and return a list for each game.

    All the records must have the same rules.
    """
    first = games[0][0]
    calibration = calibration_for(net, load_rules(first["rules"]), first["players"])
    owners = []
    jobs = []
    for number, (record, moves) in enumerate(games):
        size = math.ceil(max(_MOVES_IN_A_JOB * len(games) ** 0.5, len(moves) / _MOST_JOBS))
        for at in range(0, len(moves), size):
            part = moves[at : at + size]
            owners.append(number)
            jobs.append(partial(judge_moves, record, part, net, calibration, seed, with_chances))
    judged: list[list[Judgement]] = [[] for _ in games]
    with Progress(sum(len(moves) for _, moves in games), "moves") as progress:
        for number, judgements in zip(owners, arena.collect_each(jobs)):
            judged[number] += judgements
            progress.advance(len(judgements))
    return judged


def explained(judgement: Judgement) -> ReviewedMove:
    if not judgement["label"]:
        return ReviewedMove(**judgement, kind=None, reason=None)
    kind = judgement["facts"]["kind"] if judgement["facts"] else "leaves a worse position"
    return ReviewedMove(**judgement, kind=kind, reason=in_words(judgement))


def review_game(
    arena: Arena, record: Record, names: list[str], seed: int, net: bytes
) -> GameReview:
    rules = load_rules(record["rules"])
    game = Game.from_record(record)
    (judged,) = _judge_all(arena, [(record, range(len(record["moves"])))], net, seed, True)
    moves = [*map(explained, judged)]
    result = GameReview(
        moves=moves,
        turning_points=turning_points(moves),
        names=names,
        colours=record["colours"],
        scores=game.scores,
        wins=moves[-1]["chances"] if game.is_over else None,
        forfeits=list(record.get("forfeits", ())),
        seed=seed,
        rules=title(rules),
        notice=notice(rules),
        net_knows_rules=has_learned(net, rules, record["players"]),
    )
    result.set_page("Review", game_review(result))
    return result


def _review_run(
    run: SavedRun, options: Options, net: str | os.PathLike[str] | None, entrant: str | None
) -> RunReview:
    manifest = run.manifest
    if entrant is None:
        sample = _sample(run, options.asked("games") or _GAMES, options.seed)
    else:
        sample = _sample_of(entrant, run, options.asked("games"), options.seed)
    rows = {game: saved_rows(run.chunks, game) for game in sample}
    first = len(manifest.start["moves"]) if manifest.start else 0
    with options.arena() as arena:
        records = run.records(rows, lambda: nullcontext(arena))
        work = [
            (record, _moves_of(entrant, rows[game], record, first))
            for game, record in records.items()
        ]
        judge = net_to_judge_by(net, manifest.rules, manifest.schedule.players, arena)
        judged = _judge_all(arena, work, judge, options.seed, with_chances=False)
    moves = pd.DataFrame(
        [
            {"strategy": seat["strategy"], "game": game, "deal": seat["deal"], **explained(move)}
            for game, judgements in zip(records, judged)
            for move in judgements
            if not move["forfeited"] and (seat := rows[game][move["seat"]])
        ],
        columns=["strategy", "game", "deal", *ReviewedMove.__annotations__],
    )
    labelled = moves[moves.label.notna()].sort_values("loss", ascending=False, kind="stable")
    worst = labelled.groupby("strategy").head(_WORST)[
        ["strategy", "game", "move", "loss", "label", "reason", "played"]
    ]
    more = {"net": net, "seed": None if options.seed == 1 else options.seed}
    folder = run.chunks.folder and nearby_path(run.chunks.folder)
    commands = [
        folder and command("review", folder, g, move=m, **more)
        for g, m in zip(worst.game, worst.move)
    ]
    kinds = labelled.groupby(["strategy", "kind"]).loss.agg(moves="size", loss="sum").reset_index()
    result = RunReview(
        strategies=mean_losses(moves, manifest.labels, manifest.schedule.players),
        mistakes=kinds.sort_values(
            ["strategy", "loss"], ascending=[True, False], ignore_index=True
        ),
        worst=worst.assign(command=commands).reset_index(drop=True),
        games=len(records),
        seed=options.seed,
        rules=title(manifest.rules),
        notice=notice(manifest.rules),
        net_knows_rules=has_learned(judge, manifest.rules, manifest.schedule.players),
    )
    result.set_page("Review of a run", run_review(result))
    return result


def _moves_of(entrant: str | None, seats: Rows, record: Record, first: int) -> list[int]:
    """Return the numbers of a game's moves from `first` on: those of `entrant`, or all if None."""
    if entrant is None:
        return list(range(first, len(record["moves"])))
    own = [
        colour
        for turn, colour in enumerate(record["colours"])
        if seats[turn % len(seats)]["strategy"] == entrant
    ]
    return [move["number"] for move in played_moves(record)[first:] if move["colour"] in own]


def _sample_of(entrant: str, run: SavedRun, count: int | None, seed: int) -> list[int]:
    """Return the numbers of up to `count` random saved games that the strategy `entrant` played.

    If `count` is None, take enough games for it to fill `_GAMES` times as many seats as one game
    has.
    """
    labels = run.manifest.labels
    if entrant not in labels:
        raise InputError(f"The run has no entrant {quoted(entrant)}. {suggest(entrant, labels)}")
    schedule = stored.schedule_of(run.manifest)
    games = np.concatenate([np.arange(part.start, part.stop) for part in _saved_games(run)])
    games = np.random.default_rng(derive(seed, "sample")).permutation(games)[:_GAMES_TO_SEARCH]
    seats = (schedule.entrants_at(games) == labels.index(entrant)).sum(axis=1)
    if not seats.any():
        raise InputError(f"{quoted(entrant)} has no games in that run yet. Resume it first.")
    if count is None:
        count = int(np.searchsorted(seats[seats > 0].cumsum(), _GAMES * schedule.players)) + 1
    return list(games[seats > 0][:count].tolist())


def _saved_games(run: SavedRun) -> Sequence[range]:
    if saved := run.chunks.held():
        return saved
    raise InputError("That run has no games yet. Resume it first.")


def _sample(run: SavedRun, count: int, seed: int) -> list[int]:
    """Return the numbers of up to `count` random games of `run`, covering its strategies evenly."""
    saved = _saved_games(run)
    rng = random.Random(seed)
    drawn = [rng.choice(part) for part in rng.choices(saved, [*map(len, saved)], k=20 * count)]
    everything = (game for part in saved for game in part)
    pool = list(dict.fromkeys(drawn if sum(map(len, saved)) > count else everything))
    schedule = stored.schedule_of(run.manifest)
    seen = np.zeros(len(run.manifest.labels))
    tables = {game: schedule.entrants_at(np.array([game]))[0] for game in pool}
    sample = []
    for _ in range(min(count, len(pool))):
        sample.append(game := min(list(tables)[:100], key=lambda game: seen[tables[game]].min()))
        seen[tables.pop(game)] += 1
    return sample


def turning_points(moves: Sequence[Judgement]) -> list[Row]:
    """Return the few moves that most changed the chances to win, each with the seat that gained.

    A move counts only if it raised a seat's chance by at least `_LEAST_SWING`.
    """
    if not moves:
        return []
    after = np.array([move["chances"] for move in moves])
    # Nothing is known of the chances before the first move, so it counts as no change.
    before = np.vstack([after[:1], after[:-1]])
    change = after - before
    swings = change.max(axis=1)
    largest = np.argsort(-swings, kind="stable")[:_TURNING_POINTS]
    points = []
    for at in sorted(largest[swings[largest] >= _LEAST_SWING]):
        seat = int(change[at].argmax())
        points.append(
            {
                "move": moves[at]["move"],
                "seat": seat,
                "before": before[at, seat].item(),
                "after": after[at, seat].item(),
            }
        )
    return points


def mean_losses(moves: pd.DataFrame, labels: Sequence[str], players: int) -> pd.DataFrame:
    """Return a table of each strategy's mean win chance lost per move, and its counts of mistakes.

    The lowest loss comes first. The mean leaves out forced moves, and those of a player who had
    little chance left.
    """
    counted = moves[(moves.choices > 1) & (moves.best_chance >= IN_THE_RACE / players)]
    deal = pd.factorize(counted.deal)[0]
    scale = 1e4  # since `sums` rounds to sixtieths
    totals = sums(deal, numbers(counted.strategy, labels), len(labels), scale * counted.loss)
    figures = means(totals)
    table = (renamed(figures, "mean_loss") / scale).clip(lower=0).assign(moves=figures["count"])
    table.insert(0, "name", [labels[entrant] for entrant in table.index])
    for label, column in (
        ("inaccuracy", "inaccuracies"),
        ("mistake", "mistakes"),
        ("blunder", "blunders"),
    ):
        table[column] = [
            int((moves.label[moves.strategy == name] == label).sum()) for name in table.name
        ]
    return table.sort_values("mean_loss", ignore_index=True)
