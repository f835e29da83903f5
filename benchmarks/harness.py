"""Timing whole commands, and printing a figure beside its target."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path

HERE = Path(__file__).parent
SIM = str(Path(sys.executable).with_name("takamatsu-sim"))
REPEATS = 3
missed: list[str] = []


def report(what: str, value: float, least: float | None = None, most: float | None = None) -> None:
    met = (least is None or value >= least) and (most is None or value <= most)
    limits = [
        f"{word} {x:.3g}" for word, x in (("at least", least), ("at most", most)) if x is not None
    ]
    print(f"{what:<62}{value:>8.3g}  {', '.join(limits)}{'' if met else '  MISSED'}", flush=True)
    missed.extend([] if met else [what])


def pin(cores: int) -> None:
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:cores])


def timed(*command: object, cores: int = 1, **environment: str) -> tuple[float, str]:
    """The seconds that a command takes in an empty folder, and what it prints."""
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        done = subprocess.run(
            [str(word) for word in command],
            cwd=folder,
            env=os.environ | environment,
            preexec_fn=partial(pin, cores),
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(done.stderr)
        return time.perf_counter() - start, done.stdout + done.stderr


@cache
def _baseline_program() -> Path:
    program = HERE.parent / "build" / "baseline"
    program.parent.mkdir(exist_ok=True)
    subprocess.run(["cc", "-O3", "-march=native", "-o", program, HERE / "baseline.c"], check=True)
    return program


def baseline(strategy: str) -> float:
    """Moves a second of four-player self-play in C."""
    return json.loads(timed(_baseline_program(), 4, 80_000, strategy)[1])["moves_per_s"]


def tournament(strategy: object, games: int, jobs: int = 1) -> tuple[float, float]:
    """The seconds and the moves of self-play, through the whole command."""
    options = ["--games", games, "--jobs", jobs, "--seed", 1, "--json"]
    seconds, printed = timed(SIM, "tournament", strategy, *options, cores=jobs)
    summary = json.loads(printed.splitlines()[0])
    return seconds, summary["games"] * summary["mean_moves"]


@cache
def _tiny_run(strategy: object, jobs: int) -> tuple[float, float]:
    return sorted(tournament(strategy, 4 * jobs, jobs) for _ in range(3))[1]


def move_rate(strategy: object, games: int, jobs: int = 1) -> float:
    """Moves a second, with a tiny run subtracted."""
    start_up, few_moves = _tiny_run(strategy, jobs)
    seconds, moves = tournament(strategy, games, jobs)
    return (moves - few_moves) / (seconds - start_up)
