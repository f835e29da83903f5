"""Teaching a net."""

import signal
import subprocess
from pathlib import Path

import pytest
from helpers import COMMAND, PROJECT, plugin, sim, sim_json, wait_until

from takamatsu.net.files import read_net

TILES = PROJECT / "tests/boards/tiles.toml"


def test_training_from_nothing_learns_and_says_so():
    words = ["train", "--scratch", "--players", 3, "--rules", TILES, "--games", 1200, "--seed", 1]
    result = sim_json(*words, "--out", "my.npz")
    # Self-play learns from half of its positions, so after 600 games the seed still decides: the
    # lower end is 0.52 to 0.76. After 1,200 it is 0.88 to 0.94 over eight seeds.
    assert result["improved"] and result["low"] > 0.8 and result["against"] is None
    assert [point["games"] for point in result["curve"]][:: len(result["curve"]) - 1] == [0, 1200]
    assert sorted(path.name for path in Path().iterdir()) == ["my-curve.png", "my.npz"]
    assert read_net(Path("my.npz")).about.model_dump(include={"players", "games"}) == {
        "players": 3,
        "games": 1200,
    }
    assert "never overwritten" in sim(*words, "--out", "my.npz", status=2).stderr


def test_a_training_that_is_too_short_to_help_says_so():
    shown = sim("train", "--games", 8, "--seed", 1, "--out", "my.npz").stdout
    assert "do not show that it got any better" in shown and "neural(net='my.npz')" in shown


def test_a_best_response_to_a_plugin_reports_a_lower_bound():
    words = ["train", "--against", plugin("bot.py"), "--games", 40, "--seed", 1, "--out", "r.npz"]
    assert "bot is exploitable by at least" in " ".join(sim(*words).stdout.split())


@pytest.mark.soak
def test_training_survives_ctrl_c_and_gives_the_same_net_with_any_jobs():
    words = ["train", "--games", "1500", "--players", "5", "--set", "scoring.target=8", "--out"]
    with subprocess.Popen([*COMMAND, *words, "cut.npz"], stderr=subprocess.PIPE, text=True) as cut:
        wait_until(Path("cut.npz.training/checkpoint.npz").exists)
        cut.send_signal(signal.SIGINT)
        assert "To go on: takamatsu-sim train" in cut.stderr.read() and cut.wait() == 130
    assert "other options" in sim(*words, "cut.npz", "--scratch", status=2).stderr
    continued = sim_json(*words, "cut.npz", "--jobs", 1)
    calm = sim_json(*words, "calm.npz", "--seed", continued["seed"], "--jobs", 2)
    assert continued["curve"] == calm["curve"]
    assert Path("cut.npz").read_bytes() == Path("calm.npz").read_bytes()
