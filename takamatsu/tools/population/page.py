"""The page of a population, as blocks."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from takamatsu.pages.blocks import Block, Chart, Heading, Repeat, Table, Text
from takamatsu.pages.charts import GREY, PALETTE, labels
from takamatsu.pages.sections import closing, irregular_games
from takamatsu.pages.words import counted, listed, share
from takamatsu.rules import Rules
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Array
from takamatsu.tools.population.result import Population

_CORNERS = np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]])
_PATHS_DRAWN = 40


def overview(result: Population, paths: Array) -> Iterator[Block]:
    yield Text(
        "Players meet at random tables, and a style spreads when it wins more than its share. "
        f"{counted(result.games, 'game')}, {result.players} players, {result.rules} rules, seed "
        f"{result.seed}. {result.notice}".strip()
    )
    for row in result.stable:
        present = [name for name, part in row["shares"].items() if part]
        mix = f"Everyone plays {present[0]}" if len(present) == 1 else f"A mix of {_mix(row)}"
        yield Text(f"{mix}. {_how_sure(row)}", tag="stable")
    for row in result.cycles:
        order = ", then ".join(row["order"])
        yield Text(
            f"No mix settles: {order} take over in turn. Over time that is {_mix(row)}. "
            f"{_how_sure(row)}",
            tag="cycle",
        )
    if not (result.stable or result.cycles):
        yield Text("No mix is stable: the best of these styles do equally well, and may drift.")
    yield from map(Text, irregular_games(result.games, result.forfeits, result.capped))
    if len(result.strategies) == 3:
        reading = "Each corner is one style alone. Populations follow the arrows; a dot is stable."
        yield Chart("flow", reading, partial(_triangle, result, paths), 4.2)
    else:
        reading = "The share of each style as time goes on, from equal shares."
        yield Chart("shares", reading, partial(_over_time, result.strategies, paths[:, 0]), 3.0)


def _mix(row: Row) -> str:
    return listed([f"{part:.0%} {name}" for name, part in row["shares"].items() if part >= 0.005])


def _how_sure(row: Row) -> str:
    sure = "One deal cannot say how sure that is"
    if row["confidence"] is not None:
        sure = f"{row['confidence']:.0%} of resamples of the deals find it too"
    return f"{row['basin']:.0%} of starting mixes end there. {sure}."


def page(result: Population, paths: Array, rules: Rules, repeat: Repeat) -> Iterator[Block]:
    yield from overview(result, paths)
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


def _over_time(names: Sequence[str], path: Array, ax: Axes) -> Axes:
    moving = np.flatnonzero(abs(path - path[-1]).max(axis=1) > 0.005)
    shown = path[: int(1.2 * moving.max(initial=0)) + 5]
    ax.stackplot(range(len(shown)), shown.T, labels=labels(names, 16), colors=PALETTE)
    ax.set(xlim=(0, len(shown) - 1), ylim=(0, 1), xticks=[], xlabel="time")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="center left", bbox_to_anchor=(1, 0.5), frameon=False, fontsize=9, reverse=True)
    return ax
