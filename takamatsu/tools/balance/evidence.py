"""From the tallies of a balance study to the tables of its report."""

from collections.abc import Callable, Sequence

import pandas as pd

from takamatsu.pages.export import as_json
from takamatsu.pages.ruleset import warning
from takamatsu.rules import Rules, notice, title
from takamatsu.rules.warnings import slips
from takamatsu.stats.causes import cause_table
from takamatsu.stats.conflict import conflict_table
from takamatsu.stats.figures import measures_of_play
from takamatsu.stats.intervals import INTERVAL, shares
from takamatsu.stats.leads import lead_table
from takamatsu.stats.rows import Row
from takamatsu.tools.balance import checks, highlights, pace, versus
from takamatsu.tools.balance.brief import claim_cells
from takamatsu.tools.balance.counts import Count, Style, Tallies
from takamatsu.tools.balance.plan import BalanceOptions
from takamatsu.tools.balance.result import BalanceReport
from takamatsu.tools.experiment.claims import Claims, judge_claims


def balance_report(
    options: BalanceOptions,
    rulesets: Sequence[Rules],
    tallies: Tallies,
    checked: Sequence[Sequence[Count]],
    claims: Claims,
    command: str,
) -> BalanceReport:
    """Return the report without its remedy. `checked` has the counts of each ruleset."""
    rules = rulesets[0]
    counts = checked[0]

    def rows(table: Callable[[Count, Style], pd.DataFrame]) -> list[Row]:
        return [
            {"players": count.players, "strategy": style.label, **row}
            for count in counts
            for style in count.styles
            for row in table(count, style).reset_index().to_dict("records")
        ]

    dominance = _duels(tallies, "dominance", "strategy")
    report = BalanceReport(
        rules=title(rules),
        notice=notice(rules) or notice(rulesets[-1]),
        seed=options.seed,
        tolerance=options.tolerance,
        seconds_per_move=options.seconds_per_move,
        games=sum(tally["games"] for tally in tallies.values()),
        forfeits=sum(tally["forfeits"] for tally in tallies.values()),
        overall=[checks.overall(count) for count in counts],
        colour_sets=list(checks.colour_sets(counts)),
        orders=list(checks.orders(counts)),
        findings=checks.findings(counts),
        lengths=list(pace.lengths(counts, options.seconds_per_move)),
        pace=list(pace.troubles(counts, options.seconds_per_move)),
        measures=rows(lambda count, style: _measures(count, style, options.seconds_per_move)),
        palace=rows(_palace),
        ladder=_duels(tallies, "ladder", "strategy"),
        search=_duels(tallies, "search", "simulations"),
        dominance=dominance,
        uninvadable=_uninvadable(dominance),
        command=command,
        causes=rows(_causes),
        leads=rows(lambda count, style: lead_table(style.play, count.rules.scoring.target)),
        homes={colour: list(pair) for colour, pair in rules.homes.items()},
        warnings=[warning(slip) for slip in slips(rules)],
    )
    report.claim_cells = claim_cells(claims, counts, options.seconds_per_move)
    report.claims = judge_claims(claims, report.claim_cells)
    report.biases = highlights.biases(report)
    report.effects = highlights.effects(report)
    if len(rulesets) > 1:
        pairs = list(zip(counts, checked[1]))
        report.rules, report.versus = versus.names(rulesets, is_changed=bool(options.set))
        report.versus_findings = checks.findings(checked[1])
        report.versus_overall = [checks.overall(count) for count in checked[1]]
        report.differences = list(versus.differences(pairs, options.seconds_per_move))
        report.comparison = versus.compare(report, rulesets, pairs)
    return BalanceReport(**as_json(vars(report)))


def _measures(count: Count, style: Style, seconds_per_move: float) -> pd.DataFrame:
    table = measures_of_play(style.play, count.players, seconds_per_move=seconds_per_move)
    if not style.checks.topics["set"].biases.empty:
        table.loc["set_bias"] = style.checks.topics["set"].size
    distances = conflict_table(style.play, count.players).distance
    return table.assign(distance=distances).rename_axis("measure")


def _palace(count: Count, style: Style) -> pd.DataFrame:
    means = {name: style.play[name] / style.play["games"] for name in ("arrivals", "cards")}
    return pd.DataFrame(means, index=count.rules.rooms).rename_axis("room")


def _causes(count: Count, style: Style) -> pd.DataFrame:
    table = cause_table(style.play, count.rules.colours)
    first, second = zip(*(count.rules.homes[colour] for colour in table.index))
    return table.assign(first_room=first, second_room=second)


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
