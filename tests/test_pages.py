"""The pages in a real browser, and the game in a terminal."""

import json
import re
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from helpers import HOSTILE, sim, sim_json, write
from hypothesis import given, settings
from rulesets import EXTREMES, random_rules

import takamatsu
from takamatsu.render.floor_plan import floor_plan, inks
from takamatsu.rules import as_toml, load_rules


@contextmanager
def opened(browser, name, width):
    """The page, which must cause no error, dialog or request, and must fit the width."""
    page, trouble, url = (
        browser.new_page(viewport={"width": width, "height": 800}),
        [],
        Path(name).absolute().as_uri(),
    )
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda r: r.url == url or r.url.startswith("data:") or trouble.append(r.url))
    page.goto(url)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert trouble == [] and Path(name).stat().st_size < 3_000_000
    page.close()


def hostile_rules():
    document = {
        "extends": "standard",
        "name": HOSTILE,
        "exits": {"outer3": [HOSTILE], HOSTILE: ["outer4"]},
    }
    return write("odd.toml", as_toml(document))


@pytest.mark.parametrize("width", [360, 1200])
def test_reports_are_whole_and_keep_names_as_text(browser, width):
    field = [
        f"{HOSTILE}=greedy",
        "random",
        "--rules",
        hostile_rules(),
        "--games",
        4000,
        "--seed",
        1,
    ]
    sim(
        "balance",
        *field,
        "--players",
        4,
        "--set",
        "scoring.start=[6]",
        "--versus",
        "standard",
        "--out",
        "balance.html",
    )
    with opened(browser, "balance.html", width) as page:
        assert HOSTILE in page.inner_text("h1") and page.locator("figure").count() == 4
        page.locator("summary").first.click()
        assert page.locator("details pre").first.is_visible()
    sim("tournament", *field, "--out", "run")
    sim("report", "run", "--out", "run.html")
    with opened(browser, "run.html", width) as page:
        assert HOSTILE in page.inner_text("table") and page.locator("figure").count() == 5


@pytest.mark.parametrize("width", [360, 1200])
def test_the_replay_steps_by_buttons_and_keys(browser, width):
    run = takamatsu.tournament(
        [f"{HOSTILE}=greedy"], games=4, seed=1, rules=hostile_rules(), out="run"
    )
    record = run.record(1)
    sim("replay", "run", 1, "--html", "game.html")
    with opened(browser, "game.html", width) as page:
        assert page.inner_text("#caption") == "The start." and page.is_disabled("#back")
        page.click("#next")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("ArrowRight")
        page.click("#back")
        assert f"from {record['moves'][1]['origin']}" in page.inner_text("#caption")
        page.keyboard.press("ArrowLeft")
        assert page.input_value("#slider") == "1"
        page.click("#last")
        assert page.locator("#scores .score").all_inner_texts() == list(map(str, record["scores"]))
        counts = page.locator(".room .piece").evaluate_all("all => all.map(p => +p.dataset.count)")
        assert sum(counts) == 24
        assert page.locator("#row li").count() == 5 and HOSTILE in page.inner_text("#caption")


@pytest.mark.parametrize("width", [360, 1200])
def test_the_review_jumps_from_mistake_to_mistake_and_its_graph_can_be_clicked(browser, width):
    short = {"scoring.rounds": 4}
    takamatsu.tournament([f"{HOSTILE}=random"], games=4, seed=1, set=short, out="run")
    moves = sim_json("review", "run", 0, "--html", "review.html")["moves"]
    labelled = [move for move in moves if move["label"] and move["move"]]
    with opened(browser, "review.html", width) as page:
        for move in labelled[:2]:
            page.keyboard.press("n")
            assert page.input_value("#slider") == str(move["move"])
            assert move["reason"] in page.inner_text("#verdict")
            assert page.locator(".arrows .best, .arrows .played").count() == 2
        page.click("#graph")
        assert labelled and page.input_value("#slider") == "8"


def test_markdown_keeps_names_as_text():
    sim("tournament", "<b>|*x*_[y](z)=greedy", "--games", 4, "--out", "run")
    sim("report", "run", "--out", "run.md")
    assert r"| &lt;b>\|\*x\*\_\[y\](z) |" in Path("run.md").read_text(encoding="utf-8")


@settings(max_examples=20)
@given(random_rules())
def test_no_two_rooms_overlap_on_any_board(rules):
    points = np.array(list(floor_plan(rules).rooms.values()))
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.eye(len(points))
    assert distances.min() > 0.9


def test_a_colour_named_white_shows_on_white():
    rules = load_rules().model_copy(update={"colours": ("white", "red", "ivory")})
    assert list(inks(rules).values()) == ["#bfbfbf", "#d53e00", "#c0c0b5"]


@pytest.mark.parametrize("name", ["64 rooms", "4 exits", "steps of 1 and 64"])
def test_rules_plot_draws_the_palace(name):
    sim("rules", write("board.toml", as_toml(EXTREMES[name])), "--plot", "board.png")
    assert Path("board.png").stat().st_size > 10_000


def test_a_person_plays_with_a_hint_and_the_record_replays():
    words = ["play", "greedy", "--players", 3, "--seat", 2, "--seed", 1, "--out", "game.json"]
    shown = sim(*words, stdin="h\n99\nwhat\n1\nu\n" + "1\n" * 200).stdout
    assert "Hint: " in shown and "The game is over" in shown and shown.count("not a choice") == 2
    assert shown.count("Round 1, ") == 2 and "hall > outer1 > outer2" in shown
    assert "a hidden card" in shown and not re.search(r"\+\d\.\d", shown)
    record = json.loads(Path("game.json").read_text())
    assert f"You play {record['colours'][1]}." in shown
    assert record["names"] == ["greedy", "you", "greedy"]
    assert f"you: {record['scores'][1]} points" in shown
    assert sim_json("replay", "game.json") == record
    assert "greedy" in sim("replay", "game.json").stdout
    assert "End its name" in sim("replay", "game.json", "--html", "game.json", status=2).stderr


def test_leaving_a_game_early_still_saves_it():
    sim("play", "greedy", stdin="1\n")
    (path,) = Path("runs").iterdir()
    assert len(takamatsu.Game.from_record(path).record()["moves"]) == 4
    sim("play", "--start", path, "--out", "on.json", stdin="1\n")
    record = json.loads(Path("on.json").read_text())
    assert len(record["moves"]) == 8 and record["names"] == ["you", *["greedy"] * 3]
