"""What a user waits for: the start of a command, the net, and a first report on other rules.

These commands need both cores, so this tree and the one of `--against` take turns. The limits are
the targets against f9e7fd2.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

from benchmarks import side_by_side
from benchmarks.harness import report
from benchmarks.side_by_side import PROJECT, against, move_rate

OWN_RULES = "--rules", PROJECT / "tests/boards/tiles.toml", "--set", "scoring.catch_up=2"
_SECONDS = {"second": 1, "minute": 60, "hour": 3600}


class Timeline(NamedTuple):
    """Each line that a command printed, with the second at which it came, and the whole time."""

    lines: list[tuple[float, str]]
    seconds: float

    def when(self, pattern: str) -> float:
        return next(second for second, line in self.lines if re.search(pattern, line))


def watch(tree: Path, *words: object, fresh: str = "") -> Timeline:
    """Run a command on two cores. The environment variable `fresh` names an empty folder."""
    cores = ",".join(map(str, sorted(os.sched_getaffinity(0))[:2]))
    command = ["taskset", "-c", cores, sys.executable, "-P", "-m", "takamatsu", *map(str, words)]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(tree)}
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        if fresh:
            environment[fresh] = str(Path(folder, "cache"))
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
            lines = [(time.perf_counter() - start, line) for line in process.stdout]
        seconds = time.perf_counter() - start
    if process.returncode:
        sys.exit("".join(line for _, line in lines))
    return Timeline(lines, seconds)


def tournament_waits() -> None:
    if (other := side_by_side.other_tree) is None:
        print("skipped, as it needs --against REVISION")
        return

    def pairs(count: int, fresh: str = "") -> list[tuple[Timeline, Timeline]]:
        words = "tournament", "--seed", 1
        run = partial(watch, fresh=fresh)
        return [(run(other, *words), run(PROJECT, *words)) for _ in range(count)]

    later = pairs(12)[1:]  # The first may compile.
    standings = median(old.when("^Standings") / new.when("^Standings") for old, new in later)
    report(f"a later tournament, speed to its standings / {other.name}", standings, 1.25)
    whole = median(old.seconds / new.seconds for old, new in later)
    report(f"a later tournament, speed to its end / {other.name}", whole, 1.25)
    first = median(old.seconds / new.seconds for old, new in pairs(3, "NUMBA_CACHE_DIR"))
    report(f"the first tournament, speed / {other.name}", first, 1.3)

    words = "tournament", "greedy", "--games", 1_200_000, "--jobs", 2, "--seed", 1
    shares = [watch(other, *words).seconds / watch(PROJECT, *words).seconds for _ in range(3)]
    report(f"greedy on two jobs, speed / {other.name}", median(shares), 0.9)


def net_waits() -> None:
    against("neural, moves a second", partial(move_rate, ["neural"], 3000), 1.3)
    against("expert, moves a second", partial(move_rate, ["expert"], 24), 1.3)


def balance_waits() -> None:
    if (other := side_by_side.other_tree) is None:
        print("skipped, as it needs --against REVISION")
        return
    for tree in (other, PROJECT):  # to compile
        watch(tree, "balance", "--players", 4, "--games", 8)
    words = "balance", "--seed", 1, "--out", "report.html"
    old = watch(other, *words)
    new = watch(PROJECT, *words)
    report("the default balance, seconds", new.seconds)
    report(f"the default balance, time / {other.name}", new.seconds / old.seconds, most=1)
    counts = ("two", "three", "four", "five")
    verdicts = max(new.when(f"verdict for {count} players|Is the game fair") for count in counts)
    report(f"its verdicts, time / the report of {other.name}", verdicts / old.seconds, most=1 / 3)
    own = watch(PROJECT, *words, *OWN_RULES, fresh="TAKAMATSU_NETS")
    what = f"a first one on tiles with a catch-up / default of {other.name}"
    report(what, own.seconds / old.seconds, most=2.5)
    report(
        "the share of it that fits nets",
        own.when("^Playing the games for the verdicts") / own.seconds,
    )


def forecasts() -> None:
    """Compare each time left that a command logs, from a tenth of its work on, with the truth."""
    sweep = """
        kind = "sweep"
        games = 1_000_000
        strong_games = 40_000
        seed = 1
        vary = {players = [2, 5], strategies = ["greedy", "neural"]}
    """
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "sweep.toml")
        file.write_text(sweep)
        for what, *words in (
            ("a tournament", "tournament", "neural", "greedy", "heuristic", "--games", 110_000),
            ("a sweep of quick and slow styles", "experiment", file, "--out", "sweep"),
        ):
            errors = _forecast_errors(watch(PROJECT, *words))
            report(f"worst of {len(errors)} forecasts of {what}, error", max(errors), most=0.5)


def _forecast_errors(timeline: Timeline) -> list[float]:
    """Return how far each forecast was off, as a share of the time that was really left."""
    errors = []
    for second, line in timeline.lines:
        said = re.search(r"about (\d+) (second|minute|hour)s? (more|left)", line)
        left = timeline.seconds - second
        is_near_the_end = left < 10  # where writing the results is much of what is left
        if said and second >= timeline.seconds / 10 and not is_near_the_end:
            errors.append(abs(int(said[1]) * _SECONDS[said[2]] / left - 1))
    return errors
