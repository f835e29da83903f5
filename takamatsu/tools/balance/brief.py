"""`balance --brief` judges a designer's claims by the games of the report."""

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
    """Return a brief's claims, or raise an InputError for any that a report cannot judge."""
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
    """Return a row with a figure and a verdict for each claim, player count and style."""
    measured = [
        Figures(count.players, style.label, _table(count, style, seconds_per_move))
        for count in counts
        for style in count.styles
        if claims
    ]
    return judge_cells(claims, measured)


def has_open_claim(claims: Claims, count: Count, style: Style) -> bool:
    """Return whether a claim about a bias is still undecided for this style and player count."""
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
    """Return a style's first-player advantage and largest biases, with their intervals.

    They come from the report's own checks, so the intervals allow for its sampling in stages.
    """
    topics = style.checks.topics
    first_seat = tuple(topics["seat"].biases[INTERVAL].iloc[0])
    rows = [first_seat, *(tuple(topics[topic].size) for topic in TOPICS)]
    return pd.DataFrame(rows, index=_OF_FAIRNESS, columns=INTERVAL)
