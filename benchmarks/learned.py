"""How strong, quick and truthful the learned players are."""

import json
import re
import tempfile
import tomllib
from pathlib import Path

import numpy as np
from takamatsu.net.lessons import join
from takamatsu.tools.train.rounds import lessons_of, net_player

import takamatsu
from benchmarks.harness import HERE, SIM, report, timed
from benchmarks.speed import against_c
from benchmarks.strength import alone_against
from takamatsu.arena.options import Options
from takamatsu.arena.tasks import Task
from takamatsu.net.files import shipped_net
from takamatsu.rules import standard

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


def calibration() -> None:
    for players in range(2, 6):
        options = Options.checked(players=players, seed=2)
        match = options.match(standard(), [net_player(shipped_net(players))], own_deals=True)
        with options.arena() as arena:
            lessons = join(arena.results(Task(match, range(8000), lessons_of, keep_moves=True)))
        said, won = lessons.chances.ravel(), lessons.outcomes.ravel()
        tenth = np.minimum(said * 10, 9).astype(int)
        worst = abs(np.bincount(tenth, said - won) / np.bincount(tenth)).max()
        report(f"win chances off the outcomes, worst tenth, {players} players", worst, most=0.03)
        summary = takamatsu.tournament(["neural"], players=players, games=4000, seed=1).summary()
        report(f"capped in self-play, {players} players", summary["capped"] / 4000, most=0.01)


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
