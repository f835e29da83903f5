"""This module reads a designer's claims, checks them against results, and words the verdicts.

A claim sets limits on a measure, such as "a game lasts at most 20 rounds". Both `experiment` and
`balance` use claims.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from math import inf, isnan
from pathlib import Path
from typing import Annotated, NamedTuple, Self

import pandas as pd
from pydantic import Field, StrictStr, field_validator, model_validator

from takamatsu.files import read_toml
from takamatsu.pages.blocks import Text
from takamatsu.pages.words import NUMBERS, counts_of, figure, listed
from takamatsu.schema import Format, Mistake, Model, Players, check_names, validate
from takamatsu.stats.figures import ALL_MEASURES
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.rows import Row, select

MOST_CLAIMS = 100


class Limits(Model):
    """The least and the most that a measure may be. One of the two may be left out."""

    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min is None and self.max is None:
            raise Mistake((), "sets no limit. Give min, max or both.")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise Mistake((), "has its min above its max. Swap them.")
        return self

    def check_unit(self, key: tuple[str, ...], measure: str) -> None:
        if ALL_MEASURES[measure].unit and max(abs(self.min or 0), abs(self.max or 0)) > 1:
            raise Mistake(key, f"has a limit beyond 1, but {measure} is a share. Write 5% as 0.05.")

    def overshoot(self, value: float) -> float:
        """Return how far `value` is below `min` or above `max`. It is negative between them."""
        below = -inf if self.min is None else self.min - value
        above = -inf if self.max is None else value - self.max
        return max(below, above)

    def excess(self, value: float) -> float:
        """Return how far `value` lies outside the limits, scaled to a number from 0 to 1.

        The scaling lets the excesses of different measures be added up.
        """
        outside = self.overshoot(value)
        return outside / (abs(value) + outside) if outside > 0 else 0.0

    def verdict(self, low: float, high: float) -> str:
        """Judge an interval against the limits, and return "holds", "fails" or "undecided".

        It holds if all of the interval is within the limits, and fails if none of it is.
        """
        least = -inf if self.min is None else self.min
        most = inf if self.max is None else self.max
        if least <= low and high <= most:
            return "holds"
        return "fails" if high < least or low > most else "undecided"


class Claim(Limits):
    """A design goal: limits on one measure, for the given player counts and styles or else all."""

    measure: StrictStr
    players: tuple[Players, ...] = ()
    styles: tuple[StrictStr, ...] = ()

    @field_validator("players", "styles", mode="before")
    @classmethod
    def _one_or_several(cls, given: object) -> object:
        return given if isinstance(given, list | tuple) else [given]

    @model_validator(mode="after")
    def _check_measure(self) -> Self:
        check_names((), "names", [self.measure], "measure", list(ALL_MEASURES))
        self.check_unit((), self.measure)
        return self

    def applies_to(self, players: int, style: str) -> bool:
        return players in (self.players or [players]) and style in (self.styles or [style])


Claims = Mapping[str, Claim]
"""By their text."""


class _Brief(Model):
    format: Format = 1
    claims: Annotated[dict[str, Claim], Field(min_length=1, max_length=MOST_CLAIMS)]


def read_brief(path: Path) -> Claims:
    """Read a TOML file of a designer's claims (limits on measures), keyed by their text."""
    return validate(_Brief, read_toml(path), str(path)).claims


class Figures(NamedTuple):
    """A table of measured values with their intervals, for one style at one player count.

    `table` has a row for each measure, and is None if every game had a forfeit.
    """

    players: int
    style: str
    table: pd.DataFrame | None


def judge_cells(claims: Claims, measured: Sequence[Figures]) -> list[Row]:
    """Check each claim against the measures of each player count and style, and return the rows.

    A row has the measured value with its interval, and "holds", "fails" or "undecided". A case is
    left out if the claim does not apply to it, or if it lacks the measure.
    """
    cells = []
    for text, claim in claims.items():
        for players, style, table in measured:
            has_measure = table is None or claim.measure in table.index
            if not (has_measure and claim.applies_to(players, style)):
                continue
            figure = dict.fromkeys(INTERVAL, float("nan"))
            if table is not None:
                figure = table.loc[claim.measure, INTERVAL].to_dict()
            verdict = claim.verdict(figure["low"], figure["high"])
            cells.append(
                {"claim": text, "players": players, "style": style, **figure, "verdict": verdict}
            )
    return cells


def overall_verdict(verdicts: Collection[str]) -> str:
    """Combine a claim's verdicts at all counts and styles into one.

    It is "holds" if all hold, "depends" if some hold and some fail, "fails" if some fail and none
    holds, and otherwise "undecided".
    """
    if "fails" in verdicts:
        return "depends" if "holds" in verdicts else "fails"
    return "holds" if set(verdicts) == {"holds"} else "undecided"


def judge_claims(claims: Claims, cells: Sequence[Row]) -> list[Row]:
    """Return a summary row for each claim, with its overall verdict and its worst figure.

    `cells` has each claim's result for each player count and style.
    """
    rows = []
    for text, claim in claims.items():
        own = select(cells, claim=text)
        lacking = not_measured(claim, own)
        verdicts = [cell["verdict"] for cell in own] + ["undecided"] * len(lacking)
        rows.append(
            {"claim": text, "verdict": overall_verdict(verdicts)}
            | claim.model_dump(include={"measure", "min", "max"})
            | _worst(claim, own)
            | {"not_measured": ", ".join(lacking)}
        )
    return rows


def not_measured(claim: Claim, cells: Sequence[Row]) -> list[str]:
    """Return the player counts and styles that a claim asks about but has no result for.

    `cells` are the claim's results. The names are as in ["5 players", "neural"].
    """
    counts = [f"{n} players" for n in claim.players if not select(cells, players=n)]
    return counts + [style for style in claim.styles if not select(cells, style=style)]


def _worst(claim: Claim, cells: Iterable[Row]) -> Row:
    """Return the worst result for `claim`, as a dict of players, style, estimate, low and high.

    `cells` has a result for each player count and bot (style). A failure is worse than an undecided
    result, and ties go to the one furthest beyond the claim's limits.
    """

    def badness(cell: Row) -> tuple[int, float]:
        rank = ["holds", "undecided", "fails"].index(cell["verdict"])
        return rank, claim.overshoot(cell["estimate"])

    known = [cell for cell in cells if not isnan(cell["estimate"])]
    worst = max(known, key=badness) if known else {}
    return {key: worst.get(key) for key in ("players", "style", *INTERVAL)}


def claim_lines(claims: Sequence[Row], cells: Sequence[Row]) -> Iterator[Text]:
    """Yield a paragraph for each design goal in `claims`, with its verdict and worst figure.

    It also says where the goal fails, from `cells`: the verdicts by player count and style.
    """
    for claim in claims:
        text = claim["claim"]
        sentences = [text if text.endswith((".", "!", "?")) else f"{text}.", _worst_in_words(claim)]
        if failing := select(cells, claim=text, verdict="fails"):
            sentences.append(f"It fails with {tables_of(failing)}.")
        if open_cells := select(cells, claim=text, verdict="undecided"):
            sentences.append(f"The games cannot tell with {tables_of(open_cells)}.")
        if claim["not_measured"]:
            sentences.append(f"It was not measured for {claim['not_measured']}.")
        yield Text(" ".join(sentences), tag=claim["verdict"])


def _worst_in_words(claim: Row) -> str:
    if claim["estimate"] is None:
        return f"No table gave a figure for {claim['measure']}."
    unit = ALL_MEASURES[claim["measure"]].unit
    scale = 100 if unit else 1
    sign = "%" if unit == "share" else ""
    limits = [
        f"at {side} {claim[key] * scale:g}{sign}"
        for key, side in (("min", "least"), ("max", "most"))
        if claim[key] is not None
    ]
    table = f"{NUMBERS[claim['players']]} {claim['style']} players"
    return f"It must be {listed(limits)}. The worst is {figure(claim, unit)}, with {table}."


def tables_of(rows: Sequence[Row]) -> str:
    """Name the player counts and bots in `rows`, as in "three or four players (greedy)"."""
    counts_by_style: dict[str, list[int]] = {}
    for row in rows:
        counts_by_style.setdefault(row["style"], []).append(row["players"])
    styles_by_counts: dict[str, list[str]] = {}
    for style, counts in counts_by_style.items():
        styles_by_counts.setdefault(counts_of(counts), []).append(style)
    return listed([f"{counts} ({listed(styles)})" for counts, styles in styles_by_counts.items()])
