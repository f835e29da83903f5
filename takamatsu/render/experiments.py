"""The pages of the three kinds of experiment, as blocks."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial

import pandas as pd

from takamatsu.analysis.fairness import ALL_MEASURES
from takamatsu.analysis.sums import INTERVAL
from takamatsu.render.blocks import Block, Chart, Code, Heading, Table, Text
from takamatsu.render.charts import curves, intervals, rows_height
from takamatsu.render.tournament import HOW_TO_READ, fairness_chart
from takamatsu.render.words import counted, figure, listed, points, share

_MOST_LINES, _MOST_DOTS, _MOST_ROWS, _MOST_EXCEPTIONS = 7, 80, 300, 6


def _figure(row: pd.Series) -> str:
    return figure(row, ALL_MEASURES[row.measure][1])


def _where(row: pd.Series, keys: Sequence[str]) -> str:
    return ", ".join(
        str(row[k]) if k in ("variant", "strategies") else f"{k} = {row[k]}" for k in keys
    )


def sweep_conclusion(
    results: pd.DataFrame, claims: pd.DataFrame, keys: list[str]
) -> Iterator[Block]:
    yield Heading("Conclusion")
    for claim, rows in claims.groupby("claim", sort=False):
        text, verdicts = (
            f"{claim}. It holds in {(rows.verdict == 'holds').sum()} of {len(rows)} cells.",
            {*rows.verdict},
        )
        for verdict, words in (
            ("fails", "It fails with"),
            ("undecided", "The games cannot tell with"),
        ):
            places = [_where(row, keys) for _, row in rows[rows.verdict == verdict].iterrows()]
            more = f"; and {len(places) - _MOST_EXCEPTIONS} more" * (len(places) > _MOST_EXCEPTIONS)
            text += f" {words}: {'; '.join(places[:_MOST_EXCEPTIONS])}{more}." * bool(places)
        yield Text(
            text,
            tag="depends"
            if "fails" in verdicts
            else "likely"
            if "undecided" in verdicts
            else "holds",
        )
    for measure, rows in results.groupby("measure", sort=False):
        least, most = rows.loc[rows.estimate.idxmin()], rows.loc[rows.estimate.idxmax()]
        doubt = " That difference could be chance." * bool(len(rows) > 1 and least.high >= most.low)
        yield Text(
            f"{ALL_MEASURES[measure][0]}: from {_figure(least)} with {_where(least, keys)}, to "
            f"{_figure(most)} with {_where(most, keys)}.{doubt}"
        )


def sweep_evidence(results: pd.DataFrame, keys: list[str]) -> Iterator[Block]:
    numeric = [key for key in keys if pd.api.types.is_numeric_dtype(results[key])]
    for measure, rows in results.groupby("measure", sort=False):
        title, is_share = ALL_MEASURES[measure]
        yield Heading(title)
        others = [key for key in keys if key not in numeric[:1]]
        lines = dict(
            list(rows.groupby([_where(row, others) for _, row in rows.iterrows()], sort=False))
        )
        if numeric and len(lines) <= _MOST_LINES:
            lines = {
                ", ".join(map(str, line[others].iloc[0])): line.set_index(numeric[0])
                for line in lines.values()
            }
            draw = partial(curves, title=title, lines=lines, across=numeric[0], percent=is_share)
            reading = f"Each line is one value of {listed(others)}. " * bool(others)
            yield Chart(measure, f"{reading}Bars are 95% intervals.", draw, 3.2)
        elif len(rows) <= _MOST_DOTS:
            rows = rows.sort_values(keys[1:], kind="stable")
            groups = [_where(row, keys[1:]) for _, row in rows.iterrows()] if keys[1:] else None
            draw = partial(
                intervals, title=title, names=rows[keys[0]], figures=rows[INTERVAL], groups=groups,
                mark=("none", 0) if measure == "first_player_advantage" else None,
                form="{:.1%}" if is_share else "{:.1f}",
            )  # fmt: skip
            yield Chart(measure, HOW_TO_READ, draw, rows_height(len(rows) + len({*(groups or ())})))
        if len(rows) <= _MOST_ROWS:
            cells = [[*map(str, row[keys]), _figure(row)] for _, row in rows.iterrows()]
            yield Table([*keys, measure], cells, names=len(keys))
        else:
            yield Text(f"All {len(rows):,} cells are in results.csv.")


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


def tune_evidence(results: pd.DataFrame, players: int, trials: int) -> Iterator[Block]:
    rows = results.loc[["before", "after"]]
    draw = partial(
        intervals,
        title="Win rate on fresh seeds",
        names=rows.index,
        figures=rows[INTERVAL],
        mark=("fair", 1 / players),
    )
    yield Chart("tuning", HOW_TO_READ, draw, rows_height(3))
    yield Text(
        f"The search tried {counted(trials, 'setting')}, which "
        f"are in trials.csv. Its own win rates "
        "flatter the best of them, so every figure on this page comes from games it never saw."
    )


def _by_setting(results: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for setting, rows in results.groupby("setting", sort=False):
        yield setting, rows.set_index(["rules", "measure"], drop=False)


def rebalance_conclusion(
    results: pd.DataFrame, changes: int, ruleset: str, fair: bool, kept: bool, tried: int
) -> Iterator[Block]:
    (setting, rows), *others = _by_setting(results)
    if fair:
        answer = (
            f"With {setting}, {counted(changes, 'change')} made the game fair."
            if changes
            else f"With {setting}, the game is fair as it is."
        )
    else:
        reason = (
            "is shown to be fair on fresh seeds" if kept else "is fair within the limits of [keep]"
        )
        answer = (
            f"None of the {counted(tried, 'candidate')} {reason} with {setting}. This "
            f"is the best, with {counted(changes, 'change')}."
        )
    yield Heading("Conclusion")
    yield Text(
        f"{answer} It is saved as rules.toml, and the figures are "
        f"from games that the search never saw."
    )
    yield Code(ruleset)
    yield _before_and_after(rows)
    for name, other in others:
        after = other[(other.rules == "after") & (other.verdict != "")]
        verdicts = {*after.verdict}
        carries = (
            "does not carry over"
            if "unfair" in verdicts
            else "may carry over"
            if verdicts != {"fair"}
            else "carries over"
        )
        details = [
            f"{row.measure.removesuffix('_bias')}s are {row.verdict} (largest bias "
            f"{100 * row.estimate:.1f} points, from "
            f"{100 * other.estimate['before', row.measure]:.1f})"
            for _, row in after.iterrows()
        ]
        yield Text(f"The repair {carries} to {name}: {listed(details)}.")


def _before_and_after(rows: pd.DataFrame) -> Table:
    cells = {key: f"{_figure(row)} {row.verdict}".strip() for key, row in rows.iterrows()}
    table = [
        [ALL_MEASURES[m][0], cells.get(("before", m), "-"), cells.get(("after", m), "-")]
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
