"""`what_if`, on positions whose answer is known."""

import pandas as pd
import pytest

import takamatsu
from takamatsu import Game, InputError, Move

BOARD = {"outer8": {"blue": 1, "red": 1}, "outer1": {"blue": 1}, "hall": {"black": 1}}
HOME, ESCORT = Move("outer1", "outer2", {"blue": 1}), Move("outer8", "outer10", BOARD["outer8"])


def position(**more):
    return Game.from_position(BOARD, colours=["black", "red", "blue"], colour="blue", **more)


def test_a_winning_move_wins_every_game_and_a_losing_one_none():
    game = position(row=[3], markers={"black": 20, "red": 19, "blue": 19}, last_round=True)
    table = takamatsu.what_if(game, [HOME, ESCORT], games=200, seed=1)
    assert (list(table.win_rate), list(table.difference)) == ([1, 0], [0, -1])
    assert table.difference_high[1] < -0.9 and table.low[0] < 1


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
    assert first.win_rate.between(0.1, 0.95).all()


def test_a_few_games_that_come_out_alike_leave_the_difference_open():
    table = takamatsu.what_if(position(), [HOME, HOME], "greedy", games=4, seed=1)
    assert 0 < table.win_rate[0] < 1 and table.difference[1] == 0
    assert table.difference_low[1] < -0.3 and table.difference_high[1] > 0.3


def test_an_illegal_move_is_refused():
    with pytest.raises(InputError, match="not legal"):
        takamatsu.what_if(position(), [Move("outer8", "outer9", {"blue": 1})])
