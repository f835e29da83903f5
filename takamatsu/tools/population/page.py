"""The result of `population`, and the text and charts that report it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from takamatsu.pages.blocks import Block, Chart, Heading, Repeat, Table, Text
from takamatsu.pages.charts import GREY, PALETTE, labels
from takamatsu.pages.results import Result
from takamatsu.pages.sections import closing, irregular_games
from takamatsu.pages.words import counted, listed, share
from takamatsu.rules import Rules
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Array
from takamatsu.tools.population.payoffs import Flow

_CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
_PATHS_DRAWN = 40
_SURE = 0.95  # the least confidence of a verdict


@dataclass
class Population(Result):
    """The result of `population`, which `--json` prints.

    The `basin` of a stable mix or cycle is the share of randomly drawn starting mixes that end
    there. Its `confidence` is the share of bootstrap resamples of the deals that find it too.
    """

    strategies: list[str]
    payoffs: list[Row]  # the win rate of one seat of `strategy` at a `table` of seats by name
    alike: list[list[str]]  # Groups that the games cannot tell apart. Each splits its share evenly.
    stable: list[Row]  # each with `shares` by name, `basin` and `confidence`
    cycles: list[Row]  # likewise with mean shares, and the `order` in which strategies take over
    games: int
    forfeits: int
    capped: int
    players: int
    seed: int
    rules: str
    notice: str


def overview(result: Population, flow: Flow | None) -> Iterator[Block]:
    yield Text(
        "Players meet at random tables, and a style spreads when it wins more than its share. "
        f"{counted(result.games, 'game')}, {result.players} players, {result.rules} rules, seed "
        f"{result.seed}. {result.notice}".strip()
    )
    for group in result.alike:
        yield Text(
            f"{listed(group)} cannot be told apart in these games, so they count as one style. "
            "If they differ, more --games will show it.",
            tag="alike",
        )
    for row in result.stable:
        shares = _shares_by_style(result, row)
        mix = f"Everyone plays {next(iter(shares))}"
        if len(shares) > 1:
            mix = f"A mix of {_in_words(shares)}"
        yield _verdict(mix, row, "stable")
    for row in result.cycles:
        order = ", then ".join(dict.fromkeys(_style_of(result, name) for name in row["order"]))
        mean = _in_words(_shares_by_style(result, row))
        cycle = f"No mix settles: {order} take over in turn. Over time that is {mean}"
        yield _verdict(cycle, row, "cycle")
    if flow and not (result.stable or result.cycles):
        yield Text("No mix is stable: the best of these styles do equally well, and may drift.")
    yield from map(Text, irregular_games(result.games, result.forfeits, result.capped))
    if flow and len(result.strategies) == 3:
        reading = "Each corner is one style alone. Populations follow the arrows; a dot is stable."
        yield Chart("flow", reading, partial(_triangle, result, flow.paths), 4.2)
    elif flow:
        reading = "The share of each style as time goes on, from equal shares."
        yield Chart("shares", reading, partial(_over_time, result.strategies, flow), 3.0)


def _style_of(result: Population, name: str) -> str:
    """Return a strategy's name, joined by "or" with those that the games cannot tell from it."""
    return listed(next((group for group in result.alike if name in group), [name]), "or")


def _shares_by_style(result: Population, row: Row) -> dict[str, float]:
    shares = defaultdict[str, float](float)
    for name, part in row["shares"].items():
        if part:
            shares[_style_of(result, name)] += part
    return shares


def _in_words(shares: Mapping[str, float]) -> str:
    return listed([f"{part:.0%} {name}" for name, part in shares.items() if part >= 0.005])


def _verdict(outcome: str, row: Row, tag: str) -> Text:
    text = f"{outcome}. {row['basin']:.0%} of starting mixes end there."
    resamples = f"{row['confidence']:.0%} of resamples of the deals find it too"
    if row["confidence"] >= _SURE:
        return Text(f"{text} {resamples}.", tag=tag)
    return Text(f"{text} Only {resamples}, so it may be luck. Raise --games.", tag="undecided")


def page(result: Population, flow: Flow | None, rules: Rules, repeat: Repeat) -> Iterator[Block]:
    yield from overview(result, flow)
    yield Heading("The win rate of one seat, at each table")
    rows = [
        [
            listed([f"{seats} {name}" for name, seats in row["table"].items() if seats]),
            row["strategy"],
            share(row["win_rate"], row["low"], row["high"]),
        ]
        for row in result.payoffs
    ]
    yield Table(["Table", "Strategy", "Win rate"], rows, names=2)
    yield from closing([rules], repeat)


def _triangle(result: Population, paths: Array, ax: Axes) -> Axes:
    """Draw the paths of a population of three strategies as a ternary plot."""
    ax.fill(*_CORNERS.T, facecolor="none", edgecolor=GREY)
    for path in (paths[:, :_PATHS_DRAWN] @ _CORNERS).swapaxes(0, 1):
        walked = np.append(0, np.hypot(*np.diff(path, axis=0).T).cumsum())
        ax.plot(*path[walked < 1.5].T, color=PALETTE[0], linewidth=0.7, alpha=0.5)
        if walked[-1] > 0.03:
            tail, head = (
                tuple(np.interp(far, walked, axis) for axis in path.T) for far in (0, 0.03)
            )
            ax.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": PALETTE[0]})
    for row in result.stable:
        x, y = np.array([*row["shares"].values()]) @ _CORNERS
        ax.scatter(x, y, s=70, color=PALETTE[1], zorder=3)
    for name, (x, y), side in zip(labels(result.strategies), _CORNERS, ("left", "right", "center")):
        ax.text(x, y + (0.04 if y else -0.07), name, ha=side)
    ax.set(aspect="equal", xlim=(-0.04, 1.04), ylim=(-0.1, 0.96))
    ax.set_axis_off()
    return ax


def _over_time(names: Sequence[str], flow: Flow, ax: Axes) -> Axes:
    path = flow.paths[:, 0]
    times = flow.times
    last_moving = np.flatnonzero(abs(path - path[-1]).max(axis=1) > 0.005).max(initial=0)
    end = min(1.2 * times[last_moving], times[-1])
    shown = slice(np.searchsorted(times, end) + 1)
    ax.stackplot(times[shown], path[shown].T, labels=labels(names, 16), colors=PALETTE)
    ax.set(xlim=(times[0], end), ylim=(0, 1), xticks=[], xlabel="time")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9, reverse=True)
    return ax
