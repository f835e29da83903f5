"""Long work of every kind keeps its place, and never loses a game."""

import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import PROJECT, chunk_files, plugin, sim, sim_json, write

from takamatsu.learning import training
from takamatsu.pages import documents
from takamatsu.tools.balance import balance
from takamatsu.tools.league import league
from takamatsu.tools.train import train

TILES = ["--rules", PROJECT / "tests/boards/tiles.toml", "--set", "scoring.target=8"]
REPORT = ["balance", "greedy", "--players", 3, "--games", 90, "--out", "b.html"]
TRAINING = ["train", "--players", 2, "--games", 32, "--out", "n.npz"]
LEAGUE = ["league", "L", "--players", 2]


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*") if file.is_file()}


def interrupted(module, function, words, after=False):
    """Run a command that is interrupted just before, or just after, it calls that function."""
    real = getattr(module, function)

    def interrupt(*arguments):
        if after:
            real(*arguments)
        raise KeyboardInterrupt

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(module, function, interrupt)
        return sim(*words, status=130)


def names(standings):
    return sorted(row["name"] for row in standings["strategies"])


@pytest.mark.soak
@pytest.mark.parametrize("lost", ["0001", "0002"])
def test_a_league_names_a_run_without_a_manifest_and_removes_no_run(lost):
    sim(*LEAGUE, "greedy", "random", "--games", 20)
    sim("league", "L", "heuristic")
    Path("L/runs", lost, "manifest.json").unlink()
    before = contents("L/runs")
    said = sim("league", "L", "noisy=greedy(noise=0.5)").stderr
    assert f"L/runs/{lost} has no manifest.json" in said
    assert before.items() < contents("L/runs").items()


def test_a_report_keeps_its_games_until_its_page_is_written():
    assert "To go on" in interrupted(documents, "write_page", REPORT).stderr
    journal = Path("b.html.progress/journal.txt").read_bytes()
    interrupted(documents, "write_page", REPORT)
    assert journal and Path("b.html.progress/journal.txt").read_bytes() == journal
    sim(*REPORT)
    assert [path.name for path in Path().iterdir()] == ["b.html"]


@pytest.mark.parametrize(
    "other",
    [["random"], ["--games", 99], ["--players", 4], ["--seed", 2], ["--versus", "standard"], TILES],
)
def test_another_report_is_refused_the_folder_of_an_unfinished_one(other):
    interrupted(balance, "balance_report", [*REPORT, "--seed", 1])
    before = contents("b.html.progress")
    assert "name another --out" in sim(*REPORT, *other, status=2).stderr
    assert contents("b.html.progress") == before


@pytest.mark.soak
def test_a_report_that_plays_in_stages_plays_none_of_them_again():
    quick = "--set", "scoring.rounds=1", "--tolerance", 0.0035
    words = "balance", "random", "--players", 2, *quick, "--seed", 1, "--out", "b.html"
    interrupted(balance, "balance_report", words)
    journal = Path("b.html.progress/journal.txt").read_bytes()
    assert max(json.loads(line[9:])[2] for line in journal.split(b"\n")[1:]) > 40_000
    interrupted(balance, "balance_report", words)
    assert Path("b.html.progress/journal.txt").read_bytes() == journal


@pytest.mark.soak
def test_a_report_does_not_go_on_with_a_net_that_was_fitted_otherwise(monkeypatch):
    words = "balance", "neural", *TILES, "--players", 3, "--games", 6, "--out", "b.html"
    interrupted(balance, "balance_report", words)
    with monkeypatch.context() as patch:
        patch.setenv("TAKAMATSU_FIT_MOVES", "4000")
        assert "TAKAMATSU_FIT_MOVES. Set it to 3000" in sim(*words, status=2).stderr
    assert "Going on" in sim(*words).stderr


def test_another_report_leaves_the_games_of_one_that_stored_only_its_seed():
    shutil.copytree(PROJECT / "tests/format1/balance/report.html.progress", "b.html.progress")
    journal = Path("b.html.progress/journal.txt").read_bytes()
    assert "is kept" in sim(*REPORT).stderr
    assert Path("b.html.progress/journal.txt").read_bytes().startswith(journal)


def test_a_league_that_is_killed_as_it_grows_still_grows():
    assert sim_json(*LEAGUE, "greedy", "random", "--games", 400)["games"] == 400
    interrupted(league, "write_league", [*LEAGUE, "--games", 700], after=True)
    assert sim_json(*LEAGUE, "--games", 700)["games"] == 700


@pytest.mark.soak
def test_lost_games_of_a_run_with_a_withdrawn_entrant_are_named_and_can_be_played_again():
    sim(*LEAGUE, "greedy", "random", "heuristic", "--games", 60)
    whole = sim_json("league", "L", "--remove", "random")
    chunk_files("L/runs/0001")[0].unlink()
    (advice,) = (line for line in sim("league", "L").stderr.splitlines() if "lacks" in line)
    assert advice.endswith("takamatsu-sim resume L/runs/0001")
    sim("resume", "L/runs/0001")
    assert sim_json("league", "L")["games"] >= whole["games"] == 30


def test_a_league_goes_on_after_a_first_call_that_failed():
    sim(*LEAGUE, plugin("a.py"), "--remove", "nobody", status=2)
    assert names(sim_json(*LEAGUE, "a.py", "random", "--games", 4)) == ["a", "random"]


@pytest.mark.parametrize(
    ("words", "leftovers"),
    [
        (TRAINING, ["n.npz.training/.12-checkpoint.npz.tmp", ".12-n.npz.tmp"]),
        (REPORT, ["b.html.progress/journal.txt", ".12-b.html.tmp"]),
        (
            ["tournament", "--games", 4, "--out", "R"],
            ["R/plugins/0/a.py", "R/.1-manifest.json.tmp"],
        ),
    ],
)
def test_what_a_kill_left_is_tidied_up(words, leftovers):
    leftovers = [write(path, "half") for path in leftovers]
    sim(*words)
    assert [path for path in leftovers if path.exists()] == []


@pytest.mark.parametrize(
    ("words", "folder"),
    [
        (TRAINING, "n.npz.training"),
        (REPORT, "b.html.progress"),
        ([*LEAGUE, "greedy"], "L"),
        (["tournament", "--out", "R"], "R"),
        (["experiment", PROJECT / "experiments/rule-ideas.toml", "--out", "E"], "E"),
    ],
)
def test_a_folder_with_other_files_is_refused_untouched(words, folder):
    mine = write(f"{folder}/plugins/mine.py", "mine")
    assert "it holds plugins/mine.py" in sim(*words, status=2).stderr
    assert contents(folder) == {mine: b"mine"}


@pytest.mark.soak
@pytest.mark.parametrize(
    ("move", "stored_by"), [(shutil.move, "0.2"), (shutil.copytree, "0.2"), (shutil.move, "0.1")]
)
def test_a_league_that_moves_with_its_submissions_notices_a_deleted_bot(move, stored_by):
    for name in "abc":
        plugin(f"here/subs/{name}.py")
    sim("league", "here/L", "here/subs", "--players", 2, "--games", 4)
    if stored_by == "0.1":
        state = json.loads(Path("here/L/league.json").read_text())
        state["folders"] = dict.fromkeys("abc", str(Path("here/subs").resolve()))
        write("here/L/league.json", json.dumps(state))
    move("here", "there")
    Path("there/subs/c.py").unlink()
    assert names(sim_json("league", "there/L", "there/subs")) == ["a", "b"]


@pytest.mark.soak
def test_a_training_goes_on_after_it_moves_with_its_opponent(monkeypatch):
    plugin("here/my.py")
    monkeypatch.chdir("here")
    interrupted(training, "write_checkpoint", [*TRAINING, "--against", "my.py", "--seed", 5], True)
    monkeypatch.chdir("..")
    monkeypatch.chdir(shutil.move("here", "there"))
    assert sim_json(*TRAINING, "--against", "my.py")["seed"] == 5


def test_a_training_that_is_killed_once_its_net_is_written_finishes():
    interrupted(train, "_write", TRAINING, after=True)
    net = Path("n.npz").read_bytes()
    assert sim_json(*TRAINING)["curve"][-1]["games"] == 32 and Path("n.npz").read_bytes() == net
    assert sorted(path.name for path in Path().iterdir()) == ["n-curve.png", "n.npz"]


def test_a_training_leaves_another_net_that_has_taken_its_name():
    interrupted(training, "write_checkpoint", TRAINING, after=True)
    write("n.npz", "mine")
    assert "never overwritten" in sim(*TRAINING, status=2).stderr
    assert Path("n.npz").read_text() == "mine" and Path("n.npz.training/checkpoint.npz").exists()


# Runs the command, and kills it just before its Nth change to a file under the working folder.
KILLED_AT = """
import os, signal, sys
from takamatsu.__main__ import main

left, here = int(sys.argv.pop(1)), os.getcwd()

def count(event, arguments):
    global left
    writes = event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)
    if (writes or event == "os.rename") and os.path.abspath(str(arguments[0])).startswith(here):
        left -= 1
        if left == 0:
            os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count)
main()
"""
SWEEP = """
    kind = "sweep"
    games = 48
    vary = {"scoring.target" = [6, 7, 8, 9, 10, 11]}
"""


@pytest.mark.soak
@pytest.mark.parametrize(
    "words",
    [
        ["tournament", "../bot.py", "greedy", "--games", 40, "--keep-moves", *TILES, "--out", "R"],
        [*LEAGUE, "../bot.py", "greedy", "random", "--games", 20, *TILES],
        [*REPORT, *TILES],
        ["experiment", "../sweep.toml", "--out", "E"],
        [*TRAINING, *TILES],
    ],
    ids=lambda words: words[0],
)
def test_work_that_is_killed_again_and_again_gives_the_undisturbed_result(words, monkeypatch):
    def command():
        is_begun = Path("R/manifest.json").exists()
        return ["resume", "R"] if is_begun else [*map(str, words), "--seed", "1"]

    def finish():
        result = sim_json(*command())
        of_the_command = {"thinking", "played", "path", "updated", "history"}
        return {key: result[key] for key in result.keys() - of_the_command}

    plugin("bot.py")
    write("sweep.toml", SWEEP)
    Path("calm").mkdir()
    Path("rough").mkdir()
    monkeypatch.chdir("calm")
    expected, rng = finish(), random.Random(words[0])
    monkeypatch.chdir("../rough")
    for changes in (rng.randint(2, 3), rng.randint(7, 9), rng.randint(4, 5)):
        killed = subprocess.run([sys.executable, "-c", KILLED_AT, str(changes), *command()])
        assert killed.returncode == -9
    assert finish() == expected and not list(Path().rglob("*.tmp"))
