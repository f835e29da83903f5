"""This module turns the summed results of a balance report's games into the report's tables.

The tables include game lengths, the largest biases, and what each advantage adds to a win rate.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

import pandas as pd

from takamatsu.pages.export import as_json
from takamatsu.pages.rulebook import warning
from takamatsu.rules import Rules, colours_in_play, notice, title
from takamatsu.rules.warnings import likely_mistakes
from takamatsu.stats.colours import PARTS, cause_table
from takamatsu.stats.fairness import MOST_CAPPED
from takamatsu.stats.figures import conflict_table, measures_of_play
from takamatsu.stats.intervals import INTERVAL, shares
from takamatsu.stats.measures import measure_table
from takamatsu.stats.rounds import lead_table, length_table, rounds_within
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance import checks, versus
from takamatsu.tools.balance.brief import claim_cells
from takamatsu.tools.balance.checks import Count, Style, Tallies
from takamatsu.tools.balance.plan import BalanceOptions
from takamatsu.tools.balance.result import BalanceReport
from takamatsu.tools.experiment.claims import Claims, judge_claims

FEWEST_ROUNDS = 6
MOST_MINUTES = 90


def balance_report(
    options: BalanceOptions,
    rulesets: Sequence[Rules],
    tallies: Tallies,
    checked: Sequence[Sequence[Count]],
    claims: Claims,
    command: str,
) -> BalanceReport:
    """Build a `BalanceReport` from the summed results (`tallies`) of its games.

    `checked` has the fairness checks by ruleset and player count. Proposed rule changes and the
    comparison with people's games are added later.
    """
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
        overall=[checks.overall_row(count) for count in counts],
        colour_sets=list(checks.colour_sets(counts)),
        orders=list(checks.orders(counts)),
        findings=checks.findings(counts),
        lengths=list(_lengths(counts, options.seconds_per_move)),
        pace=list(_pace_troubles(counts, options.seconds_per_move)),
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
        warnings=[warning(mistake) for mistake in likely_mistakes(rules)],
    )
    report.claim_cells = claim_cells(claims, counts, options.seconds_per_move)
    report.claims = judge_claims(claims, report.claim_cells)
    report.biases = _largest_biases(report)
    report.effects = _largest_effects(report)
    if len(rulesets) > 1:
        pairs = list(zip(counts, checked[1]))
        report.rules, report.versus = versus.names(rulesets, is_changed=bool(options.set))
        report.versus_findings = checks.findings(checked[1])
        report.versus_overall = [checks.overall_row(count) for count in checked[1]]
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
    """Return a row with the lone player's win rate for each one-against-the-rest match.

    Only the matches of this `purpose`, such as "ladder", are included. `subject` names the column
    that says who the lone player is.
    """
    return [
        {"players": q.players, subject: q.subject, "table": q.table}
        | shares(tally["wins"])[INTERVAL].iloc[0].to_dict()
        for q, tally in tallies.items()
        if q.purpose == purpose
    ]


def _uninvadable(dominance: Sequence[Row]) -> list[Row]:
    """Return a row for each player count and bot that no lone player of another bot beats.

    That is, every other bot surely wins less than an equal share when it has one seat and this bot
    has all the rest. `dominance` holds the win rates of those matches.
    """
    holds: dict[tuple[int, str], bool] = {}
    for row in dominance:
        table = row["players"], row["table"]
        holds[table] = holds.get(table, True) and row["high"] < 1 / row["players"]
    return [{"players": players, "strategy": name} for (players, name), yes in holds.items() if yes]


def _lengths(counts: Sequence[Count], seconds_per_move: float) -> Iterator[Row]:
    """Yield a row for each player count and bot, with its games' length in rounds and minutes."""
    for count in counts:
        minutes_per_round = colours_in_play(count.players) * seconds_per_move / 60
        for style in count.styles:
            yield {
                "players": count.players,
                "style": style.label,
                "rounds": _mean(style, "mean_rounds"),
                "minutes": _minutes(style, seconds_per_move),
                "minutes_p10": minutes_per_round * rounds_within(style.play, 0.1),
                "minutes_p90": minutes_per_round * rounds_within(style.play, 0.9),
            }


def _pace_troubles(counts: Sequence[Count], seconds_per_move: float) -> Iterator[Row]:
    """Yield a row for each problem with the pace of a style's games at a player count.

    The games may hit the round limit, stall with no card taken, or be too short or too long. Length
    is checked only for the styles on which the verdict rests.
    """
    for count in counts:
        for style in count.styles:
            for kind, value in _troubles_of(count, style, seconds_per_move):
                yield {"players": count.players, "style": style.label, "kind": kind, "value": value}


def _troubles_of(count: Count, style: Style, seconds: float) -> Iterator[tuple[str, float]]:
    capped = style.checks.topics["seat"].capped
    if capped > MOST_CAPPED:
        yield "capped", capped
    if style.checks.stalls:
        yield "stalls", _mean(style, "longest_stall")
    if count.is_judge(style):
        if (rounds := _mean(style, "mean_rounds")) < FEWEST_ROUNDS:
            yield "short", rounds
        if (minutes := _minutes(style, seconds)) > MOST_MINUTES:
            yield "long", minutes


def _mean(style: Style, measure: str) -> float:
    return measure_table({measure: style.play[measure]}).estimate.item()


def _minutes(style: Style, seconds_per_move: float) -> float:
    return length_table(style.play, 0.05, seconds_per_move).estimate["minutes"]


def _largest_biases(report: BalanceReport) -> list[Row]:
    """Return a row for each seat or colour that surely wins too often or too seldom, worst first.

    Only a bias beyond the tolerance counts. The row has the figures of its worst case. Its `counts`
    and `styles` say where else the bias shows.
    """
    groups: dict[tuple[str, str, bool], list[Row]] = defaultdict(list)
    for finding in select(report.findings, verdict="unfair"):
        fair = 1 / finding["players"]
        where = {key: dict(finding)[key] for key in _WHERE}
        for rate in finding["rates"]:
            if max(rate["low"] - fair, fair - rate["high"]) > finding["tolerance"]:
                row: Row = where | rate | {"bias": rate["estimate"] - fair}
                groups[finding["topic"], rate["name"], row["bias"] > 0].append(row)
    merged = []
    for rows in groups.values():
        worst = max(rows, key=_size)
        styles = {row["strategy"] for row in rows}
        elsewhere = {
            "counts": sorted({row["players"] for row in rows}),
            "styles": [style for style in report.styles if style in styles],
        }
        notice = {"games_to_notice": games_to_notice(worst["bias"], worst["players"])}
        merged.append(worst | elsewhere | notice | {"surplus": _surplus(worst, report)})
    return sorted(merged, key=_size, reverse=True)


_WHERE = ("topic", "players", "strategy")


def _size(row: Row) -> float:
    return abs(row["bias"])


def games_to_notice(bias: float, players: int) -> int:
    """Return how many games it takes for a bias in win rate to stand out from luck.

    That is when `bias` equals two standard errors of a fair win rate with this many players.
    """
    return math.ceil(4 * (1 / players) * (1 - 1 / players) / bias**2)


def _surplus(bias: Row, report: BalanceReport) -> Row | None:
    """Return how many more points a biased colour scores than the other colours do on average.

    The result has that difference in all and by source, such as each home, and the colour's two
    home rooms. Return None if `bias` is about a seat.
    """
    rows = select(report.causes, players=bias["players"], strategy=bias["strategy"])
    own = select(rows, colour=bias["name"])
    others = [r for r in rows if r["colour"] != bias["name"]]
    if bias["topic"] != "colour" or not own or not others:
        return None
    more = {key: own[0][key] - fmean(row[key] for row in others) for key in ("score", *PARTS)}
    return more | {key: own[0][key] for key in ("first_room", "second_room")}


_PACTS = {"pact_win_rate": "pact", "opposed_pact_win_rate": "resisted pact"}


def _largest_effects(report: BalanceReport) -> list[Row]:
    """Return rows that say how much win rate each advantage is worth, the largest first.

    There is one for each player count and advantage, for the bots whose gain from skill was
    measured. The advantages include greater skill, an alliance of two players (per partner), and
    the largest bias of a seat or a colour.
    """
    rows = [
        {"players": skill["players"], "strategy": skill["strategy"], "effect": name}
        | dict(zip(INTERVAL, figures))
        for skill in select(report.measures, measure="skill_gain")
        for name, *figures in _effects(report, skill["players"], skill["strategy"])
    ]
    return sorted(rows, key=lambda row: -row["estimate"])


def _effects(report: BalanceReport, players: int, style: str) -> Iterator[tuple[object, ...]]:
    for topic in ("seat", "colour"):
        (check,) = select(report.findings, topic=topic, players=players, strategy=style)
        yield topic, check["size"], check["least"], check["most"]
    for row in select(report.measures, players=players, strategy=style):
        if row["measure"] in _PACTS:
            yield _PACTS[row["measure"]], *(row[key] / 2 - 1 / players for key in INTERVAL)
        elif row["measure"].endswith("_gain"):
            yield row["measure"].removesuffix("_gain"), *(row[key] for key in INTERVAL)
