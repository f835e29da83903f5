"""The three ways to write a strategy, and the built-ins."""

from functools import cached_property

import numpy as np
import pytest
from helpers import BEST_BY_THE_NET, play, plugin

import takamatsu
from benchmarks.strength import LADDER, alone_against
from takamatsu import Game, RatingStrategy
from takamatsu.strategies.features import Features


def best_gain(board, view, colour):
    """The most that a colour could gain on this board, with the view's cards and markers."""
    position = {"colours": view.colours, "row": view.row, "markers": view.markers}
    game = Game.from_position(board, players=view.players, colour=colour, **position)
    return max(0, *(move.gain for move in game.moves))


@pytest.mark.parametrize("players", [2, 4])
def test_rating_columns_say_what_a_view_says(players):
    class Spy(RatingStrategy):
        def rate(self, moves):
            assert "next_gain" not in vars(moves)
            Spy.moves = moves
            return np.zeros(len(moves))

    game, spy, greedy = Game(players, 4), takamatsu.strategy(Spy), takamatsu.strategy("greedy")
    checked = set()
    while not game.is_over:
        view = game.view()
        spy.choose(view)
        homes, rivals = (
            view.rules.homes[view.colour],
            [c for c in view.colours if view.seat_of(c) != view.seat],
        )
        for row, move in enumerate(game.moves):
            cards = move.group.get(move.scorer, 0)
            expected = {
                "size": move.size,
                "own_size": move.group[view.colour],
                "gain": move.gain,
                "rival_gain": move.rival_gain,
                "seat": view.seat,
                "scorer_seat": view.seat_of(move.scorer) if cards else -1,
                "cards": cards,
                "hidden_cards": view.row[:cards].count(None),
                "origin_distance": min(view.rules.distance(move.origin, home) for home in homes),
                "destination_distance": min(
                    view.rules.distance(move.destination, h) for h in homes
                ),
                "marker": view.markers[view.colour],
                "scorer_marker": view.markers.get(move.scorer, 0),
                "rival_marker": max(view.markers[colour] for colour in rivals),
                "hidden_points": sum(view.hidden),
                "round": view.round,
                "last_round": view.last_round,
            }
            if not cards:  # Then no new card comes into view, and the real game shows the answer.
                later = game.copy()
                later.play(move)
                expected["next_gain"] = max([0, *(reply.gain for reply in later.moves)])
                if not later.is_over:
                    left = {c: best_gain(later.view().board, view, c) for c in view.colours}
                    expected["own_next_gain"] = left[view.colour]
                    expected["rivals_next_gain"] = max(left[colour] for colour in rivals)
            assert {name: getattr(Spy.moves, name)[row] for name in expected} == expected
            checked.update(expected)
        game.play(greedy.choose(view))
    columns = {name for name, part in vars(Features).items() if isinstance(part, cached_property)}
    assert {name for name in columns - checked if not name.startswith("_")} == {"chance", "game"}


def test_the_column_chance_plays_as_the_kernels_chances_do():
    by_kernel = takamatsu.strategy(str(plugin("bot.py", BEST_BY_THE_NET, base="CompiledStrategy")))

    class ByColumn(RatingStrategy):
        def rate(self, moves):
            ByColumn.chances = moves.chance
            return moves.chance

    game, by_column = Game(3, 4), takamatsu.strategy(ByColumn)
    while not game.is_over:
        by_column.choose(game.view())
        move = by_kernel.choose(game.view())
        assert ByColumn.chances[game.moves.index(move)] == ByColumn.chances.max()
        seat, last = game.view().seat, ByColumn.chances.max()
        game.play(move)
    assert round(last) == game.wins[seat]


def test_the_kernel_says_what_a_view_says():
    body = """
        move, colour = kernel.moves(position, workspace)[-1], kernel.colour(position)
        game = kernel.copy(kernel.sample(position, rng, workspace), workspace, 1)
        raise ValueError(
            kernel.origin(move), kernel.destination(move),
            kernel.size(move), kernel.count(move, colour),
            kernel.samurai(position, kernel.origin(move), colour), kernel.marker(position, colour),
            kernel.hidden_count(position, colour),
            kernel.visible_score(position, kernel.seat(position)),
            kernel.score(game, kernel.seat(position)), kernel.home_distance(position, 0, colour),
            kernel.rooms(position), kernel.round_number(position), kernel.last_round(position),
        )
    """
    board = {"outer3": {"red": 3, "blue": 1}}
    game = Game.from_position(
        board,
        colours=["blue", "red", "black"],
        colour="red",
        markers={"red": 7},
        hidden={"red": [5]},
        round=2,
    )
    move = game.moves[-1]
    with pytest.raises(ValueError) as raised:
        takamatsu.strategy(plugin("bot.py", body, base="CompiledStrategy")).choose(game.view())
    assert raised.value.args == (
        3,
        3 + move.size,
        move.size,
        move.group["red"],
        3,
        7,
        1,
        10,
        12,
        4,
        18,
        2,
        False,
    )


@pytest.mark.parametrize("players", [2, 3, 4, 5])
@pytest.mark.soak
def test_each_rung_of_the_ladder_beats_the_last(players):
    for lower, higher, games in zip(LADDER, LADDER[1:], (100, 1500, 500, 300)):
        assert alone_against(higher, lower, players, games)[1] > 1 / players


@pytest.mark.parametrize("name", LADDER[1:])
def test_full_noise_is_random_play(name):
    assert play(f"{name}(noise=1)", players=4, games=2000).summary()["mean_moves"] == pytest.approx(
        164, rel=0.05
    )


@pytest.mark.soak
def test_lookahead_does_not_gang_up_on_the_last_seat():
    assert play("lookahead", players=4, games=3000).seats.win_rate[3] > 0.225


def test_the_kernel_refuses_plain_python_but_travels_with_a_notebooks_class():
    from takamatsu.kernel import moves

    class First(takamatsu.CompiledStrategy):
        def pick(self, position, rng, workspace):
            return moves(position, workspace)[0]

    assert play(First).summary()["complete"]
    with pytest.raises(TypeError, match="only in compiled code"):
        takamatsu.kernel.size(17)
