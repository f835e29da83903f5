"""The opening of a balance report, in a publisher's words: what is wrong, and what to change."""

from collections.abc import Iterator

from takamatsu.pages.blocks import Block, Heading, Text
from takamatsu.pages.words import NUMBERS, counted, listed, rough
from takamatsu.stats.fairness import ALL_MEASURES, MOST_CAPPED
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.result import BalanceReport, Comparison

_PLAYERS = {
    "casual": "careless players",
    "greedy": "beginners",
    "heuristic": "careful players",
    "neural": "strong players",
}
_EFFECTS = {
    "seat": "the seat",
    "colour": "the colour",
    "neighbour": "moving just after a weaker player",
    "kingmaker": "a loser's help",
    "pact": "a pact with one other player",
}
_GAMES_IN_AN_EVENING, _EVENINGS_IN_A_YEAR = 4, 50
_MOST_LISTED = 4


def players_of(style: str) -> str:
    return _PLAYERS.get(style, f"{style} players")


def table_of(row: Row) -> str:
    """Return who plays, as in "four beginners"."""
    return f"{NUMBERS[row['players']]} {players_of(row['strategy'])}"


def who(row: Row) -> str:
    return f"the {row['name']} seat" if row["topic"] == "seat" else f"the colour {row['name']}"


def first_screen(report: BalanceReport) -> Iterator[Block]:
    if report.comparison:
        yield from _comparison(report.comparison, str(report.versus))
    yield Heading("Is the game fair?")
    yield from (Text(text, tag="warning") for text in report.warnings[:3])
    yield Text(_answer(report))
    if report.biases:
        yield from _what_to_change(report)
    yield from map(Text, filter(None, [_largest_effects(report), *map(_pace, report.pace)]))
    yield Text(f"The players are bots, and played {report.games:,} games.")
    if report.forfeits:
        yield Text(f"{counted(report.forfeits, 'game')} had a forfeit; run takamatsu-sim check.")


def _answer(report: BalanceReport) -> str:
    if report.biases:
        worst = report.biases[0]
        others = counted(len(report.biases) - 1, "smaller one")
        more = f" That is the largest bias, beside {others}." if report.biases[1:] else ""
        return (
            f"No. At a table of {table_of(worst)}, {who(worst)} wins {100 * worst['estimate']:.0f} "
            f"games in 100, where {100 / worst['players']:.0f} would be fair. "
            f"{_noticing(worst['games_to_notice'])}{more}"
        )
    limit = f"{100 * report.tolerance:g} in 100"
    if not (undecided := select(report.findings, verdict="undecided")):
        return f"Yes. Every seat and colour wins its share of the games, to within {limit}."
    known = [check for check in undecided if check["rates"] and check["capped"] <= MOST_CAPPED]
    if len(known) < len(undecided):
        return f"There is no answer. {next(c for c in undecided if c not in known)['text']}"
    widest = max(known, key=lambda check: check["most"])
    return (
        f"No seat or colour is surely more than {limit} from its share, so keep your rules. The "
        f"largest bias that is still possible is {100 * widest['most']:.1f} games in 100, at a "
        f"table of {table_of(dict(widest))}."
    )


def _noticing(games: int) -> str:
    when = "a group that plays weekly would not notice it in a year"
    if games <= 2 * _GAMES_IN_AN_EVENING:
        when = "a group would notice it in an evening or two"
    elif games <= _GAMES_IN_AN_EVENING * _EVENINGS_IN_A_YEAR:
        when = f"a group would notice it in about {games / _GAMES_IN_AN_EVENING:.0f} evenings"
    return f"That takes about {float(f'{games:.2g}'):,.0f} games to show, so {when}."


def _what_to_change(report: BalanceReport) -> Iterator[Block]:
    if not report.remedy:
        yield Text(
            "Keep your rules for now: none of the head starts that we tried clearly helped. Moving "
            "the colours’ homes might, and the page has a longer search for that.",
            tag="advice",
        )
        return
    yield from (Text(sentence, tag="change") for sentence in report.remedy_changes)
    helped = select(report.remedies, helps=True)
    left = [
        max(select(helped, strategy=style), key=lambda row: row["estimate"])
        for style in dict.fromkeys(row["strategy"] for row in helped)
    ]
    figures = [
        f"{100 * row['estimate']:.1f} ({100 * row['low']:.1f} to {100 * row['high']:.1f}) for "
        f"{table_of(row)}"
        for row in left
    ]
    unhelped = {n for bias in report.biases for n in bias["counts"]} - {
        r["players"] for r in helped
    }
    counts = listed([NUMBERS[players] for players in sorted(unhelped)], "or")
    rest = (
        f" With {counts} players, keep your rules: no head start surely helps." if unhelped else ""
    )
    saved = f"saved as {report.remedy_file}" if report.remedy_file else "saved if you give --out"
    yield Text(
        "These head starts are points on the score track, and add up. With them, the worst bias "
        f"in games in 100 is {listed(figures)}.{rest} The whole ruleset is {saved}."
    )


def _largest_effects(report: BalanceReport) -> str:
    effects = select(report.effects, players=report.usual_players)
    largest: dict[str, Row] = {}
    for row in effects:
        if row["effect"] != "skill" and row["low"] > 0:
            largest.setdefault(row["effect"], row)
    parts = [
        f"{_EFFECTS[effect]} is worth {100 * row['estimate']:.0f} wins in 100 among "
        f"{players_of(row['strategy'])}"
        for effect, row in list(largest.items())[:2]
    ]
    opening = f"Apart from skill, this counts most with {NUMBERS[report.usual_players]} players:"
    return f"{opening} {', and '.join(parts)}." if parts else ""


def _pace(row: Row) -> str:
    value = row["estimate"]
    return {
        "mean_rounds": f"The game can run very long: {value:.0f} rounds with {table_of(row)}.",
        "longest_stall": (
            f"Play gets stuck, as when nobody wants the next card: with {table_of(row)}, a game "
            f"has {value:.0f} rounds on end in which no card is taken."
        ),
        "capped_rate": f"With {table_of(row)}, {value:.0%} of games hit the round limit.",
    }[row["measure"]]


def _comparison(found: Comparison, versus: str) -> Iterator[Block]:
    yield Heading(f"Is it fairer than {versus}?")
    if found["answer"] == "same":
        yield Text("The rules are the same.")
        return
    yield from (Text(text, tag="changed") for text in _some(found["changes"], "change"))
    if found["answer"] == "no verdict":
        yield Text("There is no answer: under one of the two, too many games hit the round limit.")
        return
    answer = {"fairer": "Yes.", "less fair": "No.", "partly": "Partly."}
    yield Text(
        f"{answer.get(found['answer'], 'No difference in fairness shows in these games.')} The "
        f"worst bias goes from {100 * found['versus_worst_bias']:.1f} to "
        f"{100 * found['worst_bias']:.1f} games in 100."
    )
    for tag, side in (("better", True), ("worse", False), ("also", None)):
        checks = [_check(row) for row in select(found["checks"], is_better=side)]
        measures = [_measure(row) for row in select(found["measures"], is_better=side)]
        if checks or measures:
            yield Text(" ".join([*_some(checks, "check"), *measures]), tag=tag)


def _some(sentences: list[str], noun: str) -> list[str]:
    more = len(sentences) - _MOST_LISTED
    if more < 2:
        return sentences
    return [*sentences[:_MOST_LISTED], f"There are {more} more {noun}s further down."]


def _check(row: Row) -> str:
    change = f"{100 * row['versus']:.1f} → {100 * row['value']:.1f}"
    return f"{row['topic'].title()} bias for {table_of(row)}: {change}."


def _measure(row: Row) -> str:
    title, unit = ALL_MEASURES[row["name"]]
    change = f"{rough(row['versus'], unit)} → {rough(row['value'], unit)}"
    return f"{title}, for {table_of(row)}: {change}."
