"""The pages in a real browser, and the game in a terminal."""

import math
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    HOSTILE,
    hostile_rules,
    opened,
    process,
    sim,
    write,
)
from hypothesis import given, settings
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.image import imread
from matplotlib.patches import FancyArrowPatch
from rulesets import EXTREMES, random_rules

from takamatsu.pages.palace import draw_palace, floor_plan, inks
from takamatsu.rules import load_rules


@pytest.mark.soak
def test_reports_are_whole_and_keep_names_as_text(browser):
    field = f"{HOSTILE}=greedy", "random", "--rules", hostile_rules(), "--games", 4000, "--seed", 1
    changes = "--set", "scoring.start=[6]", "--versus", "standard"
    sim("balance", *field, *changes, "--players", 4, "--out", "balance.html")
    sim("tournament", *field, "--out", "run")
    sim("report", "run", "--out", "run.html")
    for width in (360, 1200):
        with opened(browser, "balance.html", width) as page:
            assert HOSTILE in page.inner_text("h1") and page.locator("figure").count() == 5
            page.locator("summary").first.click()
            assert page.locator("details pre").first.is_visible()
        with opened(browser, "run.html", width) as page:
            assert HOSTILE in page.inner_text("table") and page.locator("figure").count() == 5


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
def test_the_palace_shows_each_room_and_an_arrow_for_each_corridor(name):
    rules = load_rules(EXTREMES[name])
    ax = draw_palace(Figure().add_subplot(), rules, name, None)
    places = {text.get_text().split("\n")[0]: text.get_position() for text in ax.texts}
    assert tuple(places) == rules.rooms

    def room_at(point):
        return min(places, key=lambda room: math.dist(places[room], point))

    arrows = [patch._posA_posB for patch in ax.patches if isinstance(patch, FancyArrowPatch)]
    corridors = {(room, out) for room in rules.rooms for out in rules.exits[room] if out != room}
    assert sorted(tuple(map(room_at, arrow)) for arrow in arrows) == sorted(corridors)


def test_rules_plot_paints_every_colours_homes():
    sim("rules", "--plot", "board.png")
    painted = {to_hex(pixel) for pixel in np.unique(imread("board.png").reshape(-1, 4), axis=0)}
    assert painted >= set(inks(load_rules()).values())


@pytest.mark.soak
def test_saved_charts_ignore_the_users_style():
    sim("tournament", "greedy", "--games", 4, "--seed", 1, "--out", "plain")
    write("matplotlibrc", "text.usetex: True\naxes.facecolor: black")
    process(
        "tournament", "greedy", "--games", 4, "--seed", 1, "--out", "styled", MPLBACKEND="nonsense"
    )
    assert Path("styled/chart.png").read_bytes() == Path("plain/chart.png").read_bytes()
