"""From the tallies of a balance study to its report."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from takamatsu.pages.export import as_json
from takamatsu.pages.ruleset import warning
from takamatsu.pages.words import place_names
from takamatsu.rules import Rules, notice, title
from takamatsu.rules.warnings import slips
from takamatsu.stats.causes import cause_table
from takamatsu.stats.fairness import TOPICS
from takamatsu.stats.intervals import INTERVAL, difference, shares
from takamatsu.stats.measures import measure_table
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Tally
from takamatsu.tools.balance.checks import SelfPlay, find
from takamatsu.tools.balance.plan import BalanceOptions, Question
from takamatsu.tools.balance.result import BalanceReport, Finding

Tallies = Mapping[Question, Tally]


def balance_report(
    options: BalanceOptions, rulesets: Sequence[Rules], tallies: Tallies, looks: int, command: str
) -> BalanceReport:
    rules = rulesets[0]
    asked = [q for q in tallies if q.purpose == "fairness" and q.ruleset == 0]

    def findings(number: int) -> list[Finding]:
        questions = (question._replace(ruleset=number) for question in asked)
        cells = [SelfPlay(q.players, str(q.subject), tallies[q]) for q in questions]
        return find(cells, rulesets[number], options.tolerance, looks)

    def for_each_style(
        rows: Callable[[Tallies, Question, Sequence[Rules]], list[Row]],
    ) -> list[Row]:
        return [
            {"players": question.players, "strategy": question.subject, **row}
            for question in asked
            for row in rows(tallies, question, rulesets)
        ]

    dominance = _duels(tallies, "dominance", "strategy")
    report = BalanceReport(
        rules=title(rules),
        versus=title(rulesets[1]) if rulesets[1:] else None,
        notice=notice(rules) or notice(rulesets[-1]),
        seed=options.seed,
        tolerance=options.tolerance,
        games=sum(tally["games"] for tally in tallies.values()),
        forfeits=sum(tally["forfeits"] for tally in tallies.values()),
        findings=findings(0),
        versus_findings=findings(1) if rulesets[1:] else [],
        measures=for_each_style(_measures),
        palace=for_each_style(_palace),
        differences=for_each_style(_differences) if rulesets[1:] else [],
        ladder=_duels(tallies, "ladder", "strategy"),
        search=_duels(tallies, "search", "simulations"),
        dominance=dominance,
        uninvadable=_uninvadable(dominance),
        command=command,
        causes=for_each_style(_causes),
        homes={colour: list(pair) for colour, pair in rules.homes.items()},
        warnings=[warning(slip) for slip in slips(rules)],
    )
    return BalanceReport(**as_json(vars(report)))


def _measures(tallies: Tallies, question: Question, rulesets: Sequence[Rules]) -> list[Row]:
    table = measure_table(tallies[question._replace(purpose="play")])[INTERVAL]
    return _records(table.rename_axis("measure"))


def _palace(tallies: Tallies, question: Question, rulesets: Sequence[Rules]) -> list[Row]:
    tally = tallies[question._replace(purpose="play")]
    means = {name: tally[name] / tally["games"] for name in ("arrivals", "cards")}
    return _records(pd.DataFrame(means, index=rulesets[0].rooms).rename_axis("room"))


def _causes(tallies: Tallies, question: Question, rulesets: Sequence[Rules]) -> list[Row]:
    table = cause_table(tallies[question._replace(purpose="play")], rulesets[0].colours)
    return _records(table)


def _differences(tallies: Tallies, question: Question, rulesets: Sequence[Rules]) -> list[Row]:
    ours, theirs = (
        _figures(tallies, question._replace(ruleset=number), rules)
        for number, rules in enumerate(rulesets)
    )
    return _records(difference(ours, theirs).assign(value=ours.estimate, versus=theirs.estimate))


def _figures(tallies: Tallies, question: Question, rules: Rules) -> pd.DataFrame:
    """All figures of one style under one ruleset, by topic and name."""
    tables = {}
    for topic in TOPICS:
        rates = shares(tallies[question][f"{topic} wins"])
        tables[topic] = rates.set_axis(place_names(topic, rules.colours, rates.index))
    tables["measure"] = measure_table(tallies[question._replace(purpose="play")])
    return pd.concat(tables, names=["topic", "name"])[INTERVAL]


def _duels(tallies: Tallies, purpose: str, subject: str) -> list[Row]:
    """The win rate of whoever sat alone."""
    return [
        {
            "players": q.players,
            subject: q.subject,
            "table": q.table,
            **shares(t["wins"])[INTERVAL].iloc[0],
        }
        for q, t in tallies.items()
        if q.purpose == purpose
    ]


def _records(table: pd.DataFrame) -> list[Row]:
    return list(table.reset_index().to_dict("records"))


def _uninvadable(dominance: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """The tables at which every other style, alone, surely wins less than its share."""
    holds: dict[tuple[int, str], bool] = {}
    for row in dominance:
        table = row["players"], row["table"]
        holds[table] = holds.get(table, True) and row["high"] < 1 / row["players"]
    return [{"players": players, "strategy": name} for (players, name), yes in holds.items() if yes]
