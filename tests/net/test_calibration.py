"""A stated chance is how often the seat wins, and every tool states the same one."""

from pathlib import Path

import numpy as np
import pytest
from helpers import PROJECT, plugin, process, sim_json
from scipy.special import expit, logit

import takamatsu
from benchmarks.chances import movers_spread, onlookers_error, stated_chances
from takamatsu import Game, Move
from takamatsu.learning import calibrations
from takamatsu.net.calibration import OUTCOME, fit
from takamatsu.net.files import shipped_path
from takamatsu.rules import load_rules, standard
from takamatsu.tools.review.judge import judge_for, onlookers_playouts

LATER_SEAT = {"scoring.ties": "later-seat"}


def test_a_known_distortion_is_undone():
    rng = np.random.default_rng(1)
    outcomes = np.zeros(400_000, OUTCOME)
    outcomes["seat"] = rng.integers(3, size=len(outcomes))
    outcomes["rating"] = rng.random(len(outcomes))
    outcomes["weight"] = 1
    truth = expit(1.4 * logit(outcomes["rating"]) + 0.3 * outcomes["seat"])
    outcomes["win"] = rng.random(len(outcomes)) < truth
    stated = fit(outcomes, 3).chances(outcomes["rating"], outcomes["seat"])
    assert abs(stated - truth).max() < 0.015


def test_without_games_nothing_is_corrected():
    ratings = np.array([0, 0.01, 0.3, 0.9, 1])
    assert fit(np.zeros(0, OUTCOME), 2).chances(ratings, 1) == pytest.approx(ratings)


@pytest.mark.soak
def test_a_seat_that_is_ahead_wins_as_often_as_is_stated():
    moves = stated_chances(standard(), 4, 3000)
    ahead = moves[moves.rating.between(0.5, 0.8) & ~moves.best_is_last]
    assert (ahead.win - ahead.rating).mean() > 0.05
    assert abs((ahead.win - ahead.chance).mean()) < 0.03


@pytest.mark.soak
def test_the_rule_for_ties_counts(monkeypatch):
    monkeypatch.setenv("TAKAMATSU_FIT_MOVES", "3000000")
    rules = load_rules(None, LATER_SEAT)
    seats = stated_chances(rules, 4, 2000).groupby("seat")[["chance", "win"]].mean()
    assert seats.win[3] - seats.win[0] > 0.07
    assert list(seats.chance) == pytest.approx(list(seats.win), abs=0.03)
    neural = takamatsu.strategy("neural")
    openings = (Game(rules=rules, seed=seed).view() for seed in range(100))
    first_seat = np.mean([max(neural.move_values(view).values()) for view in openings])
    assert first_seat == pytest.approx(seats.win[0], abs=0.03)


@pytest.mark.parametrize("name", ["neural", "expert"])
def test_chances_keep_the_order_of_the_nets_own_ratings(name):
    calibrated, own = takamatsu.strategy(name), takamatsu.strategy(f"{name}(cares=[1])")
    game, largest_change = Game(seed=5), 0
    while not game.is_over:
        chances, ratings = calibrated.move_values(game.view()), own.move_values(game.view())
        assert sorted(game.moves, key=chances.get) == sorted(game.moves, key=ratings.get)
        largest_change = max(largest_change, *(abs(chances[m] - ratings[m]) for m in game.moves))
        game.play(max(game.moves, key=ratings.get))
    assert largest_change > 0.01 and chances == ratings  # The last move is counted.


@pytest.mark.soak
def test_every_tool_states_the_same_chance(monkeypatch):
    monkeypatch.setenv("TAKAMATSU_FIT_MOVES", "100000")
    run = takamatsu.tournament(["greedy"], games=4, seed=1, set=LATER_SEAT, out="run")
    rows, record = run.decisions([0], chances=True), run.record(0)
    neural = takamatsu.strategy("neural")
    for row, step in zip(rows.itertuples(), record["moves"], strict=True):
        values = neural.move_values(Game.from_record(record, row.move).view())
        assert [row.chance, row.best_chance] == pytest.approx(
            [values[Move(**step)], max(values.values())]
        )
    reviewed = takamatsu.review(Game.from_record(record, 12)).moves
    assert [move["best_chance"] for move in reviewed] == pytest.approx(list(rows.best_chance[:12]))
    shown = sim_json("replay", "run", 0, "--move", 40)["moves"]
    assert [move["chance"] for move in shown if move["played"]] == [pytest.approx(rows.chance[40])]


@pytest.mark.soak
@pytest.mark.parametrize("moves_left", [6, 15, 40])
def test_a_hint_and_the_graph_agree_with_games_that_go_on_from_there(moves_left):
    """Without hidden cards, the mover and an onlooker know the same until a card is drawn."""
    rules = load_rules(PROJECT / "tests/boards/tiles.toml", {"cards.hidden": []})
    record = takamatsu.tournament(["neural"], rules=rules, games=4, seed=1).record(0)
    game = Game.from_record(record, len(record["moves"]) - moves_left)
    hints = judge_for(game, None, seed=1).hints(game.view(), 3)
    assert list(hints.values()) == sorted(hints.values(), reverse=True)
    move = next(move for move in hints if move.scorer is None)
    player = f"neural(net={str(shipped_path(4))!r})"
    truth = takamatsu.what_if(game, [move], player, games=1000, seed=1).win_rate[0]
    assert hints[move] == pytest.approx(truth, abs=0.1)

    seat = game.seat
    game.play(move)
    graph = onlookers_playouts(judge_for(game, None, seed=1).net, game, 1000, key=1)
    assert graph[:, seat].mean() == pytest.approx(truth, abs=0.06)


@pytest.mark.soak
def test_they_also_agree_in_the_middle_of_a_game_with_hidden_cards():
    record = takamatsu.tournament(["neural"], games=4, seed=1).record(0)
    game = Game.from_record(record, len(record["moves"]) - 40)
    net = shipped_path(4).read_bytes()
    assert movers_spread(game, net) < 0.1
    assert onlookers_error(game, net) < 0.1


def test_a_calibration_is_kept_and_a_damaged_one_is_measured_again(monkeypatch):
    monkeypatch.setenv("TAKAMATSU_FIT_MOVES", "200000")
    monkeypatch.setenv("TAKAMATSU_NETS", "nets")
    rules = load_rules(None, {"scoring.start": [3]})
    first = calibrations.calibration_for(None, rules, 3)
    (path,) = Path("nets").glob("*.json")
    path.write_text("{")
    assert calibrations.calibration_for(None, rules, 3) == first and any(first.offsets)
    monkeypatch.setattr(calibrations, "measure", None)
    assert calibrations.calibration_for(None, rules.model_copy(update={"name": "x"}), 3) == first
    assert calibrations.calibration_for(None, standard(), 3) != first


@pytest.mark.soak
def test_calibrating_is_no_part_of_a_bots_time_for_a_move():
    top = "import takamatsu\nNEURAL = takamatsu.strategy('neural')"
    bot = plugin("bot.py", "return max(view.moves, key=NEURAL.move_values(view).get)", top)
    words = "--games", 4, "--move-timeout", 2, "--set", "scoring.ties=later-seat", "--jobs", 1
    process(
        "tournament", bot, *words, TAKAMATSU_FIT_MOVES="4000000", TAKAMATSU_NETS=str(Path.cwd())
    )
    assert len(list(Path().glob("4-*.json"))) == 1
