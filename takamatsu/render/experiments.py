"""The pages of a tuning and of a rebalancing, as blocks."""

from collections.abc import Iterator, Mapping
from functools import partial

import pandas as pd

from takamatsu.analysis.fairness import ALL_MEASURES
from takamatsu.analysis.intervals import INTERVAL
from takamatsu.render.blocks import Block, Chart, Code, Heading, Table, Text
from takamatsu.render.charts import intervals, rows_height
from takamatsu.render.tournament import HOW_TO_READ, fairness_chart
from takamatsu.render.words import counted, figure, listed, points, share


def irregular_games(games: int, forfeits: int, capped: int) -> Iterator[str]:
    """What a reader must know of the games behind any experiment's figures."""
    total = f"the {counted(games, 'game')}"
    if forfeits:
        yield (
            f"{forfeits:,} of {total} had a forfeit, which counts as a loss. "
            "They and their rotations are left out of the seat and colour figures. To find the "
            "cause, run takamatsu-sim check."
        )
    if capped:
        yield f"The round limit stopped {capped:,} of {total}, and the score then counted."


def tune_conclusion(
    results: pd.DataFrame, best: str, field: list[str], games: int
) -> Iterator[Block]:
    before, after, gain = results[INTERVAL].to_numpy()
    ending = (
        "The gain is real."
        if gain[1] > 0
        else "The gain that the search saw does not survive: keep the old parameters."
    )
    yield Heading("Conclusion")
    yield Text(
        f"On {counted(games, 'fresh game')} against {listed(field)}, the tuned strategy wins "
        f"{share(*after)}, and the one it started from {share(*before)}: a change of "
        f"{points(*gain)} points. {ending}"
    )
    yield Code(best)


def tune_evidence(results: pd.DataFrame, players: int, trials: int, optuna: str) -> Iterator[Block]:
    rows = results.loc[["before", "after"]]
    title, fair = "Win rate on fresh seeds", ("fair", 1 / players)
    draw = partial(intervals, title=title, names=rows.index, figures=rows[INTERVAL], mark=fair)
    yield Chart("tuning", HOW_TO_READ, draw, rows_height(3))
    yield Text(
        f"Optuna {optuna} tried {counted(trials, 'setting')}, which are in trials.csv. Its own win "
        "rates flatter the best of them, so every figure here comes from games it never saw."
    )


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
