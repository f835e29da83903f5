"""`what_if`, on positions whose answer is known."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import takamatsu
from takamatsu import Game, InputError, Move

BOARD = {"outer8": {"blue": 1, "red": 1}, "outer1": {"blue": 1}, "hall": {"black": 1}}
HOME, ESCORT = Move("outer1", "outer2", {"blue": 1}), Move("outer8", "outer10", BOARD["outer8"])
STEP = Move("outer5", "outer6", {"blue": 1})  # It takes no card.


def position(**more):
    return Game.from_position(BOARD, colours=["black", "red", "blue"], colour="blue", **more)


def test_a_winning_move_wins_every_game_and_a_losing_one_none():
    game = position(row=[3], markers={"black": 20, "red": 19, "blue": 19}, last_round=True)
    table = takamatsu.what_if(game, [HOME, ESCORT], games=200, seed=1)
    assert (list(table.win_rate), list(table.difference)) == ([1, 0], [0, -1])
    doubt = binomtest(0, 200).proportion_ci(method="wilson").high
    assert [table.low[0], table.high[1]] == pytest.approx([1 - doubt, doubt])
    assert table.difference_high[1] == pytest.approx(-1 + 2**0.5 * doubt)


def share_of_the_win(lead):
    return (1 + np.sign(lead)) / 2


def test_rates_and_intervals_are_those_of_every_way_to_deal_the_hidden_cards():
    """Blue moves last, 3 ahead of red. Red holds a hidden card, and the next one is face down."""
    down, held = np.array(list(permutations([1, 2, 3, 4, 5], 2))).T
    if_home = share_of_the_win(3 + down - held)
    if_step = share_of_the_win(3 - held)
    game = Game.from_position(
        BOARD | {"outer5": {"blue": 1}},
        colours=["black", "red", "blue"],
        colour="blue",
        row=[None],
        face_down=[1],
        hidden={"red": [5]},
        markers={"red": 18, "blue": 21},
    )
    games = 40_000
    row = takamatsu.what_if(game, [HOME, STEP], "greedy", games=games, seed=1).iloc[1]
    for found, low, high, truth in (
        (row.win_rate, row.low, row.high, if_step),
        (row.difference, row.difference_low, row.difference_high, if_step - if_home),
    ):
        error = truth.std() / games**0.5
        assert found == pytest.approx(truth.mean(), abs=3 * error)
        # If the two moves met different deals, the difference's would be a quarter wider.
        assert (high - low) / 2 == pytest.approx(1.96 * error, rel=0.02)


@pytest.mark.parametrize(("strategy", "rates"), [("greedy", [0.5, 0]), ("random", [0.75, 0.5])])
def test_the_strategy_plays_the_other_seats(strategy, rates):
    """Red moves after blue, and may go home for the next card. `random` does so half the time."""
    board = {"outer1": {"blue": 1}, "outer5": {"blue": 1}, "hall": {"black": 1}}
    board |= {"outer9": {"red": 1}, "outer3": {"red": 1}}
    game = Game.from_position(
        board,
        colours=["black", "blue", "red"],
        colour="blue",
        row=[3, 5],
        markers={"blue": 20, "red": 18},
    )
    table = takamatsu.what_if(game, [HOME, STEP], strategy, games=20_000, seed=1)
    assert list(table.win_rate) == pytest.approx(rates, abs=0.01)


def test_cards_that_the_mover_cannot_know_do_not_matter():
    first, second = (
        takamatsu.what_if(
            position(row=[None, 3], face_down=[down], hidden={"red": [held]}, seed=down),
            [HOME, ESCORT],
            "greedy",
            games=300,
            seed=1,
        )
        for down, held in ((1, 5), (5, 1))
    )
    pd.testing.assert_frame_equal(first, second)
    assert first.difference[1] != 0  # So the games were not all decided beforehand.


def test_a_few_games_that_come_out_alike_leave_the_difference_open():
    table = takamatsu.what_if(position(), [HOME, HOME], "greedy", games=4, seed=1)
    assert 0 < table.win_rate[0] < 1 and table.difference[1] == 0
    # Four deals are no evidence of a correlation, so Newcombe's method takes the sides as apart.
    doubt = np.hypot(table.win_rate[0] - table.low[0], table.high[0] - table.win_rate[0])
    assert [table.difference_low[1], table.difference_high[1]] == pytest.approx([-doubt, doubt])


def test_an_illegal_move_is_refused():
    with pytest.raises(InputError, match="not legal"):
        takamatsu.what_if(position(), [Move("outer8", "outer9", {"blue": 1})])
