"""No opponent, failed request or restart leaves a person without a way on."""

import json
import re
import shlex
import socket
from pathlib import Path

import psutil
import pytest
from browsing import (
    PHONE,
    assert_all_within_reach,
    move_by_clicks,
    next_turn,
    on_every_screen_in_soak,
    pick_a_move,
    press,
    served,
    served_by_a_process,
    tab,
)
from helpers import assert_gone, plugin, sim, wait_until, write
from playwright.sync_api import expect

from takamatsu import Game
from takamatsu.errors import RunError
from takamatsu.plugins.hosts import load_apart
from takamatsu.plugins.lookup import resolve
from takamatsu.tools.play.live_game import Job
from takamatsu.tools.play.person import Opponent, RecordFile

WAITS = "while not os.path.exists('go'): time.sleep(0.01)\nreturn view.moves[0]"


def stuck_process():
    """The process of the bot that hangs next."""
    wait_until(lambda: Path("pid").exists() and Path("pid").read_text())
    process = psutil.Process(int(Path("pid").read_text()))
    Path("pid").unlink()
    return process


@pytest.mark.soak
@on_every_screen_in_soak
def test_an_opponent_that_hangs_is_ended_by_undo_a_new_game_or_a_stand_in(browser, size):
    bot = plugin("bot.py", "open('pid', 'w').write(str(os.getpid()))\nwhile True: pass")
    with served(bot, "--players", 2) as address, tab(browser, address, size) as page:

        def move_and_get_stuck():
            assert next_turn(page) == "mine-0"
            pick_a_move(page)
            press(page, "#confirm")
            expect(page.locator("#busy")).to_contain_text("bot is thinking")
            return stuck_process()

        page.clock.install()
        press(page, "#begin")
        stuck = move_and_get_stuck()
        press(page, "#undo")
        assert_gone([stuck])

        stuck = move_and_get_stuck()
        press(page, "#new")
        press(page, "#begin")
        assert_gone([stuck])

        stuck = move_and_get_stuck()
        page.clock.fast_forward(11_000)
        expect(page.locator("#trouble")).to_contain_text("bot is taking long")
        assert_all_within_reach(page)
        press(page, "#replace")
        assert next_turn(page) == "mine-2" and page.is_hidden("#trouble")
        assert_gone([stuck])


HANGS_IN_INIT = """
    import os, time
    from takamatsu import Strategy
    class Bot(Strategy):
        def __init__(self):
            open("pid", "w").write(str(os.getpid()))
            time.sleep(3600)
        def choose(self, view):
            return view.moves[0]
"""


@pytest.mark.soak
def test_an_opponent_that_hangs_while_it_loads_is_ended_and_can_be_replaced(browser):
    words = write("bot.py", HANGS_IN_INIT), "--players", 2, "--seat", 2
    with served(*words) as address, tab(browser, address, PHONE) as page:
        page.clock.install()
        page.tap("#begin")
        stuck = stuck_process()
        page.tap("#new")
        page.tap("#begin")
        assert_gone([stuck])

        stuck = stuck_process()
        page.clock.fast_forward(11_000)
        page.tap("#replace")
        assert next_turn(page) == "mine-1"
        assert_gone([stuck])


def test_an_opponent_that_is_closed_before_its_process_runs_does_not_stay(monkeypatch):
    opponent = Opponent(*resolve([write("bot.py", HANGS_IN_INIT).name]))

    def close_first(entrant):
        opponent.close()
        return load_apart(entrant)

    monkeypatch.setattr("takamatsu.tools.play.person.load_apart", close_first)
    job = Job(lambda: opponent.choose(Game()))
    assert job.is_done_within(120)
    with pytest.raises(RunError, match="bot failed"):
        job.result()


@pytest.mark.soak
@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        ({"body": "raise SystemExit('no luck')"}, "no luck"),
        ({"body": "os._exit(7)"}, "status 7"),
        ({"body": "return 'north'"}, "bot failed"),
        ({"top": "raise OSError('no luck')"}, "no luck"),
    ],
)
def test_an_opponent_that_fails_is_named_and_can_be_replaced(browser, bot, cause):
    words = plugin("bot.py", **bot), "--players", 2, "--seat", 2
    with served(*words) as address, tab(browser, address, PHONE) as page:
        page.tap("#begin")
        expect(page.locator("#trouble")).to_contain_text(cause)
        assert_all_within_reach(page)
        page.tap("#replace")
        assert next_turn(page) == "mine-1" and page.is_hidden("#trouble")


def test_an_opponent_that_failed_once_can_be_asked_again(browser):
    bot = plugin("bot.py", "assert os.path.exists('go')\nreturn view.moves[0]")
    with served(bot, "--players", 2, "--seat", 2) as address, tab(browser, address) as page:
        page.click("#begin")
        page.wait_for_selector("#again")
        write("go", "")
        page.click("#again")
        assert next_turn(page) == "mine-1" and page.is_hidden("#trouble")


@pytest.mark.soak
def test_a_slow_opponents_move_ends_the_warning_and_leaves_the_rules_open(browser):
    bot = plugin("bot.py", WAITS)
    with served(bot, "--players", 2, "--seat", 2) as address, tab(browser, address) as page:
        page.clock.install()
        page.click("#begin")
        page.wait_for_selector("#game[data-turn=theirs]")
        page.clock.fast_forward(11_000)
        expect(page.locator("#trouble")).to_contain_text("bot is taking long")
        page.click("#show-rules")
        write("go", "")
        assert next_turn(page) == "mine-1" and page.is_visible("#rulebook")
        assert page.is_hidden("#trouble")


def lose_the_answer(route):
    route.fetch()
    route.abort()


@pytest.mark.soak
@on_every_screen_in_soak
def test_the_page_recovers_from_a_failure_of_each_request(browser, size):
    words = "--players", 3, "--set", "scoring.rounds=3"
    with served(*words) as address, tab(browser, address, size, may_lose_requests=True) as page:

        def fail_once(action, control, then=None):
            """Press a control whose request fails, and then press it again, or `then`."""
            page.route(f"**/do/{action}", lambda route: route.abort(), times=1)
            press(page, control)
            expect(page.locator("#trouble")).to_contain_text("did not answer")
            assert_all_within_reach(page)
            press(page, then or control)
            expect(page.locator("#trouble")).to_be_hidden()

        fail_once("new", "#begin")
        next_turn(page)
        fail_once("preview", ".room.open", then="#again")
        fail_once("hint", "#hint", then="#again")
        fail_once("move", "#confirm")
        assert next_turn(page, "mine-0") == "mine-3"
        fail_once("undo", "#undo")
        assert next_turn(page, "mine-3") == "mine-0"

        page.route("**/do/move", lose_the_answer, times=1)
        assert move_by_clicks(page) == "mine-3" and page.is_hidden("#trouble")
        page.route("**/state", lambda route: route.fulfill(status=500, body="?"), times=3)
        while move_by_clicks(page) != "over":
            pass
        fail_once("review", "#review", then="#again")
        page.fill("#slider", "0")
        fail_once("position", "#retry", then="#again")
        assert next_turn(page, "over") == "practice-0"
        pick_a_move(page, "#check")
        fail_once("check", "#check", then="#again")
        expect(page.locator("#status")).to_contain_text(re.compile("Not yet|Right|Good"))
        fail_once("retry", "#play-on")
        assert next_turn(page, "practice-0") == "mine-0"


@pytest.mark.soak
def test_the_page_of_a_stopped_server_gives_the_command_that_brings_it_back(browser):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with browser.new_page(viewport=PHONE, has_touch=True, reduced_motion="reduce") as page:
        page.set_default_timeout(120_000)
        with served_by_a_process("--port", port, "--out", "game.json") as address:
            page.goto(address)
            page.tap("#begin")
            assert move_by_clicks(page) == "mine-4"
        expect(page.locator("#trouble")).to_contain_text("does not answer")
        command = re.search("takamatsu-sim play (.*)", page.inner_text("#trouble"))[1]
        for turn in ("mine-8", "mine-12"):
            expect(page.locator("#trouble")).to_contain_text(command)
            with served_by_a_process(*shlex.split(command)):
                expect(page.locator("#trouble")).to_be_hidden()
                assert move_by_clicks(page) == turn
    assert [path.name for path in Path().iterdir()] == ["game.json"]


def record(name="game.json"):
    return json.loads(Path(name).read_text())


@pytest.mark.soak
def test_the_printed_command_goes_on_from_the_latest_move_each_time():
    table = plugin("bot.py"), "greedy(noise=0.5)", "heuristic"
    ended = sim("play", *table, "--out", "game.json", stdin="1\nq\n")
    (onward,) = re.findall("To go on: takamatsu-sim (.*)", ended.stderr)
    for moves in (8, 12):
        before = record()
        assert onward in sim(*shlex.split(onward), stdin="1\nq\n").stderr
        assert len(record()["moves"]) == moves and record()["moves"][:-4] == before["moves"]
    assert record()["names"] == ["you", "bot", "greedy(noise=0.5)", "heuristic"]


def test_a_plugin_that_was_not_named_for_a_while_gets_its_seat_back():
    sim("play", plugin("bot.py"), "greedy", "--players", 3, "--out", "game.json", stdin="q\n")
    sim("play", "--start", "game.json", stdin="1\nq\n")
    assert record()["names"] == ["you", "lookahead for bot", "greedy"]
    sim("play", "bot.py", "--start", "game.json", stdin="1\nq\n")
    assert record()["names"] == ["you", "bot", "greedy"] and len(record()["moves"]) == 6


@pytest.mark.parametrize(
    "words",
    [
        ["--start", "game.json:0"],
        ["--start", "game.json", "--seat", 2],
        ["--start", "game.json", "random"],
        ["--start", "game.json", "--out", "other.json"],
    ],
)
def test_another_game_from_a_record_leaves_it_as_it_is(words):
    sim("play", "greedy", "--out", "game.json", stdin="1\nq\n")
    before = record()
    assert "--start game.json" not in sim("play", *words, stdin="1\nq\n").stderr
    assert record() == before


def test_two_programs_that_go_on_with_one_record_lose_no_move():
    path = write("game.json", "start")
    first = RecordFile(path)
    second = RecordFile(path)
    first.write("one way")
    second.write("another way")
    assert [file.path.read_text() for file in (first, second)] == ["one way", "another way"]
