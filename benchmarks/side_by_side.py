"""Two speeds measured at the same moment, one on each core, so that a restless host hits both."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from statistics import median

from benchmarks.harness import HERE, report

FIRST_RELEASE = "b220442"
PLUGINS = HERE / "plugins"

_PROGRAM = """
import os, sys, time, takamatsu
core, games, *field = sys.argv[1:]
os.sched_setaffinity(0, [sorted(os.sched_getaffinity(0))[int(core)]])
takamatsu.tournament(field, games=4, jobs=1)
start = time.perf_counter()
run = takamatsu.tournament(field, games=int(games), jobs=1, seed=1)
seconds, summary = time.perf_counter() - start, run.summary()
print(summary["games"] * summary["mean_moves"] / seconds)
"""


def _move_rate(field: list, games: int, core: int, source: object = HERE.parent) -> float:
    command = [sys.executable, "-P", "-c", _PROGRAM, *map(str, (core, games, *field))]
    return float(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": str(source)}))


def _ratio(measure: Callable[[int], float], yardstick: Callable[[int], float]) -> float:
    ratios = []
    with ThreadPoolExecutor(2) as threads:
        for core in (0, 1, 0, 1):
            first, second = threads.submit(measure, core), threads.submit(yardstick, 1 - core)
            ratios.append(first.result() / second.result())
    return median(ratios)


def first_release() -> None:
    with tempfile.TemporaryDirectory() as folder:
        archive = subprocess.check_output(["git", "archive", FIRST_RELEASE], cwd=HERE.parent)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
        for strategy, games, least in (
            ("random", 300_000, 0.9),
            ("greedy", 300_000, 0.9),
            ("lookahead", 2000, 0.9),
            (PLUGINS / "compiled.py", 120_000, 0.9),
            (PLUGINS / "rating.py", 80_000, 0.9),
            (PLUGINS / "plain.py", 16_000, 1.5),
        ):
            rate = partial(_move_rate, [strategy], games)
            what = f"{getattr(strategy, 'stem', strategy)}, moves a second / {FIRST_RELEASE}"
            report(what, _ratio(rate, partial(rate, source=folder)), least)


def mixed_table() -> None:
    plain, rating = PLUGINS / "plain.py", PLUGINS / "rating.py"
    share = _ratio(partial(_move_rate, [plain, rating], 3000), partial(_move_rate, [plain], 12_000))
    report("tables of a plain and a rating strategy / all plain", share, 0.7)
