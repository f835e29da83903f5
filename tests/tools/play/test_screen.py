"""What the page of `play --web` shows is so, and is in view."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import (
    PHONE,
    SHORT,
    assert_all_within_reach,
    move_by_clicks,
    next_turn,
    on_every_screen,
    on_every_screen_in_soak,
    press,
    room,
    served,
    tab,
)
from helpers import COMMAND, PROJECT, plugin, wait_until, write
from playwright.sync_api import expect
from rulesets import standard_with

from takamatsu import Game
from takamatsu.game.start import record_of
from takamatsu.rules import load_rules

# For each arrowhead: the rooms nearest behind and ahead of it, and whether anything lies over it.
SIGNPOSTS = """() => {
  document.styleSheets[0].insertRule(".signpost { pointer-events: all !important }");
  const rooms = [...board.rooms.values()].map((room) => {
    const { x, y, width, height } = room.node.querySelector(".floor").getBoundingClientRect();
    return { name: room.name, x: x + width / 2, y: y + height / 2 };
  });
  return [...document.querySelectorAll(".signpost path")].map((path) => {
    const box = path.getBBox(),
      at = (x) => new DOMPoint(x, box.y + box.height / 2).matrixTransform(path.getScreenCTM()),
      [tail, middle, tip] = [box.x, box.x + box.width / 2, box.x + box.width].map(at),
      angle = Math.atan2(tip.y - tail.y, tip.x - tail.x),
      distance = (room) => Math.hypot(room.x - middle.x, room.y - middle.y),
      along = (room) => Math.cos(Math.atan2(room.y - middle.y, room.x - middle.x) - angle),
      nearest = (sign) =>
        rooms.filter((r) => sign * along(r) > 0.95).sort((a, b) => distance(a) - distance(b))[0],
      isOnTop = document.elementFromPoint(middle.x, middle.y) === path;
    return [nearest(-1).name, nearest(1).name, isOnTop];
  });
}"""


@pytest.mark.soak
@pytest.mark.parametrize("rules", ["standard", PROJECT / "tests/boards/tiles.toml"])
def test_every_corridor_has_an_arrow_in_sight_and_a_hint_is_in_view(browser, rules):
    exits = load_rules(rules).exits
    with served("greedy", "--rules", rules) as address, tab(browser, address, PHONE) as page:
        page.tap("#begin")
        next_turn(page)
        seen = {(start, end) for start, end, is_on_top in page.evaluate(SIGNPOSTS) if is_on_top}
        assert seen == {(room, to) for room in exits for to in exits[room]}
        place = page.locator("#confirm").bounding_box()
        page.tap("#hint")
        expect(page.locator("#status")).to_contain_text("The best move")
        assert_all_within_reach(page)
        assert page.locator("#confirm").bounding_box() == place


def started_from(game):
    return served("--start", write("start.json", json.dumps(record_of(game))), "--out", "game.json")


@pytest.mark.soak
@on_every_screen
def test_all_is_within_reach_with_the_fullest_room_and_the_longest_row(browser, size):
    colours = list(load_rules(None).colours)
    rules = standard_with(cards={"row": 16}, steps={"outer1": 1})
    board = {"outer1": dict.fromkeys(colours, 9)}
    game = Game.from_position(board, colours=colours, rules=rules)
    with started_from(game) as address, tab(browser, address, size) as page:
        next_turn(page)
        press(page, ".room.open")
        wanted = dict(zip(colours, [9, 0, 2, 1, 3]))
        for counter, count in zip(page.locator(".counter").all(), [8, 0, 2, 1, 3], strict=True):
            for _ in range(count):
                press(page, counter.locator(".extra"))
        page.wait_for_selector("#confirm:enabled")
        assert page.locator("#row li").count() == 16
        assert_all_within_reach(page)
        press(page, "#confirm")
        page.wait_for_selector("#latest li", state="attached")
        played = json.loads(Path("game.json").read_text())["moves"][0]
        assert played["group"] == {colour: count for colour, count in wanted.items() if count}


@pytest.mark.soak
@on_every_screen
def test_a_green_room_is_chosen_and_advice_goes_with_its_move(browser, size):
    board = {room: {"blue": 1} for room in ("hall", "outer1", "inner1", "outer5")}
    board |= {"outer7": {"red": 1}, "outer9": {"black": 1}}
    game = Game.from_position(board, colours=["blue", "red", "black"])
    with started_from(game) as address, tab(browser, address, size) as page:
        next_turn(page)
        press(page, room(page, "hall"))
        expect(page.locator(".room.target")).to_have_count(2)
        for destination in ("outer1", "outer1", "inner1", "inner1"):
            press(page, room(page, destination))
            assert page.inner_text("#ways").startswith(f"To {destination}:")
            assert page.text_content(".room.picked .name") == "hall"
        press(page, "#cancel")
        assert page.locator(".room.picked").count() == 0 and page.is_disabled("#confirm")

        for other_move in (".counter .fewer", ".room.open:not(.picked):not(.target)"):
            press(page, "#hint")
            expect(page.locator("#status")).to_contain_text("The best move")
            page.wait_for_selector("#confirm:enabled")
            press(page, other_move)
            assert "best" not in page.inner_text("#status")


@pytest.mark.soak
@on_every_screen_in_soak
def test_a_slow_hint_shows_work_and_does_not_replace_a_later_choice(browser, size):
    with served() as address, tab(browser, address, size) as page:
        held = []
        page.route("**/do/hint", lambda route: held.append(route))
        press(page, "#begin")
        next_turn(page)
        press(page, "#hint")
        expect(page.locator("#busy")).to_be_visible()
        assert "best moves" in page.inner_text("#busy")
        expect(page.locator("#busy")).to_be_in_viewport(ratio=1)
        press(page, ".room.open")
        picked = page.text_content(".room.picked .name")
        page.unroute("**/do/hint")
        expect(page.locator("#busy")).to_be_hidden()
        page.wait_for_function("() => [...server.answers.values()].every((one) => one.value)")
        assert page.text_content(".room.picked .name") == picked
        assert "best" not in page.inner_text("#status")


@pytest.mark.soak
def test_a_review_shows_how_far_it_has_come(browser):
    game = Game(3)
    while not game.is_over:
        game.play(max(game.moves, key=lambda move: move.gain))
    write("game.json", json.dumps(game.record()))
    with served("--start", "game.json") as address, tab(browser, address, PHONE) as page:
        page.tap("#review")
        page.wait_for_selector("#progress[value]")
        assert 0 < float(page.get_attribute("#progress", "value")) < 1
        page.wait_for_selector("#graph polyline", state="attached")
        assert page.is_hidden("#busy")


def test_with_two_players_a_hidden_card_is_shown_once_beside_the_colour_that_took_it(browser):
    colours = ["red", "black", "blue", "yellow"]
    board = {"outer1": {"blue": 1}, "outer7": {"red": 1}, "inner2": {"black": 1}}
    board["outer9"] = {"yellow": 1}
    cards = {"row": [None, 1, 2], "face_down": [5], "hidden": {"black": [1]}}
    game = Game.from_position(board, colours=colours, players=2, colour="blue", **cards)
    with started_from(game) as address, tab(browser, address, PHONE) as page:
        move_by_clicks(page)
        assert page.locator(".held").all_inner_texts() == ["", "1 hidden", "hand +5", ""]


@pytest.mark.soak
def test_the_end_turns_up_hidden_cards_and_keeps_an_opponents_last_error(browser):
    bot = plugin("bot.py")
    write(bot, bot.read_text() + "    def on_game_end(self, *_):\n        raise OSError('full')\n")
    words = bot, "--players", 2, "--out", "game.json", "--set", "cards.open=[1]", *SHORT[:2]
    with served(*words) as address, tab(browser, address, PHONE) as page:
        page.tap("#begin")
        next_turn(page)
        assert page.inner_text("#target") == "Target 6"
        while move_by_clicks(page) != "over":
            pass
        game = Game.from_record("game.json")
        hands = page.locator(".held").all_inner_texts()
        held = [sum(map(int, text.split()[1:])) for text in hands]
        markers = [int(text) for text in page.locator(".marker").all_inner_texts()]
        assert any(held) and [sum(held[n::2] + markers[n::2]) for n in (0, 1)] == game.scores
        assert " ".join(page.locator(".score").all_inner_texts()).split() == [
            *map(str, game.scores)
        ]
        expect(page.locator("#trouble")).to_contain_text("full")
        page.tap("#dismiss")
        assert page.is_hidden("#trouble")


def test_the_fifth_seat_is_offered_and_long_names_stay_apart(browser):
    names = [f"a_very_long_name_of_a_bot_{n}=greedy" for n in range(4)]
    with served(*names, "--seat", 5) as address, tab(browser, address, PHONE) as page:
        page.tap("#begin")
        assert next_turn(page) == "mine-4"
        shown = page.locator(".who")
        assert len(set(shown.all_inner_texts())) == 5
        assert shown.evaluate_all("all => all.every(e => e.scrollWidth <= e.clientWidth)")


@pytest.mark.soak
def test_a_browser_that_does_not_return_gets_its_page():
    script = """
        import pathlib, sys, urllib.request as r
        page = r.build_opener(r.ProxyHandler({})).open(sys.argv[1]).read()
        pathlib.Path("part").write_bytes(page)
        pathlib.Path("part").rename("seen")
    """
    environment = os.environ | {"BROWSER": f"{sys.executable} {write('text.py', script)} %s"}
    with subprocess.Popen([*COMMAND, "play", "--web"], env=environment) as server:
        try:
            wait_until(Path("seen").exists)
        finally:
            server.terminate()
    assert re.search("A new game", Path("seen").read_text(encoding="utf-8"))
