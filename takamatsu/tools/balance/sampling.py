"""Group-sequential sampling plays each style in stages, and stops once its verdict is clear."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from takamatsu.pages.progress import Progress
from takamatsu.pages.words import counted
from takamatsu.rules import Rules
from takamatsu.stats.fairness import Check
from takamatsu.stats.sums import Tally, add
from takamatsu.tools.balance.brief import has_open_claim
from takamatsu.tools.balance.checks import Count, Style, gather
from takamatsu.tools.balance.plan import BalanceOptions, Question
from takamatsu.tools.experiment.claims import Claims
from takamatsu.tools.experiment.study import Study
from takamatsu.work.cells import Cell, play_cells

log = logging.getLogger("takamatsu")

# Shares of a cell's games. Those above 1 are only for a count or a claim without a verdict.
_STAGES = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)
_LUCK = 3  # A verdict may come with this many times fewer games than an early estimate needs.


def play_in_stages(
    study: Study,
    options: BalanceOptions,
    rulesets: Sequence[Rules],
    cells: Mapping[Question, Cell],
    claims: Claims,
) -> tuple[dict[Question, Tally], list[list[Count]]]:
    """Play the cells in stages, until their verdicts are clear or their games run out.

    Return the tally of each cell, and the results of each ruleset by player count.

    If the user gave the number of games, there is one stage, which plays them all.
    """
    shares = (1,) if options.asked("games") else _STAGES
    tallies: dict[Question, Tally] = {question: {} for question in cells}
    stages_left = {
        question: [max(1, round(share * cell.size)) for share in shares]
        if question.purpose == "fairness"
        else [cell.size]
        for question, cell in cells.items()
    }

    going = list(cells)
    log.info("Playing %s, seed %s.", counted(len(cells), "cell"), options.seed)
    while True:
        # A journal gives NumPy's numbers, with which a cell would get another fingerprint.
        pieces = [
            replace(cells[q], first=int(tallies[q].get("games", 0)), size=stages_left[q].pop(0))
            for q in going
        ]
        # Cells differ a thousandfold in the cost of a game, so games forecast nothing.
        with Progress(sum(len(piece.games) for piece in pieces), forecast=False) as bar:
            played = play_cells(study.arena, pieces, bar, study.journal)
        tallies |= {q: add([tallies[q], tally]) for q, tally in zip(going, played)}

        checked = gather(tallies, rulesets, options, len(shares))
        still_open = [
            question
            for number, counts in enumerate(checked)
            for count in counts
            for question in _open(count, cells, claims if number == 0 else {})
        ]
        going = [question for question in still_open if stages_left[question]]
        if not going:
            return tallies, checked
        log.info("Playing more games in %s with an open verdict.", counted(len(going), "cell"))


def _open(count: Count, cells: Mapping[Question, Cell], claims: Claims) -> Iterator[Question]:
    """Yield the questions of this player count that more games are likely to decide."""
    verdict, _ = count.overall
    for style in count.styles:
        holds_up_the_count = (
            verdict == "undecided" and count.is_judge(style) and not style.checks.is_fair
        )
        if (
            holds_up_the_count
            or has_open_claim(claims, count, style)
            or _is_worth_more(style, cells[style.question].size)
        ):
            yield style.question


def _is_worth_more(style: Style, most_games: int) -> bool:
    """Return whether a style has undecided checks that more games, up to `most_games`, may settle.

    These are the checks of its seats, of its colours, or of over half of its sets of colours.
    """

    def is_within_reach(check: Check) -> bool:
        return check.games_needed is not None and check.games_needed <= _LUCK * most_games

    if style.fairness["games"] >= most_games or not style.checks.has_answer:
        return False
    topics = style.checks.topics
    sets = style.checks.sets
    has_open_finding = is_within_reach(topics["seat"]) or is_within_reach(topics["colour"])
    return has_open_finding or 2 * sum(one.verdict == "undecided" for one in sets) > len(sets)
