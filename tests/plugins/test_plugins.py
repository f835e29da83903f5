import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import play, plugin, process, sim, write

import takamatsu
from takamatsu import InputError, Strategy
from takamatsu.plugins.lookup import resolve


def labels(*strategies):
    return [entrant.label for entrant in resolve(strategies)]


def test_labels_are_as_typed_and_short_where_that_is_unique():
    for path in ("a/bot.py", "b/bot.py", "a/solo.py", "bot (1).py", "x=y.py"):
        plugin(path)
    assert labels("greedy", "greedy", "fast=mcts(simulations=9)") == ["greedy", "greedy#2", "fast"]
    assert labels("a/bot.py", "b/bot.py", "a/solo.py:Bot(x=1)") == [
        "a/bot.py",
        "b/bot.py",
        "solo:Bot(x=1)",
    ]
    assert labels("bot (1).py", "x=y.py", "z=x=y.py", "w=bot (1).py(k='=')") == [
        "bot (1)",
        "x=y",
        "z",
        "w",
    ]


@pytest.mark.parametrize(
    "text", ["greedy(noise=__import__('os').mkdir('x'))", "greedy(0.1)", "greedy(noise="]
)
def test_arguments_are_named_literals(text):
    with pytest.raises(InputError, match=r"literal|by name|do not parse"):
        resolve([text])
    assert not Path("x").exists()


def test_a_folder_stands_for_its_strategies_and_runs_nothing_else():
    plugin("class/one.py", top="import shapes")
    write("class/shapes.py", "from numpy import ndarray\nclass Grid(ndarray): pass")
    write("class/script.py", "open('ran', 'w')")
    assert list(play("class", "greedy").standings.name.sort_values()) == ["greedy", "one"]
    assert not Path("ran").exists()


def test_a_plugin_hides_a_built_in_with_a_notice_and_listing_runs_none(caplog):
    plugin("strategies/lookahead.py", top="open('ran', 'w')")
    assert resolve(["lookahead"])[0].origin == "file"
    assert "hides the built-in" in caplog.text
    listing = sim("strategies").stdout
    assert str(Path("strategies/lookahead.py")) in listing and "simulations=" in listing
    assert not Path("ran").exists()


def test_entry_points_and_modules_load(tmp_path, monkeypatch):
    plugin("site/their_bots.py")
    write("site/bots-1.dist-info/METADATA", "Name: bots\nVersion: 1")
    write(
        "site/bots-1.dist-info/entry_points.txt", "[takamatsu.strategies]\ntheirs = their_bots:Bot"
    )
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert set(play("theirs", "their_bots:Bot").games.strategy) == {"theirs", "their_bots:Bot"}
    plugin("site/their_bots.py", "raise KeyError('edited')")
    with pytest.raises(takamatsu.RunError, match="edited"):
        play("theirs")


def test_the_strategy_is_the_one_concrete_class_defined_in_the_file():
    plugin("base.py")
    write("child.py", "from base import Bot\nclass Child(Bot): pass")
    write("two.py", "from base import Bot\nclass A(Bot): pass\nclass B(Bot): pass")
    write(
        "typo.py", "from takamatsu import Strategy\nclass A(Strategy):\n  def chose(self, view): 0"
    )
    assert type(takamatsu.strategy("child.py")).__name__ == "Child"
    assert type(takamatsu.strategy("two.py:B")).__name__ == "B"
    with pytest.raises(InputError, match="defines A and B"):
        takamatsu.strategy("two.py")
    with pytest.raises(InputError, match="no method choose"):
        takamatsu.strategy("typo.py")


def test_two_files_of_one_name_keep_their_own_neighbours_even_after_they_are_gone():
    for folder, sign in (("a", 1), ("b", -1)):
        write(f"{folder}/tools/sign.py", f"SIGN = {sign}")
        write(
            f"{folder}/helper.py",
            "import tools.sign\ndef worth(m): return tools.sign.SIGN * m.gain",
        )
        plugin(f"{folder}/bot.py", "import helper\nreturn max(view.moves, key=helper.worth)")
    run = play("a/bot.py", "b/bot.py", games=20, out="run")
    assert run.standings.set_index("name").win_rate.to_dict() == {"a/bot.py": 1, "b/bot.py": 0}
    whole = play("a/bot.py", "b/bot.py", games=30).games
    Path("a/bot.py").unlink()
    write("b/tools/sign.py", "SIGN = 1")
    said = sim("resume", "run", "--games", 30).stderr
    assert takamatsu.load("run").games.equals(whole)
    assert "is gone" in said and "has changed" in said


def test_resume_refuses_a_game_that_comes_out_differently():
    write("choice.txt", "0")
    play(plugin("far/bot.py", "return view.moves[int(open('choice.txt').read())]"), out="run")
    write("choice.txt", "-1")
    said = sim("resume", "run", "--games", 8, status=1).stderr
    assert "does not come out as it was saved" in said


def test_warm_workers_see_an_edited_plugin():
    first = play(plugin("bot.py", "return view.moves[0]")).games
    assert not first.equals(play(plugin("bot.py", "return view.moves[-1]")).games)


@pytest.mark.soak
def test_a_script_without_a_main_guard_plays_its_own_classes_in_parallel():
    script = """
        from dataclasses import dataclass
        import takamatsu
        @dataclass
        class Mine(takamatsu.Strategy):
            sign: int = 1
            def choose(self, view):
                return max(view.moves, key=lambda move: self.sign * move.gain)
        takamatsu.tournament([Mine, Mine(-1)], players=2, games=20, jobs=2, seed=1, out="run")
        run = takamatsu.load("run")
        print(list(run.standings.win_rate), len(run.record(1)["scores"]))
    """
    done = subprocess.run(
        [sys.executable, write("script.py", script)], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("[1.0, 0.0] 2\n", "")
    assert "is gone" in process("resume", "run", "--games", 30, status=1).stderr


def test_each_seat_gets_its_own_instance_and_arguments_and_a_true_history():
    class Careful(Strategy):
        def __init__(self, seen=[]):  # noqa: B006
            self.views = []

        def choose(self, view):
            self.views.append(view)
            assert len(self.views) == view.round + 1
            assert [len(old.history) for old in self.views] == list(
                range(view.seat, 3 * len(self.views), 3)
            )
            assert len(self.views) == 1 or view.history[-3] == self.views[-2].moves[0]
            return view.moves[0]

    assert play(Careful, players=3, games=9).summary()["complete"]
    top = "class Base(Strategy):\n  def __init__(self, seen): self.seen = seen"
    path = plugin(
        "bot.py",
        "self.seen.append(1)\nassert len(self.seen) == view.round + 1\nreturn view.moves[0]",
        top,
    )
    write(path, path.read_text().replace("Bot(Strategy)", "Bot(Base)"))
    assert play("bot.py(seen=[])", players=3, games=9).summary()["complete"]


def test_global_chance_is_seeded_for_each_game():
    body = "return view.moves[(random.randrange(9) + numpy.random.randint(9)) % len(view.moves)]"
    run = play(plugin("bot.py", body, "import numpy"), games=8)
    assert [run.record(game)["scores"] for game in (5, 2)] == [
        list(run.games[run.games.game == g].score) for g in (5, 2)
    ]


def test_one_strategy_builds_on_another():
    plugin(
        "bot.py",
        "return GREEDY.choose(view)",
        "import takamatsu\nGREEDY = takamatsu.strategy('greedy')",
    )
    assert play("bot.py", "random", games=40).standings.set_index("name").win_rate["bot"] > 0.85


@pytest.mark.soak
def test_prints_go_to_stderr_and_a_flood_is_cut_off():
    plugin("bot.py", "print('chatter' * 20)\nreturn view.moves[0]", "os.write(1, b'low level')")
    done = process("tournament", "bot.py", "--games", 40, "--json", "--jobs", 1)
    assert json.loads(done.stdout)["complete"]
    assert "chatter" in done.stderr and "cut off" in done.stderr and len(done.stderr) < 25_000


@pytest.mark.soak
def test_plugins_read_as_people_save_them():
    source = plugin("plain.py", top="NAME = '将軍 é'").read_text(encoding="utf-8")
    Path("my 将軍.py").write_bytes(source.replace("\n", "\r\n").encode("utf-8-sig"))
    locale = {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    process("tournament", "my 将軍.py", "--games", 4, "--out", "é run", **locale)
    assert set(takamatsu.load("é run").games.strategy) == {"my 将軍"}
    assert takamatsu.load("é run").record(0)["scores"]
    Path("wide.py").write_bytes(source.encode("utf-16"))
    with pytest.raises(InputError, match="Save it as UTF-8"):
        takamatsu.strategy("wide.py")
