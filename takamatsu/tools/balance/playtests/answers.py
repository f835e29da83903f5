"""The three questions of playtests: who plays like us, was it luck, and how long is a move?"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from takamatsu.pages.export import as_json
from takamatsu.pages.words import ordinal
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules
from takamatsu.stats import likeness, luck
from takamatsu.stats.intervals import means
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import sums
from takamatsu.tools.balance.playtests.bots import MEASURES, measures_of, play_like, table_of
from takamatsu.tools.balance.playtests.games import Playtests
from takamatsu.tools.balance.playtests.result import Luck, PlaytestReport, Style
from takamatsu.tools.balance.playtests.sheet import Playtest
from takamatsu.tools.balance.result import BalanceReport
from takamatsu.tools.experiment.lab import Lab

_QUANTILES = {"p10": 0.1, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p90": 0.9}
_SURE = 2.5  # standard errors
_PERSON = "you"  # as `play` names that seat in a record


def add_playtests(
    report: BalanceReport, lab: Lab, rules: Rules, styles: Sequence[Entrant], playtests: Playtests
) -> None:
    """Give a report the answers, and put the findings of the styles that fit first."""
    bots = play_like(lab, rules, styles, playtests.games) if playtests.games else None
    answers = _answers(playtests, bots)
    report.playtests = as_json(answers)
    report.findings.sort(key=lambda finding: finding["strategy"] not in answers["fits"])


def _answers(playtests: Playtests, bots: pd.DataFrame | None) -> PlaytestReport:
    games = playtests.games
    results = results_of(games)
    styles = [] if bots is None else list(_styles(results, bots))
    seconds, low, high = time_of_a_move(games)
    with_person = [game for game in games if playtests.are_records and _PERSON in game.names]
    return PlaytestReport(
        games=len(games),
        left_out=dict(playtests.left_out),
        fits=[style["style"] for style in styles if style["fits"]],
        styles=styles,
        means=results[[*MEASURES, "minutes"]].mean().dropna().to_dict(),
        luck=_luck(games),
        seconds_per_move=seconds,
        seconds_low=low,
        seconds_high=high,
        timed_games=len(_timed(games)),
        results=results.drop(columns="table").to_dict("records"),
        bot_seats=sum(game.players - 1 for game in with_person),
        has_seats=all(game.has_seats for game in games),
    )


def results_of(games: Sequence[Playtest]) -> pd.DataFrame:
    """Return a row for each game, with its table, its measures and its minutes."""
    rows = [
        {
            "table": table_of(game.players, game.order),
            "players": game.players,
            "colours": _held(game),
            "rounds": game.rounds,
            "minutes": game.minutes,
            **measures_of(np.array(game.scores)),
        }
        for game in games
    ]
    frame = pd.DataFrame(rows, columns=["table", "players", "colours", *MEASURES, "minutes"])
    return frame.astype(dict.fromkeys([*MEASURES, "minutes"], float))


def _held(game: Playtest) -> list[str]:
    return ["+".join(game.order[seat :: game.players]) for seat in range(game.players)]


def _styles(results: pd.DataFrame, bots: pd.DataFrame) -> Iterator[Style]:
    table = likeness.likeness(results, bots, MEASURES)
    measures = [name for name in MEASURES if name in table]
    for style, row in table.iterrows():
        own = bots[bots["style"] == style]
        distances = row[measures].abs().sort_values(ascending=False)
        yield Style(
            style=style,
            fits=bool(row.p_value >= likeness.RISK),
            p_value=row.p_value,
            differs=list(distances.index[distances > _SURE]),
            measures={name: _spread(own, results, name) for name in measures},
        )


def _spread(bots: pd.DataFrame, results: pd.DataFrame, measure: str) -> Row:
    """Return a style's mean and quantiles, with each table as frequent as in the group's games."""
    shares = results.groupby("table")[measure].count() / bots.groupby("table").size()
    weights = bots.table.map(shares).to_numpy()
    values = bots[measure].to_numpy()
    quantiles = np.quantile(values, [*_QUANTILES.values()], weights=weights, method="inverted_cdf")
    return {"mean": np.average(values, weights=weights), **dict(zip(_QUANTILES, quantiles))}


def _luck(games: Sequence[Playtest]) -> list[Luck]:
    """Return a row for each seat and colour of each player count, the most unusual first."""
    held: dict[tuple[int, str, str], list[tuple[Playtest, int]]] = defaultdict(list)
    for game in games:
        for turn, colour in enumerate(game.order):
            held[game.players, "colour", colour].append((game, turn % game.players))
        for seat in range(game.players):
            held[game.players, "seat", ordinal(seat)].append((game, seat))

    rows = []
    risk = luck.RISK / max(len(held), 1)
    for (players, topic, name), seats in held.items():
        wins = round(sum((seat in game.winners) / len(game.winners) for game, seat in seats), 9)
        p_value = luck.p_value(wins, [len(game.winners) for game, _ in seats], players)
        needed = None
        if p_value >= risk and abs(wins - len(seats) / players) > 1e-6:
            needed = max(luck.games_to_show(wins / len(seats), players, risk), len(seats) + 1)
        holder, times = Counter(game.names[seat] for game, seat in seats).most_common(1)[0]
        is_usual = bool(holder) and times > max(len(seats) / 2, 2)
        rows.append(
            Luck(
                players=players,
                topic=topic,
                name=name,
                games=len(seats),
                wins=wins,
                p_value=p_value,
                is_more_than_luck=p_value < risk,
                games_needed=needed,
                holder=holder if is_usual else None,
                holder_games=times if is_usual else 0,
            )
        )

    def unusual_first(row: Luck) -> tuple[float, float, str]:
        return round(row["p_value"], 9), -row["wins"] / row["games"], row["name"]

    return sorted(rows, key=unusual_first)


def _timed(games: Sequence[Playtest]) -> list[tuple[float, int]]:
    """Return the seconds and the moves of each game that has both its minutes and its rounds."""
    return [
        (60 * game.minutes, game.rounds * len(game.order))
        for game in games
        if game.minutes and game.rounds
    ]


def time_of_a_move(games: Sequence[Playtest]) -> tuple[float | None, float | None, float | None]:
    """Return the seconds of all timed games over their moves, and the ends of its interval."""
    if not (timed := _timed(games)):
        return None, None, None
    seconds, moves = np.array(timed).T
    row = means(sums(np.arange(len(timed)), 0, 1, seconds, moves)).iloc[0]
    if np.ptp(seconds / moves) < 1e-9:  # One game, or games all alike, show no spread.
        return float(row.estimate), None, None
    return float(row.estimate), max(float(row.low), 0.0), float(row.high)
