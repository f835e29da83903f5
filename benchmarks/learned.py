"""How strong and quick the learned players are."""

import json
import re
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np

import takamatsu
from benchmarks.harness import HERE, SIM, report, timed
from benchmarks.speed import against_c
from benchmarks.strength import alone_against
from takamatsu.arena.dispatch import Arena
from takamatsu.learning.fitting import MOVES_TO_FIT
from takamatsu.learning.training import fit
from takamatsu.rules import load_rules

TILES = HERE.parent / "tests/boards/tiles.toml"
SEARCHER = "mcts(simulations=1000)"


def learned() -> None:
    report("neural, moves a second / baseline greedy", against_c("neural", 4000), 1 / 60)
    for others, games, least in (
        ("greedy", 2000, None),
        ("heuristic", 2000, None),
        ("lookahead", 2000, 0.55),
        ("mcts", 600, 0.33),
    ):
        report(f"neural against {others}", alone_against("neural", others, 4, games)[0], least)


def expert() -> None:
    for players, least in ((4, 0.38), (2, 0.9)):
        field = {"expert": "expert"} | {f"mcts {n}": SEARCHER for n in range(1, players)}
        run = takamatsu.tournament(field, players=players, games=600, seed=1)
        rate = run.standings.set_index("name").win_rate["expert"]
        report(f"expert against {SEARCHER}, {players} players", rate, least)
        times = run.thinking.set_index("name").seconds_per_move
        report(
            "its time for a move / theirs", times["expert"] / times.drop("expert").mean(), most=1
        )


def learned_ladder() -> None:
    for higher, lower in (("neural", "lookahead"), ("expert", "neural"), ("expert", "mcts")):
        for players in range(2, 6):
            low = alone_against(higher, lower, players, 2000 if higher == "neural" else 600)[1]
            report(f"{higher} against {lower}, {players} players, win rate above", low, 1 / players)
    manual = (HERE.parent / "docs/your-own-copy.md").read_text(encoding="utf-8")
    small = tomllib.loads(re.search(r"```toml\n(.*?)```", manual, re.S)[1])
    for name, rules, players in (("tiles", TILES, 4), ("the small board", small, 3)):
        low = alone_against("neural", "heuristic", players, 2000, rules)[1]
        report(f"neural against heuristic on {name}, win rate above", low, 1 / players)


def fitting() -> None:
    """Give the time to fit a net, and the spread between nets that are fitted alike."""
    rules = load_rules(TILES)
    for players in range(2, 6):
        rates = {"seat": [], "colour": []}
        for seed in range(4):
            with tempfile.TemporaryDirectory() as folder, Arena() as arena:
                start = time.perf_counter()
                path = Path(folder, "net.npz")
                net = fit(arena, rules, players, MOVES_TO_FIT, Path(folder, "training"), seed)
                seconds = time.perf_counter() - start
                path.write_bytes(net.to_bytes())
                field = [f"neural(net={str(path)!r})"]
                games = 12_000 * players  # A deal's rotations repeat each other.
                run = takamatsu.tournament(field, players=players, rules=rules, games=games, seed=1)
            rates["seat"].append(run.seats.win_rate)
            rates["colour"].append(run.colours.win_rate)
        report(f"seconds to fit a net to tiles, {players} players", seconds)
        for topic, nets in rates.items():
            report(f"spread of a {topic}'s win rate", np.var(nets, axis=0, ddof=1).mean() ** 0.5)


def training() -> None:
    def train(*words: object) -> tuple[float, dict]:
        seconds, printed = timed(SIM, "train", *words, "--seed", 1, "--json", cores=2)
        return seconds, json.loads(printed.splitlines()[0])

    with tempfile.TemporaryDirectory() as folder:
        net = Path(folder, "tiles.npz")
        seconds, _ = train("--scratch", "--rules", TILES, "--games", 30_000, "--out", net)
        report("seconds to learn tiles from nothing, on two cores", seconds, most=120)
        rate = alone_against(f"neural(net={str(net)!r})", "lookahead", 4, 2000, TILES)[0]
        report("that net against lookahead", rate, 0.42)
    for strategy, games in (("greedy", 40_000), ("heuristic", 12_000), ("neural", 12_000)):
        _, result = train("--against", strategy, "--games", games, "--out", "response.npz")
        shipped = result["before"]["estimate"]
        print(f"best response to {strategy}: {result['low']:.1%} to {result['high']:.1%}")
        least = shipped if strategy == "greedy" else None
        report(f"its win rate, where the shipped net has {shipped:.1%}", result["win_rate"], least)
