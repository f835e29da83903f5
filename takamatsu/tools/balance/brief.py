"""This module checks a designer's goals against a balance report's games, for `--brief`.

A brief is a TOML file of claims, and a claim sets limits on a measure such as game length.
"""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.plugins.entrants import Entrant
from takamatsu.schema import dotted
from takamatsu.stats.fairness import TOPICS
from takamatsu.stats.figures import measures_of_play
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.rows import Row
from takamatsu.tools.balance.checks import Count, Style
from takamatsu.tools.balance.plan import DESCRIPTIONS
from takamatsu.tools.experiment.claims import Claims, Figures, judge_cells, read_brief

_OF_ONE_STRATEGY = ("win_rate", "mean_score")
_OF_FAIRNESS = ("first_player_advantage", *(f"{topic}_bias" for topic in TOPICS))


def claims_for_report(path: Path, styles: Sequence[Entrant]) -> Claims:
    """Read a designer's claims (limits on measures) from a TOML file, for a balance report.

    Raise an InputError if one names an unknown bot, or a measure that compares strategies.
    """
    claims = read_brief(path)
    labels = list(dict.fromkeys([*(style.label for style in styles), *DESCRIPTIONS]))
    for text, claim in claims.items():
        where = f"{path}: {dotted(['claims', text])}"
        if claim.measure in _OF_ONE_STRATEGY:
            raise InputError(
                f"{where} names {claim.measure}, which compares strategies. Use a sweep for it."
            )
        for style in claim.styles:
            if style not in labels:
                advice = suggest(style, labels)
                raise InputError(f"{where} names {quoted(style)}, which is not a style. {advice}")
    return claims


def claim_cells(claims: Claims, counts: Sequence[Count], seconds_per_move: float) -> list[Row]:
    """Check each of the designer's `claims` (limits on measures) for each player count and bot.

    Return a row for each case that a claim applies to and that was measured, with the measured
    value and "holds", "fails" or "undecided".
    """
    measured = [
        Figures(count.players, style.label, _table(count, style, seconds_per_move))
        for count in counts
        for style in count.styles
        if claims
    ]
    return judge_cells(claims, measured)


def has_open_claim(claims: Claims, count: Count, style: Style) -> bool:
    """Return whether any of the designer's limits on a bias (`claims`) is still undecided.

    Only the games of one bot (`style`) at one player count (`count`) are considered.
    """
    of_fairness = {text: claim for text, claim in claims.items() if claim.measure in _OF_FAIRNESS}
    if not (of_fairness and style.checks.has_answer):
        return False
    cells = judge_cells(of_fairness, [Figures(count.players, style.label, _biases(style))])
    return any(cell["verdict"] == "undecided" for cell in cells)


def _table(count: Count, style: Style, seconds_per_move: float) -> pd.DataFrame | None:
    if style.checks.topics["seat"].biases.empty:
        return None
    play = measures_of_play(style.play, count.players, seconds_per_move=seconds_per_move)
    return pd.concat([_biases(style), play])


def _biases(style: Style) -> pd.DataFrame:
    """Return a table of the first-player advantage and largest biases in one bot's games.

    Each has a confidence interval, taken from the report's own checks. So the intervals allow for
    the results having been looked at after each stage of play.
    """
    topics = style.checks.topics
    first_seat = tuple(topics["seat"].biases[INTERVAL].iloc[0])
    rows = [first_seat, *(tuple(topics[topic].size) for topic in TOPICS)]
    return pd.DataFrame(rows, index=_OF_FAIRNESS, columns=INTERVAL)
