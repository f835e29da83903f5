"""Whether a stated chance to win is how often that seat then wins."""

import random
import time
from functools import partial

import numpy as np
import pandas as pd

import takamatsu
from benchmarks.harness import HERE, report
from takamatsu import Game
from takamatsu.arena.calibrations import calibration_for
from takamatsu.arena.dispatch import Arena
from takamatsu.arena.fitting import fitted_net, with_net_file
from takamatsu.arena.match import Match
from takamatsu.arena.played import Played
from takamatsu.arena.schedule import Schedule
from takamatsu.arena.tasks import Task
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import Rules, load_rules
from takamatsu.tools.review.chances import onlookers_chances, onlookers_playouts
from takamatsu.tools.review.judge import judge_for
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


def position_errors(game: Game, net: bytes) -> dict[str, float]:
    """How far the figures for the best hint in one position lie from each other and the truth."""
    view = game.view(seed=1)
    judge = judge_for(game, net, seed=1)
    known = calibration_for(net, view.rules, view.players)
    start = time.process_time()
    hints = judge.hints(view, 3)
    seconds = time.process_time() - start
    move, hint = next(iter(hints.items()))
    truth = takamatsu.what_if(game, [move], games=_PLAYOUTS, seed=3).win_rate[0]

    # The graph knows no more than the mover if each of its playouts deals the unknown cards anew.
    blind = []
    for deal in range(280):
        dealt = game.view(seed=deal).sample()
        dealt.play(move)
        blind.append(onlookers_playouts(judge.net, known, dealt, 1, deal)[0, view.seat])

    after = game.copy()
    after.play(move)
    graph = onlookers_chances(judge.net, known, after, key=1)
    wins = after.wins
    if not after.is_over:
        match = _self_play(view.rules, view.players, net, start=after.record())
        with Arena() as arena:
            games = arena.results(Task(match, range(_PLAYOUTS), _wins_by_seat))
        wins = np.vstack(games).mean(axis=0)
    return {
        "mover": np.ptp([hint, np.mean(blind), truth]),
        "onlooker": abs(np.subtract(graph, wins)).max(),
        "seconds": seconds,
    }


def agreement(positions: int = 100) -> None:
    for name, rules, players in (
        ("standard", load_rules(None), 4),
        ("tiles", load_rules(TILES), 4),
    ):
        field = ["neural(net='fitted')", "heuristic", "greedy"]
        run = takamatsu.tournament(field, players=players, rules=rules, games=400, seed=1)
        net, rng = _net_for(rules, players), random.Random(1)
        rows = []
        for number in rng.sample(range(1200), positions):
            record = run.record(number)
            game = Game.from_record(record, rng.randrange(len(record["moves"])))
            rows.append(position_errors(game, net))
        errors = pd.DataFrame(rows)
        close = (errors <= 0.1).mean()
        report(f"hint, graph and playouts within 10 points, {name}", close.mover, 0.95)
        report(f"graph and playouts so, for all seats, in the open, {name}", close.onlooker, 0.95)
        report(f"mean seconds for a hint, {name}", errors.seconds.mean())
