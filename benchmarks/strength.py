"""How strong the built-ins are."""

from itertools import pairwise

from benchmarks.harness import report
from takamatsu.plugins.lookup import resolve
from takamatsu.rules import RulesSource, load_rules
from takamatsu.stats.intervals import shares
from takamatsu.work.cells import Cell, challenge, play_cells
from takamatsu.work.options import Options

LADDER = ("random", "greedy", "heuristic", "lookahead", "mcts")


def alone_against(
    strategy: str, others: str, players: int, games: int, rules: RulesSource = None
) -> tuple[float, float]:
    """A win rate, and the low end of its 95% interval."""
    options = Options.checked(players=players, seed=1)
    with options.arena() as arena:
        match = challenge(options, load_rules(rules), arena.load(resolve([strategy, others])))
        (tally,) = play_cells(arena, [Cell(match, games, with_entrants=True)], None)
    return tuple(shares(tally["wins"]).loc[0, ["estimate", "low"]])


def ladder() -> None:
    for strategy, games, least in (
        ("heuristic", 100_000, 0.4),
        ("lookahead", 20_000, 0.5),
        ("mcts(simulations=1000)", 2000, 0.9),
    ):
        report(
            f"{strategy} against three greedy, win rate",
            alone_against(strategy, "greedy", 4, games)[0],
            least,
        )
    for lower, higher in pairwise(LADDER):
        for players in range(2, 6):
            low = alone_against(higher, lower, players, 900)[1]
            report(f"{higher} against {lower}, {players} players, win rate above", low, 1 / players)
    for fewer, more in pairwise((16, 64, 256, 1024)):
        low = alone_against(f"mcts(simulations={more})", f"mcts(simulations={fewer})", 4, 600)[1]
        report(f"mcts with {more} against three with {fewer}, win rate above", low, 1 / 4)
