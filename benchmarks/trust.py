"""Do the intervals and verdicts keep their word? The tests run the same simulations, shorter."""

import numpy as np

import takamatsu
from benchmarks.harness import report
from takamatsu.stats.intervals import shares
from takamatsu.stats.sums import sums
from takamatsu.tools.compare.sequential import Duel

KINDS_OF_DEAL = ("independent", "copies", "lucky deals")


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


def false_verdicts(players: int, runs: int, margin: float = 0.02) -> float:
    """The share of made-up duels between equals that end in `stronger` or `weaker`."""
    rng, wrong = np.random.default_rng(players), 0
    for _ in range(runs):
        values = rng.binomial(players, 1 / players, 25_000) / players
        wrong += Duel(1 / players, margin, 0.05).update(values).verdict in ("stronger", "weaker")
    return wrong / runs


def false_names(runs: int, games: int = 24) -> float:
    """The share of tournaments of 30 equal entrants that name a cycle or an order effect."""
    field, named = [f"g{number}=greedy" for number in range(30)], 0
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
        by_deal, by_seat = (
            alone.groupby("deal").win.mean().var(),
            alone.groupby("seat").win.var().mean(),
        )
        report(f"share of games that pairing saves, {' v '.join(pair)}", 1 - 4 * by_deal / by_seat)
