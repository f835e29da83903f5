"""Whether the labels of a review can be trusted, and how long one takes."""

import time

import takamatsu
from benchmarks.harness import report
from takamatsu import Game, Move
from takamatsu.tools.review.judge import judge_for

_ORDER = ["neural", "heuristic", "greedy", "random"]


def _grave(moves: list[dict]) -> list[dict]:
    return [move for move in moves if move["label"] in ("mistake", "blunder")]


def _is_worse_again(record: dict, move: dict) -> bool:
    """On other playouts, twice as long as those that gave the label."""
    game = Game.from_record(record, move["move"])
    pair = [Move(**move["best"]), Move(**move["played"])]
    best, played = judge_for(game, None, 2).playouts(game.view(), pair, 150, 12345, 6).mean(axis=0)
    return best > played


def labels() -> None:
    run = takamatsu.tournament(["heuristic", "greedy"], games=80, seed=1)
    confirmed = []
    seconds = []
    lacks_reason = []
    for game in range(240):
        record = run.record(game)
        start = time.perf_counter()
        moves = takamatsu.review(record).moves
        seconds.append(time.perf_counter() - start)
        confirmed += [_is_worse_again(record, move) for move in _grave(moves)]
        lacks_reason += [not move["facts"] for move in moves if move["label"]]
        if len(confirmed) >= 200:
            break
    report(
        f"of {len(confirmed)} mistakes and blunders, worse again",
        sum(confirmed) / len(confirmed),
        0.9,
    )
    report("labelled moves without a reason", sum(lacks_reason) / len(lacks_reason), most=0.15)
    report("seconds for the slowest game after the first", max(seconds[1:]), most=20)
    run = takamatsu.tournament(["expert"], games=24, seed=1)
    moves = [move for game in range(0, 24, 2) for move in takamatsu.review(run, game).moves]
    report(
        f"of {len(moves)} moves of expert, so labelled", len(_grave(moves)) / len(moves), most=0.01
    )
    run = takamatsu.tournament(_ORDER, games=400, seed=1)
    start = time.perf_counter()
    losses = takamatsu.review(run).strategies
    report("seconds for the default sample of a run", time.perf_counter() - start, most=120)
    print(losses[["name", "mean_loss", "low", "high"]].to_string(index=False))
    report("mean loss is in the order of strength", list(losses.name) == _ORDER, 1)
