import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import EXAMPLES, plugin, process, sim, sim_json, write

import takamatsu
from benchmarks.strength import LADDER, alone_against
from takamatsu import Game, InputError, RatingStrategy, Strategy
from takamatsu.strategies.lookup import resolve


def labels(*strategies):
    return [entrant.label for entrant in resolve(strategies)]


def play(*strategies, **options):
    return takamatsu.tournament(strategies, **{"players": 2, "games": 4, "seed": 1} | options)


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
    assert "strategies/lookahead.py" in listing and "simulations=" in listing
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
    record = run.record(3)
    Path("a/bot.py").unlink()
    write("b/tools/sign.py", "SIGN = 1")
    replayed = sim("replay", "run", 3, "--json")
    assert json.loads(replayed.stdout) == record
    assert "is gone" in replayed.stderr and "has changed" in replayed.stderr


def test_replay_refuses_a_game_that_comes_out_differently():
    write("choice.txt", "0")
    plugin("bot.py", "return view.moves[int(open('choice.txt').read())]")
    play("bot.py", out="run")
    write("choice.txt", "-1")
    assert "does not come out as it was saved" in sim("replay", "run", 0, status=1).stderr


def test_warm_workers_see_an_edited_plugin():
    first = play(plugin("bot.py", "return view.moves[0]")).games
    assert not first.equals(play(plugin("bot.py", "return view.moves[-1]")).games)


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
    assert "is gone" in process("replay", "run", 0, status=1).stderr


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


def test_prints_go_to_stderr_and_a_flood_is_cut_off():
    plugin("bot.py", "print('chatter' * 20)\nreturn view.moves[0]", "os.write(1, b'low level')")
    done = process("tournament", "bot.py", "--games", 40, "--json", "--jobs", 1)
    assert json.loads(done.stdout)["complete"]
    assert "chatter" in done.stderr and "cut off" in done.stderr and len(done.stderr) < 25_000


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


@pytest.mark.parametrize("players", [2, 4])
def test_rating_columns_say_what_a_view_says(players):
    class Spy(RatingStrategy):
        def rate(self, moves):
            assert "next_gain" not in vars(moves)
            Spy.moves = moves
            return np.zeros(len(moves))

    game, spy, greedy = Game(players, 4), takamatsu.strategy(Spy), takamatsu.strategy("greedy")
    while not game.is_over:
        view = game.view()
        spy.choose(view)
        homes, rivals = (
            view.rules.homes[view.colour],
            [c for c in view.colours if view.seat_of(c) != view.seat],
        )
        for row, move in enumerate(game.moves):
            cards = move.group.get(move.scorer, 0)
            expected = {
                "size": move.size,
                "own_size": move.group[view.colour],
                "gain": move.gain,
                "rival_gain": move.rival_gain,
                "seat": view.seat,
                "scorer_seat": view.seat_of(move.scorer) if cards else -1,
                "cards": cards,
                "hidden_cards": view.row[:cards].count(None),
                "origin_distance": min(view.rules.distance(move.origin, home) for home in homes),
                "destination_distance": min(
                    view.rules.distance(move.destination, h) for h in homes
                ),
                "marker": view.markers[view.colour],
                "scorer_marker": view.markers.get(move.scorer, 0),
                "rival_marker": max(view.markers[colour] for colour in rivals),
                "round": view.round,
                "last_round": view.last_round,
            }
            if not cards:  # Then no new card comes into view, and the real game shows the answer.
                later = game.copy()
                later.play(move)
                expected["next_gain"] = max([0, *(reply.gain for reply in later.moves)])
                if not later.is_over:
                    again = Game.from_position(
                        later.view().board,
                        colours=view.colours,
                        players=players,
                        colour=view.colour,
                        row=view.row,
                        markers=view.markers,
                    )
                    expected["own_next_gain"] = max(0, *(reply.gain for reply in again.moves))
            assert {name: getattr(Spy.moves, name)[row] for name in expected} == expected
        game.play(greedy.choose(view))


def test_the_kernel_says_what_a_view_says():
    body = """
        move, colour = kernel.moves(position, workspace)[-1], kernel.colour(position)
        game = kernel.copy(kernel.sample(position, rng, workspace), workspace, 1)
        raise ValueError(
            kernel.origin(move), kernel.destination(move),
            kernel.size(move), kernel.count(move, colour),
            kernel.samurai(position, kernel.origin(move), colour), kernel.marker(position, colour),
            kernel.hidden_count(position, colour),
            kernel.visible_score(position, kernel.seat(position)),
            kernel.score(game, kernel.seat(position)), kernel.home_distance(position, 0, colour),
            kernel.rooms(position), kernel.round_number(position), kernel.last_round(position),
        )
    """
    board = {"outer3": {"red": 3, "blue": 1}}
    game = Game.from_position(
        board,
        colours=["blue", "red", "black"],
        colour="red",
        markers={"red": 7},
        hidden={"red": [5]},
        round=2,
    )
    move = game.moves[-1]
    with pytest.raises(ValueError) as raised:
        takamatsu.strategy(plugin("bot.py", body, base="CompiledStrategy")).choose(game.view())
    assert raised.value.args == (
        3,
        3 + move.size,
        move.size,
        move.group["red"],
        3,
        7,
        1,
        10,
        12,
        4,
        18,
        2,
        False,
    )


@pytest.mark.parametrize("players", [2, 3, 4, 5])
@pytest.mark.soak
def test_each_rung_of_the_ladder_beats_the_last(players):
    for lower, higher, games in zip(LADDER, LADDER[1:], (100, 1500, 500, 300)):
        assert alone_against(higher, lower, players, games)[1] > 1 / players


@pytest.mark.parametrize("name", LADDER[1:])
def test_full_noise_is_random_play(name):
    assert play(f"{name}(noise=1)", players=4, games=2000).summary()["mean_moves"] == pytest.approx(
        164, rel=0.05
    )


def test_new_plugins_of_each_kind_and_the_examples_pass_check():
    for kind in ("python", "rating", "compiled"):
        sim("new", f"my_{kind}", "--kind", kind)
    assert "never overwritten" in sim("new", "my_python", status=2).stderr
    reports = sim_json("check", "strategies", EXAMPLES, "--games", 80, "--seed", 1)["strategies"]
    assert sorted(report["kind"] for report in reports) == sorted(
        ["python", "rating", "compiled"] * 2 + ["python", "compiled"]
    )
    assert all(
        report["win_rate"]["estimate"] > 0.1 and report["seconds_per_move"] > 0
        for report in reports
    )


def test_check_has_a_line_and_a_fix_for_each_file():
    plugin("class/fine.py")
    plugin(
        "class/counts.py",
        "TURNS.append(1)\nreturn view.moves[len(TURNS) % len(view.moves)]",
        "TURNS = []",
    )
    plugin("class/pairs.py", "return None if view.players == 5 else view.moves[0]")
    plugin("class/peeks.py", "return (moves.size * len(moves)) % 7", base="RatingStrategy")
    write("class/broken.py", "class (")
    result = sim("check", "class", "--games", 8, "--seed", 1, "--json", status=1)
    reports = {report["name"]: report for report in json.loads(result.stdout)["strategies"]}
    problems = {name: report["problem"] for name, report in reports.items()}
    assert problems == {
        "broken": "load",
        "counts": "repeat",
        "fine": None,
        "pairs": "illegal",
        "peeks": "repeat",
    }
    assert "--players 5 --seed 1 --debug" in reports["pairs"]["fix"]


def test_debug_stops_at_a_breakpoint_in_the_current_source():
    play(plugin("bot.py"), out="run")
    plugin("bot.py", "if not view.history:\n    breakpoint()\nreturn view.moves[0]")
    for words in (["replay", "run", 0], ["check", "bot.py", "--players", 2, "--games", 2]):
        done = process(*words, "--debug", stdin="p view.players * 111\n" + "c\n" * 20)
        assert "(Pdb) 222" in done.stdout


@pytest.mark.soak
def test_lookahead_does_not_gang_up_on_the_last_seat():
    assert play("lookahead", players=4, games=3000).seats.win_rate[3] > 0.225


def test_the_kernel_refuses_plain_python_but_travels_with_a_notebooks_class():
    from takamatsu.kernel import moves

    class First(takamatsu.CompiledStrategy):
        def pick(self, position, rng, workspace):
            return moves(position, workspace)[0]

    assert play(First).summary()["complete"]
    with pytest.raises(TypeError, match="only in compiled code"):
        takamatsu.kernel.size(17)
