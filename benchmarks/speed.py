"""Speed and memory. Each ratio is the median of a few, taken in turn with their yardstick."""

import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from statistics import median

import psutil

from benchmarks.harness import HERE, REPEATS, SIM, baseline, move_rate, report, timed


def ratio(measure: Callable[[], float], yardstick: Callable[[], float]) -> float:
    return median(measure() / yardstick() for _ in range(REPEATS))


def against_c(strategy: object, games: int, like: str = "greedy") -> float:
    return ratio(lambda: move_rate(strategy, games), lambda: baseline(like))


def engine() -> None:
    report("random, moves a second / baseline", against_c("random", 500_000, "random"), 1.6)
    report("greedy, moves a second / baseline", against_c("greedy", 600_000), 1.4)
    scaling = ratio(lambda: move_rate("greedy", 1_200_000, 2), lambda: move_rate("greedy", 600_000))
    report("2 jobs on two cores / 1 on one", scaling, 1.7)


def plugins() -> None:
    for kind, games, least in (
        ("compiled", 250_000, 0.5),
        ("rating", 120_000, 1 / 4),
        ("plain", 16_000, None),
    ):
        share = against_c(HERE / "plugins" / f"{kind}.py", games)
        report(f"greedy as a {kind} plugin / baseline greedy", share, least)


def search() -> None:
    report("lookahead, moves a second / baseline greedy", against_c("lookahead", 4000), 1 / 100)
    share = against_c("mcts(simulations=1000)", 40)
    report("one mcts simulation, in baseline greedy moves", 1 / share / 1000, most=30)


def start() -> None:
    def pandas() -> float:
        return min(timed(sys.executable, "-c", "import pandas")[0] for _ in range(3))

    def tournament(cores: int, **environment: str) -> float:
        return timed(SIM, "tournament", cores=cores, **environment)[0]

    def first_tournament(cores: int) -> float:
        with tempfile.TemporaryDirectory() as cache:
            return tournament(cores, NUMBA_CACHE_DIR=cache)

    report("import pandas / --help", ratio(pandas, lambda: timed(SIM, "--help")[0]), 3)
    field = "random", "greedy", "heuristic", HERE / "plugins/compiled.py", "--games", 4
    timed(SIM, "tournament", *field)
    for which, run, most in (("first", first_tournament, 20), ("later", tournament, 4.5)):
        for cores in (1, 2):
            what = f"{which} `tournament` on {cores} of 2 cores / import pandas"
            report(what, ratio(partial(run, cores), pandas), most=most)
    compiled = timed(SIM, "tournament", *field, NUMBA_DEBUG_CACHE="1")[1].count("data saved")
    report("kernels compiled by a second start, a user's among them", compiled, most=0)


def objects() -> None:
    import pyspiel

    from takamatsu import Game

    def trace(state: object, legal: Callable, play: Callable, copy: Callable) -> list:
        steps = []
        while len(steps) < 60 and (moves := legal(state)):
            steps.append((copy(state), moves[len(steps) * 7 % len(moves)]))
            play(state, steps[-1][1])
        return steps

    ours = trace(Game(4, 1), lambda game: game.moves, Game.play, Game.copy)
    start = pyspiel.load_game("maedn", {"players": 4}).new_initial_state()
    theirs = trace(
        start, pyspiel.State.legal_actions, pyspiel.State.apply_action, pyspiel.State.clone
    )

    def best(statement: str, steps: list) -> float:
        loop = f"for state, move in steps: {statement}"
        return min(timeit.repeat(loop, globals={"steps": steps}, number=300, repeat=7)) / len(steps)

    for what, mine, other in (
        ("copy() / clone()", "state.copy()", "state.clone()"),
        (
            "copy().play() / clone().apply_action()",
            "state.copy().play(move)",
            "state.clone().apply_action(move)",
        ),
    ):
        report(f"{what} of maedn, time", best(mine, ours) / best(other, theirs), most=1)


def _long_run(games: int) -> tuple[float, int, float]:
    """The seconds, the peak memory of the largest process, and the bytes of disk a game."""
    with tempfile.TemporaryDirectory() as folder:
        command = [SIM, "tournament", "greedy", "--games", str(games), "--out", folder]
        began = time.perf_counter()
        peak = 0
        process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, *(p.memory_info().rss for p in [process, *process.children()]))
            time.sleep(0.05)
        if process.returncode:
            sys.exit(f"failed: {command}")
        size = sum(file.stat().st_size for file in Path(folder).rglob("*") if file.is_file())
        return time.perf_counter() - began, peak, size / games


def scale() -> None:
    small = _long_run(1_000_000)
    large = _long_run(10_000_000)
    report("10 million games / 1 million, time", large[0] / small[0], most=11)
    report("10 million games / 1 million, peak memory", large[1] / small[1], most=1.5)
    report("10 million games, GB in the largest process", large[1] / 1e9, most=1)
    report("10 million games, bytes of disk a game", large[2], most=30)
