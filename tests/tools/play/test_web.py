"""`play --web`: a real server, in a real browser."""

import json
import re
from pathlib import Path

import pytest
from browsing import (
    DESKTOP,
    PHONE,
    SHORT,
    ask,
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
from explanations import HOUSE_RULES, confirm_scoring, in_view, referee_before
from helpers import HOSTILE, sim, unwrapped, write
from playwright.sync_api import expect

from takamatsu import Game
from takamatsu.game.move import as_step
from takamatsu.game.start import record_of
from takamatsu.rules import as_toml


@pytest.mark.soak
@pytest.mark.parametrize(
    ("players", "size"), [(2, PHONE), pytest.param(5, DESKTOP, marks=pytest.mark.soak)]
)
def test_a_whole_game_by_clicks_replays_to_the_scores_shown(browser, players, size):
    with (
        served_by_a_process("--out", "game.json", *SHORT) as address,
        tab(browser, address, size, motion="no-preference") as page,
    ):
        page.select_option("#players", str(players))
        page.click("#begin")
        while move_by_clicks(page) != "over":
            pass
        game = Game.from_record("game.json")
        shown = [int(text) for text in page.locator(".score").all_inner_texts()[:players]]
        assert game.is_over and shown == game.scores
        assert re.search("reached|round 5 was", page.inner_text("#ending"))


@pytest.mark.soak
@on_every_screen_in_soak
def test_a_game_with_house_rules_its_review_and_a_retry_explain_every_point(browser, size):
    rules = write("house.toml", as_toml(HOUSE_RULES))
    eventful = "scoring.rounds=12", "scoring.start=[8,6]", "cards.open=[3,4,3,4,3,4,1,2]"
    words = ["--rules", rules, "--players", 3, "--out", "game.json"]
    words += [word for setting in eventful for word in ("--set", setting)]
    with served(*words) as address, tab(browser, address, size) as page:
        expect(page.locator("#new-rules")).to_contain_text("as its homes")
        expect(page.locator("#new-rules")).to_contain_text("has a marker, which shows")
        assert_all_within_reach(page)
        press(page, "#begin")
        previews = {}
        log = {}
        turn = next_turn(page)
        assert page.inner_text("#latest").startswith("The set-up puts yellow at 8 and")
        while turn != "over":
            pick_a_move(page)
            previews[int(turn.removeprefix("mine-"))] = page.inner_text("#ways")
            press(page, "#confirm")
            turn = next_turn(page, turn)
            assert_all_within_reach(page)
            for entry in page.locator("#latest li:has(b)").all():
                number = int(re.search(r"Move (\d+):", entry.text_content())[1])
                log[number] = entry.locator("b").text_content()
            for scored in page.locator(".scored b").all()[:2] if turn != "over" else ():
                expect(scored).to_be_in_viewport(ratio=1)

        record = json.loads(Path("game.json").read_text())
        for number, step in enumerate(record["moves"]):
            referee = referee_before(record, number)
            confirm_scoring(log[number], referee, step, known=record["colours"][:1])
            if number in previews:
                words = re.match(r"To .*?: (.*?)\.", previews[number])[1]
                confirm_scoring(words.replace("no one scores", ""), in_view(referee), step)
        assert len(set(re.findall("steals|bonus|being last", " ".join(log.values())))) == 3

        press(page, "#review")
        page.wait_for_selector("#verdict .tag")
        mistake = page.input_value("#slider")
        assert f"move {mistake}." in page.inner_text("#caption")
        expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)
        page.fill("#slider", "0")
        for number in range(len(record["moves"])):
            assert log[number].partition("hidden")[0] in page.inner_text("#caption")
            assert_all_within_reach(page)
            press(page, "#next")
        page.fill("#slider", mistake)
        press(page, "#retry")
        assert next_turn(page, "over") == f"practice-{mistake}"
        assert f"move {mistake} again" in page.inner_text("#status")
        pick_a_move(page, "#check")
        press(page, "#check")
        expect(page.locator("#status")).to_contain_text("Not yet: that loses")
        assert_all_within_reach(page)

        verdict = page.inner_text("#status")
        page.reload()
        expect(page.locator("#status")).to_have_text(verdict)
        assert next_turn(page) == f"practice-{mistake}"
        press(page, ".counter.goes .fewer")
        assert "Not yet" not in page.inner_text("#status")
        assert "Try another" not in page.inner_text("#ways")


@pytest.mark.soak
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
        page.click("#confirm")
        assert next_turn(page, "mine-0") == "mine-4" and "</scri…x$ 城" in page.text_content(
            "#scores"
        )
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
        page.click("#leave")
        page.reload()
        page.wait_for_selector("#verdict .tag")
        page.click("#retry")
        assert next_turn(page, "over") == f"practice-{move}"
        page.click("#play-on")
        assert next_turn(page, f"practice-{move}") == f"mine-{move}"
        page.click("#finished")
        assert next_turn(page, f"mine-{move}") == "over"
        assert Path("game.json").read_text() == finished
    with served("--start", "game-2.json") as address, tab(browser, address) as page:
        assert next_turn(page) == f"mine-{move}"


def test_the_guards_refuse_and_change_nothing():
    with served_by_a_process("--out", "game.json") as address:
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
            return state["game"] | {"file": "", "id": ""}, ask(address, "do/preview", **asked)

    low, *_, high = sorted(Game().view().rules.cards.hidden)
    first = shown("a.json", low, high)
    assert first == shown("b.json", high, low)
    assert first[1]["moves"][0]["scoring"] == "blue takes a hidden card"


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
        page.click(".room.open")
        page.click("#new")
        assert page.inner_text("#begin") == "Leave my game, and start"
        page.click("#resume")
        assert next_turn(page) == "mine-8"


@pytest.mark.parametrize(("rounds", "limit"), [("none", []), (7, ["after 7 rounds"])])
def test_the_rules_name_a_last_round_only_if_there_is_one(rounds, limit):
    shown = unwrapped(sim("play", "greedy", "--set", f"scoring.rounds={rounds}", stdin="r\nq\n"))
    assert "reaches 20" in shown and re.findall(r"after \w+ rounds", shown)[:1] == limit
