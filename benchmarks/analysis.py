"""What rule ideas, loyalties, a row for each move and a large league cost."""

import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from statistics import median

import psutil

import takamatsu
from benchmarks.harness import REPEATS, SIM, report
from benchmarks.side_by_side import PROJECT, python, write_class
from benchmarks.speed import ratio

_EVERY_IDEA = {
    "movement": {"escort": "may", "keep_one_from": 4},
    "setup": {"blue": {"hall": 2, "outer3": 4}},
    "bonus": {"hall": 1},
    "cards": {"steal": [4, 5]},
    "scoring": {"catch_up": 1},
}
_DECISIONS = """
import resource, time, takamatsu
takamatsu.tournament(["greedy"], games=4).decisions()
start = time.perf_counter()
run = takamatsu.tournament(["greedy"], games=13_000, seed=1)
played = time.perf_counter()
assert len(run.decisions(13_000)) > 1_000_000
print((time.perf_counter() - played) / (played - start))
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3)
"""


def _move_rate(strategy: str, games: int, **rules: object) -> float:
    options = {"rules": {"extends": "standard", **rules}, "jobs": 1, "seed": 1}
    takamatsu.tournament([strategy], games=4, **options)
    start = time.perf_counter()
    run = takamatsu.tournament([strategy], games=games, **options)
    return games / (time.perf_counter() - start) * run.summary()["mean_moves"]


def variants() -> None:
    ideas = ratio(
        lambda: _move_rate("greedy", 50_000, **_EVERY_IDEA), lambda: _move_rate("greedy", 100_000)
    )
    report("greedy with every rule idea / without, moves a second", ideas, 1 / 3)
    loyal = ratio(
        lambda: _move_rate("neural(cares=[1, 0, 0.01])", 2000), lambda: _move_rate("neural", 2000)
    )
    report("neural with cares / without, moves a second", loyal, 0.9)


def decisions() -> None:
    runs = [python(PROJECT, 0, "-c", _DECISIONS).split() for _ in range(REPEATS)]
    times, megabytes = (median(map(float, figures)) for figures in zip(*runs))
    report("time of a million decisions / of playing their games", times, most=5)
    report("MB for them", megabytes, most=500)


def large_league() -> None:
    """Memory that processes share is counted once."""
    with tempfile.TemporaryDirectory() as folder:
        write_class(Path(folder, "bots"), 120)
        words = [SIM, "league", "class", "bots", "--games", "40", "--jobs", "2"]
        league = psutil.Popen(words, cwd=folder, stdout=subprocess.DEVNULL)
        peak = 0
        while league.poll() is None:
            total = 0
            for process in (league, *league.children(recursive=True)):
                with suppress(psutil.Error):  # Hosts come and go.
                    total += process.memory_full_info().pss
            peak = max(peak, total)
            time.sleep(1)
        assert league.returncode == 0
    report("a league of 120 plain plugins on two jobs, GB", peak / 1e9, most=2)
