"""A plugin is ordinary Python: the contract of docs/strategies.md, apart from its files."""

import importlib
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest
from helpers import chunk_files, play, plugin, posix_only, sim_json, write

import takamatsu
from takamatsu.arena import backends, launch

BEST = "return max(view.moves, key=lambda move: move.gain - move.rival_gain)"
BY_SIGN = "return max(view.moves, key=lambda move: {} * move.gain)"


def win_rate(strategy):
    run = play(strategy, "random", games=20)
    return run.games.query("strategy != 'random'").win.mean()


def test_a_class_plays_with_its_modules_variables_as_the_caller_has_them(monkeypatch):
    plugin("tuned_bot.py", BY_SIGN.format("SIGN * settings.SIGN"), "import settings\nSIGN = 1")
    write("settings.py", "SIGN = 1")
    monkeypatch.syspath_prepend(".")
    module = importlib.import_module("tuned_bot")
    assert win_rate(module.Bot) > 0.8
    module.SIGN = -1
    assert win_rate(module.Bot) < 0.2
    module.settings.SIGN = -1
    assert win_rate(module.Bot) > 0.8
    del sys.modules["tuned_bot"], sys.modules["settings"]


PLAN_IN_A_GLOBAL = """
if len(view.history) < view.players:
    visits.clear()
move = max(view.moves, key=lambda move: move.gain - visits[move.destination])
visits[move.destination] += 1
return move
"""
DRAWS = {
    "plan in a global": ("Strategy", PLAN_IN_A_GLOBAL),
    "random": ("Strategy", "return random.choice(view.moves)"),
    "numpy in rate": ("RatingStrategy", "return moves.gain + 3 * np.random.random(len(moves))"),
    "late in rate": (
        "RatingStrategy",
        "is_late = moves.marker > 17\n"
        "return moves.gain + [99 * random.random() if late else 0 for late in is_late]",
    ),
    "numpy in pick": (
        "CompiledStrategy",
        "moves = kernel.moves(position, workspace)\nreturn moves[np.random.randint(len(moves))]",
    ),
}


@pytest.mark.parametrize("kind", DRAWS)
def test_rows_depend_on_the_seed_alone(kind, two_workers):
    base, body = DRAWS[kind]
    top = "import collections, numpy as np\nvisits = collections.defaultdict(lambda: 0)"
    plugin("ada.py", body, top, base)
    plugin("ben.py", "return moves.gain", base="RatingStrategy")
    field = "ada.py", "ben.py" if base == "Strategy" else "greedy"
    whole = play(*field, games=40, jobs=1).games
    pd.testing.assert_frame_equal(play(*field, games=40, jobs=2).games, whole)
    play(*field, games=14, jobs=1, out="parts")
    pd.testing.assert_frame_equal(takamatsu.resume("parts", games=40).games, whole)
    assert len(chunk_files("parts")) > 1


@pytest.mark.soak
def test_isolating_seats_changes_no_game_of_plugins_that_draw():
    plugin("ada.py", "return random.choice(view.moves)")
    field, options = ("a=ada.py", "b=ada.py"), {"players": 4, "games": 8}
    rows = play(*field, **options).games
    pd.testing.assert_frame_equal(play(*field, **options, isolate=True).games, rows)


@pytest.mark.parametrize("isolate", [False, True])
def test_each_entrant_has_a_process_and_under_isolate_each_seat(isolate):
    note = "view.round or open(f'pids-{view.seat}-{os.getpid()}', 'w').close()"
    plugin("ada.py", f"{note}\n{BEST}")
    rows = play("a=ada.py", "b=ada.py", players=4, games=4, isolate=isolate).games
    seats_held = rows.groupby(["strategy", "game"], observed=True).size()
    processes = seats_held.groupby("strategy", observed=True).max().sum() if isolate else 2
    assert len({path.name.split("-")[2] for path in Path().glob("pids-*")}) == processes


@pytest.mark.soak
@posix_only
def test_a_large_field_plays_under_a_low_limit_on_open_files():
    for number in range(24):
        plugin(f"class/bot{number}.py")
    script = 'ulimit -n 160; exec "$0" -m takamatsu tournament class --players 2 --games 2 --out r'
    done = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert len(takamatsu.load("r").standings) == 24


STARTS = ["fork", pytest.param("spawn", marks=pytest.mark.soak)] if launch.FORKS else ["spawn"]


# The tests of both ways to start come last, since the second lasts to the end of the module.


@pytest.fixture(scope="module", params=STARTS)
def either_start(request):
    """Hosts start as on Linux, and then as on macOS and Windows."""
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "spawn":
            backends.dismiss_workers()
            patch.setattr(launch, "FORKS", False)
        yield request.param
        if request.param == "spawn":
            backends.dismiss_workers()


def test_a_host_is_a_fork_only_where_that_is_asked_for(either_start):
    plugin("bot.py", top="open('forked', 'w').write(str('takamatsu.arena.worker' in sys.modules))")
    play("bot.py", "random")
    assert Path("forked").read_text() == str(either_start == "fork")


def test_neighbours_load_by_name_and_from_a_pickle(either_start):
    for name, sign in (("strong", 1), ("weak", -1)):
        write(f"{name}/helper.py", f"class Model:\n    sign = {sign}")
        Path(name, "model.pkl").write_bytes(b"chelper\nModel\n)\x81.")
        top = """
            import importlib, pathlib, pickle
            MODEL = pickle.loads(pathlib.Path(__file__).with_name("model.pkl").read_bytes())
            assert type(MODEL) is importlib.import_module("helper").Model and __name__ == "bot"
        """
        plugin(f"{name}/bot.py", BY_SIGN.format("MODEL.sign"), top)
    rows = play("s=strong/bot.py", "w=weak/bot.py", games=10).games
    assert rows.groupby("strategy", observed=True).win.mean().to_dict() == {"s": 1, "w": 0}


def test_a_package_imports_its_own_modules_relatively(either_start):
    write("clever/__init__.py", "")
    write("clever/brain/__init__.py", "from ..weights import SIGN")
    write("clever/weights.py", "SIGN = 1")
    plugin("clever/bot.py", BY_SIGN.format("SIGN"), "from .brain import SIGN")
    assert win_rate("clever/bot.py") > 0.8


@pytest.mark.parametrize(
    "call",
    [
        "with multiprocessing.Pool(1) as pool: self.sign = pool.apply(one)",
        "with futures.ProcessPoolExecutor(1) as pool: self.sign = pool.submit(one).result()",
        "child = multiprocessing.Process(target=one); child.start(); child.join(); "
        "self.sign = 1 - 2 * child.exitcode",
    ],
    ids=["Pool", "executor", "Process"],
)
def test_a_plugin_hands_its_own_functions_to_other_processes(either_start, call):
    top = "import multiprocessing\nfrom concurrent import futures\ndef one(): return 1"
    plugin("bot.py", f"if view.round == 0:\n    {call}\n{BY_SIGN.format('self.sign')}", top)
    assert play("bot.py", "random", games=2).standings.name[0] == "bot"


def test_a_plugin_ends_as_python_does(either_start):
    top = """
        import atexit, gzip, threading
        LOG = open("log.txt", "a")
        PACKED = gzip.open("log.gz", "wt")
        atexit.register(print, "goodbye", file=LOG)
        def write_late():
            threading.main_thread().join()
            print("thread", file=LOG)
        threading.Thread(target=write_late).start()
    """
    body = f"view.round or [print('game', file=file) for file in (LOG, PACKED)]\n{BEST}"
    plugin("bot.py", body, top)
    play("bot.py", "random", "greedy", players=3, games=3)
    assert Path("log.txt").read_text().split() == ["game"] * 3 + ["thread", "goodbye"]
    assert len(pd.read_csv("log.gz", header=None)) == 3


def test_each_call_has_the_current_environment_and_working_folder(either_start, monkeypatch):
    sign = "int(os.environ['SIGN']) * int(open('sign.txt').read())"
    bot = str(plugin("bots/bot.py", BY_SIGN.format("SIGN"), f"SIGN = {sign}").absolute())
    write("sign.txt", "1")
    write("elsewhere/sign.txt", "-1")
    monkeypatch.setenv("SIGN", "1")
    assert win_rate(bot) > 0.8
    monkeypatch.setenv("SIGN", "-1")
    assert win_rate(bot) < 0.2
    monkeypatch.chdir("elsewhere")
    assert win_rate(bot) > 0.8


def test_plugins_that_meet_play_the_games_of_their_seed_however_they_start(either_start):
    plugin("ada.py", "return view.rng.choice(view.moves)")
    plugin("ben.py", "return moves.gain", base="RatingStrategy")
    run = play("ada.py", "ben.py", "greedy", players=3, games=3, out="run")
    for game, seats in run.games.groupby("game"):
        assert sim_json("replay", "run", game, "--debug")["scores"] == list(seats.score)


@posix_only
@pytest.mark.parametrize("victim", ["os.getpid()", "os.getppid()"], ids=["host", "worker"])
def test_a_game_whose_process_is_killed_once_is_played_again(either_start, victim, caplog):
    plugin("bot.py", BEST)
    calm = play("bot.py", "random", on_error="forfeit").games
    kill = f"os.mkdir('killed'); os.kill({victim}, 9); time.sleep(5)"
    plugin("bot.py", f"if view.round == 3 and not os.path.isdir('killed'): {kill}\n{BEST}")
    run = play("bot.py", "random", on_error="forfeit")
    pd.testing.assert_frame_equal(run.games, calm)
    assert Path("killed").exists() and " again." in caplog.text


def test_a_crash_that_repeats_is_the_plugins_own(either_start):
    plugin("bot.py", f"if view.seat == 1: os._exit(3)\n{BEST}")
    rows = play("bot.py", "random", games=2, on_error="forfeit").games.dropna(subset="forfeit")
    assert rows[["strategy", "seat", "forfeit"]].to_numpy().tolist() == [["bot", 1, "crash"]]


LOGGER = """
    import sqlite3
    from contextlib import closing
    from takamatsu import Strategy
    class Logger(Strategy):
        def choose(self, view):
            return view.moves[0]
        def on_game_end(self, result):
            with closing(sqlite3.connect("games.db")) as db, db:
                db.execute("create table if not exists games (score)")
                db.execute("insert into games values (?)", [result.scores[result.seat]])
"""


def logged_scores():
    with closing(sqlite3.connect("games.db")) as db:
        return [score for (score,) in db.execute("select score from games")]


def test_a_plugin_plays_the_scheduled_games_and_announced_ones_only(either_start, caplog):
    caplog.set_level("INFO", "takamatsu")
    write("logger.py", LOGGER)
    rows = play("logger.py", "random", out="run").games
    assert logged_scores() == list(rows.query("strategy == 'logger'").score)
    takamatsu.resume("run", games=6)
    assert "Playing 1 saved game again" in caplog.text and len(logged_scores()) == 6 + 1
