"""Whether a stated chance to win is how often that seat then wins."""

import random
from functools import partial

import numpy as np
import pandas as pd

import takamatsu
from benchmarks.harness import HERE, report
from takamatsu import Game
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.match import Match
from takamatsu.arena.played import Played
from takamatsu.arena.schedule import Schedule
from takamatsu.arena.tasks import Task
from takamatsu.learning.fitting import fitted_net, with_net_file
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import Rules, load_rules
from takamatsu.tools.review.judge import judge_for, onlookers_chances, onlookers_playouts
from takamatsu.tools.tournament.decisions import chances_of, ratings_of

TILES = HERE.parent / "tests/boards/tiles.toml"
_PLAYOUTS = 1000


def _net_for(rules: Rules, players: int) -> bytes:
    with Arena() as arena:
        return fitted_net(rules, players, arena)


def _self_play(rules: Rules, players: int, net: bytes, **more: object) -> Match:
    """The fitted `neural` at every seat, with a new deal for each game."""
    schedule = Schedule(players, 1, seed=2, own_deals=True)
    return Match(rules, schedule, (with_net_file(built_in("neural"), net),), **more)


def _rated_moves(net: bytes, played: Played) -> dict[str, np.ndarray]:
    moves = played.decisions()
    wins = played.games()["win"].to_numpy().reshape(-1, played.match.schedule.players)
    win = wins[moves["game"] - moves["game"][0], moves["seat"]]
    return {"seat": moves["seat"], "win": win, **ratings_of(played, net)}


def stated_chances(rules: Rules, players: int, games: int) -> pd.DataFrame:
    """Each move of self-play, with its `chance` as `run.decisions` has it, and its `win`."""
    net = _net_for(rules, players)
    task = Task(_self_play(rules, players, net), range(games), partial(_rated_moves, net), True)
    with Arena() as arena:
        moves = pd.concat(map(pd.DataFrame, arena.results(task)), ignore_index=True)
    columns = {name: moves[name].to_numpy() for name in moves}
    return moves.assign(**chances_of(columns, net, rules, players))


def calibration() -> None:
    for name, rules, players in (
        *((f"{players} players", load_rules(None), players) for players in range(2, 6)),
        ("tiles", load_rules(TILES), 4),
        ("later seat wins ties", load_rules(None, {"scoring.ties": "later-seat"}), 4),
    ):
        moves = stated_chances(rules, players, 16_000)
        errors = 100 * (moves.chance - moves.win)
        fifth = (moves.chance * 5).clip(0, 4).astype(int)
        for what, groups in (("fifth", fifth), ("seat", moves.seat)):
            worst = errors.groupby(groups).mean().abs().max()
            report(f"points off in the worst {what}, {name}", worst, most=3)


def _wins_by_seat(played: Played) -> np.ndarray:
    return played.games()["win"].to_numpy().reshape(-1, played.match.schedule.players)


def movers_spread(game: Game, net: bytes) -> float:
    """How far apart a hint, the graph and `what_if` are, if all know what the mover knows."""
    view = game.view(seed=1)
    judge = judge_for(game, net, seed=1)
    ((move, hint),) = judge.hints(view, 1).items()
    truth = takamatsu.what_if(game, [move], games=_PLAYOUTS, seed=3).win_rate[0]

    # The graph knows no more than the mover if each of its playouts deals the unknown cards anew.
    graph = []
    for deal in range(160):
        dealt = game.view(seed=deal).sample()
        dealt.play(move)
        graph.append(onlookers_playouts(judge.net, dealt, 1, deal)[0, view.seat])
    return float(np.ptp([hint, np.mean(graph), truth]))


def onlookers_error(game: Game, net: bytes) -> float:
    """How far the graph is, for its worst seat, from a tournament that starts at that position."""
    view = game.view()
    graph = onlookers_chances(judge_for(game, net, seed=1).net, game, key=1)
    match = _self_play(view.rules, view.players, net, start=game.record())
    with Arena() as arena:
        wins = np.vstack(arena.results(Task(match, range(_PLAYOUTS), _wins_by_seat)))
    return float(abs(graph - wins.mean(axis=0)).max())


def agreement() -> None:
    for name, rules in (("standard", load_rules(None)), ("tiles", load_rules(TILES))):
        field = ["neural(net='fitted')", "heuristic", "greedy"]
        run = takamatsu.tournament(field, rules=rules, games=40, seed=1)
        net = _net_for(rules, 4)
        rng = random.Random(1)
        records = [run.record(number) for number in rng.sample(range(120), 100)]
        games = [Game.from_record(one, rng.randrange(len(one["moves"]))) for one in records]
        close = [movers_spread(game, net) <= 0.1 for game in games]
        report(f"hint, graph and playouts within 10 points, {name}", np.mean(close), 0.95)
        close = [onlookers_error(game, net) <= 0.1 for game in games[:20]]
        report(f"every seat's graph and playouts so, in the open, {name}", np.mean(close), 0.9)
