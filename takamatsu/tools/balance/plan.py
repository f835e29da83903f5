"""Which games a balance report needs."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Literal, NamedTuple

from takamatsu.arena.cells import Cell, challenge, self_play
from takamatsu.arena.options import Options, Share
from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.rules import Rules
from takamatsu.stats.measures import MEASURES

_GREEDY, _LOOKAHEAD, _MCTS = built_in("greedy"), built_in("lookahead"), built_in("mcts")
_CASUAL = replace(_GREEDY, label="casual").with_arguments({"noise": 0.3})
_LADDER = (built_in("random"), _CASUAL, _GREEDY, built_in("heuristic"), _LOOKAHEAD, _MCTS)
_SIMULATIONS = (25, 50, 100, 200, 400)
STYLES = (_CASUAL, _GREEDY, _LOOKAHEAD, built_in("neural"))

# Games in a cell, set so that the whole standard report takes under six minutes on two cores.
_FAIRNESS_GAMES = {
    "random": 300_000,
    "greedy": 300_000,
    "mcts": 1_200,
    "expert": 1_200,
}
_OTHER_FAIRNESS_GAMES = 10_000
_LOOKAHEAD_GAMES = 3_000  # among the default styles, where neural stands for strong play
_EVIDENCE_GAMES = 2_000
_FEWER_GAMES = {"lookahead": 500, "neural": 500, "mcts": 240, "expert": 240}  # of evidence


class BalanceOptions(Options):
    tolerance: Share = 0.01


class Question(NamedTuple):
    """What a cell is played for."""

    purpose: Literal["fairness", "play", "dominance", "ladder", "search"]
    players: int
    subject: str | int  # a style's label, or the simulations of a search
    table: str = ""  # the style in the other seats, unless it is self-play
    ruleset: int = 0


def plan(
    options: Options,
    rulesets: Sequence[Rules],
    counts: list[int],
    styles: Sequence[Entrant],
    with_ladder: bool,
) -> dict[Question, Cell]:
    asked, cells = options.asked("games"), {}
    for players in counts:
        for style in styles:
            size = asked or _FAIRNESS_GAMES.get(style.target, _OTHER_FAIRNESS_GAMES)
            if with_ladder and style.target == "lookahead":
                size = asked or _LOOKAHEAD_GAMES
            for number, rules in enumerate(rulesets):
                match = self_play(options, rules, style, players=players)
                question = Question("fairness", players, style.label, ruleset=number)
                cells[question] = Cell(match, size)
                logged = Cell(
                    match, min(size, _evidence_games(style)), tuple(MEASURES), with_causes=True
                )
                cells[question._replace(purpose="play")] = logged
        for question, alone, table in _duels(players, styles, with_ladder):
            most = _evidence_games(alone, table)
            pair = [
                replace(alone, label=f"{alone.label} (alone)"),
                replace(table, label=f"{table.label} (table)"),
            ]
            match = challenge(options, rulesets[0], pair, players=players)
            cells[question] = Cell(match, min(asked or most, most), with_entrants=True)
    return cells


def _evidence_games(*styles: Entrant) -> int:
    return min(_FEWER_GAMES.get(style.target, _EVIDENCE_GAMES) for style in styles)


def _duels(
    players: int, styles: Sequence[Entrant], with_ladder: bool
) -> Iterator[tuple[Question, Entrant, Entrant]]:
    """Who sits alone at a table of whom."""
    for alone, table in permutations(styles, 2):
        yield Question("dominance", players, alone.label, table.label), alone, table
    if with_ladder:
        for rung in _LADDER:
            yield Question("ladder", players, rung.label, "greedy"), rung, _GREEDY
        for simulations in _SIMULATIONS:
            search = _MCTS.with_arguments({"simulations": simulations})
            yield Question("search", players, simulations, "lookahead"), search, _LOOKAHEAD
