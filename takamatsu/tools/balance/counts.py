"""A report's games, gathered by ruleset and player count, and checked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from takamatsu.rules import Rules
from takamatsu.stats.fairness import Risk, count_intervals
from takamatsu.stats.measures import measure_table
from takamatsu.stats.panel import TOPICS, Breach, StyleChecks, check_style, judges, overall
from takamatsu.stats.sums import Tally
from takamatsu.tools.balance.plan import BalanceOptions, Question
from takamatsu.tools.experiment.lab import merged

Tallies = Mapping[Question, Tally]

STALL = 12
"""A style stalls if its games surely have more rounds than this on end without a card."""


@dataclass(frozen=True)
class Style:
    """All the games of one style, at one player count, under one ruleset."""

    question: Question
    fairness: Tally
    play: Tally  # with the tables of conflict
    checks: StyleChecks

    @property
    def label(self) -> str:
        return self.checks.label


@dataclass(frozen=True)
class Count:
    """Every style at one player count, under the rules for that count."""

    players: int
    rules: Rules
    tolerance: float
    styles: list[Style]

    @cached_property
    def judges(self) -> list[StyleChecks]:
        return judges([style.checks for style in self.styles])

    @cached_property
    def overall(self) -> tuple[str, Breach | None]:
        return overall(self.judges, self.tolerance)

    @property
    def is_biased(self) -> bool:
        """Whether a seat or a colour is surely outside the band, for some judge."""
        return self.overall[1] is not None

    def is_judge(self, style: Style) -> bool:
        return any(judge.label == style.label for judge in self.judges)


def gather(
    tallies: Tallies, rulesets: Sequence[Rules], options: BalanceOptions, looks: int
) -> list[list[Count]]:
    """Return the counts of each ruleset, with intervals that all hold together."""
    fairness = {q: tally for q, tally in tallies.items() if q.purpose == "fairness"}
    risk = Risk.of(sum(count_intervals(tally, *TOPICS) for tally in fairness.values()), looks)

    def count(number: int, players: int) -> Count:
        band = options.band(players)
        asked = [q for q in fairness if (q.ruleset, q.players) == (number, players)]
        styles = [_style(tallies, question, band, risk) for question in asked]
        return Count(players, rulesets[number].for_players(players), band, styles)

    counts = sorted({question.players for question in fairness})
    return [[count(number, players) for players in counts] for number in range(len(rulesets))]


def _style(tallies: Tallies, question: Question, tolerance: float, risk: Risk) -> Style:
    conflict = question._replace(purpose="conflict")
    tables = (tally for q, tally in tallies.items() if q._replace(table="") == conflict)
    play = merged(tallies[question._replace(purpose="play")], *tables)
    stalls = bool(measure_table({"longest_stall": play["longest_stall"]}).low.item() > STALL)
    fairness = tallies[question]
    checks = check_style(str(question.subject), fairness, question.players, tolerance, risk, stalls)
    return Style(question, fairness, play, checks)
