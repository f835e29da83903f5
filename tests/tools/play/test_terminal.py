"""A game in the terminal."""

import json
import re
from pathlib import Path

from helpers import (
    sim,
    sim_json,
)

import takamatsu


def test_a_person_plays_with_a_hint_and_the_record_replays():
    words = ["play", "greedy", "--players", 3, "--seat", 2, "--seed", 1, "--out", "game.json"]
    shown = sim(*words, stdin="h\n99\nwhat\n1\nu\n" + "1\n" * 200).stdout
    assert "Hint: " in shown and "The game is over" in shown and shown.count("not a choice") == 2
    assert shown.count("Round 1, ") == 2 and "hall > outer1 > outer2" in shown
    assert "a hidden card" in shown and not re.search(r"\+\d\.\d", shown)
    record = json.loads(Path("game.json").read_text())
    assert f"You play {record['colours'][1]}." in shown
    assert record["names"] == ["greedy", "you", "greedy"]
    assert f"you: {record['scores'][1]} points" in shown
    assert sim_json("replay", "game.json").items() <= record.items()
    assert "greedy" in sim("replay", "game.json").stdout
    assert "End its name" in sim("replay", "game.json", "--html", "game.json", status=2).stderr


def test_leaving_a_game_early_still_saves_it():
    sim("play", "greedy", stdin="1\n")
    (path,) = Path("runs").iterdir()
    assert len(takamatsu.Game.from_record(path).record()["moves"]) == 4
    sim("play", "--start", path, "--out", "on.json", stdin="1\n")
    record = json.loads(Path("on.json").read_text())
    assert len(record["moves"]) == 8 and record["names"] == ["you", *["greedy"] * 3]
