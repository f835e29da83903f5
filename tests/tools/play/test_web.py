"""`play --web`: a real server, in a real browser."""

import json
import re
import shlex
import signal
import subprocess
import urllib.request
from pathlib import Path
from urllib.error import HTTPError

import pytest
from browsing import PHONE, SHORT, move_by_clicks, next_turn, pick_a_legal_group, served, tab
from helpers import COMMAND, HOSTILE, PROJECT, plugin, sim, unwrapped, write
from playwright.sync_api import expect

from takamatsu import Game
from takamatsu.game.move import as_step
from takamatsu.game.start import record_of
from takamatsu.rules import as_toml


def ask(address, action, headers=(), **request):
    headers = {"Content-Type": "application/json", **dict(headers)}
    data = json.dumps(request).encode() if request else None
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(address + action, data, headers)) as answer:
            return json.load(answer)
    except HTTPError as refusal:
        return refusal.code, refusal.read().decode()


@pytest.mark.parametrize(
    ("players", "width", "rules"),
    [
        (2, PHONE, "standard"),
        (3, 1200, "standard"),
        (5, PHONE, PROJECT / "tests/boards/tiles.toml"),
    ],
)
def test_a_whole_game_by_clicks_replays_to_the_scores_shown(browser, players, width, rules):
    with (
        served("--out", "game.json", "--rules", rules, *SHORT) as address,
        tab(browser, address, width) as page,
    ):
        page.select_option("#players", str(players))
        page.click("#begin")
        while move_by_clicks(page) != "over":
            pass
        game = Game.from_record("game.json")
        shown = [int(text) for text in page.locator(".score").all_inner_texts()[:players]]
        assert game.is_over and shown == game.scores
        assert re.search("reached|round 5 was", page.inner_text("#turn"))


def test_the_coach_and_names_with_markup(browser):
    odd = {"extends": "standard", "exits": {"outer3": [HOSTILE], HOSTILE: ["outer4"]}}
    words = f"{HOSTILE}=greedy", "--rules", write("odd.toml", as_toml(odd)), "--out", "game.json"
    with served(*words, *SHORT) as address, tab(browser, address) as page:
        page.click("#begin")
        next_turn(page)
        page.locator(".room.open").first.press("Enter")
        expect(page.locator("#group button").first).to_be_focused()
        page.click("#hint")
        expect(page.locator("#status")).to_contain_text("% to win", timeout=120_000)
        assert move_by_clicks(page) == "mine-4" and "</scri…x$ 城" in page.text_content("#scores")
        page.reload()
        with tab(browser, address) as second:
            assert next_turn(second) == next_turn(page) == "mine-4"
            second.click("#undo")
            assert next_turn(page, "mine-4") == "mine-0"
        while move_by_clicks(page) != "over":
            pass
        finished = Path("game.json").read_text()
        page.click("#review")
        page.wait_for_selector("#verdict .tag")
        move = page.input_value("#slider")
        place = page.locator("#retry").bounding_box()
        for step in ("#next", "#back"):
            page.click(step)
            assert page.locator("#retry").bounding_box() == place
        page.click("#retry")
        assert next_turn(page, "over") == f"practice-{move}"
        page.locator(".room.open").first.click()
        pick_a_legal_group(page, "#check")
        page.click("#check")
        expect(page.locator("#status")).to_contain_text("Not yet: that loses")
        page.reload()
        page.wait_for_selector("#verdict .tag")
        page.click("#retry")
        page.click("#play-on")
        assert next_turn(page, f"practice-{move}") == f"mine-{move}"
        page.click("#finished")
        assert next_turn(page, f"mine-{move}") == "over"
        assert Path("game.json").read_text() == finished
    with served("--start", "game-2.json") as address, tab(browser, address) as page:
        assert next_turn(page) == f"mine-{move}"


def test_the_guards_refuse_and_change_nothing():
    with served("--out", "game.json") as address:
        state = ask(address, "do/new", version=1, opponents=[0, 0], seat=0)
        legal = as_step(Game.from_record("game.json").moves[0])
        for status, cause, action, headers, request in [
            (400, "not trusted", "state", {"Host": "other.example"}, {}),
            (403, "own page", "do/move", {"Origin": "http://other.example"}, legal),
            (415, "application/json", "do/move", {"Content-Type": "text/plain"}, legal),
            (413, "", "do/move", {}, {"origin": "x" * 66_000}),
            (409, "moved on", "do/move", {}, legal | {"version": 1}),
            (422, "is not legal", "do/move", {}, legal | {"destination": legal["origin"]}),
            (422, "opponents", "do/new", {}, {"opponents": ["bot.py"], "seat": 0}),
            (422, "not on the menu", "do/new", {}, {"opponents": [-1], "seat": 0}),
            (422, "until the game is over", "do/review", {}, {"version": 2}),
            (422, "No opponent", "do/opponent", {}, {"version": 2}),
            (404, "", "game.json", {}, {}),
        ]:
            refusal = ask(address, action, headers, **(request and {"version": 2} | request))
            assert refusal[0] == status and cause in refusal[1]
        assert ask(address, "state") == state
        port = address.rstrip("/").rpartition(":")[2]
        assert "cannot be used" in sim("play", "--web", "--port", port, status=2).stderr


def test_games_that_differ_only_in_secrets_look_the_same():
    def shown(name, face_down, held):
        board = {"outer1": {"blue": 1}, "outer3": {"red": 1}, "outer5": {"black": 1}}
        secrets = {"row": [None, 3], "face_down": [face_down], "hidden": {"red": [held]}}
        game = Game.from_position(board, colours=["blue", "red", "black"], **secrets)
        with served("--start", write(name, json.dumps(record_of(game)))) as address:
            state = ask(address, "state")
            asked = {"version": 1, "origin": "outer1", "group": {"blue": 1}}
            return state | {"server": "", "game": state["game"] | {"file": ""}}, ask(
                address, "do/preview", **asked
            )

    low, *_, high = sorted(Game().view().rules.cards.hidden)
    first = shown("a.json", low, high)
    assert first == shown("b.json", high, low)
    assert first[1]["moves"][0]["takes"] == "blue takes a hidden card"


@pytest.mark.parametrize("body", ["raise SystemExit('no luck')", "time.sleep(999)"])
def test_an_opponent_that_fails_or_hangs_can_be_replaced(browser, body):
    words = plugin("bot.py", body), "--players", 2, "--seat", 2
    with served(*words) as address, tab(browser, address, PHONE) as page:
        page.clock.install()
        page.tap("#begin")
        page.wait_for_selector("#game[data-turn=theirs]")
        page.clock.fast_forward(16_000)
        cause = "no luck" if "luck" in body else "taking long"
        expect(page.locator("#trouble")).to_contain_text(cause, timeout=120_000)
        expect(page.locator("#replace")).to_be_in_viewport(ratio=1)
        page.tap("#replace")
        assert next_turn(page) == "mine-1" and page.is_hidden("#trouble")


def test_the_keyboard_alone_plays_and_the_rules_in_force_stay_open(browser):
    words = "--set", "with.3.scoring.target=6", "--set", "movement.escort=may", "--players", 3
    with served("greedy", *words) as address, tab(browser, address) as page:
        assert "reaches 6" in page.inner_text("#new-rules")
        page.select_option("#players", "4")
        assert "reaches 20" in page.inner_text("#new-rules")
        page.dblclick("#begin")
        for turn in ("mine-0", "mine-4"):
            page.wait_for_selector(f"#game[data-turn={turn}]")
            expect(page.locator(".room.open").first).to_be_focused()
            page.keyboard.press("Enter")
            expect(page.locator("#confirm")).to_be_enabled()
            while page.evaluate("document.activeElement.id") != "confirm":
                page.keyboard.press("Tab")
            page.keyboard.press("Enter")
        page.click("#show-rules")
        page.wait_for_selector("#game[data-turn=mine-8]")
        assert "but need not" in page.inner_text("#rules") and page.is_hidden("#trouble")
        page.keyboard.press("Escape")
        page.locator(".room.open").first.click()
        page.click("#new")
        assert page.inner_text("#begin") == "Leave my game, and start"
        page.click("#resume")
        assert next_turn(page) == "mine-8"


def test_while_an_opponent_thinks_the_page_answers_and_then_says_so(browser):
    bot = plugin("bot.py", "while not os.path.exists('go'): time.sleep(0.01)\nreturn view.moves[0]")
    with served(bot, "--seat", 2) as address, tab(browser, address) as page:
        page.clock.install()
        page.click("#begin")
        page.wait_for_selector("#game[data-turn=theirs]")
        assert page.request.get(f"{address}state").json()["game"]["moves"] == 0
        page.clock.fast_forward(16_000)
        assert "bot is taking long" in page.inner_text("#trouble")
        write("go", "")
        next_turn(page)
        assert page.is_hidden("#trouble")


def test_the_command_that_is_printed_at_the_end_goes_on_with_the_game():
    table = plugin("bot.py"), "greedy(noise=0.5)", "heuristic"
    sim("play", *table, "--out", "game.json", stdin="1\nq\n")
    onward = "takamatsu-sim play bot.py --web --no-browser --start game.json"
    for _ in range(2):
        words = [*COMMAND, *shlex.split(onward)[1:]]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
            address = next(url[0] for line in server.stderr if (url := re.search(r"http\S+", line)))
            record = json.loads(Path(ask(address, "state")["game"]["file"]).read_text())
            server.send_signal(signal.SIGINT)
            (onward,) = re.findall("To go on: (.*)", server.stderr.read())
        assert record == json.loads(Path("game.json").read_text())
    assert record["names"] == ["you", "bot", "greedy(noise=0.5)", "heuristic"]


@pytest.mark.parametrize(("rounds", "limit"), [("none", []), (7, ["after 7 rounds"])])
def test_the_rules_name_a_last_round_only_if_there_is_one(rounds, limit):
    shown = unwrapped(sim("play", "greedy", "--set", f"scoring.rounds={rounds}", stdin="r\nq\n"))
    assert "reaches 20" in shown and re.findall(r"after \w+ rounds", shown)[:1] == limit
