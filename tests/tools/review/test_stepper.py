"""The pages that step through a game, in a browser."""

import pytest
from helpers import (
    HOSTILE,
    hostile_rules,
    opened,
    sim,
    sim_json,
)

import takamatsu


@pytest.mark.parametrize("width", [360, 1200])
def test_the_replay_steps_by_buttons_and_keys(browser, width):
    run = takamatsu.tournament(
        [f"{HOSTILE}=greedy"], games=4, seed=1, rules=hostile_rules(), out="run"
    )
    record = run.record(1)
    sim("replay", "run", 1, "--html", "game.html")
    with opened(browser, "game.html", width) as page:
        assert "Round 1, move 0." in page.inner_text("#caption") and page.is_disabled("#back")
        page.click("#next")
        page.keyboard.press("ArrowRight")
        page.keyboard.press("ArrowRight")
        page.click("#back")
        assert f"from {record['moves'][2]['origin']}" in page.inner_text("#caption")
        page.keyboard.press("ArrowLeft")
        assert page.input_value("#slider") == "1"
        page.click("#last")
        assert page.locator("#scores .score").all_inner_texts() == list(map(str, record["scores"]))
        counts = page.locator(".room .piece").evaluate_all("all => all.map(p => +p.dataset.count)")
        assert sum(counts) == 24
        assert page.locator("#row li").count() == 5 and HOSTILE in page.inner_text("#caption")


@pytest.mark.soak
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
        page.click("#last")
        page.locator("#graph circle").last.click()
        assert page.input_value("#slider") == str(labelled[-1]["move"])
