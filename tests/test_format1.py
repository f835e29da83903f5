"""Whatever a release stored still opens and goes on.

Never regenerate tests/format1: it stands for the files that users have. Each `finished.json` is
what that release printed for the same work, undisturbed.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import PROJECT, chunk_files, sim, sim_json

import takamatsu


def unpack(name):
    shutil.copytree(PROJECT / "tests/format1" / name, ".", dirs_exist_ok=True)


def finished():
    return json.loads(Path("finished.json").read_text())


@pytest.mark.parametrize(
    "name",
    [
        "instance",
        "global-random",
        "program",
        "found-files",
        "instance-holding-objects",
        "move-values",
    ],
)
def test_a_run_replays_and_resumes_to_its_own_games(name):
    unpack(name)
    run = takamatsu.load("run", trust=True)
    rows = run.games
    for game, seats in rows[rows.game % 5 == 0].groupby("game"):
        assert run.record(game)["scores"] == list(seats.score)
    chunk_files("run")[-1].unlink()
    pd.testing.assert_frame_equal(takamatsu.resume("run").games, rows)


def test_an_unfinished_balance_report_goes_on_with_its_seed():
    unpack("balance")
    report = sim_json("balance", "greedy", "--players", 3, "--games", 600, "--out", "report.html")
    rates, expected = (
        {(f["topic"], r["name"]): r["estimate"] for f in result["findings"] for r in f["rates"]}
        for result in (report, finished())
    )
    assert report["seed"] == 7 and rates == pytest.approx(expected)


def test_a_brief_is_judged():
    unpack("brief")
    report = sim_json("balance", "greedy", "--players", 3, "--games", 300, "--brief", "brief.toml")
    assert [claim["verdict"] for claim in report["claims"]] == ["holds"] * 3


def test_an_unfinished_training_goes_on_with_its_seed_and_curve():
    unpack("train")
    result = sim_json("train", "--players", 2, "--games", 96, "--out", "net.npz")
    # What is learned after the checkpoint depends on how the processor adds floats.
    assert result["seed"] == 7 and result["curve"][:4] == finished()["curve"][:4]
    assert result["curve"][-1]["games"] == 96


@pytest.mark.parametrize("folder", ["unfinished", "finished"])
def test_a_rebalancing_gives_its_result_and_keeps_its_games(folder):
    unpack("rebalance")
    journal = Path(folder, "journal.txt").read_bytes()
    result = sim_json("experiment", "fair.toml", "--out", folder)
    assert (result["seed"], result["changes"]) == (7, finished()["changes"])
    assert Path(folder, "journal.txt").read_bytes().startswith(journal)


def test_a_run_with_stored_moves_rule_ideas_and_a_fixed_order_opens_and_resumes():
    unpack("stored-moves")
    run = takamatsu.load("run")
    rows = run.games
    for game, seats in rows.groupby("game"):
        assert run.record(game)["scores"] == list(seats.score)
    assert run.record(4)["forfeits"][0]["move"] == 20
    chunk_files("run")[-1].unlink()
    pd.testing.assert_frame_equal(takamatsu.resume("run").games, rows)


def test_a_game_from_play_seats_its_opponents_again():
    unpack("stored-moves")
    sim("play", "--start", "game.json", "--out", "on.json", stdin="1\nq\n")
    before, after = (json.loads(Path(name).read_text()) for name in ("game.json", "on.json"))
    assert after["built_ins"] == before["built_ins"] and after["moves"][:3] == before["moves"]


def test_a_league_with_shared_files_and_a_history_opens_and_goes_on():
    unpack("league-files")
    stored = sim_json("league", "cup")
    assert (stored["played"], stored["changes"]) == (0, finished()["changes"])
    assert sim_json("league", "cup", "random")["played"] > 0


def test_a_study_knows_the_files_that_its_plugin_read():
    unpack("found-files")
    journal = Path("study/journal.txt").read_bytes()
    assert sim_json("experiment", "sweep.toml", "--out", "study")["seed"] == finished()["seed"]
    assert Path("study/journal.txt").read_bytes() == journal
    Path("bots/sign2.txt").write_text("-1")
    refusal = sim("experiment", "sweep.toml", "--out", "study", status=2).stderr
    assert "sign2.txt has changed" in refusal
