"""The opening of a balance report: whether each player count is fair, and what to change."""

from collections.abc import Iterator, Sequence

from takamatsu.pages.blocks import Block, Heading, Text
from takamatsu.pages.words import NUMBERS, capitalised, counted
from takamatsu.stats.fairness import Size, largest_of
from takamatsu.stats.rows import Row, select
from takamatsu.tools.balance.result import BalanceReport, Headline, Overall
from takamatsu.tools.balance.wording import between, bounded, in_100, subject_of
from takamatsu.tools.experiment.claims import tables_of

_MOST_WARNINGS = 3


def first_screen(report: BalanceReport) -> Iterator[Block]:
    yield Heading("Is the game fair?")
    yield from (Text(text, tag="warning") for text in report.warnings[:_MOST_WARNINGS])
    for count in report.overall:
        opening = capitalised(f"{NUMBERS[count['players']]} players:")
        yield Text(f"{opening} {_answer(report, count)}", tag=count["verdict"])
        yield from _what_to_change(report, count)
    yield Text(_how_sure(report))
    yield from (Text(text, tag="warning") for text in _troubles(report))
    if report.forfeits:
        yield Text(f"{counted(report.forfeits, 'game')} had a forfeit; run takamatsu-sim check.")


def early_verdict(count: Overall) -> str:
    """Return a progress message with the fairness verdict so far for one player count.

    It names any unfair seat or colour, but gives no figure, since more games are still to come.
    """
    opening = f"So far, the verdict for {NUMBERS[count['players']]} players is {count['verdict']}"
    if not (headline := count["headline"]):
        return f"{opening}."
    (worst,) = select(headline["biases"], style=headline["style"])
    how = "too often" if worst["estimate"] > 0 else "too seldom"
    return f"{opening}: {subject_of(headline)} wins {how} among {worst['style']} players."


def _answer(report: BalanceReport, count: Overall) -> str:
    if not count["bias"]:
        finding = select(report.findings, players=count["players"])[0]
        return f"there is no answer. {finding['text']}"
    if count["headline"]:
        return _bias(count["headline"], count)
    if count["verdict"] == "fair":
        return (
            f"no seat or colour is more than {in_100(count['bias']['high'])} wins in 100 from its "
            "share, whichever colours are dealt. Keep your rules."
        )
    return (
        f"too few games to tell. The worst bias is between {in_100(count['bias']['low'])} and "
        f"{in_100(count['bias']['high'])} wins in 100, and up to {in_100(count['tolerance'])} is "
        f"fair. Try --games {count['games_needed']}."
    )


def _bias(headline: Headline, count: Overall) -> str:
    """Return a sentence on how often the unfair seat or colour in `headline` wins.

    It gives a range of win rates if all bots show the bias, and otherwise names the bot that shows
    it most surely.
    """
    fair = 1 / count["players"]
    biases = sorted(headline["biases"], key=lambda bias: bias["estimate"])
    (worst,) = select(biases, style=headline["style"])
    opening = f"{subject_of(headline)} wins"

    def wins(bias: Row, key: str = "estimate") -> float:
        return 100 * (fair + bias[key])

    if headline["is_shared"] and len(biases) > 1:
        span = between(wins(biases[0]), wins(biases[-1]))
        return f"{opening} {span} games in 100 across the styles, not {100 * fair:.0f}."
    if count["verdict"] == "depends":
        other = biases[0] if worst["estimate"] > 0 else biases[-1]
        return (
            f"{opening} {wins(worst):.0f} games in 100 among {worst['style']} players, but "
            f"{wins(other):.0f} among {other['style']} ones; {100 * fair:.0f} is fair."
        )
    doubt = " The other styles have too few games to tell." if len(biases) > 1 else ""
    return (
        f"{opening} {wins(worst):.0f} games in 100 "
        f"({between(wins(worst, 'low'), wins(worst, 'high'))}) among {worst['style']} players, "
        f"not {100 * fair:.0f}.{doubt}"
    )


def _what_to_change(report: BalanceReport, count: Overall) -> Iterator[Text]:
    tried = select(report.remedies, players=count["players"])
    rows = [row for row in tried if row["strategy"] in count["styles"]]
    if not rows:
        return
    before = in_100(max(row["before"] for row in rows))
    if not rows[0]["helps"]:
        yield Text(
            f"No choice of colours and no head start surely lowers the worst bias, of {before}. "
            "Moving homes might.",
            tag="advice",
        )
        return
    after = largest_of([Size(row["estimate"], row["low"], row["high"]) for row in rows])
    standing = ""
    if after.high <= count["tolerance"]:
        standing = ", which is fair"
    elif after.low > count["tolerance"]:
        standing = ", which is not yet fair"
    yield Text(
        f"{rows[0]['changes']} The worst bias falls from {before} to "
        f"{bounded(after._asdict())}{standing}.",
        tag="change",
    )


def _how_sure(report: BalanceReport) -> str:
    band = "a tenth of an equal share"
    if report.tolerance:
        band = f"{100 * report.tolerance:g} in 100"
    saved = ""
    if report.remedy:
        where = f"as {report.remedy_file}" if report.remedy_file else "if you give --out"
        saved = f" The changed rules are saved {where}."
    return (
        f"A bias is in wins in 100, and is fair up to {band}. Bots played {report.games:,} games, "
        f"and luck would give a wrong verdict in under 1 report in 20.{saved}"
    )


def _troubles(report: BalanceReport) -> Iterator[str]:
    """Yield a warning if games are too short, are too long, stall or hit the round limit."""
    if rows := select(report.pace, kind="short"):
        rounds = between(*_ends(rows))
        yield f"The game is very short: it lasts {rounds} rounds with {tables_of(rows)}."
    if rows := select(report.pace, kind="long"):
        minutes = between(*_ends(rows))
        yield f"The game is very long: it takes {minutes} minutes with {tables_of(rows)}."
    if rows := select(report.pace, kind="stalls"):
        judged = {row["players"]: row["styles"] for row in report.overall}
        is_left_out = all(row["style"] not in judged[row["players"]] for row in rows)
        left_out = " The verdicts leave those tables out." if is_left_out else ""
        yield (
            f"Play gets stuck with {tables_of(rows)}: a game has {between(*_ends(rows))} rounds on "
            f"end in which no card is taken.{left_out}"
        )
    if rows := select(report.pace, kind="capped"):
        percent = between(*(100 * end for end in _ends(rows)))
        yield f"With {tables_of(rows)}, {percent}% of games hit the round limit, so get no verdict."


def _ends(rows: Sequence[Row]) -> tuple[float, float]:
    values = [row["value"] for row in rows]
    return min(values), max(values)
