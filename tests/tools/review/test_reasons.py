"""What the coach says is so: the referee confirms each reason, and the graph has one knowledge."""

import json
import random

import pytest
from explanations import HOUSE_RULES, confirm_reason, referee_before
from helpers import PROJECT, plugin, sim, unwrapped
from rulesets import ALL_IDEAS, standard_with

import takamatsu
from takamatsu import Game
from takamatsu.game.move import as_step
from takamatsu.tools.review.judge import judge_for
from takamatsu.tools.review.reasons import find_reason
from takamatsu.tools.review.wording import fault_in_words, in_words

RECORDS = PROJECT / "tests/records"
SHORT_ROW = standard_with(
    cards={"row": 2}, scoring={"target": 9, "reveal": "at-target", "finish": "at-once"}
)


def reason_for(view, played, best):
    facts = find_reason(view, played, best)
    return facts and (facts["kind"], in_words({"best": as_step(best), "facts": facts}))


@pytest.mark.soak
@pytest.mark.parametrize(
    ("rules", "players", "games"),
    [(None, 4, 12), (HOUSE_RULES, 3, 50), (ALL_IDEAS, 2, 12), (SHORT_ROW, 4, 24)],
)
def test_the_referee_confirms_the_reason_for_any_pair_of_moves(rules, players, games):
    run = takamatsu.tournament(["greedy"], rules=rules, players=players, games=games * 5, seed=1)
    rng = random.Random(1)
    kinds = set()
    for record in map(run.record, range(0, games * players, players)):
        last = len(record["moves"]) - 1
        for number in [*rng.choices(range(last), k=6), *range(max(0, last - 3), last)]:
            view = Game.from_record(record, number).view()
            played, best = rng.choices(view.moves, k=2)
            if reason := reason_for(view, played, best):
                confirm_reason(*reason, referee_before(record, number), as_step(played))
                kinds.add(reason[0])
    assert len(kinds) >= 8 and "stays further from home" in kinds


@pytest.mark.soak
def test_the_referee_confirms_every_reason_in_the_reviews_of_50_games():
    field = ["greedy(noise=0.3)", "heuristic"]
    run = takamatsu.tournament(field, rules=HOUSE_RULES, players=3, games=150, seed=1)
    kinds = []
    for record in map(run.record, range(0, 150, 3)):
        judge = judge_for(Game.from_record(record), None, seed=1)
        for number, step in enumerate(record["moves"]):
            view = Game.from_record(record, number).view(seed=1)
            judged = judge.judge(view, takamatsu.Move(**step))
            if judged["facts"]:
                kinds.append(judged["facts"]["kind"])
                confirm_reason(kinds[-1], in_words(judged), referee_before(record, number), step)
    assert len(kinds) > 200 and "lets a rival steal" in kinds


def move_from(view, room):
    return next(move for move in view.moves if move.origin == room)


def test_a_reason_tells_of_the_card_that_the_better_move_takes_away():
    board = {"outer1": {"blue": 1}, "outer5": {"blue": 1}, "outer9": {"red": 1}}
    board["inner2"] = {"black": 1}
    view = Game.from_position(board, colours=["blue", "red", "black"], row=[-1, 5, 1]).view()
    assert reason_for(view, move_from(view, "outer1"), move_from(view, "outer5")) == (
        "lets a rival score",
        "With this move, blue takes -1, but blue stops at 0. After it, red could move 1 red from "
        "outer9 to outer10 (red takes +5). Better was 1 blue from outer5 to outer6. After it, red "
        "has no gain in sight.",
    )


def test_a_move_that_takes_a_card_is_not_blamed_for_no_longer_offering_it():
    board = {"outer1": {"blue": 1}, "outer5": {"blue": 1}, "outer7": {"red": 1}}
    board["outer11"] = {"black": 1}
    view = Game.from_position(board, colours=["blue", "red", "black"], row=[5, -1, -2]).view()
    takes_it = move_from(view, "outer1")
    assert takes_it.gain == 5 and reason_for(view, takes_it, move_from(view, "outer5")) is None


def test_a_steal_is_the_reason_where_the_other_move_gains_as_much():
    rules = standard_with(cards={"steal": [4]}, bonus={"outer6": 5})
    board = {"outer1": {"blue": 1}, "outer5": {"blue": 1}, "outer7": {"red": 1}}
    board["inner4"] = {"black": 1}
    table = {"colours": ["blue", "red", "black"], "row": [4, 2, 2], "markers": {"red": 9}}
    view = Game.from_position(board, rules=rules, **table).view()
    assert reason_for(view, move_from(view, "outer5"), move_from(view, "outer1")) == (
        "misses a steal",
        "With this move, blue gets the room's bonus of +5. Better was 1 blue from outer1 to "
        "outer2: blue takes +4; the +4 steals 4 from red, the leading opponent.",
    )


def test_a_check_gives_both_sums_of_steps_and_not_the_better_move():
    board = {"hall": {"blue": 1}, "outer7": {"red": 1}, "outer9": {"black": 1}}
    rules = standard_with(steps={"hall": 3})
    view = Game.from_position(board, colours=["blue", "red", "black"], rules=rules).view()
    ways = {move.destination: move for move in view.moves}
    assert fault_in_words(find_reason(view, ways["outer3"], ways["inner3"])) == (
        "After this move, blue's samurai are 11 steps in all from coming home. "
        "A better move leaves 4."
    )


def stored(name):
    return Game.from_record(RECORDS / f"{name}.json").record()


@pytest.mark.soak
def test_a_threat_that_both_moves_leave_is_not_said_to_be_stopped():
    record = stored("false-reason")
    labelled = [move for move in takamatsu.review(record).moves if move["label"]]
    for move in (move for move in labelled if move["facts"]):
        referee = referee_before(record, move["move"])
        confirm_reason(move["kind"], move["reason"], referee, move["played"])
    assert sum(not move["facts"] for move in labelled) <= 0.15 * len(labelled)


@pytest.mark.soak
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


@pytest.mark.soak
def test_the_top_hint_is_never_a_mistake():
    game = Game(3, seed=4, rules={"extends": "standard", "scoring": {"head_start": {"red": 1}}})
    judge, greedy = judge_for(game, None, seed=1), takamatsu.strategy("greedy")
    for _ in range(15):
        is_hinted = game.seat == 0
        game.play(*judge.hints(game.view(seed=1), 1) if is_hinted else [greedy.choose(game.view())])
    moves = takamatsu.review(game).moves
    assert {move["loss"] for move in moves if move["seat"] == 0} == {0}
    assert any(move["loss"] for move in moves)


@pytest.mark.soak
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
