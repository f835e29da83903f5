"""Do the intervals and verdicts keep their word? The tests run the same simulations, shorter."""

import numpy as np
import pandas as pd

import takamatsu
from benchmarks.harness import report
from takamatsu.stats.intervals import shares
from takamatsu.stats.sums import sums
from takamatsu.tools.compare.compare import Duel

KINDS_OF_DEAL = ("independent", "copies", "lucky deals")
# The chances that both sides win a deal, that only the first does, and that only the second does.
PAIRS_OF_GAMES = (
    (0.45, 0.05, 0.0),
    (0.45, 0.03, 0.01),
    (0.4, 0.1, 0.0),
    (0.3, 0.3, 0.0),
    (0.2, 0.15, 0.02),
    (0.1, 0.02, 0.0),
    (0.06, 0.19, 0.19),
    (0.0, 0.25, 0.25),
    (0.0, 0.5, 0.3),
)


def coverage(rate: float, deals: int, kind: str, runs: int = 2000) -> float:
    """The share of made-up runs, of four games a deal, whose 95% interval holds `rate`."""
    rng = np.random.default_rng([int(100 * rate), deals, KINDS_OF_DEAL.index(kind)])
    chance = rng.beta(4 * rate, 4 * (1 - rate), (deals, runs)) if kind == "lucky deals" else rate
    if kind == "copies":
        wins = 4 * rng.binomial(1, rate, (deals, runs))
    else:
        wins = rng.binomial(4, chance, (deals, runs))
    deal, run = np.indices(wins.shape).reshape(2, -1)
    table = shares(sums(deal, run, runs, wins.ravel(), np.full(wins.size, 4)))
    return float(((table.low <= rate) & (rate <= table.high)).mean())


def _held(table: pd.DataFrame, truth: float) -> float:
    """The share of a table's intervals that hold the truth. One that is missing does not."""
    return float(((table.low <= truth) & (truth <= table.high)).mean())


def paired_coverage(chances: tuple[float, float, float], deals: int, runs: int = 2000) -> float:
    """The share of made-up runs of `what_if` whose interval holds the true difference."""
    both, first_only, second_only = chances
    draws = np.random.default_rng(deals).random((runs, deals))
    first = draws < both + first_only
    second = (first_only <= draws) & (draws < first_only + both + second_only)
    side, run, deal = np.indices((2, runs, deals)).reshape(3, -1)
    rows = pd.DataFrame({"side": side, "run": run, "deal": deal, "win": np.append(first, second)})
    return _held(takamatsu.difference(rows, "win", "side == 0", by="run"), first_only - second_only)


def coverage_in_games(rows: pd.DataFrame, column: str, between: str, deals: int) -> float:
    """The share of short stretches of a long run whose interval holds the whole run's figure."""
    truth = takamatsu.difference(rows, column, between).estimate[0]
    return _held(takamatsu.difference(rows, column, between, by=rows.deal // deals), truth)


def twins_told_apart(runs: int, players: int, games: int, others: tuple[str, ...] = ()) -> float:
    """The share of seeds in which `population` does not call two `greedy` alike."""
    field = ["a=greedy", "b=greedy", *others]
    results = (
        takamatsu.population(field, players=players, games=games, seed=seed) for seed in range(runs)
    )
    return float(np.mean([result.alike != [["a", "b"]] for result in results]))


def false_verdicts(players: int, runs: int, margin: float = 0.02) -> float:
    """The share of made-up duels between equals that end in `stronger` or `weaker`."""
    rng = np.random.default_rng(players)
    wrong = 0
    for _ in range(runs):
        values = rng.binomial(players, 1 / players, 25_000) / players
        wrong += Duel(1 / players, margin, 0.05).update(values).verdict in ("stronger", "weaker")
    return wrong / runs


def false_names(runs: int, games: int = 24) -> float:
    """The share of tournaments of 30 equal entrants that name a cycle or an order effect."""
    field = [f"g{number}=greedy" for number in range(30)]
    named = 0
    for seed in range(runs):
        run = takamatsu.tournament(field, games=games, seed=seed)
        effects = run.order_effects
        named += len(run.cycles) > 0 or ((effects.effect_low > 0) | (effects.effect_high < 0)).any()
    return named / runs


def intervals() -> None:
    for deals in (30, 1000):
        found = [coverage(r / 10, deals, kind) for r in range(1, 10) for kind in KINDS_OF_DEAL]
        report(f"lowest coverage at {deals} deals", min(found), 0.92)
        report(f"highest coverage at {deals} deals", max(found), most=0.99)


def pairs() -> None:
    field = ["greedy", "greedy(noise=0.1)", "heuristic"]
    run = takamatsu.tournament(field, players=3, games=60_000, seed=1)
    moves = run.decisions(30_000)
    questions = (
        (run.games, "win", "strategy == 'greedy'"),
        (run.games, "score", "seat == 0"),
        (moves, "win", "next_card > 0"),
        (moves, "win", "rival_gain > 0"),
        (moves, "gain", "lead > 0"),
    )
    for deals in (10, 20, 50, 200):
        made_up = [paired_coverage(chances, deals) for chances in PAIRS_OF_GAMES]
        report(f"lowest coverage of made-up pairs at {deals} deals", min(made_up), 0.93)
    for deals in (10, 20):
        real = [coverage_in_games(*question, deals) for question in questions]
        report(f"lowest coverage of differences in games at {deals} deals", min(real), 0.93)


def twins() -> None:
    for players, games in ((2, 40), (3, 300), (4, 2400)):
        share = twins_told_apart(200, players, games)
        report(f"twins told apart, {players} players, --games {games}", share, most=0.05)
    share = twins_told_apart(100, 3, 300, ("random",))
    report("twins told apart beside random", share, most=0.05)


def verdicts() -> None:
    for players in (2, 4):
        report(
            f"false verdicts, made-up equals, {players} players",
            false_verdicts(players, 500),
            most=0.05,
        )
    equal = [takamatsu.compare("greedy", "greedy", seed=seed).verdict for seed in range(200)]
    report("false verdicts, greedy against greedy", 1 - equal.count("equivalent") / 200, most=0.05)
    for games in (24, 400):
        report(
            f"30 equals name a cycle or an order effect, --games {games}",
            false_names(200, games),
            most=0.05,
        )
    games = max(takamatsu.compare("greedy", "random", seed=seed).games for seed in range(100))
    report("most games to tell greedy from random, of 100 seeds", games, most=200)
    for pair in (["heuristic", "greedy"], ["lookahead", "heuristic"]):
        rows = takamatsu.tournament(pair, games=8000, seed=1).games
        alone = rows[(rows.lineup == 2) & (rows.strategy == pair[0])]
        by_deal = alone.groupby("deal").win.mean().var()
        by_seat = alone.groupby("seat").win.var().mean()
        report(f"share of games that pairing saves, {' v '.join(pair)}", 1 - 4 * by_deal / by_seat)
