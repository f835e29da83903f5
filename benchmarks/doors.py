"""The speed of the ways in for other programs: JSON lines, and the environments."""

import subprocess
import time

import numpy as np

from benchmarks.harness import HERE, move_rate, report
from benchmarks.speed import ratio

_SECONDS = 2


def programs() -> None:
    (folder := HERE.parent / "build").mkdir(exist_ok=True)
    source = HERE.parent / "strategies/escort.c"
    subprocess.run(["cc", "-O2", "-o", folder / "escort", source], check=True)
    program = f"program(command={[str(folder / 'escort')]})"
    report("a C program, moves a second", move_rate(program, 500), 3000)
    share = ratio(
        lambda: move_rate(program, 500), lambda: move_rate(HERE / "plugins/plain.py", 4000)
    )
    report("a C program / a plain Strategy", share)


def _connect_four() -> float:
    from pettingzoo.classic import connect_four_v3

    env = connect_four_v3.env()
    rng = np.random.default_rng(1)
    start = time.perf_counter()
    env.reset(seed=1)
    steps = 0
    while (seconds := time.perf_counter() - start) < _SECONDS:
        steps += 1
        seen, _, terminated, truncated, _ = env.last()
        if terminated or truncated:
            env.reset()
        else:
            env.step((seen["action_mask"] * (1 + rng.random(7))).argmax())
    return steps / seconds


def _vector(games: int = 1024) -> tuple[float, float]:
    """The steps and the whole moves that a random agent makes in a second."""
    from takamatsu import envs

    env = envs.vector(games, ["greedy"])
    rng = np.random.default_rng(1)
    env.reset(seed=1)
    env.step(env.action_masks().argmax(axis=1))
    steps = 0
    moves = 0
    rooms = 18
    start = time.perf_counter()
    while (seconds := time.perf_counter() - start) < _SECONDS:
        masks = env.action_masks()
        going = ~masks.all(axis=1)
        actions = (masks * (1 + rng.random(masks.shape, np.float32))).argmax(axis=1)
        env.step(actions)
        steps = steps + going.sum()
        moves = moves + (going & (actions < rooms)).sum()
    return steps / seconds, moves / seconds


def environments() -> None:
    report(
        "vector steps a second / connect_four_v3", ratio(lambda: _vector()[0], _connect_four), 20
    )
    report("the agent's whole moves a second", _vector()[1])
