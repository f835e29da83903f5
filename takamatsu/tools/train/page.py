"""The result of `train`, and the text and learning curve that report it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import pandas as pd

from takamatsu.pages.blocks import Block, Chart, Code, Text
from takamatsu.pages.charts import curves
from takamatsu.pages.results import Result
from takamatsu.pages.sections import irregular_games
from takamatsu.pages.words import counted, share
from takamatsu.stats.rows import Interval, Row


@dataclass
class Training(Result):
    """The result of `train`: the new neural net's file, its strength and its learning curve.

    `win_rate` is the net's in one seat, in fresh games against `against` or, after self-play,
    against the net that it began with.
    """

    games: int
    against: str | None  # In self-play None, and the other seats hold the net that it began with.
    win_rate: float
    low: float
    high: float
    before: Interval | None  # with `against`: the win rate of the net that it began with
    improved: bool
    fresh_games: int
    forfeits: int
    capped: int
    began_with: str
    curve_against: str
    curve: list[Row]
    path: str
    chart: str
    players: int
    seed: int
    rules: str
    notice: str


def conclusion(result: Training) -> Iterator[Block]:
    fair = 1 / result.players
    rate = share(result.win_rate, result.low, result.high)
    first = "the untrained net" if result.began_with == "nothing" else result.began_with
    opening = f"In {counted(result.fresh_games, 'fresh game')}, alone at a table of"
    if result.before:
        yield Text(
            f"{opening} {result.against}, the new net wins {rate}, and {first} wins "
            f"{share(**result.before)}. An equal share is {fair:.1%}."
        )
        yield Text(_exploitability(result, fair))
    else:
        yield Text(f"{opening} {first}, the new net wins {rate}. An equal share is {fair:.1%}.")
    if not result.improved:
        yield Text("These games do not show that it got any better. More --games may help.")
    yield from map(Text, irregular_games(result.fresh_games, result.forfeits, result.capped))
    yield Text(
        f"It learned from {counted(result.games, 'game')}, {result.players} players, "
        f"{result.rules} rules, seed {result.seed}. {result.notice}"
    )
    yield Text("To play with it, name this STRATEGY, in quotes:")
    yield Code(f"neural(net={result.path!r})")


def _exploitability(result: Training, fair: float) -> str:
    if result.forfeits:
        return f"Since seats were forfeited, that does not say how exploitable {result.against} is."
    if result.low <= fair:
        return f"So no way to exploit {result.against} was found, though there may be one."
    estimate, low, high = (
        100 * (rate - fair) for rate in (result.win_rate, result.low, result.high)
    )
    return (
        f"So {result.against} is exploitable by at least {estimate:.1f} points ({low:.1f} to "
        f"{high:.1f}). That is a lower bound: a better response may exist."
    )


def learning_curve(result: Training) -> Chart:
    draw = partial(
        curves,
        title=f"Win rate against {result.curve_against}",
        lines={"": pd.DataFrame(result.curve).set_index("games")},
        across="games learned from",
        percent=True,
        to_scale=True,
    )
    return Chart("curve", "Bars are 95% intervals.", draw, 3.2)
