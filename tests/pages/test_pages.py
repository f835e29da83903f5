"""The pages in a real browser, and the game in a terminal."""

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
from rulesets import EXTREMES, random_rules

from takamatsu.pages.floor_plan import floor_plan, inks
from takamatsu.rules import as_toml, load_rules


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


def test_saved_charts_ignore_the_users_style():
    sim("tournament", "greedy", "--games", 4, "--seed", 1, "--out", "plain")
    write("matplotlibrc", "text.usetex: True\naxes.facecolor: black")
    process(
        "tournament", "greedy", "--games", 4, "--seed", 1, "--out", "styled", MPLBACKEND="nonsense"
    )
    assert Path("styled/chart.png").read_bytes() == Path("plain/chart.png").read_bytes()
