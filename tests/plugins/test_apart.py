"""No bot can change another's result, and looking at a game runs none."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import (
    PROJECT,
    chunk_files,
    play,
    plugin,
    posix_only,
    process,
    sim,
    sim_json,
    unwrapped,
    write,
)

import takamatsu

BEST = "return max(view.moves, key=lambda move: move.gain - move.rival_gain)"
EXPLORER = f"if random.random() < 0.1: return random.choice(view.moves)\n{BEST}"
TIRED = """
    from takamatsu import Strategy
    class Tired(Strategy):
        tried = set()
        def choose(self, view):
            fresh = [m for m in view.moves if m not in self.tried] or view.moves
            self.tried.add(move := max(fresh, key=lambda m: m.gain))
            return move
"""


@pytest.mark.soak
@pytest.mark.parametrize(
    "mischief",
    [
        "random.seed(123)",
        "random.random()",
        "random.choice = lambda moves: moves[0]",
        "import builtins; builtins.max, max = min, KEPT",
        "sys.setrecursionlimit(len(__import__('inspect').stack(0)) + 40)",
    ],
)
def test_what_one_plugin_does_to_its_python_changes_no_game_of_another(mischief):
    plugin("ada.py", EXPLORER)
    plugin("ben.py", BEST)
    calm = play("ada.py", "ben.py", games=20).games
    plugin("ben.py", f"{mischief}\n{BEST}", top="KEPT = max")
    pd.testing.assert_frame_equal(play("ada.py", "ben.py", games=20).games, calm)


def test_one_plugins_numpy_settings_forfeit_no_game_of_another():
    steep = "return 1 / (1 + np.exp(-200.0 * moves.gain.clip(-3, 9))) + moves.gain"
    plugin("ada.py", steep, top="import numpy as np", base="RatingStrategy")
    plugin("ben.py", top="import numpy as np; np.seterr(all='raise')")
    run = play("ada.py", "ben.py", games=40, on_error="forfeit")
    assert run.forfeits.empty and run.standings.name[0] == "ada"


def test_plugins_apart_give_the_same_rows_for_any_jobs(two_workers):
    plugin("ada.py", EXPLORER)
    plugin("ben.py", "return view.rng.choice(view.moves)")
    plugin("cyd.py", "return moves.gain", base="RatingStrategy")
    one, two = (play("ada.py", "ben.py", "cyd.py", games=60, jobs=jobs) for jobs in (1, 2))
    pd.testing.assert_frame_equal(one.games, two.games)


def test_a_plugin_that_ends_its_process_takes_no_other_along():
    plugin("ada.py", f"Bot.calls = Bot.calls + 1 if hasattr(Bot, 'calls') else 1\n{BEST}")
    plugin("ben.py", "os._exit(3)")
    run = play("ada.py", "ben.py", games=8, on_error="forfeit")
    assert set(run.forfeits.name) == {"ben"}


def test_shared_state_is_named_and_its_games_replay():
    write("tired.py", TIRED)
    printed = unwrapped(sim("tournament", "tired.py", "greedy", "--games", 8, "--out", "run"))
    assert "tired changes Tired.tried as it plays" in printed
    run = takamatsu.load("run")
    for game, seats in run.games.groupby("game"):
        assert takamatsu.Game.from_record(run.record(game)).scores == list(seats.score)


def test_looking_at_a_run_runs_none_of_its_bots():
    sign = Path("ran").absolute()
    plugin("bot.py", BEST, top=f"os.makedirs({str(sign)!r}, exist_ok=True)")
    run = play("bot.py", "greedy", games=40, out="run")
    sign.rmdir()
    sim("replay", "run", 1)
    sim("review", "run", 1)
    moves = len(takamatsu.load("run").record(2)["moves"])
    assert moves == run.games.query("game == 2").moves.iloc[0] and not sign.exists()
    packed = pd.read_parquet("run/records").moves
    assert packed.map(len).sum() < 1.5 * run.games.query("seat == 0").moves.sum()


def test_a_game_with_a_timeout_replays_as_it_was():
    plugin("slow.py", f"if view.round == 2: time.sleep(60)\n{BEST}")
    run = play("slow.py", "greedy", games=2, out="run", on_error="forfeit", move_timeout=0.3)
    assert takamatsu.Game.from_record(run.record(0)).scores == list(run.games.score[:2])
    assert "It passed the move timeout of 0.3 s." in sim("replay", "run", 0).stderr


def test_a_strangers_run_without_moves_is_not_played_unasked():
    shutil.copytree(PROJECT / "tests/format1/global-random/run", "run")
    assert "--trust" in sim("replay", "run", 0, status=2).stderr
    with pytest.raises(takamatsu.InputError, match="runs the code of"):
        takamatsu.load("run").record(0)
    sim("replay", "run", 0, "--trust")


@posix_only
def test_the_copies_in_a_strangers_run_do_not_pass_for_the_users_own_bots():
    shutil.copytree(PROJECT / "tests/format1/global-random/run", "run")
    manifest = json.loads(Path("run/manifest.json").read_text())

    def replay_with_originals_in(folder, status):
        for number, entrant in enumerate(manifest["entrants"]):
            entrant["target"] = str(Path(folder, str(number), f"{entrant['label']}.py"))
        write("run/manifest.json", json.dumps(manifest))
        return sim("replay", "run", 0, status=status)

    Path("link").symlink_to("run/plugins")
    for folder in ("run/plugins", Path.cwd() / "run/plugins", Path.cwd() / "link"):
        assert "--trust" in replay_with_originals_in(folder, status=2).stderr
    replay_with_originals_in(shutil.copytree("run/plugins", Path.cwd() / "mine"), status=0)


def test_a_file_that_a_plugin_opens_is_stored_though_it_is_not_declared():
    top = "from pathlib import Path\nSIGN = int((Path(__file__).parent / 'w.json').read_text())"
    plugin("bots/ada.py", "return max(view.moves, key=lambda move: SIGN * move.gain)", top)
    write("bots/w.json", "1")
    rows = play("bots/ada.py", "random", games=20, out="run").games
    write("bots/w.json", "-1")
    chunk_files("run")[-1].unlink()
    pd.testing.assert_frame_equal(takamatsu.resume("run").games, rows)


def test_a_finished_experiment_is_not_taken_for_one_with_other_data():
    top = "SIGN = int(open(os.path.join(os.path.dirname(__file__), 'sign.txt')).read())"
    plugin("ada.py", "return max(view.moves, key=lambda move: SIGN * move.gain)", top)
    write("sign.txt", "1")
    write("e.toml", 'kind = "sweep"\nstrategies = ["ada.py"]\ngames = 8\nvary.players = [2]')
    sim("experiment", "e.toml", "--out", "study")
    write("sign.txt", "-1")
    assert "other options, rules or strategies" in (
        sim("experiment", "e.toml", "--out", "study", status=2).stderr
    )


def test_what_a_bot_prints_cannot_steer_the_terminal():
    plugin("bot.py", "print('\\x1b[2J'); return view.moves[0]")
    done = process("tournament", "bot.py", "--games", 1, "--players", 2)
    assert "\x1b[2J" not in done.stderr and r"bot| \x1b[2J" in done.stderr


def test_check_shows_where_the_time_goes():
    top = "def ponder(): return sum(range(20_000))"
    plugin("bot.py", "ponder(); return view.moves[0]", top)
    (report,) = sim_json("check", "bot.py", "--profile", "--players", 2, "--games", 4)["strategies"]
    ponder = next(row for row in report["profile"] if row["function"] == "ponder")
    assert ponder["place"] == "bot.py:3" and ponder["share"] > 0.5
    assert ponder["calls_per_move"] == pytest.approx(1, abs=0.05)


@pytest.mark.soak
def test_pythons_own_profiler_gets_its_file_under_debug():
    plugin("bot.py")
    words = [
        "-m",
        "cProfile",
        "-o",
        "p",
        "-m",
        "takamatsu",
        "check",
        "bot.py",
        "--debug",
        "--players",
        "2",
        "--games",
        "2",
    ]
    subprocess.run([sys.executable, *words], check=True, capture_output=True)
    assert b"bot.py" in Path("p").read_bytes()


def test_the_game_before_a_failure_is_saved_for_its_author():
    plugin("bot.py", "assert view.round < 3; return view.moves[0]")
    message = sim("tournament", "bot.py", "--players", 2, "--out", "run", status=1).stderr
    (saved,) = Path("run/failures").iterdir()
    assert str(saved) in message
    assert takamatsu.Game.from_record(json.loads(saved.read_text())).view().round == 3
