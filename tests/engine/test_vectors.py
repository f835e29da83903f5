import json
from pathlib import Path

import numpy as np
import pytest

import takamatsu
from takamatsu import Game, Move
from takamatsu.rules import load_rules

VECTORS = Path(__file__).parent.parent / "vectors"
POSITIONS = json.loads((VECTORS / "positions.json").read_text())
GAMES = [json.loads(line) for line in (VECTORS / "games.jsonl").read_text().splitlines()]
STATISTICS = json.loads((VECTORS / "statistics.json").read_text())


@pytest.mark.parametrize("position", POSITIONS, ids=lambda position: position["name"])
def test_position_has_exactly_its_moves(position):
    game = Game.from_position(
        position["board"],
        colours=position["colours"],
        players=position["players"],
        colour=position["colour"],
        rules=load_rules(None, position["set"]),
    )
    assert len(game.moves) == len(position["moves"])
    assert set(game.moves) == {Move(**move) for move in position["moves"]}


@pytest.mark.parametrize("record", GAMES)
def test_game_ends_as_recorded(record):
    game = Game.from_record({k: v for k, v in record.items() if k not in ("scores", "wins")})
    assert game.is_over
    replayed = game.record()
    for key in ("colours", "cards", "moves", "scores", "wins"):
        assert replayed[key] == record[key]


@pytest.mark.parametrize("vector", STATISTICS, ids=lambda v: f"{v['strategy']}-{v['players']}")
def test_self_play_matches_the_baseline(vector):
    run = takamatsu.tournament(
        [vector["strategy"]], players=vector["players"], games=60_000, seed=1
    )
    by_deal = run.games.groupby("deal")[["moves", "score"]].mean()
    for column, expected in (("moves", vector["mean_moves"]), ("score", vector["mean_score"])):
        assert abs(by_deal[column].mean() - expected) < 4 * by_deal[column].sem()
    for table, key in ((run.seats, "seat_win_rate"), (run.colours, "colour_win_rate")):
        assert np.all(abs(table.win_rate - vector[key]) < table.high - table.low)
    assert run.summary()["capped"] == vector["capped"]
