"""Two speeds measured at the same moment, one on each core, so that a restless host hits both.

`--against` names a git revision, or a folder with the project, to compare this tree with.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.harness import HERE, report

PROJECT = HERE.parent
PLUGINS = HERE / "plugins"

Measure = Callable[[Path, int], float]
"""A speed, given the folder that holds the package and the number of the core to use."""

other_tree: Path | None = None  # set by `check_out`

_MOVE_RATE = """
import sys, time, takamatsu
games, *field = sys.argv[1:]
takamatsu.tournament(field, games=4, jobs=1).summary()
start = time.perf_counter()
run = takamatsu.tournament(field, games=int(games), jobs=1, seed=1)
seconds, summary = time.perf_counter() - start, run.summary()
print(summary["games"] * summary["mean_moves"] / seconds)
"""


def check_out(revision: str) -> None:
    """Make `revision` the other tree. It stays under build/, so it is compiled only once."""
    global other_tree
    if Path(revision, "takamatsu").is_dir():
        other_tree = Path(revision).resolve()
        return
    git = ["git", "-C", PROJECT]
    found = subprocess.run([*git, "rev-parse", "--short", revision], capture_output=True, text=True)
    if found.returncode:
        sys.exit(f"--against {revision}: is neither a git revision nor a folder with the project.")
    other_tree = PROJECT / "build" / found.stdout.strip()
    other_tree.mkdir(parents=True, exist_ok=True)
    archive = subprocess.check_output([*git, "archive", revision, "takamatsu"])
    subprocess.run(["tar", "-x", "-C", other_tree], input=archive, check=True)


def python(tree: Path, core: int | None, *arguments: object) -> str:
    """Run Python in an empty folder with the package of `tree`, and return what it prints."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    pinned = ",".join(map(str, cores if core is None else [cores[core]]))
    command = ["taskset", "-c", pinned, sys.executable, "-P", *map(str, arguments)]
    with tempfile.TemporaryDirectory() as folder:
        environment = os.environ | {"PYTHONPATH": str(tree)}
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stdout


def command_rate(words: list, tree: Path, core: int | None) -> float:
    """Return how many times a second `takamatsu-sim` could run with these words."""
    start = time.perf_counter()
    python(tree, core, "-m", "takamatsu", *words)
    return 1 / (time.perf_counter() - start)


def move_rate(field: list, games: int, tree: Path, core: int) -> float:
    """Return the moves a second of a four-player tournament, once its worker has started."""
    return float(python(tree, core, "-c", _MOVE_RATE, games, *field))


def ratio(measure: Callable[[int], float], yardstick: Callable[[int], float]) -> float:
    ratios = []
    with ThreadPoolExecutor(2) as threads:
        for core in (0, 1, 0, 1):
            first = threads.submit(measure, core)
            second = threads.submit(yardstick, 1 - core)
            ratios.append(first.result() / second.result())
    return median(ratios)


def against(what: str, measure: Measure, least: float | None = 0.9) -> None:
    """Report this tree's speed as a share of the other tree's."""
    if other_tree is None:
        print(f"{what}: skipped, as it needs --against REVISION")
        return
    share = ratio(partial(measure, PROJECT), partial(measure, other_tree))
    report(f"{what} / {other_tree.name}", share, least)


def kinds() -> None:
    for strategy, games in (
        ("random", 150_000),
        ("greedy", 150_000),
        ("lookahead", 1500),
        (PLUGINS / "compiled.py", 80_000),
        (PLUGINS / "rating.py", 50_000),
        (PLUGINS / "plain.py", 6000),
    ):
        name = getattr(strategy, "stem", strategy)
        against(f"{name}, moves a second", partial(move_rate, [strategy], games))


def plugins_apart() -> None:
    """Two copies of a plugin. 529f808 plays them in one process, and is the yardstick."""
    tutorial = (PROJECT / "docs/tutorial.md").read_text(encoding="utf-8")
    for name, source, games, least in (
        ("plain", (PLUGINS / "plain.py").read_text(), 1500, 0.5),
        ("my_bot", re.search(r"# strategies/my_bot.py\n(.*?)```", tutorial, re.S)[1], 100, 0.8),
        ("rating", (PLUGINS / "rating.py").read_text(), 12_000, 0.8),
    ):
        with tempfile.TemporaryDirectory() as folder:
            copies = [Path(folder, f"{name}{n}.py") for n in (1, 2)]
            for copy in copies:
                copy.write_text(source)
            against(f"two files of {name}", partial(move_rate, copies, games), least)


def against_built_ins() -> None:
    for kind, games in (("plain", 16_000), ("rating", 50_000), ("compiled", 80_000)):
        field = [PLUGINS / f"{kind}.py", "greedy"]
        against(f"{kind} against greedy, moves a second", partial(move_rate, field, games))


def write_class(folder: Path, size: int) -> None:
    """Fill a folder with plain plugins, no two of them the same."""
    folder.mkdir(exist_ok=True)
    for number in range(size):
        source = (PLUGINS / "plain.py").read_text() + f"# {number}\n"
        (folder / f"bot{number}.py").write_text(source)


def league() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_class(Path(folder), 30)
        words = ["league", "cup", folder, "--games", 400, "--seed", 1, "--jobs", 1]
        against("speed of a league of 30 plain plugins", partial(command_rate, words), 1 / 1.3)


def c_program() -> None:
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "escort")
        subprocess.run(["cc", "-O2", "-o", program, PROJECT / "strategies/escort.c"], check=True)
        against("a C program", partial(move_rate, [f"program(command={[str(program)]})"], 200), 2)


def mixed_table() -> None:
    plain = PLUGINS / "plain.py"
    rating = PLUGINS / "rating.py"
    mixed = partial(move_rate, [plain, rating], 3000, PROJECT)
    share = ratio(mixed, partial(move_rate, [plain], 12_000, PROJECT))
    report("tables of a plain and a rating strategy / all plain", share, 0.7)
