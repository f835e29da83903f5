"""What a league's published page says, and how it looks on a phone."""

import json
import re
import shlex
from pathlib import Path

import pytest
from helpers import opened, plugin, sim, sim_json
from matplotlib.dates import num2date
from matplotlib.figure import Figure

import takamatsu
from takamatsu.tools.league.page import page as blocks_of

LONG_NAME = "Wilhelmina_Montgomery_2026-03-14_v12"
TWO_BUGS = """
    if view.seat == 0:
        return {}[len(view.moves), view.colour]
    return 1 / 0
"""


def test_each_error_of_a_bot_is_counted_and_can_be_repeated():
    plugin("class/buggy.py", TWO_BUGS)
    words = "league", "cup", "class", "greedy", "--players", 3, "--games", 18, "--seed", 1
    result = sim_json(*words)
    rows = takamatsu.load("cup/runs/0001").games.query("strategy == 'buggy'")
    expected = {"KeyError": (rows.seat == 0).sum(), "ZeroDivisionError": (rows.seat > 0).sum()}
    assert len(result["errors"]) == 2
    page = Path("cup/index.html").read_text(encoding="utf-8")
    for error in result["errors"]:
        kind = error["reason"].partition(":")[0]
        assert error["seats"] == expected[kind]
        assert kind in sim(*shlex.split(error["command"])[1:], status=1).stderr
        assert re.search(
            rf"forfeited {error['seats']} seats by raising an error.*\s+<pre>{kind}", page
        )
    assert [row["name"] for row in result["thinking"]] == ["greedy"]
    assert page.count("It thinks for") == 1


@pytest.mark.soak
def test_on_a_phone_the_standings_fit_and_lead_to_the_reason_for_forfeits(browser):
    plugin(f"class/{LONG_NAME}.py", "raise KeyError('oops')")
    sim("league", "cup", "class", "greedy", "--games", 24, "--seed", 1)
    sim("league", "cup", "heuristic_of_the_year=heuristic")
    with opened(browser, "cup/index.html", 390) as page:
        hidden = "all => all.map(table => table.scrollWidth - table.clientWidth)"
        assert set(page.eval_on_selector_all(".wide", hidden)) == {0}
        heights = "all => all.map(part => part.getBoundingClientRect().height)"
        assert max(page.eval_on_selector_all(".whole", heights)) < 20
        mark = page.locator("table a")
        assert LONG_NAME in mark.locator("..").text_content()
        mark.click()
        assert page.text_content(":target") == LONG_NAME
        assert "KeyError" in page.text_content(":target + p + pre")


def test_an_entrant_has_one_rating_though_the_history_holds_tenths():
    league = takamatsu.league("cup", ["greedy", "random"], players=2, games=8, seed=1)
    assert league.history[0]["rating"] == league.strategies[0]["rating"]
    league.strategies[0] |= {"rating": 1324.54, "rating_low": 1224.54, "rating_high": 1424.54}
    league.history[0] |= {"rating": 1324.5, "rating_low": 1224.5, "rating_high": 1424.5}
    assert re.findall(r"132\d ±\d+", str(list(blocks_of(league)))) == ["1325 ±100"] * 2


@pytest.mark.soak
@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("earlier", [None, "2020-03-14T10:00:00+01:00"])
def test_ratings_over_time_are_drawn_against_dates(earlier):
    takamatsu.league("cup", ["greedy", "random"], players=2, games=8, seed=1)
    if earlier:
        stored = Path("cup/history/0001.json")
        stored.write_text(json.dumps(json.loads(stored.read_text()) | {"date": earlier}))
    league = takamatsu.league("cup", ["heuristic"])
    (chart,) = (block for block in blocks_of(league) if getattr(block, "name", "") == "history")
    ax = chart.draw(Figure().add_subplot())
    ax.figure.draw_without_rendering()
    drawn = {f"{num2date(x):%Y-%m-%dT%H:%M}" for line in ax.lines for x in line.get_xdata()}
    assert drawn == {row["date"][:16] for row in league.history}
    if earlier:
        assert any(re.fullmatch(r"20\d\d", label.get_text()) for label in ax.get_xticklabels())
