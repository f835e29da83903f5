"""Runs whose games go on from a given position."""

import json
from pathlib import Path

import pandas as pd
import pytest
from helpers import EXAMPLES, plugin, sim, write

import takamatsu
from takamatsu import Game

COLOURS = ["blue", "black", "purple", "red"]


APART = {"outer3": {"black": 1}, "outer6": {"purple": 1}}


@pytest.fixture
def saved():
    record = takamatsu.tournament(["greedy"], players=3, games=3, seed=1).record(0)
    write("game.json", json.dumps(record))
    return record


def test_games_from_a_start_share_its_past_and_replay_and_resume(saved):
    plugin("bot.py", "assert len(view.history) >= 10\nreturn view.moves[0]")
    field = [
        "bot.py",
        EXAMPLES / "escort.py",
        "greedy",
        "--start",
        "game.json:10",
        "--seed",
        1,
        "--keep-moves",
    ]
    sim("tournament", *field, "--games", 12, "--out", "whole")
    sim("tournament", *field, "--games", 3, "--out", "short")
    Path("game.json").unlink()
    whole, resumed = takamatsu.load("whole"), takamatsu.resume("short", games=12)
    pd.testing.assert_frame_equal(whole.games, resumed.games)
    assert whole.moves.move.min() == 10 and len(whole.profiles) == 3
    records, drawn = (
        [resumed.record(game) for game in (0, 3, 6, 9)],
        Game.from_record(saved, 10).record()["cards"],
    )
    for record in records:
        assert (
            record["moves"][:10] == saved["moves"][:10] and record["cards"][: len(drawn)] == drawn
        )
        assert Game.from_record(record).is_over
    assert len({json.dumps(record["cards"][: len(drawn) + 4]) for record in records}) == 4


def test_a_position_set_by_hand_is_a_start_too():
    board = {"outer9": {"red": 1}, "outer3": {"blue": 1}, "hall": {"black": 1}}
    start = Game.from_position(
        board,
        colours=["blue", "black", "red"],
        colour="red",
        row=[4, None],
        face_down=[5],
        markers={"red": 16},
        hidden={"blue": [2]},
    )
    run = takamatsu.tournament(["greedy"], games=6, start=start, out="run", keep_moves=True)
    assert run.seats.win_rate.tolist() == [0, 0, 1] and set(run.games.moves) == {1}
    assert Game.from_record(takamatsu.load("run").record(4)).scores == [2, 0, 20]
    assert "red takes +4" in sim("replay", "run", 4).stdout
    assert takamatsu.compare("greedy", "random", start=start, games=30).advantage[
        "estimate"
    ] == pytest.approx(0)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["game.json"], "that game is over"),
        (["game.json:999"], "has no move 999"),
        (["game.json:x"], "RECORD:MOVE"),
        (["game.json:3", "--players", 4], "has 3 players, not 4"),
        (["game.json:3", "--set", "scoring.target=9"], "rules of its own"),
    ],
)
def test_a_bad_start_is_refused(saved, words, message):
    assert message in sim("tournament", "--start", *words, status=2).stderr


def test_a_start_leaves_each_hidden_card_with_the_colour_that_took_it():
    """Blue's hidden 5 counts towards the target here, and its partner's 2 would not reach it."""
    rules = {"extends": "standard", "scoring": {"reveal": "at-target", "target": 20}}
    position = {"colours": COLOURS, "players": 2, "rules": rules, "row": [1, 2]}
    board = {"outer1": {"blue": 1}, "outer8": {"purple": 1}}
    for hidden in ({"blue": [5], "purple": [2]}, {"blue": [2], "purple": [5]}):
        game = Game.from_position(board, markers={"blue": 14}, hidden=hidden, **position)
        takamatsu.tournament(["greedy"], games=2, start=game, out=f"run{hidden['blue']}")
        stored = json.loads(Path(f"run{hidden['blue']}/start.json").read_text())
        assert {c: held for c, held in stored["position"]["hidden"].items() if held} == hidden
