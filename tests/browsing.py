"""Serving `play --web`, and playing it in a real browser."""

import re
import signal
import subprocess
from contextlib import contextmanager

from helpers import COMMAND
from playwright.sync_api import expect

PHONE = 360
SHORT = "--set", "scoring.target=6", "--set", "scoring.rounds=5"


@contextmanager
def served(*words):
    words = [*COMMAND, "play", "--web", "--no-browser", "--seed", 1, *words]
    with subprocess.Popen([*map(str, words)], stderr=subprocess.PIPE, text=True) as server:
        try:
            yield next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
        finally:
            server.send_signal(signal.SIGINT)
            assert "Traceback" not in server.stderr.read()


@contextmanager
def tab(browser, address, width=1200, failures=0):
    size, trouble = {"width": width, "height": 640 if width == PHONE else 800}, []
    page = browser.new_page(viewport=size, reduced_motion="reduce", has_touch=width == PHONE)
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(str(what)))
    page.on("request", lambda r: r.url.startswith((address, "data:")) or trouble.append(r.url))
    page.set_default_timeout(120_000)
    page.goto(address)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert trouble[failures:] == []
    page.close()


def next_turn(page, after=None):
    page.wait_for_selector(f"#game[data-turn]:not([data-turn=theirs]):not([data-turn='{after}'])")
    return page.get_attribute("#game", "data-turn")


def move_by_clicks(page):
    """Take the first open room, and change who goes until that is allowed."""
    turn = next_turn(page)
    press(page, page.locator(".room.open").first)
    pick_a_legal_group(page, "#confirm")
    for part in ("#table", "#panel", "#group", "#confirm"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    press(page, page.locator("#confirm"))
    return next_turn(page, turn)


def press(page, control):
    control.tap() if page.viewport_size["width"] == PHONE else control.click()


def pick_a_legal_group(page, button):
    for trial in range(1, 999):
        page.wait_for_selector("#ways[aria-busy=false]")
        if page.is_enabled(button):
            break
        assert re.match("Not allowed: .*samurai", page.inner_text(".forbidden"))
        press(page, page.locator("#group button").nth((trial & -trial).bit_length() - 1))
