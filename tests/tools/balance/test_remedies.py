"""What a report or a search recommends is what it measured, and its verdicts have a known error."""

import tomllib
from pathlib import Path

import numpy as np
import pytest
from helpers import PROJECT, sim, sim_json, unwrapped, write
from hypothesis import given, settings
from hypothesis import strategies as st
from rulesets import random_rules

import takamatsu
from takamatsu.pages.rulebook import changes_in_words
from takamatsu.rules import load_rules
from takamatsu.stats.causes import PARTS
from takamatsu.stats.fairness import TOPICS, check
from takamatsu.stats.sums import add, sums
from takamatsu.tools.balance.checks import alpha_for
from takamatsu.tools.experiment.proof import save_beside, whole_file

TILES = PROJECT / "tests/boards/tiles.toml"
FIRST_SEAT_AHEAD = 'extends = "standard"\nwith.3.scoring.start = [12]'


def worst_bias(rules, players, games):
    """By a tournament, which shares nothing with a report but the engine."""
    run = takamatsu.tournament(["greedy"], rules=rules, players=players, games=games, seed=99)
    return max(abs(table.win_rate - 1 / players).max() for table in (run.seats, run.colours))


def test_the_saved_remedy_keeps_its_promise_and_a_later_one_does_not_replace_it():
    tilt = "[with.4.scoring]\nhead_start = {blue = 4, black = 4}"
    write("mine.toml", f"extends = {str(TILES)!r}\n{tilt}")
    words = "balance", "greedy", "--players", 4, "--games", 16_000, "--seed", 1, "--out", "r.md"
    report = sim_json(*words, "--rules", "mine.toml")
    (remedy,) = report["remedies"]
    assert Path("r-rules.toml").read_text() == report["remedy"]
    assert remedy["low"] <= worst_bias("r-rules.toml", 4, 200_000) <= remedy["high"]
    assert remedy["high"] < remedy["before"] / 2
    assert sim_json(*words, "--set", "scoring.start=[5]")["remedy_file"] == "r-rules-2.toml"
    assert Path("r-rules.toml").read_text() == report["remedy"]
    write("deeper.toml", report["rebalance"])
    result = sim_json("experiment", "deeper.toml", "--out", "d", "--games", 2400, "--trials", 6)
    assert worst_bias(result["saved"], 4, 20_000) < remedy["before"]


@pytest.mark.parametrize("seed", [6, 8])
def test_colours_get_their_head_starts_though_those_for_seats_come_first_and_fail(seed):
    (remedy,) = takamatsu.balance(
        ["greedy"], rules=TILES, players=4, games=4000, seed=seed
    ).remedies
    assert remedy["helps"] and remedy["high"] < remedy["before"] / 2


@given(random_rules())
def test_a_whole_file_loads_as_exactly_its_rules(rules):
    loaded = load_rules(save_beside(Path("saved.toml"), whole_file(rules, "mine")))
    assert "extends" not in tomllib.loads(whole_file(rules, "mine"))
    assert loaded == rules.model_copy(update={"name": "mine"})
    assert changes_in_words(rules, loaded, [2, 3, 4, 5]) == []


@settings(max_examples=6)
@given(random_rules(), st.integers(2, 5))
def test_the_causes_add_up_to_the_scores_of_a_tournament(rules, players):
    options = {"rules": rules, "players": players, "games": 20, "seed": 1}
    causes = takamatsu.balance(["random"], **options).tables["causes"].set_index("colour")
    assert list(causes[list(PARTS)].sum(axis=1)) == pytest.approx(list(causes.score))
    if not rules.cards.steal:
        assert list(causes.stolen) == pytest.approx([0] * len(causes))
    if players > 2:
        games = takamatsu.tournament(["random"], **options).games
        scores = games.groupby("colour", observed=True).score.mean()
        assert causes.score.to_dict() == pytest.approx(scores.to_dict())


def test_a_head_start_is_named_as_the_cause():
    changes = {"scoring.floor": "none", "scoring.head_start.yellow": -7}
    report = takamatsu.balance(["greedy"], players=4, games=4000, set=changes, seed=1)
    worst = report.biases[0]
    assert worst["name"] == "yellow" and worst["surplus"]["head_start"] == -7
    assert worst["surplus"]["score"] == pytest.approx(-7, abs=1)


def test_a_count_with_a_board_of_its_own_is_reported_by_that_board():
    changes = {
        "with.3.homes.blue": ["outer1", "annex"],
        "with.3.exits.hall": ["annex", "inner1"],
        "with.3.exits.annex": ["outer1"],
    }
    report = takamatsu.balance(["greedy"], players=3, games=300, set=changes, seed=1, out="r.md")
    blue = report.tables["causes"].set_index("colour").loc["blue"]
    assert (blue.first_room, blue.second_room) == ("outer1", "annex")
    assert "annex" in list(report.tables["palace"].room)


def versus(*words, games=1500):
    return unwrapped(sim("balance", "greedy", "--games", games, "--seed", 1, *words))


@pytest.mark.parametrize(
    ("ours", "theirs", "answer"),
    [
        ("scoring.start=[0]", "[6]", "changed: No seat has a head start. Yes."),
        ("scoring.start=[6]", "[]", "changed: Start at +6 for the 1st player. No."),
        ("scoring.start=[0]", "[]", "The rules are the same."),
        ("scoring.max_rounds=2", "[6]", "There is no answer"),
    ],
)
def test_versus_says_what_changed_and_whether_that_helped(ours, theirs, answer):
    other = write("old.toml", f'extends = "standard"\nscoring.start = {theirs}')
    shown = versus("--players", 3, "--set", ours, "--versus", other)
    assert answer in shown.partition("Is it fairer than old?")[2].partition("Is the game fair?")[0]


def test_a_change_that_helps_one_count_and_hurts_another_is_no_plain_yes():
    write("new.toml", 'extends = "standard"\nwith.4.scoring.start = [14]')
    old = write("old.toml", 'extends = "standard"\nwith.3.scoring.start = [5]')
    shown = versus("--rules", "new.toml", "--versus", old, games=4000).split("Is the game fair?")[0]
    better, worse = shown.partition("Partly.")[2].split(" worse: ")
    assert "Seat bias for three beginners" in better and "Seat bias for four beginners" in worse


@pytest.mark.parametrize("bias", [0.009, 0.01])
def test_a_bias_within_the_tolerance_is_seldom_called_unfair_at_any_look(bias):
    rng, chances, unfair = np.random.default_rng(1), 0.25 + bias * np.array([1, 1, -1, -1]), 0
    for _ in range(200):
        total, verdicts = {}, set()
        for games in (2000, 2000, 4000):
            tally = {"games": games, "capped": 0}
            for topic in TOPICS:
                wins = rng.multinomial(1, chances, games).ravel()
                deals, places = np.divmod(np.arange(4 * games), 4)
                tally[f"{topic} wins"] = sums(deals, places, 4, wins)
            total = add([total, tally])
            verdicts |= {check(total, t, 4, 0.01, alpha_for([total], 3)).verdict for t in TOPICS}
        unfair += "unfair" in verdicts
    assert unfair <= 10


def rebalanced(text, *words):
    write("my.toml", FIRST_SEAT_AHEAD)
    path = write("fair.toml", f'kind = "rebalance"\nseed = 1\n{text}')
    return sim_json("experiment", path, "--out", "out", *words)


@pytest.mark.parametrize(
    "text",
    [
        "set.with.3.scoring.start = [12]\nvary.scoring.start = [[0, 0, 1]]",
        'rules = "my.toml"\nvary.scoring.start = [[]]',
    ],
)
def test_a_repair_overrides_the_count_s_own_value_in_the_saved_file(text):
    result = rebalanced(f"players = 3\ngames = 600\ntrials = 4\ntolerance = 0.1\n{text}")
    assert result["fair"] and worst_bias("out/rules.toml", 3, 6000) < 0.1


def test_a_search_that_finds_nothing_surely_better_saves_nothing():
    result = rebalanced('vary.homes = "any"', "--games", 320, "--trials", 8)
    assert (result["saved"], result["changes"]) == (None, {})
    assert not Path("out/rules.toml").exists()
    assert "Keep your rules" in Path("out/report.md").read_text(encoding="utf-8")
