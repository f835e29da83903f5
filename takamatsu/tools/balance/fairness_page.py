"""The sections of a balance report on seats and colours: the picture, the causes and the checks."""

from collections.abc import Iterator, Sequence
from functools import partial

from takamatsu.errors import command
from takamatsu.pages.blocks import Block, Chart, Code, Heading, Table, Text
from takamatsu.pages.words import NUMBERS, figure, listed
from takamatsu.rules import Rules
from takamatsu.stats.causes import PARTS
from takamatsu.stats.fairness import MOST_CAPPED, TOPICS
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.bias_chart import bias_chart
from takamatsu.tools.balance.first_screen import players_of, table_of, who
from takamatsu.tools.balance.result import BalanceReport, Finding

_MOST_BIASES = 6


def picture(report: BalanceReport, rules: Rules) -> Iterator[Chart]:
    checks = sorted(
        report.findings, key=lambda f: (f["players"], report.styles.index(f["strategy"]))
    )
    if any(check["rates"] for check in checks):
        reading = (
            "How far each win rate is from an equal share, as the rules stand. The grey band is "
            f"fair, and a pale mark is one that chance could explain. {report.notice}"
        )
        draw = partial(bias_chart, checks=checks, rules=rules, tolerance=report.tolerance)
        height = 1.3 + 0.125 * len(checks) + 0.2 * len({check["players"] for check in checks})
        yield Chart("fairness", reading.strip(), draw, height)


def biases(report: BalanceReport) -> Iterator[Block]:
    if not report.biases:
        return
    yield Heading("What is unfair, and why")
    for bias in report.biases[:_MOST_BIASES]:
        too = "often" if bias["bias"] > 0 else "seldom"
        yield Text(
            f"Among {table_of(bias)}, {who(bias)} wins too {too}: {figure(bias, 'share')}."
            f"{_why(bias['surplus'])}{_elsewhere(bias)}"
        )
    if report.reversals:
        first, parts = report.reversals[0], [_reversal(row) for row in report.reversals[:4]]
        yield Text(
            f"The ranking changes with skill. From {players_of(first['weak'])} to "
            f"{players_of(first['strong'])}, {'; '.join(parts)}."
        )
    if report.remedy:
        yield Code(report.remedy, "The whole ruleset with head starts")
    advice = command("experiment", "rebalance.toml", out="rebalanced")
    text = f"{report.rebalance}\n# Save this as rebalance.toml, then run: {advice}"
    yield Code(text, "A deeper search, which also moves homes")


def _elsewhere(bias: Row) -> str:
    if len(bias["counts"]) == len(bias["styles"]) == 1:
        return ""
    styles = listed([players_of(style) for style in bias["styles"]])
    counts = listed([NUMBERS[players] for players in bias["counts"]], "or")
    return f" That is its worst. It shows among {styles}, at tables of {counts}."


def _why(surplus: Row | None) -> str:
    if not surplus:
        return ""
    sources = {
        "head_start": "from head starts",
        "first_home": f"at its home in {surplus['first_room']}",
        "second_home": f"at its home in {surplus['second_room']}",
        "bonus": "in bonus rooms",
        "stolen": "by stolen points",
    }
    ranked = sorted(
        (part for part in PARTS if round(surplus[part], 1)), key=lambda p: -abs(surplus[p])
    )
    parts = listed([f"{surplus[part]:+.1f} {sources[part]}" for part in ranked])
    return f" Its score is {surplus['score']:+z.1f} against the other colours’: {parts or 'even'}."


def _reversal(row: Row) -> str:
    way = "behind to ahead" if row["rises"] else "ahead to behind"
    return f"{who(row)} goes from {way} with {listed([NUMBERS[n] for n in row['counts']])} players"


def checks(report: BalanceReport) -> Iterator[Block]:
    yield Heading("Every check")
    yield Text(
        "Each figure is the largest bias, in games in 100; where the verdict is undecided, the "
        f"sizes that are still possible. Fair is within {100 * report.tolerance:g}."
    )
    yield table_of_checks(report.findings, report.styles)


def table_of_checks(findings: Sequence[Finding], styles: Sequence[str]) -> Table:
    cells = {(f["players"], f["strategy"], f["topic"]): _in_short(f) for f in findings}
    rows = [
        [f"{players} {style}", *(cells[players, style, topic] for topic in TOPICS)]
        for players in sorted({players for players, _, _ in cells})
        for style in styles
    ]
    return Table(["Players", "Seats", "Colours"], rows, names=3)


def _in_short(finding: Finding) -> str:
    if not finding["rates"]:
        return "all forfeited"
    if finding["capped"] > MOST_CAPPED:
        return f"{finding['capped']:.0%} of games capped"
    if finding["verdict"] == "undecided":
        return f"{100 * finding['least']:.1f} to {100 * finding['most']:.1f}, undecided"
    return f"{100 * finding['size']:.1f}, {finding['verdict']}"


def sources(report: BalanceReport) -> Iterator[Block]:
    players = report.usual_players
    titles = dict(zip(PARTS, ("Head start", "First home", "Second home", "Bonus", "Stolen")))
    yield Heading(f"Where the points come from, with {NUMBERS[players]} players")
    yield Text("Points in a mean game. --csv has every count and style, and whose moves they were.")
    for style in ("greedy", "neural") if report.ladder else report.styles:
        rows = select(report.causes, players=players, strategy=style)
        parts = [part for part in PARTS if any(abs(row[part]) > 1e-9 for row in rows)]
        cells = [
            [row["colour"], *(f"{row[key]:z.1f}" for key in (*parts, "score"))] for row in rows
        ]
        yield Table([style, *(titles[part] for part in parts), "Score"], cells)
