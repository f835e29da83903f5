"""Bots that travel: data files, programs in other languages, and plugins in their own process."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
from helpers import EXAMPLES, PROJECT, assert_gone, plugin, process, sim, sim_json, write

import takamatsu
from takamatsu import Game, InputError
from takamatsu.plugins import data

WEIGHTED = """
    from pathlib import Path
    import numpy as np
    from takamatsu import RatingStrategy
    {before}
    class Bot(RatingStrategy):
        data_files = {declared}
        def rate(self, moves):
            weights = np.load(Path(__file__).parent / "nets/w.npy")
            return weights[0] * moves.gain + weights[1] * moves.rival_gain
"""
ESCORT = "return max(view.moves, key=lambda move: move.gain - 0.5 * move.rival_gain)"


def weighted(declared='["nets/*.npy"]', before=""):
    path = write("mine/bot.py", WEIGHTED.format(declared=declared, before=before))
    Path("mine/nets").mkdir(exist_ok=True)
    np.save("mine/nets/w.npy", [1, -0.5])
    return path


def rows(*field, **options):
    labelled = dict(zip("abcde", field))
    return takamatsu.tournament(labelled, **{"players": 3, "games": 6, "seed": 1} | options).games


@pytest.mark.soak
@pytest.mark.parametrize(
    ("declared", "before"), [('["nets/*.npy"]', ""), ("[NAME]", "NAME = 'nets'")]
)
def test_a_run_keeps_its_weights_and_goes_on_without_the_originals(declared, before):
    field = [weighted(declared, before), "greedy"]
    whole = takamatsu.tournament(field, games=12, seed=1)
    takamatsu.tournament(field, games=4, seed=1, out="run")
    shutil.rmtree("mine")
    shutil.move("run", "moved")
    pd.testing.assert_frame_equal(takamatsu.resume("moved", games=12).games, whole.games)
    assert takamatsu.load("moved").record(20) == whole.record(20)
    Path("moved/plugins/0/nets/w.npy").write_bytes(b"other")
    assert "was changed" in sim("resume", "moved", "--games", 16, status=1).stderr


def test_check_names_a_file_that_is_opened_and_not_declared():
    report = takamatsu.check([weighted("[]")], players=3, games=3).strategies[0]
    assert report["ok"] and report["undeclared_files"] == ["nets/w.npy"]
    shown = sim("check", weighted(), "--players", 3, "--games", 3).stdout
    assert shown.startswith("ok") and "It opens" not in shown


@pytest.mark.parametrize(
    ("declared", "message"),
    [
        ('["nets/v.npy"]', "Did you mean .*w.npy"),
        ('["../w.npy"]', "in or below the folder"),
        ("5", "Give a list"),
    ],
)
def test_data_files_that_cannot_be_stored_are_refused(declared, message):
    with pytest.raises(InputError, match=message):
        rows(weighted(declared))


def test_data_past_the_limit_is_refused_before_it_is_copied():
    path = weighted()
    with Path("mine/nets/huge.npy").open("wb") as file:
        file.truncate(data.MAX_SIZE)
    with pytest.raises(InputError, match="and 500 MB"):
        rows(path)


def python_program(
    answer='print(json.dumps({"id": message["id"], "move": 0}), flush=True)', top=""
):
    write(
        "bot.py",
        f"import json, os, sys, time\n{top}\nfor line in sys.stdin:\n"
        f"    message = json.loads(line)\n    if message['type'] == 'move':\n        {answer}\n",
    )
    return f"bot=program(command={[sys.executable, '-S', 'bot.py']})"


def needs(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not on PATH")


def in_c():
    needs("cc")
    subprocess.run(
        ["cc", "-O2", "-Wall", "-Werror", "-o", "escort", EXAMPLES / "escort.c"], check=True
    )
    return "program(command='./escort')"


def in_javascript():
    needs("node")
    assert "js=program(command=" in sim("new", "js", "--kind", "program").stderr
    return "program(command='node strategies/js.js', files=['strategies/js.js'])"


def in_python():
    sim("new", "py.py", "--kind", "program")
    return f"program(command={[sys.executable, '-S', 'strategies/py.py']})"


@pytest.mark.soak
@pytest.mark.parametrize("make", [in_c, in_javascript, in_python])
def test_a_program_passes_check_and_gives_the_games_of_the_same_rule_in_python(make):
    program = make()
    report = sim_json("check", program, "--players", 4, "--games", 4, "--jobs", 1)["strategies"][0]
    assert report["ok"] and report["kind"] == "program"
    theirs = rows(program, "greedy", out="run", jobs=1)
    pd.testing.assert_frame_equal(theirs, rows(plugin("same.py", ESCORT), "greedy"))
    shutil.rmtree("strategies", ignore_errors=True)
    Path("escort").unlink(missing_ok=True)
    shutil.rmtree("run/games")
    pd.testing.assert_frame_equal(takamatsu.resume("run").games, theirs)


@pytest.mark.soak
def test_a_program_is_started_once_for_each_seat_hears_the_whole_protocol_and_ends():
    top = f"""
print(os.getpid(), file=open({str(Path("pids").absolute())!r}, 'a'))
print('hello', file=sys.stderr)
log = open({str(Path.cwd())!r} + f'/{{os.getpid()}}.log', 'w', 1)
sys.stdin = (log.write(line) and line for line in sys.stdin)
"""
    said = process(
        "tournament",
        python_program(top=top),
        "--players",
        2,
        "--games",
        20,
        "--jobs",
        1,
        "--seed",
        1,
        "--out",
        "r",
    ).stderr
    pids = Path("pids").read_text().split()
    assert len(pids) == 2 and said.count("bot| hello") == 2
    assert_gone([psutil.Process(int(pid)) for pid in pids if psutil.pid_exists(int(pid))])
    messages = [json.loads(line) for line in Path(f"{pids[0]}.log").read_text().splitlines()]
    start, first, end = messages[0], messages[1], next(m for m in messages if m["type"] == "end")
    assert (start["protocol"], start["seat"], start["players"]) == (1, 0, 2)
    known = Game(2, seed=1).view().to_dict()
    assert start["rules"] == known.pop("rules")
    assert first["view"] | {"moves": 0} == known | {"moves": 0}
    assert sorted(map(json.dumps, first["view"]["moves"])) == sorted(
        map(json.dumps, known["moves"])
    )
    played = takamatsu.load("r").games.query("game == 0")
    assert (end["scores"], end["wins"]) == (list(played.score), list(played.win))


@pytest.mark.parametrize(
    ("answer", "cause", "words"),
    [
        ("sys.exit(3)", "crash", "with status 3"),
        ("time.sleep(99)", "timeout", "move timeout"),
        ("print('thinking...', flush=True)", "illegal", 'It answered "thinking..."'),
        ("[os.write(1, b'x' * 9999) for _ in iter(int, 1)]", "illegal", "a line without end"),
        ("""print('{"id": 0, "move": 0}', flush=True)""", "illegal", "answered id 0"),
        (
            """print(json.dumps({"id": message["id"], "move": -1}), flush=True)""",
            "illegal",
            "an index from 0",
        ),
    ],
)
def test_a_program_that_misbehaves_forfeits_its_seat(answer, cause, words, caplog):
    well = 'print(json.dumps({"id": message["id"], "move": 0}), flush=True)'
    late = f"{answer} if message['view']['round'] == 1 and message['view']['seat'] else {well}"
    options = {"players": 2, "games": 3, "on_error": "forfeit", "move_timeout": 0.5, "jobs": 1}
    run = takamatsu.tournament([python_program(late), "greedy"], **options)
    assert run.forfeits.values.tolist() == [["bot", cause, 2]] and words in caplog.text
    assert set(run.games.forfeit_move.dropna()) == {5}


@pytest.mark.parametrize(
    ("strategy", "message"),
    [
        ("bot.js", 'program(command="node bot.js")'),
        ("program(command='no-such-thing')", "cannot be started"),
        ("program(command='node bot.js', files=['bot.jx'])", "does not exist"),
        ("program", "command is null"),
    ],
)
def test_a_program_that_cannot_be_entered_says_how(strategy, message):
    write("bot.js", "console.log(1 +")
    assert message in sim("tournament", strategy, status=2).stderr


@pytest.mark.soak
def test_isolated_plugins_of_every_kind_play_the_same_games():
    pick = "random.randrange(9) + view.rng.randrange(9) + len(view.history)"
    body = f"return view.moves[({pick}) % len(view.moves)]"
    field = [
        plugin("dice.py", body),
        plugin("coins.py", body),
        EXAMPLES / "escort.py",
        PROJECT / "benchmarks/plugins/compiled.py",
    ]
    options = {"players": 4, "games": 8, "jobs": 1}
    pd.testing.assert_frame_equal(rows(*field, **options, isolate=True), rows(*field, **options))


def test_an_isolated_plugin_cannot_touch_another_and_fails_alone():
    spoils = "import colorsys\ncolorsys.ONE_THIRD = None"
    plugin("rude.py", "view.round < 2 or view.seat or os._exit(1)\nreturn view.moves[0]", spoils)
    plugin(
        "meek.py",
        "assert view.round < 3 or view.seat == 0\nreturn view.moves[int(colorsys.ONE_THIRD)]",
        "import colorsys",
    )
    options = {"players": 2, "games": 2, "jobs": 1, "on_error": "forfeit"}
    played = rows("rude.py", "meek.py", **options, isolate=True)
    lost = played[played.forfeit.notna()]
    assert lost[["strategy", "forfeit", "forfeit_move"]].values.tolist() == [
        ["a", "crash", 8],
        ["b", "error", 13],
    ]


def test_a_plugin_hears_how_each_game_ended_and_may_fail_there():
    write("bot.py", """
        from takamatsu import Strategy
        class Bot(Strategy):
            def choose(self, view):
                return view.moves[0]
            def on_game_end(self, result):
                seat = result.seat
                print(seat, result.scores[seat], result.wins[seat], file=open("log", "a"))
                assert result.seat == 0
    """)  # fmt: skip
    run = takamatsu.tournament(
        ["bot.py", "greedy"], players=2, games=4, seed=1, jobs=1, on_error="forfeit"
    )
    own = run.games[run.games.strategy == "bot"]
    heard = pd.read_csv("log", sep=" ", names=["seat", "score", "win"])
    assert heard[["seat", "score"]].values.tolist() == own[["seat", "score"]].values.tolist()
    assert own.forfeit_move.dropna().tolist() == own[own.seat == 1].moves.tolist()
    assert (
        run.record(1)["scores"] and "AssertionError" in sim("tournament", "bot.py", status=1).stderr
    )


def test_thinking_time_is_kept_for_each_entrant():
    plugin("slow.py", "time.sleep(0.002)\nreturn view.moves[0]")
    summary = sim_json(
        "tournament", "slow.py", "greedy", "--players", 2, "--games", 2, "--out", "r"
    )
    run = takamatsu.load("r")
    assert run.thinking.to_dict("records") == summary["thinking"]
    slow, greedy = summary["thinking"]
    assert slow["seconds_per_move"] >= 0.002 and greedy["seconds"] > 0
    assert slow["moves"] + greedy["moves"] == run.games[run.games.seat == 0].moves.sum()
