"""Serving `play --web`, and playing it in a real browser."""

import json
import logging
import re
import signal
import subprocess
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from queue import Queue
from threading import Event
from urllib.error import HTTPError

import pytest
import waitress
from helpers import COMMAND, wait_until
from playwright.sync_api import expect

from takamatsu.tools.play.command import play

PHONE = {"width": 360, "height": 640}
PHONE_ON_ITS_SIDE = {"width": 740, "height": 360}
DESKTOP = {"width": 1200, "height": 800}
SCREENS = {"phone": PHONE, "sideways": PHONE_ON_ITS_SIDE, "desktop": DESKTOP}
on_every_screen = pytest.mark.parametrize("size", SCREENS.values(), ids=SCREENS)
# For the long tests: `make test` runs them on the phone, and `make soak` on the other screens.
on_every_screen_in_soak = pytest.mark.parametrize(
    "size",
    [
        pytest.param(size, id=name, marks=() if size is PHONE else pytest.mark.soak)
        for name, size in SCREENS.items()
    ],
)
WEB = "--web", "--no-browser", "--seed", 1
SHORT = "--set", "scoring.target=6", "--set", "scoring.rounds=5"
expect.set_options(timeout=120_000)

# The controls that lie outside the window or under something else, or whose text is cut off.
# The list of a review's highlights is a text to scroll through, so it is left out.
OUT_OF_REACH = """() => {
  const parts = "button, select, input, #graph, #row li, .track, .floor, #caption, #status, #ways";
  const isShown = (node) => node.checkVisibility() && !node.closest("#highlights");
  const isWithinReach = (node) => {
    const box = node.getBoundingClientRect();
    if (box.left < -1 || box.top < -1) return false;
    if (box.right > innerWidth + 1 || box.bottom > innerHeight + 1) return false;
    if (node instanceof SVGElement) return true;
    if (node.scrollWidth > node.clientWidth + 1) return false;
    if (node.matches("p")) return node.scrollHeight <= node.clientHeight + 1;
    if (!node.matches("button")) return true;
    const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    return node.contains(onTop) && Math.min(box.width, box.height) >= 30;
  };
  const shown = [...document.querySelectorAll(parts)].filter(isShown);
  return shown.filter((node) => !isWithinReach(node)).map((node) => node.outerHTML.slice(0, 99));
}"""


@contextmanager
def served(*words):
    """Yield the address of the command in a thread of this process, where all is warm."""
    servers = Queue()
    errors = BufferingHandler(capacity=1000)
    errors.setLevel(logging.ERROR)

    def create_server(app, **options):
        app.logger.addHandler(errors)
        servers.put(server := waitress.create_server(app, **options))
        return server

    with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(1) as thread:
        patch.setattr("takamatsu.tools.play.server.create_server", create_server)
        # That thread would outlive the test.
        patch.setattr("takamatsu.tools.play.server._compile_the_coach", lambda: None)
        command = thread.submit(play, [*map(str, [*WEB, *words])], standalone_mode=False)
        wait_until(lambda: command.done() or not servers.empty())
        assert not command.done(), command.exception()
        server = servers.get()
        try:
            yield f"http://127.0.0.1:{server.effective_port}/"
        finally:
            stop(server)
        command.result()
    assert errors.buffer == []


def stop(server):
    """Have a server's own thread close all its sockets, which ends its loop."""
    is_told = Event()

    def close_all():
        is_told.wait()  # The trigger is one of those sockets.
        waitress.wasyncore.close_all(server._map)

    server.task_dispatcher.shutdown()
    server.trigger.pull_trigger(close_all)
    is_told.set()


@contextmanager
def served_by_a_process(*words):
    """Yield the address of the command in a process of its own, which Ctrl-C then ends."""
    words = [*COMMAND, "play", *WEB, *words]
    with subprocess.Popen([*map(str, words)], stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
        finally:
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.stderr.read()


def ask(address, action, headers=(), **request):
    """The server's answer, or the status and the text of its refusal."""
    headers = {"Content-Type": "application/json", **dict(headers)}
    data = json.dumps(request).encode() if request else None
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(address + action, data, headers), None, 120) as got:
            return json.load(got)
    except HTTPError as refusal:
        return refusal.code, refusal.read().decode()


@contextmanager
def tab(browser, address, size=DESKTOP, may_lose_requests=False, motion="reduce"):
    """The page, which must cause no error, dialog or outside request, and must fit the width."""
    page = browser.new_page(viewport=size, reduced_motion=motion, has_touch=size != DESKTOP)
    trouble = []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(str(what)))
    page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))
    page.set_default_timeout(120_000)
    page.goto(address)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
    expected = "net::ERR_|status of 50" if may_lose_requests else "status of 409"
    assert [text for text in trouble if not re.search(expected, text)] == []
    page.close()


def assert_all_within_reach(page):
    page.evaluate("scrollTo(0, 0)")  # Playwright scrolls when it must try a click again.
    assert page.evaluate(OUT_OF_REACH) == []


def press(page, control):
    """Tap on a phone, and click on a desktop."""
    control = page.locator(control).first if isinstance(control, str) else control
    control.click() if page.viewport_size == DESKTOP else control.tap()


def room(page, name):
    return page.locator(".room", has=page.locator(f".name:text-is('{name}')"))


def next_turn(page, after=None):
    page.wait_for_selector(f"#game[data-turn]:not([data-turn=theirs]):not([data-turn='{after}'])")
    return page.get_attribute("#game", "data-turn")


def pick_a_move(page, button="#confirm"):
    """Take the first open room, and if need be one other colour along."""
    press(page, ".room.open")
    page.wait_for_selector("#ways[aria-busy=false]")
    for other in page.locator(".counter").all():
        if page.is_disabled(button) and "goes" not in other.get_attribute("class"):
            assert re.match("Not allowed: .*samurai", page.inner_text(".forbidden"))
            for change in (".extra", ".fewer"):
                if page.is_disabled(button):
                    press(page, other.locator(change))
                    page.wait_for_selector("#ways[aria-busy=false]")
    assert page.is_enabled(button)


def move_by_clicks(page):
    turn = next_turn(page)
    pick_a_move(page)
    assert_all_within_reach(page)
    press(page, "#confirm")
    return next_turn(page, turn)
