"""Long runs lose nothing."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest
from helpers import (
    COMMAND,
    PROJECT,
    assert_gone,
    assert_same_rows,
    chunk_files,
    plugin,
    posix_only,
    sim,
    sim_json,
    start,
    wait_until,
    write,
)

import takamatsu
from takamatsu.work.stored import run_folder

pytestmark = pytest.mark.usefixtures("two_workers")
FORMAT_1 = PROJECT / "tests/format1/run"


@pytest.mark.soak
def test_a_run_killed_at_20_random_moments_has_the_rows_of_an_undisturbed_one():
    # Long games make the chunks of a run that keeps its moves small, and so many.
    options = [
        "greedy",
        "random",
        "--games",
        6000,
        "--keep-moves",
        "--seed",
        1,
        "--set",
        "scoring.max_rounds=10000",
        "--players",
        3,
    ]
    sim("tournament", *options, "--out", "calm")
    rng, words = random.Random(1), ["tournament", *options, "--out", "rough"]
    for _ in range(20):
        saved, parent = len(chunk_files("rough")), start(*words, "--jobs", 1)
        wait_until(Path("rough/manifest.json").exists)
        if rng.random() < 0.6:
            wait_until(lambda saved=saved: len(chunk_files("rough")) > saved)
            time.sleep(rng.uniform(0, 0.03))
        else:
            time.sleep(rng.uniform(0, 1.5))
        workers = parent.children(recursive=True)
        parent.kill()
        assert parent.wait() == -signal.SIGKILL
        assert_gone(workers)
        words = ["resume", "rough"]
    assert sim_json("resume", "rough")["complete"]
    assert_same_rows("calm", "rough")


def test_a_worker_that_never_got_a_task_is_not_left_behind():
    script = """
        import os, psutil
        from takamatsu.arena.backends import Watchdog

        watchdog = Watchdog()
        watchdog.start()
        print(*(child.pid for child in psutil.Process().children()), flush=True)
        input()
        os._exit(1)
    """
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, write("die.py", script)], **pipes) as parent:
        workers = [psutil.Process(int(pid)) for pid in parent.stdout.readline().split()]
        parent.stdin.write(b"\n")
    assert workers
    assert_gone(workers)


@pytest.mark.soak
@posix_only
def test_ctrl_c_saves_slow_games_prints_the_way_on_and_leaves_no_worker():
    plugin("slow.py", "time.sleep(0.002)\nreturn view.moves[0]")
    parent = start("tournament", "slow.py", "--games", 10_000, "--out", "run")
    wait_until(lambda: chunk_files("run"))
    workers = parent.children(recursive=True)
    os.killpg(parent.pid, signal.SIGINT)
    message = parent.communicate(timeout=30)[1]
    assert parent.returncode == 130
    assert message.endswith("takamatsu-sim resume run\n") and "Traceback" not in message
    assert_gone(workers)
    assert 0 < takamatsu.load("run").games.game.nunique() < 100


def test_a_moved_run_is_extended_from_anywhere_with_its_own_copy_of_a_plugin(monkeypatch):
    field = [plugin("bot.py"), "greedy", "--seed", 1, "--keep-moves"]
    sim("tournament", *field, "--games", 40, "--out", "whole")
    sim("tournament", *field, "--games", 9, "--out", "short")
    plugin("bot.py", "1 / 0")
    Path("elsewhere").mkdir()
    shutil.move("short", "elsewhere/moved")
    monkeypatch.chdir("elsewhere")
    assert "bot.py has changed" in sim("resume", "moved", "--games", 40).stderr
    assert_same_rows("../whole", "moved")
    assert "can only grow" in sim("resume", "moved", "--games", 20, status=2).stderr
    assert sim("resume", "moved").stdout == sim("summary", "moved").stdout


@pytest.mark.parametrize("table", ["games", "moves"])
@pytest.mark.parametrize(
    "damage", [lambda data: data[:-9], lambda data: data[:99] + b"?" + data[100:]]
)
def test_a_damaged_chunk_is_named_and_played_again(table, damage):
    sim(
        "tournament",
        "greedy",
        "random",
        "--games",
        44,
        "--keep-moves",
        "--jobs",
        2,
        "--out",
        "good",
    )
    shutil.copytree("good", "bad")
    victim = sorted(Path("bad", table).iterdir())[-1]
    victim.write_bytes(damage(victim.read_bytes()))
    summary = sim("summary", "bad", "--json")
    assert victim.name in summary.stderr
    # The first chunk has 66 games, and so five whole deals of 12.
    assert [json.loads(summary.stdout)[key] for key in ("games", "deals", "complete")] == [
        60,
        5,
        False,
    ]
    assert victim.name in sim("resume", "bad").stderr
    assert_same_rows("good", "bad")


def test_a_run_with_no_games_yet_is_summarised():
    sim("tournament", "--games", 4, "--keep-moves", "--out", "run")
    shutil.rmtree("run/games")
    assert sim_json("summary", "run")["games"] == 0
    assert "unfinished" in sim("summary", "run").stdout
    sim("report", "run", "--out", "page.html")
    assert takamatsu.load("run").games.empty


def test_a_held_run_is_refused():
    sim("tournament", "greedy", "--games", 4, "--out", "run")
    with run_folder(Path("run")).held():
        assert "another process" in sim("resume", "run", "--games", 8, status=1).stderr


@pytest.mark.soak
@pytest.mark.skipif(sys.platform != "linux", reason="It sets a limit on a running process.")
def test_a_disk_that_fills_up_is_a_clear_error_and_the_run_resumes():
    words = ["tournament", "greedy", "--games", "200000", "--seed", "1", "--jobs", "1", "--out"]
    sim(*words, "roomy")
    process = start(*words, "full")
    wait_until(lambda: chunk_files("full"))
    process.rlimit(psutil.RLIMIT_FSIZE, (100_000, 100_000))
    _, said = process.communicate()
    assert process.returncode == 1 and "Traceback" not in said
    assert "cannot be written" in said and "resume full" in said
    sim("resume", "full")
    assert_same_rows("roomy", "full")


def test_a_full_temporary_folder_is_named_and_left_empty(tmp_path):
    resource = pytest.importorskip("resource")
    (full := tmp_path / "full").mkdir()
    done = subprocess.run(
        [*COMMAND, "tournament", "greedy"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40)),
        env=os.environ | {"TMPDIR": str(full)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and done.stderr.startswith(f"Error: {full}: cannot be written")
    assert not list(full.iterdir())


def test_reading_a_run_runs_no_plugin_and_playing_checks_its_copy():
    sim("tournament", plugin("bot.py"), "--games", 4, "--out", "run")
    Path("run/plugins/0/bot.py").write_text("open('ran', 'w')")
    sim("summary", "run")
    sim("report", "run", "--out", "page.md")
    sim("replay", "run", 0)
    assert "was changed" in sim("resume", "run", "--games", 8, status=1).stderr
    assert not Path("ran").exists()


def edit_manifest(**changes):
    path = Path(shutil.copytree(FORMAT_1, "run"), "manifest.json")
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def test_a_newer_format_is_refused_by_name():
    edit_manifest(format=2, novelty=1)
    assert "format is 2" in sim("summary", "run", status=2).stderr


def test_another_play_version_loads_but_does_not_play():
    edit_manifest(play_version=99)
    assert sim_json("summary", "run")["complete"]
    for words in (["replay", "run", 0, "--trust"], ["resume", "run", "--games", 30]):
        assert "play version 99" in sim(*words, status=1).stderr


def test_a_run_of_format_1_opens_replays_and_resumes():
    """Never regenerate tests/format1: it stands for the runs that users have."""
    run = takamatsu.load(shutil.copytree(FORMAT_1, "run"), trust=True)
    rows = run.games
    assert (run.summary()["games"], len(run.moves)) == (24, rows[rows.seat == 0].moves.sum())
    assert rows.forfeit.notna().any()
    for game, seats in rows.groupby("game"):
        assert run.record(game)["scores"] == list(seats.score)
    assert sim_json("resume", "run", "--games", 12)["games"] == 48
    pd.testing.assert_frame_equal(takamatsu.load("run").games[: len(rows)], rows)


def test_an_experiment_of_format_1_continues_without_playing_a_game_again():
    shutil.copytree(FORMAT_1.parent / "experiment", ".", dirs_exist_ok=True)
    journal = Path("out/journal.txt").read_bytes()
    assert sim_json("experiment", "sweep.toml", "--out", "out")["games"] == 24
    assert Path("out/journal.txt").read_bytes() == journal
