"""Which games a balance report needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Literal, NamedTuple

from takamatsu.arena.cells import Cell, challenge, self_play
from takamatsu.arena.loyalties import can_be_loyal, conflict_cells
from takamatsu.arena.options import CountsOptions, Options, Share
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.rules import Rules
from takamatsu.stats.conflict import CONFLICT_MEASURES
from takamatsu.stats.measures import MEASURES
from takamatsu.tools.balance.result import usual_count
from takamatsu.tools.experiment.lab import Lab

_GREEDY, _LOOKAHEAD, _MCTS = built_in("greedy"), built_in("lookahead"), built_in("mcts")
_CASUAL = replace(_GREEDY, label="casual").with_arguments({"noise": 0.3})
_LADDER = (built_in("random"), _CASUAL, _GREEDY, built_in("heuristic"), _LOOKAHEAD, _MCTS)
_SIMULATIONS = (25, 50, 100, 200, 400)
STYLES = (_CASUAL, _GREEDY, built_in("heuristic"), built_in("neural"))

# The most games in a cell. Beyond 10,000, what a net has learned matters more than the games do.
_FAIRNESS_GAMES = {
    "random": 600_000,
    "greedy": 600_000,
    "heuristic": 80_000,
    "mcts": 1_200,
    "expert": 1_200,
}
_OTHER_FAIRNESS_GAMES = 10_000
_EVIDENCE_GAMES = 2_000
_FEWER_GAMES = {"lookahead": 500, "neural": 1_000, "mcts": 240, "expert": 240}  # of evidence
_CONFLICT_GAMES = {"greedy": 6_000, "neural": 1_500, "expert": 120}


class BalanceOptions(CountsOptions):
    tolerance: Share = 0.01


class Question(NamedTuple):
    """What a cell is played for."""

    purpose: Literal["fairness", "play", "conflict", "dominance", "ladder", "search"]
    players: int
    subject: str | int  # a style's label, or the simulations of a search
    table: str = ""  # the style in the other seats, unless it is self-play; or a table's number
    ruleset: int = 0


def plan(
    lab: Lab, rulesets: Sequence[Rules], counts: list[int], styles: Sequence[Entrant]
) -> dict[Question, Cell]:
    """Return every cell of the report. This fits the nets that they need."""
    options, cells = lab.options, dict[Question, Cell]()
    lab.nets.prepare((styles, rules, players) for players in counts for rules in rulesets)
    are_default = [style.label for style in styles] == [style.label for style in STYLES]
    for players in counts:
        for number, rules in enumerate(rulesets):
            for style in lab.nets.give(styles, rules, players):
                question = Question("fairness", players, style.label, ruleset=number)
                is_loyal = can_be_loyal(style) and not (are_default and style.label == "casual")
                cells.update(_cells_of_style(options, rules, style, question, is_loyal))
        seated = lab.nets.give(styles, rulesets[0], players)
        for question, alone, table in _duels(
            players, seated, are_default, players == usual_count(counts)
        ):
            pair = [
                replace(alone, label=f"{alone.label} (alone)"),
                replace(table, label=f"{table.label} (table)"),
            ]
            match = challenge(options, rulesets[0], pair, players=players)
            games = _at_most(options, _evidence_games(alone, table))
            cells[question] = Cell(match, games, with_entrants=True)
    return cells


def _cells_of_style(
    options: Options, rules: Rules, style: Entrant, question: Question, is_loyal: bool
) -> Iterator[tuple[Question, Cell]]:
    match = self_play(options, rules, style, players=question.players)
    size = options.asked("games") or _FAIRNESS_GAMES.get(style.target, _OTHER_FAIRNESS_GAMES)
    yield question, Cell(match, size)
    logged = Cell(match, min(size, _evidence_games(style)), tuple(MEASURES), with_causes=True)
    yield question._replace(purpose="play"), logged
    if is_loyal:
        games = _at_most(options, _CONFLICT_GAMES[style.target])
        cells = conflict_cells(
            options, rules, style, games, CONFLICT_MEASURES, players=question.players
        )
        for number, cell in enumerate(cells):
            yield question._replace(purpose="conflict", table=str(number)), cell


def _at_most(options: Options, games: int) -> int:
    return min(options.asked("games") or games, games)


def _evidence_games(*styles: Entrant) -> int:
    return min(_FEWER_GAMES.get(style.target, _EVIDENCE_GAMES) for style in styles)


def _duels(
    players: int, styles: Sequence[Entrant], with_ladder: bool, with_search: bool
) -> Iterator[tuple[Question, Entrant, Entrant]]:
    """Who sits alone at a table of whom."""
    for alone, table in permutations(styles, 2):
        yield Question("dominance", players, alone.label, table.label), alone, table
    if with_ladder:
        for rung in _LADDER:
            yield Question("ladder", players, rung.label, "greedy"), rung, _GREEDY
        for simulations in _SIMULATIONS if with_search else ():
            search = _MCTS.with_arguments({"simulations": simulations})
            yield Question("search", players, simulations, "lookahead"), search, _LOOKAHEAD
