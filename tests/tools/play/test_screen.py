"""What the page of `play --web` shows is so, and is in view."""

import os
import re
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from browsing import PHONE, SHORT, move_by_clicks, next_turn, pick_a_legal_group, served, tab
from helpers import COMMAND, PROJECT, plugin, wait_until, write
from playwright.sync_api import expect

from takamatsu import Game
from takamatsu.rules import load_rules

WAITS = "while not os.path.exists('go'): time.sleep(0.01)\nreturn view.moves[0]"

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
        expect(page.locator("#status")).to_contain_text("The best move", timeout=120_000)
        for part in ("#status", "#table", "#row", "#group", "#confirm"):
            expect(page.locator(part)).to_be_in_viewport(ratio=1)
        assert page.locator("#confirm").bounding_box() == place


def test_undo_while_an_opponent_thinks_and_its_move_leaves_the_rules_open(browser):
    bot = plugin("bot.py", WAITS)
    with served(bot, "--players", 2) as address, tab(browser, address, PHONE) as page:

        def move():
            page.locator(".room.open").first.tap()
            pick_a_legal_group(page, "#confirm")
            page.tap("#confirm")
            page.wait_for_selector("#game[data-turn=theirs]")

        page.tap("#begin")
        next_turn(page)
        move()
        page.tap("#undo")
        write("go", "")
        page.wait_for_selector("#game[data-turn=mine-0]")
        assert page.is_hidden("#trouble")
        Path("go").unlink()
        move()
        page.tap("#show-rules")
        write("go", "")
        assert next_turn(page) == "mine-2" and page.is_visible("#rulebook")


def test_the_banner_of_a_stopped_server_goes_when_it_is_back(browser):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        port = listener.getsockname()[1]
    with browser.new_page() as page:
        with served("--port", port, "--out", "game.json") as address:
            page.goto(address)
            page.click("#begin")
            assert move_by_clicks(page) == "mine-4"
        expect(page.locator("#trouble")).to_contain_text("does not answer", timeout=60_000)
        with served("--port", port, "--start", "game.json"):
            expect(page.locator("#trouble")).to_be_hidden(timeout=60_000)
            assert move_by_clicks(page) == "mine-8"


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
        held = [sum(map(int, text.split())) for text in page.locator(".held").all_inner_texts()]
        markers = [int(text) for text in page.locator(".marker").all_inner_texts()]
        assert any(held) and [sum(held[n::2] + markers[n::2]) for n in (0, 1)] == game.scores
        assert " ".join(page.locator(".score").all_inner_texts()).split() == [
            *map(str, game.scores)
        ]
        assert "full" in page.inner_text("#trouble")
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
