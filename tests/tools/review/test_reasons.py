"""What the coach says is so: the referee confirms each reason, and the graph has one knowledge."""

import copy
import json
import random

import pytest
from helpers import PROJECT, plugin, sim, unwrapped
from referee import Referee
from rulesets import ALL_IDEAS

import takamatsu
from takamatsu import Game
from takamatsu.game.move import as_step
from takamatsu.tools.review.judge import judge_for
from takamatsu.tools.review.reason_words import in_words
from takamatsu.tools.review.reasons import find_reason

RECORDS = PROJECT / "tests/records"
TILES = {"extends": str(PROJECT / "tests/boards/tiles.toml"), "movement": {"escort": "may"}}
AT_ONCE = {"ends the game too soon", "misses the end", "takes a bad card", "misses points"}
AT_ONCE |= {"hands over points", "misses a bad card for a rival"}


def referee_before(record, number):
    cards = [(card["value"], card["hidden"]) for card in record["cards"]]
    referee = Referee(record["rules"], record["players"], record["colours"], cards)
    for move in record["moves"][:number]:
        referee.play(**move)
    referee.draw = lambda: None  # A reason speaks only of the cards in view.
    return referee


def worth(kind, referee, mover, destination, group):
    gain, rival_gain = referee.gains(destination, group)
    arrivals = referee.arrivals(destination, group)
    if kind.endswith("way home"):
        return arrivals.count(referee.colour)
    if kind == "misses a threat of a bad card":
        return -rival_gain
    if kind == "is forced onto a bad card":
        return -rival_gain if arrivals and referee.seat_of(arrivals[0]) == mover else 0
    return rival_gain if kind in ("hands over points", "misses a bad card for a rival") else gain


def steps_to_go(record, before, step):
    """By walking on from each samurai's room until a home is reached."""
    referee, total = copy.deepcopy(before), 0
    exits, homes = record["rules"]["exits"], record["rules"]["homes"][before.colour]
    referee.play(**step)
    for room, samurai in referee.board.items():
        reached, count = exits[room], samurai.get(before.colour, 0)
        total += count
        while count and not set(reached) & set(homes):
            reached, total = {way for room in reached for way in exits[room]}, total + count
    return total


def confirm(record, number, facts, steps):
    """Each offer is legal and takes those cards; and if it comes after a move, none is better."""
    before, kind = referee_before(record, number), facts["kind"]
    if facts["steps"]:
        assert facts["steps"] == [steps_to_go(record, before, steps[s]) for s in ("played", "best")]
        return
    mover = before.seat_of(before.colour)
    colour = (facts["played"] or facts["best"])["colour"]
    for side in ("played", "best"):
        referee, offer = copy.deepcopy(before), facts[side]
        if kind not in AT_ONCE:
            referee.play(**steps[side])
            referee.played = referee.colours.index(colour)
            most = max(worth(kind, referee, mover, end, dict(g)) for _, end, g in referee.moves())
            assert max(most, 0) == pytest.approx(offer["points"] if offer else 0)
        if offer:
            origin, destination, group = offer["step"].values()
            assert (origin, destination, frozenset(group.items())) in referee.moves()
            assert worth(kind, referee, mover, destination, group) == pytest.approx(offer["points"])
            taken = referee.row[: len(referee.arrivals(destination, group))]
            assert offer["cards"] == [None if hidden else value for value, hidden in taken]
            referee.play(origin, destination, group)
            assert referee.triggered or not offer["triggers"]


@pytest.mark.parametrize(("rules", "players"), [(None, 4), (TILES, 3), (ALL_IDEAS, 2)])
def test_the_referee_confirms_the_reason_for_any_pair_of_moves(rules, players):
    run = takamatsu.tournament(["greedy"], rules=rules, players=players, games=20, seed=1)
    rng, kinds = random.Random(1), set()
    for record in map(run.record, range(17)):
        for number in rng.sample(range(len(record["moves"])), 8):
            view = Game.from_record(record, number).view()
            played, best = rng.choices(view.moves, k=2)
            steps = {"played": as_step(played), "best": as_step(best)}
            if facts := find_reason(view, played, best):
                confirm(record, number, facts, steps)
                assert "None" not in in_words(steps | {"facts": facts, "colour": view.colour})
                kinds.add(facts["kind"])
    assert len(kinds) >= 8 and "stays further from home" in kinds


def stored(name):
    return Game.from_record(RECORDS / f"{name}.json").record()


def test_a_threat_that_both_moves_leave_is_not_said_to_be_stopped():
    record = stored("false-reason")
    labelled = [move for move in takamatsu.review(record).moves if move["label"]]
    for move in (move for move in labelled if move["facts"]):
        confirm(record, move["move"], move["facts"], move)
    assert sum(not move["facts"] for move in labelled) <= 0.15 * len(labelled)


def test_a_decided_game_has_no_turning_point():
    review = takamatsu.review(stored("decided"))
    assert not {57, 58} & {point["move"] for point in review.turning_points}
    loser = min(range(len(review.wins)), key=review.wins.__getitem__)
    assert [review.moves[number]["chances"][loser] for number in (57, 58)] == [0, 0]


def test_chances_are_right_at_the_edges():
    assert max(takamatsu.review(stored("sure-winner")).moves[14]["chances"]) > 0.97
    game = Game(rules={"extends": "standard", "scoring": {"floor": "none", "start": [-500]}})
    game.play(game.moves[-1])
    (move,) = takamatsu.review(game).moves
    assert (move["chances"][0], move["label"]) == (0, None)


def test_the_top_hint_is_never_a_mistake():
    game = Game(3, seed=4, rules={"extends": "standard", "scoring": {"head_start": {"red": 1}}})
    judge, greedy = judge_for(game, None, seed=1), takamatsu.strategy("greedy")
    for _ in range(15):
        is_hinted = game.seat == 0
        game.play(*judge.hints(game.view(seed=1), 1) if is_hinted else [greedy.choose(game.view())])
    moves = takamatsu.review(game).moves
    assert {move["loss"] for move in moves if move["seat"] == 0} == {0}
    assert any(move["loss"] for move in moves)


def test_a_forfeit_ends_a_seat_s_review_and_its_chances():
    bot = plugin("bot.py", "assert view.round < 2\nreturn view.moves[0]")
    words = "--players", 2, "--games", 2, "--on-error", "forfeit", "--set", "scoring.rounds=4"
    sim("tournament", bot, "random", *words, "--seed", 1, "--out", "run")
    review = takamatsu.review("run", 0)
    seat = review.names.index("bot")
    later = [move for move in review.moves if move["round"] >= 2 and move["seat"] == seat]
    assert {(m["forfeited"], m["label"], m["chances"][seat]) for m in later} == {(True, None, 0)}
    assert review.wins[seat] == 0 and "forfeit" in unwrapped(sim("review", "run", 0))
    assert "{'" not in sim("review", "run", "--games", 2).stdout
    record = json.loads(sim("replay", "run", 0, "--json").stdout)
    assert takamatsu.review(record).wins == review.wins


def test_a_league_is_told_from_a_run():
    sim("league", "class", "greedy", "random", "--games", 4)
    for command in ("review", "summary"):
        message = sim(command, "class", status=2).stderr
        assert "league" in message and "Did you mean" not in message
