"""This module checks a report's games for fairness, for each ruleset and player count.

The verdicts become rows of the report: one for each check, each set of colours and each count.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from takamatsu.pages.words import NUMBERS, share, subject_names
from takamatsu.rules import Rules
from takamatsu.stats.colours import set_names
from takamatsu.stats.fairness import (
    MOST_CAPPED,
    TOPICS,
    Breach,
    Check,
    Risk,
    StyleChecks,
    breaches,
    check_style,
    count_intervals,
    games_needed,
    judges,
    largest_of,
    order_effect,
    overall,
    ranked_sets,
)
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.measures import measure_table
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Tally
from takamatsu.tools.balance.plan import BalanceOptions, Question
from takamatsu.tools.balance.result import Finding, Headline, Overall
from takamatsu.tools.experiment.study import merged

Tallies = Mapping[Question, Tally]

STALL = 12
"""A style stalls if its games surely have more rounds than this on end without a card."""


@dataclass(frozen=True)
class Style:
    """The summed results and fairness checks of one bot, at one player count and ruleset."""

    question: Question
    fairness: Tally
    play: Tally  # with the tables of conflict
    checks: StyleChecks

    @property
    def label(self) -> str:
        return self.checks.label


@dataclass(frozen=True)
class Count:
    """The results and fairness checks of every bot, for one player count and one ruleset."""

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
        """Return whether a seat or colour surely wins too often or too seldom at this player count.

        The bias must be beyond the tolerance. Only the bots in `judges`, on which the verdict
        rests, are considered.
        """
        return self.overall[1] is not None

    def is_judge(self, style: Style) -> bool:
        return any(judge.label == style.label for judge in self.judges)


def gather(
    tallies: Tallies, rulesets: Sequence[Rules], options: BalanceOptions, stage_count: int
) -> list[list[Count]]:
    """Run the fairness checks on the summed games, and return them by ruleset and player count.

    The intervals are widened so that all of them hold at once, although the results are looked at
    in each of `stage_count` stages.
    """
    fairness = {q: tally for q, tally in tallies.items() if q.purpose == "fairness"}
    risk = Risk.of(sum(count_intervals(tally, *TOPICS) for tally in fairness.values()), stage_count)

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


def findings(counts: Sequence[Count]) -> list[Finding]:
    """Return a fairness result for seats and one for colours, for each player count and bot.

    The unfair come first, then the undecided and the fair. Within each, larger biases come first.
    """
    found = [
        _finding(count, style, topic)
        for count in counts
        for style in count.styles
        for topic in ("seat", "colour")
    ]
    order = ["unfair", "undecided", "fair"]
    return sorted(found, key=lambda finding: (order.index(finding["verdict"]), -finding["size"]))


def _finding(count: Count, style: Style, topic: str) -> Finding:
    check = style.checks.topics[topic]
    rates = check.biases[INTERVAL] + 1 / count.players
    names = subject_names(topic, count.rules.colours, rates.index)
    named_rates = [{"name": name, **rate} for name, rate in zip(names, rates.to_dict("records"))]
    return Finding(
        topic=topic,
        players=count.players,
        strategy=style.label,
        verdict=check.verdict,
        text=f"With {NUMBERS[count.players]} {style.label} players "
        + _in_words(check, topic, named_rates, count),
        tolerance=count.tolerance,
        size=check.size.estimate,
        least=check.size.low,
        most=check.size.high,
        games=style.fairness["games"],
        games_needed=check.games_needed,
        capped=check.capped,
        rates=named_rates,
    )


def _in_words(check: Check, topic: str, rates: Sequence[Row], count: Count) -> str:
    if not rates:
        return f"every table had a forfeit, so nothing can be said of the {topic}s."
    if check.capped > MOST_CAPPED:
        return (
            f"{check.capped:.0%} of games hit the round limit, so there is no verdict. "
            "Raise scoring.max_rounds or lower scoring.target."
        )
    limit = f"the tolerance of {100 * count.tolerance:.2g} in 100"
    if check.verdict == "undecided":
        return (
            f"the largest {topic} bias is between {100 * check.size.low:.1f} and "
            f"{100 * check.size.high:.1f} games in 100. About {check.games_needed:,} games would "
            f"tell whether it is within {limit}."
        )

    def who(rate: Row) -> str:
        return f"the {rate['name']} seat" if topic == "seat" else rate["name"]

    worst, *_, best = sorted(rates, key=lambda rate: rate["estimate"])
    best_rate, worst_rate = (share(*(rate[key] for key in INTERVAL)) for rate in (best, worst))
    text = (
        f"{who(best)} wins {best_rate} and {who(worst)} {worst_rate}, where "
        f"{1 / count.players:.1%} is fair."
    )
    if check.verdict == "unfair":
        return text
    return f"{text} {'The bias is real, but' if check.size.low else 'Any bias is'} within {limit}."


def colour_sets(counts: Sequence[Count]) -> Iterator[Row]:
    """Yield a row for each player count, combination of colours in play, and style.

    A row names the colour whose win rate is furthest from fair, with its bias and a verdict.
    """
    for count in counts:
        for number, names in enumerate(set_names(count.rules, count.players)):
            for style in count.styles:
                check = style.checks.sets[number]
                row = {"players": count.players, "colours": names, "style": style.label}
                yield row | _furthest(check, names) | {"verdict": check.verdict}


def _furthest(check: Check, names: Sequence[str]) -> Row:
    if check.biases.empty:
        return dict.fromkeys(("colour", "bias", "low", "high"))
    # Of two players, one is always as far ahead as the other is behind. Name the one ahead.
    distances = check.biases.estimate if len(names) == 2 else check.biases.estimate.abs()
    index = distances.idxmax()
    bias, low, high = check.biases.loc[index, INTERVAL]
    return {"colour": names[index], "bias": bias, "low": low, "high": high}


def orders(counts: Sequence[Count]) -> Iterator[Row]:
    """Yield a row per player count and bot: how far the colours' turn order moves a win rate.

    There is none if the rules allow only one order, or if the bot's games cannot measure it.
    """
    for count in counts:
        for style in count.styles:
            if style.checks.has_answer and (effect := order_effect(style.fairness, count.players)):
                yield {"players": count.players, "style": style.label, **effect._asdict()}


def overall_row(count: Count) -> Overall:
    """Return the report's row with the fairness verdict for one player count.

    It rests on the bots in `count.judges`, which may leave out those whose games stall or are
    unusable.
    """
    verdict, breach = count.overall
    panel = count.judges
    names = set_names(count.rules, count.players)
    ranked = ranked_sets(panel)
    disputes = (one for one in breaches(panel, count.tolerance) if one.is_disputed)
    return Overall(
        players=count.players,
        verdict=verdict,
        best_colours=names[ranked[0].number] if ranked else None,
        worst_colours=names[ranked[-1].number] if ranked else None,
        ranking=[names[one.number] for one in ranked],
        tolerance=count.tolerance,
        styles=[style.label for style in panel],
        bias=largest_of([style.worst for style in panel])._asdict() if panel else None,
        best_bias=ranked[0].size._asdict() if ranked else None,
        worst_bias=ranked[-1].size._asdict() if ranked else None,
        headline=_headline(breach, count),
        dispute=_headline(next(disputes, None), count),
        games_needed=games_needed(panel) if verdict == "undecided" else None,
    )


def _headline(breach: Breach | None, count: Count) -> Headline | None:
    if breach is None:
        return None
    topic, column = breach.subject
    colours = None
    if topic == "set":
        number, index = divmod(column, count.players)
        sets = set_names(count.rules, count.players)
        name = sets[number][index]
        colours = sets[number] if len(sets) > 1 else None
    else:
        (name,) = subject_names(topic, count.rules.colours, [column])
    return Headline(
        topic=topic,
        name=name,
        colours=colours,
        is_shared=breach.is_shared,
        style=breach.worst.style,
        biases=[bias._asdict() for bias in breach.biases],
    )
