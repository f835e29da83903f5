"""Whether a few games tell who played them. Bots stand in for the groups, so the truth is known."""

from collections.abc import Iterator, Sequence

import pandas as pd

import takamatsu
from benchmarks.harness import HERE, report
from takamatsu.rules import Rules, load_rules
from takamatsu.stats.few_games import LIKENESS_RISK, likeness
from takamatsu.store.journal import Journal
from takamatsu.tools.balance.plan import PANEL
from takamatsu.tools.balance.playtests.answers import MEASURES, play_like, results_of
from takamatsu.tools.balance.playtests.games import Playtest
from takamatsu.tools.experiment.study import Study
from takamatsu.work.options import Options
from takamatsu.work.study_nets import StudyNets

GAMES = 16
STYLES = {
    "casual": "greedy(noise=0.3)",
    "greedy": "greedy",
    "defensive": "heuristic(noise=0.2)",
    "erratic": "neural(net='fitted', noise=0.3)",
    "neural": "neural(net='fitted')",
}
STALLER = "heuristic"  # which without slips waits for dozens of rounds


def games_of(strategy: str, rules: Rules, order: Sequence[str], games: int) -> list[Playtest]:
    """Games of four with these colours, from a tournament: one of each deal."""
    fixed = {"turn_order": list(order)}
    run = takamatsu.tournament([strategy], rules=rules, set=fixed, games=4 * games, seed=1)
    return [
        Playtest(tuple(order), tuple(rows.score), (), (), rounds=-(-int(rows.moves.max()) // 4))
        for _, rows in run.games[run.games.game % 4 == 0].groupby("game")
    ]


def simulate(rules: Rules, orders: Sequence[Sequence[str]], groups: int) -> pd.DataFrame:
    """A row for each group, with who `played`, whether it noted `rounds`, and what `fits`."""
    rows = []
    for seed, order in enumerate(orders):
        players = STYLES | {"staller": STALLER}
        games = {name: games_of(players[name], rules, order, GAMES * groups) for name in players}
        options = Options.checked(seed=seed)
        with options.arena() as arena:
            study = Study(arena, options, Journal(), StudyNets(arena))
            bots = play_like(study, rules, arena.load(PANEL), games["greedy"][:GAMES])
        for played, its_games in games.items():
            rows += [{"played": played, **row} for row in _verdicts(its_games, bots)]
    return pd.DataFrame(rows)


def _verdicts(games: Sequence[Playtest], bots: pd.DataFrame) -> Iterator[dict[str, object]]:
    for first in range(0, len(games), GAMES):
        results = results_of(games[first : first + GAMES])
        for measures in (MEASURES, MEASURES[1:]):
            table = likeness(results, bots, measures)
            yield {
                "rounds": "rounds" in measures,
                "fits": list(table.index[table.p_value >= LIKENESS_RISK]),
            }


def shares(groups: pd.DataFrame) -> dict[str, float]:
    """How often the least lucky style is found, two are confused, and a staller fits any."""

    def fitted_by(played: str, style: str) -> float:
        return groups.fits[groups.played == played].map(lambda fits: style in fits).mean()

    return {
        "found": min(fitted_by(style, style) for style in STYLES),
        "confused": max(fitted_by("greedy", "neural"), fitted_by("neural", "greedy")),
        "staller": groups.fits[groups.played == "staller"].map(bool).mean(),
    }


def playtests() -> None:
    for name, rules in (
        ("standard", load_rules(None)),
        ("tiles", load_rules(HERE.parent / "tests/boards/tiles.toml")),
    ):
        # Each colour sits out once, and the others sit in another order each time.
        twice = rules.colours * 2
        orders = [twice[n : n + 4][:: (-1) ** n] for n in range(5)]
        groups = simulate(rules, orders, 20)
        full = shares(groups[groups.rounds])
        bare = shares(groups[~groups.rounds])
        report(f"true style among the fits, at worst, {name}", full["found"], 0.9)
        report(f"greedy and neural confused, {name}", full["confused"], most=0.1)
        report(f"a staller fits some style, {name}", full["staller"], most=0.05)
        for what, share in bare.items():
            report(f"without rounds: {what}, {name}", share)
