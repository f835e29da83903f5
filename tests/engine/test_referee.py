"""The engine against a literal reading of the rules."""

import random
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import Referee
from rulesets import ALL_IDEAS, EXTREMES, random_rules, ring
from scipy.stats import chisquare

import takamatsu
from takamatsu import Game, InputError, Move, RunError

RANDOM, GREEDY = takamatsu.strategy("random"), takamatsu.strategy("greedy")


def greedy_moves(view):
    worth = {move: move.gain - move.rival_gain / (view.players - 1) for move in view.moves}
    return [move for move in worth if worth[move] > max(worth.values()) - 1e-9]


def assert_same_position(game, referee):
    view = game.view()
    assert {
        (m.origin, m.destination, frozenset(m.group.items())) for m in view.moves
    } == referee.moves()
    assert len(view.moves) == len(referee.moves())
    assert view.board == referee.board
    assert view.row == [None if hidden else value for value, hidden in referee.row]
    assert view.discards == [value for value, _ in referee.discards]
    assert view.markers == referee.markers
    assert view.hidden_counts == {colour: len(held) for colour, held in referee.held.items()}
    own = [v for c, held in referee.held.items() if referee.seat_of(c) == view.seat for v in held]
    assert view.hidden == sorted(own)
    assert (view.colour, view.last_round) == (referee.colour, referee.is_last_round())
    assert game.scores == referee.scores()
    for move in view.moves[:30]:
        expected = referee.gains(move.destination, move.group)
        assert (move.gain, move.rival_gain) == pytest.approx(expected)
    assert RANDOM.choose(view) in view.moves
    assert GREEDY.choose(view) in greedy_moves(view)


def play_against_referee(rules, players, seed, checked_moves=300):
    game, rng = Game(players, seed, rules), random.Random(seed)
    while not game.is_over:
        game.play(rng.choice(game.moves))
    record = game.record()
    cards = [(card["value"], card["hidden"]) for card in record["cards"]]
    referee = Referee(record["rules"], players, record["colours"], cards)
    again = Game(players, seed, rules)
    for number, move in enumerate(record["moves"]):
        assert not referee.is_over()
        if number < checked_moves:
            assert_same_position(again, referee)
        again.play(Move(**move))
        referee.play(**move)
    assert referee.is_over()
    assert next(referee.coming, None) is None
    assert (game.scores, game.wins) == (referee.scores(), referee.wins())
    samurai = sum(map(Counter, game.view().board.values()), Counter())
    usual, extra = (
        sum(record["rules"]["samurai"][str(players)]),
        record["rules"].get("extra_samurai", {}),
    )
    placed = {colour: sum(rooms.values()) for colour, rooms in record["rules"]["setup"].items()}
    assert samurai == {c: placed.get(c, usual + sum(extra.get(c, ()))) for c in record["colours"]}
    assert Game.from_record(record).key == game.key


@settings(max_examples=120)
@given(random_rules(), st.integers(2, 5), st.integers(0, 2**32))
def test_random_rulesets(rules, players, seed):
    play_against_referee(rules, players, seed)


class Spy(takamatsu.RatingStrategy):
    def rate(self, moves):
        Spy.next_gain = moves.next_gain
        return moves.gain


@settings(max_examples=40)
@given(random_rules(), st.integers(2, 5), st.integers(0, 2**32))
def test_the_best_gain_is_that_of_the_best_listed_move(rules, players, seed):
    game, rng, spy = Game(players, seed, rules), random.Random(seed), takamatsu.strategy(Spy)
    while not game.is_over and len(game.view().history) < 60:
        moves = game.moves
        spy.choose(game.view())
        row = rng.randrange(len(moves))
        game.play(moves[row])
        if moves[row].scorer is None:  # Then no new card comes into view.
            best = max([0, *(move.gain for move in game.moves)])
            assert Spy.next_gain[row] == pytest.approx(best)


@pytest.mark.parametrize("name", EXTREMES)
def test_each_extreme_of_the_limits(name):
    play_against_referee(EXTREMES[name], 3, seed=1, checked_moves=60)


@settings(max_examples=25)
@given(random_rules(), st.integers(2, 5), st.integers(0, 2**32))
def test_play_accepts_only_the_listed_moves(rules, players, seed):
    game, rng = Game(players, seed, rules), random.Random(seed)
    while not game.is_over:
        legal, colours = game.moves, game.view().colours
        near = rng.choice(legal)
        group = {**near.group, rng.choice(colours): rng.randrange(4)}
        origin = rng.choice([near.origin, rng.choice(rules.rooms)])
        for destination in rules.rooms:
            move = Move(origin, destination, group)
            if move in legal:
                game.copy().play(move)
            else:
                with pytest.raises(InputError):
                    game.play(move)
        game.play(near)


@pytest.mark.parametrize("players", [2, 3, 5])
@pytest.mark.parametrize(
    "rules", [None, ring(12, exits=3), ALL_IDEAS], ids=["standard", "forks", "ideas"]
)
def test_shortcuts_pick_evenly(players, rules):
    game, checked = Game(players, 3, rules), 0
    while not game.is_over and checked < 6:
        view = game.view()
        if view.round >= 2:
            checked += 1
            for strategy, moves in ((RANDOM, view.moves), (GREEDY, greedy_moves(view))):
                picks = Counter(strategy.choose(view) for _ in range(40 * len(moves)))
                assert set(picks) == set(moves)
                assert len(moves) == 1 or chisquare(list(picks.values())).pvalue > 1e-4
        game.play(view.moves[0])
    assert checked == 6


def test_a_turn_with_too_many_moves_is_a_clear_error():
    crowd = {"r5": {f"c{number}": 9 for number in range(5)}}
    game = Game.from_position(crowd, players=5, rules=ring(64, exits=4))
    with pytest.raises(RunError, match="more than 200,000 legal moves"):
        game.view()
