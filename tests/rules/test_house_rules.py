"""Warnings about a board, mistakes in house rules, and repairs for several counts."""

import sys
from itertools import permutations

import pandas as pd
import pytest
from helpers import PROJECT, sim, sim_json, write

import takamatsu
from takamatsu import InputError
from takamatsu.rules import load_rules, standard
from takamatsu.rules.warnings import LikelyMistake, _board_mistakes, likely_mistakes

BOARDS = PROJECT / "tests/boards"


@pytest.mark.parametrize(
    ("board", "message"),
    [
        ("unreachable-home", '"pond", a home of yellow, cannot be reached'),
        ("no-way-out", 'no way out of "library"'),
        ("backwards-arrow", '"granary" cannot be reached from any home'),
    ],
)
def test_a_slip_in_a_board_is_a_warning_wherever_it_is_read(board, message):
    path = BOARDS / f"{board}.toml"
    assert message in sim("rules", path).stderr and "exits" in sim_json("rules", path)
    assert message in sim("tournament", "random", "--rules", path, "--games", 4).stderr


def test_sound_boards_have_no_slips_and_a_wild_card_or_a_lost_colour_is_one():
    assert (
        list(_board_mistakes(standard()))
        == likely_mistakes(load_rules(BOARDS / "tiles.toml"))
        == []
    )
    (card,) = likely_mistakes(load_rules(None, {"cards.hidden": [2, 3, 40]}))
    lost = likely_mistakes(
        load_rules(None, {"exits.a": ["hall"], "exits.b": ["hall"], "homes.red": ["a", "b"]})
    )
    assert (card.value, lost[0].kind, lost[0].colour) == (40, "never scores", "red")


def test_the_standard_board_is_checked_without_networkx(monkeypatch):
    monkeypatch.setitem(sys.modules, "networkx", None)
    assert likely_mistakes(load_rules(None, {"cards.hidden": [2, 3, 40]})) == [
        LikelyMistake("card", value=40)
    ]


def test_a_dead_end_is_named_with_all_its_rooms():
    changes = {"exits.outer1": ["outer2", "a"], "exits.a": ["b"], "exits.b": ["a"]}
    assert likely_mistakes(load_rules(None, changes)) == [LikelyMistake("no way out", ("a", "b"))]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("scoring.head_start.yelow", 1, "yellow"),
        ("scoring.head_start.red", 20, "head_start"),
        ("extra_samurai.red", [-9, 0], "extra_samurai.red"),
        ("scoring.reveal", "early", "at-target"),
        ("with.6.scoring.target", 9, "with"),
        ("with.3.scoring.targt", 9, "target"),
        ("areas.outer", ["outr1"], "outer1"),
    ],
)
def test_a_mistake_in_a_house_rule_is_named(key, value, message):
    with pytest.raises(InputError, match=message):
        load_rules(None, {key: value})


def test_a_later_change_holds_for_the_counts_that_had_their_own_value():
    own = "[with.4.scoring]\ntarget = 25\nhead_start = {red = 2, yellow = 2}"
    parent = write("parent.toml", f'extends = "standard"\n{own}')
    child = write("child.toml", 'extends = "parent.toml"\nscoring.head_start.yellow = 9')
    for rules in (load_rules(child), load_rules(parent, {"scoring.head_start.yellow": 9})):
        scoring = rules.for_players(4).scoring
        assert (scoring.target, scoring.head_start) == (25, {"red": 2, "yellow": 9})
    both = load_rules(parent, {"with.4.scoring.target": 30, "scoring.target": 10})
    assert [both.for_players(players).scoring.target for players in (3, 4)] == [10, 30]
    sweep = 'kind = "sweep"\nrules = "parent.toml"\ngames = 200\nvary.scoring.target = [5, 30]'
    sim("experiment", write("sweep.toml", f'{sweep}\nmeasures = ["mean_rounds"]'), "--out", "out")
    short, long = pd.read_csv("out/results.csv").estimate
    assert long > 3 * short


def turn_orders(players, **changes):
    run = takamatsu.tournament(["random"], players=players, games=600, seed=1, set=changes)
    return set(run.games.groupby("game").colour.agg(tuple))


def test_deals_draw_every_order_of_the_colours_in_play_and_no_other():
    chosen = ["yellow", "blue", "purple"]
    assert turn_orders(3, in_play=chosen) == set(permutations(chosen))
    assert turn_orders(3, in_play=[*chosen, "red"]) == set(permutations([*chosen, "red"], 3))
    assert len(turn_orders(4, **{"with": {"3": {"in_play": chosen}}})) > 24
    assert len(turn_orders(2, in_play=[*chosen, "red"])) == 24


def test_a_turn_order_wins_over_the_colours_in_play():
    order = ["red", "black", "blue"]
    assert turn_orders(3, in_play=["yellow"], turn_order=order) == {tuple(order)}


@pytest.mark.parametrize(
    ("colours", "message"),
    [
        (["blue", "red", "yelow"], 'Did you mean "yellow"'),
        (["blue", "red", "red"], "twice"),
        (["blue", "red"], "in_play has 2 colours, but 3 players need 3"),
    ],
)
def test_bad_colours_in_play_are_refused(colours, message):
    with pytest.raises(InputError, match=message):
        turn_orders(3, in_play=colours)
