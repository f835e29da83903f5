"""The opening of a balance report: what is wrong, why, and what to change."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

import tomlkit

from takamatsu.errors import command
from takamatsu.pages.blocks import Block, Chart, Code, Heading, Table, Text
from takamatsu.pages.words import counted, figure, listed, ordinal
from takamatsu.rules import Rules, as_toml
from takamatsu.stats.fairness import MOST_CAPPED
from takamatsu.stats.rows import Row
from takamatsu.tools.balance.findings import NUMBERS, select, styles_of, verdict_counts
from takamatsu.tools.balance.result import BalanceReport, Finding

_MOST_FINDINGS = 5
_LONG = 40  # rounds: about twice the standard game
_STALL = 8  # rounds
_NOTABLY_SHARED = 0.03  # of a colour's moves, more or fewer than the others'


class _Off(NamedTuple):
    """A seat or colour that is surely outside the band, in one check."""

    finding: Finding
    rate: Row

    @property
    def size(self) -> float:
        return float(self.rate["estimate"] - 1 / self.finding["players"])


def first_screen(report: BalanceReport, rules: Rules | None = None) -> Iterator[Block]:
    """With `rules`, it has the picture."""
    findings = report.findings  # the unfair first, and the fair last
    answer = {"unfair": "No.", "undecided": "The games cannot tell yet.", "fair": "Yes."}
    yield Heading("Is the game fair?")
    yield Text(
        f"{answer[findings[0]['verdict']]} The {len(findings)} checks of seats and colours came "
        f"out {verdict_counts(findings)}. Fair means that every win rate is within "
        f"{100 * report.tolerance:g} in 100 of an equal share. {report.notice}".strip()
    )
    if report.versus_findings:
        yield Text(_against_the_other(report))
    yield from (Text(text, tag="warning") for text in report.warnings[:3])
    merged = _merged(report)
    for offs in merged[:_MOST_FINDINGS]:
        yield Text(f"{_claim(offs, report)} {_why(offs[0], report)}".strip(), tag="unfair")
    if not merged:
        yield Text(findings[0]["text"], tag=findings[0]["verdict"])
    yield from map(Text, filter(None, [_with_skill(report), *_pace(report), _net(report)]))
    if report.forfeits:
        yield Text(f"{counted(report.forfeits, 'game')} had a forfeit; run takamatsu-sim check.")
    if rules and any(finding["rates"] for finding in findings):
        yield _picture(report, rules)
    yield from _remedies(report)


def _against_the_other(report: BalanceReport) -> str:
    """A check is surely fairer if the most that its bias can be is below the other's least."""
    others, where = report.versus_findings, itemgetter("players", "strategy", "topic")
    ranges = {where(other): _bias_range(other) for other in others}
    pairs = [(_bias_range(finding), ranges[where(finding)]) for finding in report.findings]
    fairer = sum(most < least for (_, most), (least, _) in pairs)
    worse = sum(most < least for (least, _), (_, most) in pairs)
    answer = "The games cannot tell yet; more --games would."
    if fairer or worse:
        opening = "Partly." if fairer and worse else "Yes." if fairer else "No."
        answer = f"{opening} Of the checks, {fairer} surely got fairer, and {worse} less fair."
    ours, theirs = (100 * max(f["size"] for f in some) for some in (report.findings, others))
    return (
        f"Is it fairer than {report.versus}? {answer} There they came out "
        f"{verdict_counts(others)}. The largest bias found is {theirs:.1f} points there, and "
        f"{ours:.1f} here."
    )


def _bias_range(finding: Finding) -> tuple[float, float]:
    """Return the least and the most that a check's largest bias can be, by its intervals."""
    fair = 1 / finding["players"]
    ends = [(rate["low"] - fair, rate["high"] - fair) for rate in finding["rates"]] or [(-1, 1)]
    return max(max(low, -high, 0) for low, high in ends), max(max(-low, high) for low, high in ends)


def _merged(report: BalanceReport) -> list[list[_Off]]:
    """Gather what is off by seat or colour and direction. The worst come first."""
    groups = defaultdict(list)
    for finding in select(report.findings, verdict="unfair"):
        for rate in finding["rates"]:
            off = _Off(finding, rate)
            is_sure = not rate["low"] <= 1 / finding["players"] <= rate["high"]
            if is_sure and abs(off.size) > report.tolerance:
                groups[finding["topic"], rate["name"], off.size > 0].append(off)
    ranked = [sorted(offs, key=lambda off: -abs(off.size)) for offs in groups.values()]
    return sorted(ranked, key=lambda offs: -abs(offs[0].size))


def _claim(offs: Sequence[_Off], report: BalanceReport) -> str:
    finding, rate = offs[0]
    who = f"The {rate['name']} seat" if finding["topic"] == "seat" else rate["name"]
    counts = listed(sorted({str(off.finding["players"]) for off in offs}))
    seen, styles = {off.finding["strategy"] for off in offs}, styles_of(report)
    play = (
        "every style of"
        if 1 < len(seen) == len(styles)
        else listed([s for s in styles if s in seen])
    )
    return (
        f"{who} wins too {'often' if offs[0].size > 0 else 'seldom'}, with {counts} players under "
        f"{play} play. Among {NUMBERS[finding['players']]} {finding['strategy']} players it wins "
        f"{figure(rate, 'share')}, where {1 / finding['players']:.1%} is fair."
    )


def _why(off: _Off, report: BalanceReport) -> str:
    name, finding = off.rate["name"], off.finding
    rows = select(report.causes, players=finding["players"], strategy=finding["strategy"])
    own, others = select(rows, colour=name), [row for row in rows if row["colour"] != name]
    if finding["topic"] != "colour" or not own or not others:
        return ""
    keys = "first_home", "second_home", "own_moves", "others_moves", "shared"
    more = {key: own[0][key] - fmean(row[key] for row in others) for key in keys}
    total = more["first_home"] + more["second_home"]
    if total * off.size <= 0:
        return ""
    homes = zip(("first_home", "second_home"), report.homes[name])
    by_home = [(more[key], f"at its home in {home}") for key, home in homes]
    by_mover = [
        (more["own_moves"], "by its own moves"),
        (more["others_moves"], "by opponents’ moves"),
    ]

    def split(parts: list[tuple[float, str]]) -> str:
        ranked = sorted(parts, key=lambda part: -part[0] * total)
        return " and ".join(f"{points:+z.1f} {source}" for points, source in ranked)

    sharing = (
        f" It takes another colour along in {own[0]['shared']:.0%} of its moves, and the others in "
        f"{own[0]['shared'] - more['shared']:.0%}."
    )
    return (
        f"Its score in a game is {total:+.1f} against the other colours’: {split(by_home)}; or "
        f"{split(by_mover)}.{sharing * (abs(more['shared']) >= _NOTABLY_SHARED)}"
    )


def _with_skill(report: BalanceReport) -> str:
    """Name the seats and colours that are surely ahead under one style and behind under another."""
    flips: dict[tuple[str, str, str], set[int]] = defaultdict(set)
    *weaker, strong = [s for s in styles_of(report) if not (report.ladder and s == "casual")]
    for finding in select(report.findings, strategy=strong):
        fair, where = (
            1 / finding["players"],
            {key: dict(finding)[key] for key in ("topic", "players")},
        )
        for other in select(report.findings, strategy=weaker[0], **where) if weaker else ():
            for late, early in zip(finding["rates"], other["rates"]):
                who = f"the {late['name']} seat" if finding["topic"] == "seat" else late["name"]
                if early["high"] < fair < late["low"]:
                    flips[who, "behind", "ahead"].add(finding["players"])
                elif late["high"] < fair < early["low"]:
                    flips[who, "ahead", "behind"].add(finding["players"])
    if not flips:
        return (
            f"No seat or colour surely changes sides from {weaker[0]} to {strong} play."
            if weaker
            else ""
        )
    parts = [
        f"{who} goes from {before} to {after} with {listed([*map(str, sorted(counts))])} players"
        for (who, before, after), counts in sorted(flips.items(), key=lambda f: -len(f[1]))[:4]
    ]
    return f"The ranking changes with skill. From {weaker[0]} to {strong} play, {'; '.join(parts)}."


def _pace(report: BalanceReport) -> Iterator[str]:
    def worst(rows: Sequence[Row], key: str) -> tuple[float, str]:
        row = max(rows, key=lambda row: row[key])
        return row[key], f"{NUMBERS[row['players']]} {row['strategy']} players"

    rounds, who = worst(select(report.measures, measure="mean_rounds"), "estimate")
    if rounds > _LONG:
        yield f"The game can run very long: {rounds:.0f} rounds on average with {who}."
    rounds, who = worst(select(report.measures, measure="longest_stall"), "estimate")
    if rounds > _STALL:
        yield (
            f"Play stalls, as it does behind a bad card: with {who}, a game has {rounds:.0f} "
            "rounds on end in which no card is taken."
        )
    capped, who = worst([dict(finding) for finding in report.findings], "capped")
    if capped > MOST_CAPPED:
        yield f"With {who}, {capped:.0%} of games hit the round limit, and so give no verdict."


def _net(report: BalanceReport) -> str:
    return (report.net_knows_rules is False) * (
        "The net of the learned style was not trained on these rules, so it plays below its best. "
        "takamatsu-sim train adapts it."
    )


def _remedies(report: BalanceReport) -> Iterator[Block]:
    if not report.rebalance:
        return
    yield Heading("What to change")
    rows, helpful = [], dict[str, Row]()
    for players in dict.fromkeys(row["players"] for row in report.remedies):
        first, *_ = effects = select(report.remedies, players=players)
        if not first["scoring"]:
            rows.append([str(players), "none found", ""])
            continue
        effect = "; ".join(
            f"{r['strategy']} {100 * r['before']:.1f} → {100 * r['estimate']:.1f}" for r in effects
        )
        doubt = "" if first["helps"] else " (not confirmed)"
        rows.append([str(players), _in_words(first["scoring"]), effect + doubt])
        helpful |= {} if doubt else {str(players): {"scoring": _compact(first["scoring"])}}
    header = ["Players", "Head starts in score", "Worst bias in win rate, on fresh games"]
    yield Table(header, rows, names=3)
    if len(helpful) < len(rows):
        yield Text("Where none is confirmed, head starts may still help: few games hide a gain.")
    if helpful:
        yield Code(as_toml({"with": helpful}), "These as lines for the ruleset")
    advice = command("experiment", "rebalance.toml", out="rebalanced")
    text = f"{report.rebalance}\n# Save this as rebalance.toml, then run: {advice}"
    yield Code(text, "A deeper search, which also moves homes")


def _compact(scoring: Row) -> Row:
    (inline := tomlkit.inline_table()).update(scoring.get("head_start", {}))
    return scoring | ({"head_start": inline} if inline else {})


def _in_words(scoring: Row) -> str:
    colours = [f"{colour} {points}" for colour, points in scoring.get("head_start", {}).items()]
    seats = [
        f"{ordinal(n)} to move {points}"
        for n, points in enumerate(scoring.get("start", ()))
        if points
    ]
    return ", ".join(colours + seats)


def _picture(report: BalanceReport, rules: Rules) -> Chart:
    from takamatsu.tools.balance.bias_chart import bias_chart

    checks = sorted(
        report.findings, key=lambda f: (f["players"], styles_of(report).index(f["strategy"]))
    )
    reading = (
        "How far each win rate is from an equal share, as the rules stand. The grey band is fair, "
        "and a pale mark is one that chance could explain."
    )
    draw = partial(bias_chart, checks=checks, rules=rules, tolerance=report.tolerance)
    return Chart(
        "fairness",
        reading,
        draw,
        1.3 + 0.125 * len(checks) + 0.2 * len({f["players"] for f in checks}),
    )
