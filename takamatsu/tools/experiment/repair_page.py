"""The page of a rebalancing, as blocks."""

from collections.abc import Iterator, Mapping

import pandas as pd

from takamatsu.pages.blocks import Block, Code, Heading, Table, Text
from takamatsu.pages.sections import fairness_chart
from takamatsu.pages.words import counted, figure, listed
from takamatsu.stats.fairness import ALL_MEASURES


def _by_setting(results: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for setting, rows in results.groupby("setting", sort=False):
        yield setting, rows.set_index(["rules", "measure"], drop=False)


def rebalance_conclusion(
    results: pd.DataFrame, changes: int, ruleset: str, fair: bool, broken: list[str], tried: int
) -> Iterator[Block]:
    (setting, rows), *others = _by_setting(results)
    size, candidates = counted(changes, "change"), counted(tried, "candidate")
    if fair and changes:
        answer = f"With {setting}, {size} made the game fair."
    elif fair:
        answer = f"With {setting}, the game is fair as it is."
    else:
        best = f"This is the best, with {size}" if changes else "The best is to change nothing"
        limits = f", but it is outside the limits of [keep] on {listed(broken)}" if broken else ""
        answer = f"None of the {candidates} is shown to do the job with {setting}. {best}{limits}."
    yield Heading("Conclusion")
    yield Text(
        f"{answer} It is saved as rules.toml, and the figures are from games that the search "
        "never saw."
    )
    yield Code(ruleset)
    yield _before_and_after(rows)
    yield from (_elsewhere(*other, is_repair=fair and changes > 0) for other in others)


def joint_conclusion(
    results: pd.DataFrame, changes: int, ruleset: str, broken: list[str]
) -> Iterator[Block]:
    """What still fails comes first, then what each style gains or pays."""
    biases = results[results.verdict != ""]
    after = biases[biases.rules == "after"].sort_values("estimate", ascending=False)
    failing = [
        f"{row.measure.removesuffix('_bias')}s with {row.setting} ({100 * row.estimate:.1f} points)"
        for row in after[after.verdict == "unfair"].itertuples()
    ]
    failing[4:] = [f"{len(failing) - 4} more"] if len(failing) > 5 else failing[4:]
    undecided = int((after.verdict == "undecided").sum())
    opening = f"Still unfair: {listed(failing)}." if failing else "No check comes out unfair."
    opening += f" {counted(undecided, 'check')} of {len(after)} cannot be told yet." * bool(
        undecided
    )
    opening += f" It is outside the limits of [keep] on {listed(broken)}." * bool(broken)
    worst = (
        100
        * biases.groupby([biases.setting.str.partition(", ")[2], "rules"], sort=False)
        .estimate.max()
        .unstack()
    )
    effects = [f"{style} from {w.before:.1f} to {w.after:.1f}" for style, w in worst.iterrows()]
    losers = [*worst.index[worst.after > worst.before]]
    trade = f" That is a trade-off: {listed(losers)} pays for it." * (0 < len(losers) < len(worst))
    was = biases[biases.rules == "before"].set_index(["setting", "measure"]).high
    worse = [
        f"{row.measure.removesuffix('_bias')}s with {row.setting}"
        for row in after.itertuples()
        if row.estimate > was[row.setting, row.measure]
    ]
    trade += f" It makes {listed(worse)} less fair." * bool(worse)
    yield Heading("Conclusion")
    yield Text(opening)
    yield Text(
        f"The best repair has {counted(changes, 'change')}. In points of win rate, it takes the "
        f"worst bias of {listed(effects)}.{trade} It is saved as rules.toml, and the figures are "
        "from games that the search never saw."
    )
    yield Code(ruleset)
    cells = {
        key: f"{100 * row.estimate:.1f} {row.verdict}"
        for key, row in biases.set_index(["setting", "measure", "rules"]).iterrows()
    }
    columns = [
        (f"{topic}_bias", when) for topic in ("seat", "colour") for when in ("before", "after")
    ]
    rows = [
        [setting, *(cells[setting, *column] for column in columns)]
        for setting in biases.setting.unique()
    ]
    yield Table(["Largest bias", "Seats before", "after", "Colours before", "after"], rows, names=5)


def _elsewhere(setting: str, rows: pd.DataFrame, is_repair: bool) -> Text:
    after = rows[(rows.rules == "after") & (rows.verdict != "")]
    if "unfair" in {*after.verdict}:
        carries = "does not carry over"
    else:
        carries = "carries over" if {*after.verdict} == {"fair"} else "may carry over"
    details = [
        f"{row.measure.removesuffix('_bias')}s are {row.verdict} (largest bias "
        f"{100 * row.estimate:.1f} points, from {100 * rows.estimate['before', row.measure]:.1f})"
        for _, row in after.iterrows()
        if rows.estimate[:, row.measure].notna().all()
    ]
    opening = f"The repair {carries} to" if is_repair else "With"
    return Text(f"{opening} {setting}: {listed(details) or 'forfeits left nothing to compare'}.")


def _before_and_after(rows: pd.DataFrame) -> Table:
    cells = {
        key: f"{figure(row, ALL_MEASURES[row.measure].unit)} {row.verdict}".strip()
        for key, row in rows.iterrows()
    }
    table = [
        [ALL_MEASURES[m].title, cells["before", m], cells["after", m]]
        for m in dict.fromkeys(rows.measure)
    ]
    return Table(["", "Before", "After"], table, names=3)


def rebalance_evidence(
    results: pd.DataFrame, rates: pd.DataFrame, players: int, tolerances: Mapping[str, float]
) -> Iterator[Block]:
    yield Heading("Before and after")
    for topic, rows in rates[rates.setting == results.setting[0]].groupby("topic", sort=False):
        name, title = f"{topic}s", f"Win rate by {topic}"
        yield fairness_chart(name, title, topic, rows, "rules", players, tolerances[topic])
    for setting, rows in list(_by_setting(results))[1:]:
        yield Heading(f"With {setting}", 3)
        yield _before_and_after(rows)
