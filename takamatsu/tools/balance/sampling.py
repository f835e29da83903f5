"""This module plays a report's games in stages, and stops each batch once its verdict is clear.

The method is known as group-sequential sampling.
"""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from takamatsu.pages.progress import Progress
from takamatsu.pages.words import counted
from takamatsu.rules import Rules
from takamatsu.stats.sums import Tally, add
from takamatsu.tools.balance.brief import has_open_claim
from takamatsu.tools.balance.checks import Count, Style, gather, overall_row
from takamatsu.tools.balance.first_screen import early_verdict
from takamatsu.tools.balance.plan import BalanceOptions, Question
from takamatsu.tools.experiment.claims import Claims
from takamatsu.tools.experiment.study import Study
from takamatsu.work.cells import Cell, play_cells

log = logging.getLogger("takamatsu")

# Shares of a cell's games. Those above 1 are only for a count or a claim without a verdict.
_STAGES = (1 / 8, 1 / 4, 1 / 2, 1, 2, 4)


def play_in_stages(
    study: Study,
    options: BalanceOptions,
    rulesets: Sequence[Rules],
    cells: Mapping[Question, Cell],
    claims: Claims,
) -> tuple[dict[Question, Tally], list[list[Count]]]:
    """Play all batches of a balance report's games, the fairness ones only until they are clear.

    Return each batch's summed results, and the fairness checks by ruleset and player count. Each
    count's verdict is logged as soon as it has one. The stages are limited, so a verdict may stay
    undecided.

    If the user gave the number of games, there is one stage, which plays them all.
    """
    shares = (1,) if options.asked("games") else _STAGES
    tallies: dict[Question, Tally] = {}
    stages_left = {
        question: [max(1, round(share * cell.size)) for share in shares]
        if question.purpose == "fairness"
        else [cell.size]
        for question, cell in cells.items()
    }

    def play_next_stage(questions: Sequence[Question]) -> list[list[Count]]:
        before = [tallies.get(question, {}) for question in questions]
        # A journal gives NumPy's numbers, with which a cell would get another fingerprint.
        pieces = [
            replace(cells[q], first=int(tally.get("games", 0)), size=stages_left[q].pop(0))
            for q, tally in zip(questions, before)
        ]
        games = sum(len(piece.games) for piece in pieces)
        with Progress(games, forecast=False) as bar:  # More stages, and the remedies, may follow.
            played = play_cells(study.arena, pieces, bar, study.journal)
        tallies.update(zip(questions, map(add, zip(before, played))))
        return gather(tallies, rulesets, options, len(shares))

    log.info("Playing the games for the verdicts, seed %s.", options.seed)
    # The measures of play tell which styles stall, and a claim may be about conflict.
    decisive = ("fairness", "play", "conflict") if claims else ("fairness", "play")
    going = [question for question in cells if question.purpose in decisive]
    told: dict[int, str] = {}
    while going:
        checked = play_next_stage(going)
        _tell_new_verdicts(checked[0], told)
        still_open = [
            question
            for number, counts in enumerate(checked)
            for count in counts
            for question in _open(count, cells, claims if number == 0 else {})
        ]
        going = [question for question in still_open if stages_left[question]]
        if going:
            log.info("Playing more games in %s with an open verdict.", counted(len(going), "cell"))

    if rest := [question for question in cells if question not in tallies]:
        log.info("Playing the games for the rest of the evidence.")
        checked = play_next_stage(rest)
    return {question: tallies[question] for question in cells}, checked


def _tell_new_verdicts(counts: Sequence[Count], told: dict[int, str]) -> None:
    """Log each player count's fairness verdict if it is decided and has not been logged yet.

    `told` maps player counts to the verdicts already logged, and is updated.
    """
    for count in counts:
        verdict, _ = count.overall
        if verdict in ("fair", "unfair", "depends") and told.get(count.players) != verdict:
            told[count.players] = verdict
            log.info("%s", early_verdict(overall_row(count)))


def _open(count: Count, cells: Mapping[Question, Cell], claims: Claims) -> Iterator[Question]:
    """Yield the key of each batch of fairness games that needs more games, at one player count.

    A batch needs more if they may settle the overall verdict, one of the designer's `claims`, or
    one of the batch's own checks of seats and colours.
    """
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
    """Return whether more games, up to `most_games`, may settle a bot's open fairness checks.

    The checks of seats and of colours qualify while the games that they need are within reach. The
    checks of single combinations of colours are rarely all settled, so they qualify only until most
    are settled or half of the games are played.
    """
    played = style.fairness["games"]
    if played >= most_games or not style.checks.has_answer:
        return False

    # The games that a check needs are only estimated, and the earlier the more roughly. A check
    # that seems to need more than this has less than about one chance in four to be settled.
    reach = most_games * math.sqrt(most_games / played)
    needs = [style.checks.topics[topic].games_needed for topic in ("seat", "colour")]
    if any(needed is not None and needed <= reach for needed in needs):
        return True

    sets = style.checks.sets
    undecided = sum(one.verdict == "undecided" for one in sets)
    return 2 * played < most_games and 2 * undecided > len(sets)
