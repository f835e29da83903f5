"""What a report or a search recommends is what it measured."""

import re
import tomllib
from pathlib import Path

import pytest
from helpers import PROJECT, sim, sim_json, unwrapped, write
from hypothesis import given, settings
from hypothesis import strategies as st
from rulesets import random_rules

import takamatsu
from takamatsu.pages.rulebook import changes_in_words
from takamatsu.rules import load_rules
from takamatsu.stats.colours import PARTS
from takamatsu.tools.experiment.repairs import save_beside, whole_file

TILES = PROJECT / "tests/boards/tiles.toml"
FIRST_SEAT_AHEAD = 'extends = "standard"\nwith.3.scoring.start = [12]'


def worst_bias(rules, players, games, style="greedy"):
    """Of a seat, or of a colour in any set, by plain pandas over a tournament's rows."""
    rows = takamatsu.tournament([style], rules=rules, players=players, games=games, seed=99).games
    table = (2 ** rows.colour.cat.codes.astype(int)).groupby(rows.game).transform("sum")
    groups = rows.groupby("seat"), rows.groupby([table, "colour"], observed=True)
    return max(abs(group.win.mean() - 1 / players).max() for group in groups)


@pytest.mark.soak
def test_the_saved_remedy_keeps_its_promise_and_a_later_one_does_not_replace_it():
    tilt = "[with.4.scoring]\nhead_start = {blue = 4, black = 4}"
    write("mine.toml", f"extends = {str(TILES)!r}\n{tilt}")
    words = "balance", "greedy", "--players", 4, "--games", 16_000, "--seed", 1, "--out", "r.md"
    report = sim_json(*words, "--rules", "mine.toml")
    (remedy,) = report["remedies"]
    assert Path("r-rules.toml").read_text() == report["remedy"]
    assert remedy["low"] <= worst_bias("r-rules.toml", 4, 200_000) <= remedy["high"]
    assert remedy["estimate"] < remedy["before"] / 2
    assert "Blue" not in remedy["changes"]  # It is out of play, so its points change nothing.
    assert sim_json(*words, "--set", "scoring.start=[5]")["remedy_file"] == "r-rules-2.toml"
    assert Path("r-rules.toml").read_text() == report["remedy"]
    write("deeper.toml", report["rebalance"])
    result = sim_json("experiment", "deeper.toml", "--out", "d", "--games", 16_000, "--trials", 6)
    assert result["saved"] and worst_bias(result["saved"], 4, 60_000) < remedy["before"]


@pytest.mark.soak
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


@pytest.mark.soak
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


@pytest.mark.soak
def test_a_choice_of_colours_comes_first_and_is_proved_on_every_style():
    styles = {"keen": "greedy", "casual": "greedy(noise=0.3)"}
    report = takamatsu.balance(styles, players=3, games=18_000, seed=1, out="r.md")
    assert report.remedy_changes[0].startswith("With three players: Play with ")
    assert [row["strategy"] for row in report.remedies] == list(styles)
    for row, style in zip(report.remedies, styles.values()):
        assert worst_bias("r-rules.toml", 3, 60_000, style) < row["high"] < row["before"]


def test_the_seats_get_no_points_for_a_bias_of_the_colours():
    changes = {"in_play": ["blue", "black", "purple"], "scoring.head_start.blue": 9}
    report = takamatsu.balance(["greedy"], players=3, games=3000, seed=1, set=changes)
    (remedy,) = report.remedies
    assert remedy["helps"] and not any(remedy["scoring"]["start"])


def test_the_words_of_a_remedy_give_its_file():
    changes = {"scoring.head_start.blue": 12, "extra_samurai.blue": [1, 1]}
    report = takamatsu.balance(["greedy"], players=3, games=900, seed=1, set=changes, out="r.md")
    (words,) = report.remedy_changes
    if chosen := re.search(r"Play with (\w+), (\w+) and (\w+) only", words):
        changes["in_play"] = list(chosen.groups())
    for names, points in re.findall(r"([\w, ]+) starts? at ([-+]?\d+), not", words):
        for colour in re.split(", | and ", names.strip().lower()):
            changes[f"scoring.head_start.{colour}"] = int(points)
    by_words, by_file = (
        takamatsu.tournament(["greedy"], players=3, games=60, seed=2, **rules).games
        for rules in ({"set": changes}, {"rules": "r-rules.toml"})
    )
    assert by_words.equals(by_file)


def test_versus_gives_the_rulesets_two_names_and_tells_of_counts_that_it_did_not_play():
    words = "balance", "random", "--players", 3, "--games", 6, "--rules", TILES, "--versus", TILES
    report = sim_json(*words, "--set", "with.4.scoring.target=30")
    assert (report["rules"], report["versus"]) == ("tiles (changed)", "tiles")
    assert report["comparison"]["other_changes"] == ["With four players: The target is 30, not 20."]


@pytest.mark.soak
def test_versus_with_too_few_games_says_how_many_would_tell():
    words = "--players", 3, "--set", "scoring.start=[3]", "--versus", "standard"
    needed = re.search(r"largest bias changes. Try --games (\d+)", versus(*words, games=300))[1]
    assert "not 0. No." in versus(*words, games=needed)


def versus(*words, games=1500):
    return unwrapped(sim("balance", "greedy", "--games", games, "--seed", 1, *words))


@pytest.mark.soak
@pytest.mark.parametrize(
    ("ours", "theirs", "answer"),
    [
        ("scoring.start=[0]", "[6]", "changed: The 1st player starts at 0, not +6. Yes."),
        ("scoring.start=[6]", "[]", "changed: The 1st player starts at +6, not 0. No."),
        ("scoring.start=[0]", "[]", "The rules are the same."),
        ("scoring.max_rounds=2", "[6]", "There is no answer"),
    ],
)
def test_versus_says_what_changed_and_whether_that_helped(ours, theirs, answer):
    other = write("old.toml", f'extends = "standard"\nscoring.start = {theirs}')
    shown = versus("--players", 3, "--set", ours, "--versus", other)
    assert answer in shown.partition("Is it fairer than old?")[2].partition("Is the game fair?")[0]


@pytest.mark.soak
def test_a_change_that_helps_one_count_and_hurts_another_is_no_plain_yes():
    write("new.toml", 'extends = "standard"\nwith.4.scoring.start = [14]')
    old = write("old.toml", 'extends = "standard"\nwith.3.scoring.start = [5]')
    shown = versus("--rules", "new.toml", "--versus", old, games=4000).split("Is the game fair?")[0]
    better, worse = shown.partition("Partly.")[2].split(" worse: ")
    assert "Seat bias for three greedy" in better and "Seat bias for four greedy" in worse


def rebalanced(text, *words):
    write("my.toml", FIRST_SEAT_AHEAD)
    path = write("fair.toml", f'kind = "rebalance"\nseed = 1\n{text}')
    return sim_json("experiment", path, "--out", "out", *words)


@pytest.mark.soak
@pytest.mark.parametrize(
    "text",
    [
        "set.with.3.scoring.start = [12]\nvary.scoring.start = [[0, 0, 1]]",
        'rules = "my.toml"\nvary.scoring.start = [[]]',
    ],
)
def test_a_repair_overrides_the_count_s_own_value_in_the_saved_file(text):
    colours = 'set.with.3.in_play = ["blue", "black", "yellow"]'
    result = rebalanced(f"players = 3\ngames = 600\ntolerance = 0.1\n{colours}\n{text}")
    assert result["fair"] and worst_bias("out/rules.toml", 3, 6000) < 0.1


@pytest.mark.soak
def test_a_search_that_finds_nothing_surely_better_saves_nothing():
    result = rebalanced('vary.homes = "any"', "--games", 320, "--trials", 8)
    assert (result["saved"], result["changes"]) == (None, {})
    assert not Path("out/rules.toml").exists()
    assert "Keep your rules" in Path("out/report.md").read_text(encoding="utf-8")


@pytest.mark.soak
def test_a_candidate_within_the_limits_beats_rules_that_break_them():
    lines = "games = 2000\nvary.scoring.target = [12, 14, 20]\nkeep.mean_rounds.max = 15"
    result = rebalanced(lines)
    rows = takamatsu.tournament(["greedy"], rules=result["saved"], games=2000, seed=2).games
    assert rows.moves.mean() / 4 < 15


@pytest.mark.soak
def test_a_rebalancing_judges_each_set_and_may_choose_the_colours():
    lines = 'players = [3]\ngames = 12000\ntolerance = 0.06\nvary.in_play = "any"'
    result = rebalanced(lines)
    verdicts = {(row["rules"], row["measure"]): row["verdict"] for row in result["results"]}
    assert (verdicts["before", "colour_bias"], verdicts["before", "set_bias"]) == ("fair", "unfair")
    assert list(result["changes"]) == ["with.3.in_play"]
    assert result["fair"] and worst_bias(result["saved"], 3, 30_000) < 0.06


@pytest.mark.soak
def test_a_repair_for_one_count_tells_what_it_does_to_the_others():
    rebalanced("games = 500\nset.scoring.start = [4]\nvary.scoring.start = [[0, 0, 0, 0, 14]]")
    page = Path("out/report.md").read_text(encoding="utf-8")
    assert "With five players: The 5th player starts at +14, not 0." in page
    assert "surely less fair than your rules with 5 players, greedy." in page
