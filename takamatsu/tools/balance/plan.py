"""This module chooses the bots that play a balance report's games, and which games they play."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations
from typing import Literal, NamedTuple

from takamatsu.plugins.entrants import Entrant, built_in
from takamatsu.rules import Rules
from takamatsu.stats.fairness import default_tolerance
from takamatsu.stats.figures import CONFLICT_MEASURES
from takamatsu.stats.measures import MEASURES
from takamatsu.stats.rounds import LENGTH_MEASURES, SECONDS_PER_MOVE
from takamatsu.tools.balance.result import usual_count
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.study import GamesRequest, Study
from takamatsu.work.cells import ORDER_EFFECT, Cell, can_take_cares, challenge
from takamatsu.work.options import CountsOptions, Options, Seconds, Share

_GREEDY = built_in("greedy")
_LOOKAHEAD = built_in("lookahead")
_MCTS = built_in("mcts")


def _with_random_moves(label: str, target: str, noise: float) -> Entrant:
    return replace(built_in(target), label=label).with_arguments({"noise": noise})


CASUAL = _with_random_moves("casual", "greedy", 0.3)
PANEL = (
    CASUAL,
    built_in("greedy"),
    # With no random moves, `heuristic` waits dozens of rounds rather than open a card to a rival.
    _with_random_moves("defensive", "heuristic", 0.2),
    _with_random_moves("erratic", "neural", 0.3),
    built_in("neural"),
)
MIXED = "mixed"

DESCRIPTIONS = {
    "casual": "Takes the most points on offer, but makes three moves in ten at random",
    "greedy": "Always takes the most points on offer, as a keen beginner does",
    "defensive": "Also weighs what a move leaves to the others, and slips in one move of five",
    "erratic": "Knows the game as neural does, but makes three moves in ten at random",
    "neural": "A strong player, who has learned these rules by playing them",
    MIXED: "Tables at which each seat has another of those five styles",
}


def setups_of(styles: Sequence[Entrant], rules: Rules, players: int) -> list[Setup]:
    """Return a `Setup` (rules, player count and bots) for each bot in `styles` to play itself.

    If `styles` are the default five bots, add one in which they play each other.
    """
    setups = [Setup(rules, players, (style,)) for style in styles]
    if is_panel(styles):
        setups.append(Setup(rules, players, tuple(styles), mix=MIXED))
    return setups


def is_panel(styles: Sequence[Entrant]) -> bool:
    """Return whether `styles` are `PANEL`, the five bots that a report uses by default.

    Their labels, strategies and order are compared, but not their arguments.
    """
    return [(s.label, s.target) for s in styles] == [(s.label, s.target) for s in PANEL]


_LADDER = (built_in("random"), CASUAL, _GREEDY, built_in("heuristic"), _LOOKAHEAD, _MCTS)
_SIMULATIONS = (25, 100, 400)

# The games in a cell, by its slowest strategy. `sampling.py` plays fewer or more for fairness.
_FAIRNESS_GAMES = {
    "random": 320_000,
    "greedy": 320_000,
    "heuristic": 40_000,
    "neural": 24_000,
    "mcts": 1_200,
    "expert": 1_200,
}
_OTHER_FAIRNESS_GAMES = 10_000
_EVIDENCE_GAMES = 2_000
_FEWER_GAMES = {"lookahead": 500, "neural": 600, "mcts": 240, "expert": 240}  # of evidence
_CONFLICT_GAMES = {"greedy": 6_000, "neural": 1_500, "expert": 120}
_FEWER_ELSEWHERE = 5  # times the games of conflict, at the counts whose details the page omits


class BalanceOptions(CountsOptions):
    tolerance: Share | None = None
    seconds_per_move: Seconds = SECONDS_PER_MOVE

    def band(self, players: int) -> float:
        """Return the largest bias in win rate that still counts as fair with this many players."""
        return self.tolerance or default_tolerance(players)


class Question(NamedTuple):
    """The key of one batch of a report's games: its purpose, player count and strategies."""

    purpose: Literal["fairness", "play", "conflict", "dominance", "ladder", "search"]
    players: int
    subject: str | int  # a style's label, or the simulations of a search
    table: str = ""  # the style in the other seats, unless it is self-play; or a table's number
    ruleset: int = 0


def plan(
    study: Study, rulesets: Sequence[Rules], counts: list[int], styles: Sequence[Entrant]
) -> dict[Question, Cell]:
    """Return each batch of games (`Cell`) that the report needs, by its `Question`.

    Any missing nets are trained first.
    """
    study.nets.prepare((styles, rules, players) for players in counts for rules in rulesets)
    cells: dict[Question, Cell] = {}
    for players in counts:
        is_usual = players == usual_count(counts)
        for number, rules in enumerate(rulesets):
            for setup in setups_of(styles, rules, players):
                question = Question("fairness", players, setup.style, ruleset=number)
                cells.update(_cells_of_style(study, setup, question))
                if not is_panel(styles) or setup.style in ("greedy", "neural"):
                    cells.update(_cells_of_conflict(study, setup, question, is_usual))
        seated = study.nets.give(styles, rulesets[0], players)
        for question, alone, table in _duels(players, seated, is_panel(styles), is_usual):
            cells[question] = _duel(study.options, rulesets[0], players, alone, table)
    return cells


def _cells_of_style(
    study: Study, setup: Setup, question: Question
) -> Iterator[tuple[Question, Cell]]:
    """Yield two (key, batch of games) pairs for the bots of `setup` to play.

    The large batch tests fairness. The small one measures other things, such as game length.
    """
    usual = min(_FAIRNESS_GAMES.get(e.target, _OTHER_FAIRNESS_GAMES) for e in setup.entrants)
    games = study.options.asked("games") or usual
    (fairness,) = study.cells(GamesRequest(setup, games, ["set_bias", ORDER_EFFECT]))
    yield question, fairness

    few = min(games, _evidence_games(*setup.entrants))
    (play,) = study.cells(GamesRequest(setup, few, [*MEASURES, *LENGTH_MEASURES]))
    yield question._replace(purpose="play"), replace(play, with_causes=True)


def _cells_of_conflict(
    study: Study, setup: Setup, question: Question, is_usual: bool
) -> Iterator[tuple[Question, Cell]]:
    (style,) = setup.entrants
    if not can_take_cares(style):
        return
    games = _CONFLICT_GAMES[style.target] // (1 if is_usual else _FEWER_ELSEWHERE)
    _, *cells = study.cells(GamesRequest(setup, _at_most(study.options, games), CONFLICT_MEASURES))
    for number, cell in enumerate(cells):
        yield question._replace(purpose="conflict", table=str(number)), cell


def _at_most(options: Options, games: int) -> int:
    return min(options.asked("games") or games, games)


def _evidence_games(*styles: Entrant) -> int:
    return min(_FEWER_GAMES.get(style.target, _EVIDENCE_GAMES) for style in styles)


def _duels(
    players: int, styles: Sequence[Entrant], with_ladder: bool, with_search: bool
) -> Iterator[tuple[Question, Entrant, Entrant]]:
    """Yield the matches in which one bot plays alone against copies of another.

    Each is (key, lone bot, other bot), and every ordered pair of `styles` gets one. `with_ladder`
    adds bots of rising strength against `greedy`. If `with_search` is also set, `mcts` with several
    numbers of simulations plays `lookahead`.
    """
    for alone, table in permutations(styles, 2):
        yield Question("dominance", players, alone.label, table.label), alone, table
    if with_ladder:
        for rung in _LADDER:
            yield Question("ladder", players, rung.label, "greedy"), rung, _GREEDY
        for simulations in _SIMULATIONS if with_search else ():
            search = _MCTS.with_arguments({"simulations": simulations})
            yield Question("search", players, simulations, "lookahead"), search, _LOOKAHEAD


def _duel(options: Options, rules: Rules, players: int, alone: Entrant, table: Entrant) -> Cell:
    pair = [
        replace(alone, label=f"{alone.label} (alone)"),
        replace(table, label=f"{table.label} (table)"),
    ]
    match = challenge(options, rules, pair, players=players)
    return Cell(match, _at_most(options, _evidence_games(alone, table)), with_entrants=True)
