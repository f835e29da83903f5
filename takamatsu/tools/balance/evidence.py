"""From the tallies of a balance study to the tables of its report."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from takamatsu.pages.export import as_json
from takamatsu.pages.ruleset import warning
from takamatsu.pages.words import place_names
from takamatsu.rules import Rules, notice, title
from takamatsu.rules.warnings import slips
from takamatsu.stats.causes import cause_table
from takamatsu.stats.conflict import conflict_table
from takamatsu.stats.fairness import TOPICS, measures_of_play, win_rates
from takamatsu.stats.intervals import INTERVAL, difference, shares
from takamatsu.stats.leads import lead_table
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Tally
from takamatsu.tools.balance import highlights
from takamatsu.tools.balance.checks import SelfPlay, alpha_for, find
from takamatsu.tools.balance.plan import BalanceOptions, Question
from takamatsu.tools.balance.result import BalanceReport, Finding
from takamatsu.tools.balance.versus import compare
from takamatsu.tools.experiment.lab import merged

Tallies = Mapping[Question, Tally]


@dataclass(frozen=True)
class _Style:
    """All the games of one style, at one player count, under one ruleset."""

    players: int
    label: str
    rules: Rules
    fairness: Tally
    play: Tally  # with the tables of conflict


def balance_report(
    options: BalanceOptions, rulesets: Sequence[Rules], tallies: Tallies, looks: int, command: str
) -> BalanceReport:
    rules, alpha = (
        rulesets[0],
        alpha_for([t for q, t in tallies.items() if q[0] == "fairness"], looks),
    )
    ours, theirs = (_styles(tallies, rulesets, number) for number in (0, 1))

    def findings(styles: list[_Style], ruleset: Rules) -> list[Finding]:
        cells = [SelfPlay(style.players, style.label, style.fairness) for style in styles]
        return find(cells, ruleset, options.tolerance, alpha)

    def rows(table: Callable[..., pd.DataFrame], *others: list[_Style]) -> list[Row]:
        return [
            {"players": style.players, "strategy": style.label, **row}
            for style, *rest in zip(ours, *others)
            for row in table(style, *rest).reset_index().to_dict("records")
        ]

    dominance = _duels(tallies, "dominance", "strategy")
    report = BalanceReport(
        rules=title(rules),
        versus=title(rulesets[1]) if theirs else None,
        notice=notice(rules) or notice(rulesets[-1]),
        seed=options.seed,
        tolerance=options.tolerance,
        games=sum(tally["games"] for tally in tallies.values()),
        forfeits=sum(tally["forfeits"] for tally in tallies.values()),
        findings=findings(ours, rules),
        versus_findings=findings(theirs, rulesets[-1]),
        measures=rows(_measures),
        palace=rows(_palace),
        differences=rows(_differences, theirs),
        ladder=_duels(tallies, "ladder", "strategy"),
        search=_duels(tallies, "search", "simulations"),
        dominance=dominance,
        uninvadable=_uninvadable(dominance),
        command=command,
        causes=rows(_causes),
        leads=rows(lambda style: lead_table(style.play, style.rules.scoring.target)),
        homes={colour: list(pair) for colour, pair in rules.homes.items()},
        warnings=[warning(slip) for slip in slips(rules)],
    )
    report.biases, report.reversals = highlights.biases(report), highlights.reversals(report)
    report.pace, report.effects = highlights.pace(report), highlights.effects(report)
    if theirs:
        report.comparison = compare(report, rulesets)
    return BalanceReport(**as_json(vars(report)))


def _styles(tallies: Tallies, rulesets: Sequence[Rules], number: int) -> list[_Style]:
    styles = []
    for question, tally in tallies.items():
        if (question.purpose, question.ruleset) == ("fairness", number):
            conflict = question._replace(purpose="conflict")
            tables = (t for q, t in tallies.items() if q._replace(table="") == conflict)
            play = merged(tallies[question._replace(purpose="play")], *tables)
            rules = rulesets[number].for_players(question.players)
            styles.append(_Style(question.players, str(question.subject), rules, tally, play))
    return styles


def _measures(style: _Style) -> pd.DataFrame:
    distances = conflict_table(style.play, style.players).distance
    return (
        measures_of_play(style.play, style.players)
        .assign(distance=distances)
        .rename_axis("measure")
    )


def _palace(style: _Style) -> pd.DataFrame:
    means = {name: style.play[name] / style.play["games"] for name in ("arrivals", "cards")}
    return pd.DataFrame(means, index=style.rules.rooms).rename_axis("room")


def _causes(style: _Style) -> pd.DataFrame:
    table = cause_table(style.play, style.rules.colours)
    first, second = zip(*(style.rules.homes[colour] for colour in table.index))
    return table.assign(first_room=first, second_room=second)


def _differences(ours: _Style, theirs: _Style) -> pd.DataFrame:
    """`is_sure` allows for the number of figures that a style has."""
    now, before = _figures(ours, 0.05), _figures(theirs, 0.05)
    strict = difference(*(_figures(style, 0.05 / len(now)) for style in (ours, theirs)))
    is_sure = (strict.low > 0) | (strict.high < 0)
    return difference(now, before).assign(
        value=now.estimate, versus=before.estimate, is_sure=is_sure
    )


def _figures(style: _Style, alpha: float) -> pd.DataFrame:
    """Return all figures of one style, by topic and name."""
    tables = {}
    for topic in TOPICS:
        rates = win_rates(style.fairness, topic, alpha)[INTERVAL]
        tables[topic] = rates.set_axis(place_names(topic, style.rules.colours, rates.index))
    tables["measure"] = measures_of_play(style.play, style.players, alpha)
    return pd.concat(tables, names=["topic", "name"])


def _duels(tallies: Tallies, purpose: str, subject: str) -> list[Row]:
    """Return the win rate of whoever sat alone."""
    return [
        {"players": q.players, subject: q.subject, "table": q.table}
        | shares(tally["wins"])[INTERVAL].iloc[0].to_dict()
        for q, tally in tallies.items()
        if q.purpose == purpose
    ]


def _uninvadable(dominance: Sequence[Row]) -> list[Row]:
    """Return the tables at which every other style, alone, surely wins less than its share."""
    holds: dict[tuple[int, str], bool] = {}
    for row in dominance:
        table = row["players"], row["table"]
        holds[table] = holds.get(table, True) and row["high"] < 1 / row["players"]
    return [{"players": players, "strategy": name} for (players, name), yes in holds.items() if yes]
