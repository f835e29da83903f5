"""Strategies that misbehave, on real workers."""

import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from helpers import chunk_files, plugin, sim, sim_json, start, wait_until, write
from rulesets import ring

import takamatsu
from takamatsu.arena import backends
from takamatsu.rules import as_toml

pytestmark = pytest.mark.usefixtures("two_workers")
LATE = "if view.round == 2 and view.seat == 1:\n    {}\nreturn view.moves[0]"
LATE_COMPILED = (
    "if kernel.round_number(position) == 2 and kernel.seat(position) == 1:\n    {}\n"
    "return kernel.moves(position, workspace)[0]"
)
LATE_RATING = "if ((moves.round == 2) & (moves.seat == 1)).any():\n    {}\nreturn moves.gain"

MISBEHAVIOUR = {
    "raises": ("Strategy", LATE.format("1 / 0"), "error", "ZeroDivisionError"),
    "misspells": ("Strategy", LATE.format("view.moves[0].gian"), "error", "Did you mean"),
    "exits": ("Strategy", LATE.format("sys.exit(3)"), "error", "SystemExit"),
    "asks": ("Strategy", LATE.format("input()"), "error", "EOFError"),
    "nonsense": ("Strategy", LATE.format("return 'pass'"), "illegal", "not a Move"),
    "cheats": (
        "Strategy",
        LATE.format("return Move('hall', 'hall', {'red': 9})"),
        "illegal",
        "does not hold",
    ),
    "dies": ("Strategy", LATE.format("os._exit(1)"), "crash", "ended its process"),
    "hangs": ("Strategy", LATE.format("time.sleep(999)"), "timeout", "move timeout"),
    "rates nan": (
        "RatingStrategy",
        LATE_RATING.format("return moves.gain * float('nan')"),
        "illegal",
        "NaN",
    ),
    "misspells a column": (
        "RatingStrategy",
        LATE_RATING.format("moves.rival_gian"),
        "error",
        "Did you mean",
    ),
    "changes a column": (
        "RatingStrategy",
        LATE_RATING.format("moves.gain[0] = 9"),
        "error",
        "read-only",
    ),
    "rating dies": (
        "RatingStrategy",
        LATE_RATING.format("os._exit(1)"),
        "crash",
        "ended its process",
    ),
    "out of bounds": (
        "CompiledStrategy",
        LATE_COMPILED.format("return kernel.moves(position, workspace)[999]"),
        "error",
        "IndexError",
    ),
    "compiled nonsense": (
        "CompiledStrategy",
        LATE_COMPILED.format("return -1"),
        "illegal",
        "not a move",
    ),
    "compiled hangs": (
        "CompiledStrategy",
        LATE_COMPILED.format("while kernel.uniform(rng) < 2: pass"),
        "timeout",
        "move timeout",
    ),
}


def misbehaving(name):
    base, body, cause, words = MISBEHAVIOUR[name]
    return plugin("bad.py", body, base=base), cause, words


@pytest.mark.parametrize("name", MISBEHAVIOUR)
def test_a_failure_stops_the_run_names_itself_and_keeps_earlier_games(name):
    path, _, words = misbehaving(name)
    options = ["--players", 2, "--games", 4, "--jobs", 1, "--move-timeout", 1, "--out", "my run"]
    message = sim("tournament", path, "greedy", *options, status=1).stderr
    assert re.search(r"bad .* in game 1, at move 9 \(seat 1\)", message)
    assert words in message and "takamatsu-sim replay 'my run' 1 --debug" in message
    assert set(takamatsu.load("my run").games.game) == {0}


@pytest.mark.parametrize("name", ["raises", "cheats", "dies", "rates nan", "compiled nonsense"])
def test_under_forfeit_random_finishes_the_seat_and_the_game_replays(name):
    path, cause, _ = misbehaving(name)
    run = takamatsu.tournament([path, "greedy"], players=2, games=4, seed=1, on_error="forfeit")
    lost = run.games[run.games.forfeit.notna()]
    assert lost[
        ["game", "strategy", "forfeit", "forfeit_move", "rank", "win", "outcome"]
    ].values.tolist() == [[game, "bad", cause, 9, 2, 0, "forfeit"] for game in (1, 3)]
    assert run.forfeits.values.tolist() == [["bad", cause, 2]]
    assert run.record(3)["scores"] == list(run.games[run.games.game == 3].score)
    assert run.seats.empty and run.summary()["first_player_advantage"]["estimate"] is None


def test_the_command_in_the_message_repeats_the_failure_with_the_plugins_own_traceback():
    path, *_ = misbehaving("raises")
    for words in (["tournament", path, "greedy"], ["compare", path, "greedy"]):
        message = sim(*words, status=1).stderr
        assert "1 / 0" in message and "runner.py" not in message
        again = shlex.split(re.search("takamatsu-sim (replay .*)", message)[1])
        assert "ZeroDivisionError" in sim(*again, status=1).stderr


def test_only_sittings_with_a_forfeit_leave_the_seat_figures():
    plugin("bad.py", "assert view.colours[0] != 'red' or view.seat\nreturn view.moves[0]")
    run = takamatsu.tournament(
        ["bad.py", "greedy", "random"], players=2, games=60, seed=1, on_error="forfeit"
    )
    clean = run.games.groupby(["deal", "lineup"]).filter(lambda rows: rows.forfeit.isna().all())
    assert 0 < len(clean) < len(run.games)
    assert list(run.seats.win_rate) == pytest.approx(list(clean.groupby("seat").win.mean()))
    assert run.standings.games.sum() == len(run.games)


def test_if_all_forfeit_no_one_wins():
    run = takamatsu.tournament([plugin("bad.py", "1 / 0")], games=4, on_error="forfeit")
    assert run.games.win.sum() == 0 and run.summary()["forfeits"] == 4


@pytest.mark.soak
def test_a_class_of_25_finishes_and_says_what_became_of_each():
    for number in range(22):
        plugin(f"class/pupil{number}.py")
    plugin("class/raises.py", "raise KeyError")
    plugin("class/hangs.py", "while True: pass")
    write("class/typo.py", "def choose(:")
    summary = sim_json(
        "tournament",
        "class",
        "--on-error",
        "forfeit",
        "--move-timeout",
        0.5,
        "--games",
        8,
        "--out",
        "r",
    )
    assert summary["complete"] and len(summary["strategies"]) == 24
    assert [(row["name"], row["cause"]) for row in summary["forfeits_by_strategy"]] == [
        ("hangs", "timeout"),
        ("hangs", "disqualified"),
        ("raises", "error"),
    ]
    assert summary["forfeits_by_strategy"][0]["seats"] == 3
    assert [row["name"] for row in summary["left_out"]] == ["typo"]
    assert "typo was left out: SyntaxError" in sim("summary", "r").stdout
    write("class/hangs.py", "")
    assert sim_json("resume", "r", "--games", 12)["games"] == 1200


@pytest.mark.soak
def test_a_file_that_hangs_or_dies_while_loading_is_left_out(monkeypatch):
    monkeypatch.setattr(backends, "LOADING_SECONDS", 3)
    field = [
        plugin("hangs.py", top="time.sleep(999)"),
        plugin("dies.py", top="os._exit(1)"),
        "greedy",
    ]
    left_out = takamatsu.tournament(field, games=4, on_error="forfeit").summary()["left_out"]
    assert [row["reason"].split(".")[0] for row in left_out] == [
        "hangs hangs while loading",
        "dies ends its process while loading",
    ]


@pytest.mark.soak
def test_compiling_does_not_count_against_a_move():
    top = "import takamatsu, pathlib\nSLOW = []"
    body = "SLOW or SLOW.append(takamatsu.strategy('inner.py'))\nreturn SLOW[0].choose(view)"
    plugin(
        "inner.py", "return kernel.greedy_move(position, rng, workspace)", base="CompiledStrategy"
    )
    run = takamatsu.tournament([plugin("outer.py", body, top)], games=4, jobs=1, move_timeout=0.5)
    assert run.summary()["complete"]


def test_too_many_moves_stops_the_run_even_under_forfeit():
    funnel = ring(64, exits=4) | {"samurai": {5: [9, 0]}}
    funnel["exits"] |= {f"r{63 - n}": ["r20"] for n in range(5)} | {
        "r20": ["r21", "r22", "r23", "r24"]
    }
    funnel["steps"] = {f"r{63 - n}": 1 for n in range(5)}
    gather = (
        "return max(view.moves, key=lambda move: (move.destination "
        "== 'r20' != move.origin, move.size))"
    )
    with pytest.raises(takamatsu.RunError, match="more than 200,000 legal moves"):
        takamatsu.tournament(
            [plugin("bot.py", gather)], players=5, games=5, rules=funnel, on_error="forfeit"
        )


def crowded(exits):
    """Every way leads to one room, where there are tens of thousands of moves."""
    board = ring(16) | {"samurai": {"5": [5, 4]}, "cards": {"open": [0], "hidden": []}}
    board["exits"] = {room: ["r0"] for room in board["exits"]} | {"r0": exits}
    return board | {"scoring": {"max_rounds": 50}}


@pytest.mark.soak
def test_crowded_games_are_saved_as_they_go():
    write("sink.toml", as_toml(crowded(["r0"])))
    plugin("gather.py", "return -moves.size", base="RatingStrategy")
    parent = start(
        "tournament", "gather.py", "--rules", "sink.toml", "--players", 5, "--jobs", 1, "--out", "r"
    )
    try:
        wait_until(lambda: chunk_files("r"), seconds=40)
    finally:
        parent.kill()
        parent.communicate()
    assert 0 < takamatsu.load("r").games.game.nunique() < 500


def test_too_many_moves_does_not_advise_resuming():
    plugin("gather.py", "return -moves.size", base="RatingStrategy")
    rules = crowded(["r0", "r1", "r2", "r3"])  # About one seed in ten stays within the limit.
    with pytest.raises(takamatsu.RunError, match="Use a ruleset with fewer") as raised:
        takamatsu.tournament(["gather.py"], players=5, games=5, rules=rules, seed=1, out="r")
    assert not hasattr(raised.value, "__notes__")


@pytest.mark.soak
def test_a_disqualification_is_not_a_timeout_and_falls_alike_with_any_jobs():
    plugin("bad.py", "view.history or view.row[0] != 3 or time.sleep(9)\nreturn view.moves[0]")
    options = {"players": 2, "games": 80, "seed": 1, "on_error": "forfeit", "move_timeout": 0.3}
    one, two = (
        takamatsu.tournament(["bad.py", "greedy"], **options, jobs=n, out=f"r{n}") for n in (1, 2)
    )
    pd.testing.assert_frame_equal(one.games, two.games)
    rows = two.games[two.games.strategy == "bad"]
    third = rows[rows.forfeit == "timeout"].game.tolist()[2]
    assert third < 40 and (rows[rows.game > third].forfeit == "disqualified").all()
    assert two.forfeits.values.tolist() == [
        ["bad", "timeout", 3],
        ["bad", "disqualified", 79 - third],
    ]
    sim("report", "r2", "--out", "r.md")
    for text in (sim("summary", "r2").stdout, Path("r.md").read_text(encoding="utf-8")):
        assert "bad: 3 timeouts, then disqualified" in text
