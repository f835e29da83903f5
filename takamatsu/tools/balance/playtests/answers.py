"""This module analyses games that people played, for `balance --playtests`.

It finds which bots play like those people, whether a seat's or colour's wins could be luck, and how
long a move takes. For the comparison, each bot plays with the same colours and turn orders as the
people did.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from takamatsu.arena.tasks import Task
from takamatsu.pages.export import as_json
from takamatsu.pages.progress import Progress
from takamatsu.pages.words import ordinal
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules, changed, colours_in_play
from takamatsu.stats import few_games
from takamatsu.stats.intervals import means
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Array, sums
from takamatsu.tools.balance.plan import setups_of
from takamatsu.tools.balance.playtests.games import Playtest, Playtests
from takamatsu.tools.balance.result import BalanceReport, Luck, PlaytestReport, Style
from takamatsu.tools.experiment.study import GamesRequest, Study

if TYPE_CHECKING:
    from takamatsu.arena.played import Played

_QUANTILES = {"p10": 0.1, "p25": 0.25, "p50": 0.5, "p75": 0.75, "p90": 0.9}
_SURE = 2.5  # standard errors
_PERSON = "you"  # as `play` names that seat in a record

MEASURES = ("rounds", "score", "margin")

_GAMES = 1_600  # of each style, over all tables
_FEWER_GAMES = {"lookahead": 400, "mcts": 200, "expert": 200}
_FEWEST_AT_A_TABLE = 4


def add_playtests(
    report: BalanceReport,
    study: Study,
    rules: Rules,
    styles: Sequence[Entrant],
    playtests: Playtests,
) -> None:
    """Compare a human group's games with the bots', and store the result in `report.playtests`.

    The report's findings are also sorted, so that those of bots that play like the group come
    first.
    """
    bots = play_like(study, rules, styles, playtests.games) if playtests.games else None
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
    """Return a row for each playtest, with its colours in turn order, its measures and minutes."""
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
    table = few_games.likeness(results, bots, MEASURES)
    measures = [name for name in MEASURES if name in table]
    for style, row in table.iterrows():
        own = bots[bots["style"] == style]
        distances = row[measures].abs().sort_values(ascending=False)
        yield Style(
            style=style,
            fits=bool(row.p_value >= few_games.LIKENESS_RISK),
            p_value=row.p_value,
            differs=list(distances.index[distances > _SURE]),
            measures={name: _spread(own, results, name) for name in measures},
        )


def _spread(bots: pd.DataFrame, results: pd.DataFrame, measure: str) -> Row:
    """Return the mean and quantiles of `measure` in one bot's games, which are the rows of `bots`.

    The games are weighted so that each turn order of colours counts as much as it does in people's
    games (`results`).
    """
    shares = results.groupby("table")[measure].count() / bots.groupby("table").size()
    weights = bots.table.map(shares).to_numpy()
    values = bots[measure].to_numpy()
    quantiles = np.quantile(values, [*_QUANTILES.values()], weights=weights, method="inverted_cdf")
    return {"mean": np.average(values, weights=weights), **dict(zip(_QUANTILES, quantiles))}


def _luck(games: Sequence[Playtest]) -> list[Luck]:
    """Test whether each seat's and colour's wins in the playtests could be luck.

    Return a row for each seat and colour at each player count, the lowest p-value first.
    """
    held: dict[tuple[int, str, str], list[tuple[Playtest, int]]] = defaultdict(list)
    for game in games:
        for turn, colour in enumerate(game.order):
            held[game.players, "colour", colour].append((game, turn % game.players))
        for seat in range(game.players):
            held[game.players, "seat", ordinal(seat)].append((game, seat))

    rows = []
    risk = few_games.LUCK_RISK / max(len(held), 1)
    for (players, topic, name), seats in held.items():
        wins = round(sum((seat in game.winners) / len(game.winners) for game, seat in seats), 9)
        p_value = few_games.luck_p_value(wins, [len(game.winners) for game, _ in seats], players)
        needed = None
        if p_value >= risk and abs(wins - len(seats) / players) > 1e-6:
            needed = max(few_games.games_to_show(wins / len(seats), players, risk), len(seats) + 1)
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
    """Return the mean seconds per move in people's games, as (mean, low, high) with an interval.

    All three are None if no game has both its minutes and its rounds noted. `low` and `high` are
    None if the games show no spread.
    """
    if not (timed := _timed(games)):
        return None, None, None
    seconds, moves = np.array(timed).T
    row = means(sums(np.arange(len(timed)), 0, 1, seconds, moves)).iloc[0]
    if np.ptp(seconds / moves) < 1e-9:  # One game, or games all alike, show no spread.
        return float(row.estimate), None, None
    return float(row.estimate), max(float(row.low), 0.0), float(row.high)


def table_of(players: int, order: Sequence[str]) -> str:
    """Return a key that groups games by player count and turn order, as in "3 red blue black"."""
    return " ".join([str(players), *order])


def measures_of(scores: Array) -> dict[str, Array]:
    """Return the mean score and the winner's margin, from scores whose last axis is the seat."""
    ranked = np.sort(scores, axis=-1)
    return {"score": ranked.mean(axis=-1), "margin": ranked[..., -1] - ranked[..., -2]}


def play_like(
    study: Study, rules: Rules, styles: Sequence[Entrant], games: Sequence[Playtest]
) -> pd.DataFrame:
    """Have each bot in `styles` play with the colours and turn orders of people's `games`.

    Return a row for each bot game, with its rounds, mean score and winner's margin. Games with a
    forfeit are left out.
    """
    tasks = list(_tasks(study, rules, styles, games))
    chunks = {}
    with Progress(sum(len(task.games) for task in tasks), forecast=False) as bar:
        for task, chunk in study.arena.play(replace(t, tag=n) for n, t in enumerate(tasks)):
            chunks[task.tag, chunk.games.start] = pd.DataFrame(tasks[task.tag].tag | chunk.result)
            bar.advance(len(chunk.games), chunk.seconds)
    return pd.concat([chunks[key] for key in sorted(chunks)], ignore_index=True)


def _tasks(
    study: Study, rules: Rules, styles: Sequence[Entrant], games: Sequence[Playtest]
) -> Iterator[Task]:
    """Yield the worker tasks in which each bot plays with the turn orders of people's `games`.

    Each order of colours gets bot games in proportion to how often the people played it.
    """
    tables = Counter((game.players, game.order) for game in games)
    for (players, order), count in sorted(tables.items()):
        table = table_of(players, order)
        seated = changed(rules.for_players(players), {"turn_order": list(order)}, "--playtests")
        for setup in setups_of(styles, seated, players):
            in_all = min(_FEWER_GAMES.get(entrant.target, _GAMES) for entrant in setup.entrants)
            size = max(_FEWEST_AT_A_TABLE, round(in_all * count / len(games)))
            (cell,) = study.cells(
                GamesRequest(setup, size, deals=f"playtests {table}", net_rules=rules)
            )
            match = replace(cell.match, schedule=replace(cell.match.schedule, own_deals=True))
            yield Task(match, range(size), _measured, tag={"style": setup.style, "table": table})


def _measured(played: "Played") -> dict[str, Array]:
    """Return the measures of each game without a forfeit. This runs in a worker."""
    players = played.match.schedule.players
    rows = played.games()
    is_whole = np.array(rows["outcome"].to_pylist()[::players]) != "forfeit"
    scores = rows["score"].to_numpy().reshape(-1, players)[is_whole]
    moves = rows["moves"].to_numpy()[::players][is_whole]
    turns = colours_in_play(players)
    rounds_begun = (moves + turns - 1) // turns
    return {"rounds": rounds_begun, **measures_of(scores)}
