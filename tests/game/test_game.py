import copy
import gc
import json
import pickle
import random
import subprocess
import sys
from pathlib import Path
from types import FunctionType, ModuleType

import numpy as np
import pytest
from helpers import EXAMPLES, plugin

import takamatsu
from takamatsu import Game, InputError, Move
from takamatsu.engine.layout import GAME, fields
from takamatsu.game.batch import Batch, Slot, Wiring, new_scheduled_games
from takamatsu.game.game import deal_of, state_of
from takamatsu.game.notation import notation_for
from takamatsu.game.retelling import frames
from takamatsu.plugins.entrants import BUILT_INS
from takamatsu.plugins.loader import load_player
from takamatsu.plugins.lookup import resolve_one
from takamatsu.rules import standard

COLOURS = ["blue", "black", "purple", "red"]
BOARD = {
    "outer1": {"blue": 2, "red": 1},
    "outer3": {"blue": 1, "black": 2, "purple": 1},
    "hall": {"blue": 1, "red": 1},
}


def after(moves, players=4, seed=2):
    game, rng = Game(players, seed), random.Random(0)
    for _ in range(moves):
        game.play(rng.choice(game.moves))
    return game


def test_a_move_is_its_rooms_and_group():
    listed = Game().moves[0]
    by_hand = Move(listed.origin, listed.destination, {**listed.group, "nobody": 0})
    assert by_hand == listed and hash(by_hand) == hash(listed)
    assert pickle.loads(pickle.dumps(listed)) == listed
    with pytest.raises(AttributeError):
        listed.gain = 9
    with pytest.raises(TypeError):
        listed.group["blue"] = 9


def test_gains_follow_the_floor_and_the_mean_of_the_hidden_cards():
    board = {"outer2": {"blue": 1, "black": 3}, "hall": {"blue": 2}}
    game = Game.from_position(board, colours=COLOURS, row=[-3, None, 5], markers={"black": 1})
    moves = {move: move for move in game.moves}
    escort = moves[Move("outer2", "outer5", {"blue": 1, "black": 2})]
    assert (escort.scorer, escort.gain, escort.rival_gain) == ("black", 0, -1 + 3)
    home = moves[Move("hall", "outer2", {"blue": 2})]
    assert (home.scorer, home.gain, home.rival_gain) == ("blue", 0 + 3, 0)


@pytest.mark.parametrize(
    ("move", "reason"),
    [
        (Move("outer1", "outer2", {"red": 1}), "rule 7"),
        (Move("outer1", "outer2", {"blue": 1}), "rule 8"),
        (Move("outer1", "outer4", {"blue": 2, "red": 1}), "rule 9"),
        (Move("outer1", "outer4", {"blue": 1, "red": 1}), "rule 10"),
        (Move("outer1", "outer4", {"blue": 1, "red": 2}), "does not hold"),
        (Move("outr1", "outer4", {"blue": 1}), 'Did you mean "outer1"'),
        (None, "not a Move"),
    ],
)
def test_an_illegal_move_says_why_and_changes_nothing(move, reason):
    game = Game.from_position(BOARD, colours=COLOURS)
    key = game.key
    with pytest.raises(InputError, match=reason):
        game.play(move)
    assert game.key == key


def test_a_record_with_an_illegal_move_names_the_move_and_the_rule():
    record = after(6).record()
    record["moves"][3]["destination"] = record["moves"][3]["origin"]
    with pytest.raises(InputError, match=r"move 3: .*rule 10"):
        Game.from_record(record)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [99, 0, 0, 0]}, "but the moves give"),
        ({"cards": [{"value": 5, "hidden": False}] * 9}, r"cards\[1\]"),
        ({"cards": []}, "List every card"),
        ({"format": 2}, "reads up to 1"),
        ({"colours": ["blue"] * 4}, "4 different colours"),
    ],
)
def test_a_record_that_does_not_add_up_is_refused(change, message):
    with pytest.raises(InputError, match=message):
        Game.from_record(after(6).record() | change)


def test_a_record_opens_from_a_file_and_at_any_move():
    Path("game.json").write_text(json.dumps(after(20).record()), encoding="utf-16")
    assert Game.from_record("game.json", move=7).key == after(7).key


@pytest.mark.parametrize(
    "clone", [Game.copy, copy.deepcopy, lambda g: pickle.loads(pickle.dumps(g))]
)
def test_a_copy_plays_on_alone_with_the_same_cards(clone):
    game = Game.from_record(after(60).record(), move=10)
    twin, key = clone(game), game.key
    while not twin.is_over:
        twin.play(twin.moves[-1])
    assert game.key == key
    while not game.is_over:
        game.play(game.moves[-1])
    assert game.record() == twin.record()


def test_games_and_views_unpickle_in_another_process():
    game = after(10)
    script = (
        "import pickle, sys; g, v = pickle.load(sys.stdin.buffer); print(g.moves, v.sample().moves)"
    )
    sent = pickle.dumps((game, game.view()))
    printed = subprocess.run([sys.executable, "-c", script], input=sent, capture_output=True)
    assert printed.stdout.decode().strip() == f"{game.moves} {game.moves}"


def secret_twins():
    """Two games that differ only in what the seat to move cannot know."""
    known = {"colours": COLOURS, "row": [None, 2, None, -1, 3], "discards": [4], "round": 3}
    games = [
        Game.from_position(BOARD, **known, face_down=down, hidden={"blue": [3], "red": [red]})
        for down, red in (([1, 2], 5), ([5, 4], 1))
    ]
    secrets = fields(state_of(games[1]), GAME)["secrets"]
    secrets["pile"][: secrets["pile_size"]] = secrets["pile"][: secrets["pile_size"]][::-1].copy()
    secrets["stream"]["state"] += 1
    return games


def test_views_and_samples_ignore_the_secrets():
    first, second = secret_twins()
    assert first.scores != second.scores and first.key == second.key
    assert pickle.dumps(first.view()) == pickle.dumps(second.view())
    assert first.view().rng.getstate() == second.view().rng.getstate()
    assert pickle.dumps(first.view().sample()) == pickle.dumps(second.view().sample())


@pytest.mark.parametrize("name", [*BUILT_INS, EXAMPLES / "escort.py", EXAMPLES / "planner.py"])
def test_strategies_ignore_the_secrets(name):
    """In a batch, as in a tournament, a strategy is handed a position that lies beside them."""
    player, notation = load_player(resolve_one(name)), notation_for(standard(), 4)

    def first_move(game, seed):
        scheduled = new_scheduled_games(np.array([0]), np.array([0]), np.array([[0, 1, 1, 1]]))
        wiring, log = [player.wiring(notation), Wiring()], np.zeros((1, 9), np.int64)
        slot = Slot(batch := Batch(notation, seed, scheduled, wiring, 1, log), 0)
        batch.reset(0)
        batch.slots["game"] = np.frombuffer(state_of(game), GAME)
        if batch.advance() and not log[0, 0]:
            slot.begin_game()
            player.begin_game(seat := slot.seat(0, 0))
            player.reply(slot, seat, 0)
            batch.advance()
        return notation[int(log[0, 0])]

    first, second = ([first_move(game, seed) for seed in range(12)] for game in secret_twins())
    assert first == second and first[0].size


def test_no_reference_leads_from_a_view_to_its_game():
    game = after(10)
    seen, queue = set(), [game.view()]
    for thing in queue:
        if id(thing) not in seen and not isinstance(thing, type | ModuleType | FunctionType):
            seen.add(id(thing))
            queue += gc.get_referents(thing)
    assert not seen & {id(game), id(state_of(game)), id(deal_of(game))}


def test_samples_keep_what_is_known_and_deal_the_rest_evenly():
    view = secret_twins()[0].view()
    samples = [view.sample() for _ in range(800)]
    assert {sample.key for sample in samples} == {secret_twins()[0].key}
    assert {sample.scores[0] for sample in samples} == {3}
    red = [sample.scores[3] for sample in samples]
    assert all(160 < red.count(value) < 240 for value in (1, 2, 4, 5))


def test_changing_a_view_or_a_sample_leaves_the_game_alone():
    game = after(10)
    record, view, moves = game.record(), game.view(), game.moves
    sample = view.sample()
    sample.play(sample.moves[0])
    for part in (view.moves, view.board, view.row, view.markers, view.history, view.colours):
        part.clear()
    with pytest.raises(TypeError):
        view.rules.exits["hall"] = ()
    assert (game.record(), game.moves) == (record, moves)


def test_each_seat_sees_only_its_own_hidden_cards():
    game = secret_twins()[0]
    assert [game.view(seat).hidden for seat in range(4)] == [[3], [], [], [5]]
    assert "Hidden cards of seat 0: 3" in str(game)


def test_a_position_may_use_only_cards_that_exist():
    with pytest.raises(InputError, match="an open card of 5"):
        Game.from_position(BOARD, colours=COLOURS, row=[5, 5])


def test_a_sample_of_a_foreseen_position_has_a_full_row():
    body = """
        after = kernel.after(position, kernel.moves(position, workspace)[0], workspace)
        later = kernel.sample(after, rng, workspace).position
        raise ValueError(kernel.cards(later, kernel.moves(later, workspace)[0]))
    """
    board, rules = (
        {"outer1": {"blue": 1}, "outer4": {"black": 1}},
        {"extends": "standard", "cards": {"row": 1}},
    )
    view = Game.from_position(board, rules=rules).view()
    with pytest.raises(ValueError, match=r"^1$"):
        takamatsu.strategy(plugin("bot.py", body, base="CompiledStrategy")).choose(view)


def test_a_seed_gives_copies_and_views_their_own_chance():
    game, random = Game(seed=3), takamatsu.strategy("random")
    game.play(game.moves[0])

    def play_out(game):
        while not game.is_over:
            game.play(random.choose(game.view()))
        return game

    assert len({play_out(game.copy()).key for _ in range(3)}) == 1
    copies = [play_out(game.copy(seed=seed)) for seed in (1, 2, 3, 1)]
    assert len({copy.key for copy in copies}) == 3 and game.copy(seed=1).key == game.key
    assert Game.from_record(copies[0].record()).key == copies[0].key
    assert len({play_out(game.view(seed=seed).sample()).key for seed in (1, 2, 3, 1)}) == 3


def test_the_frames_of_a_long_game_cost_work_in_step_with_its_moves(monkeypatch):
    rules = {
        "extends": "standard",
        "cards": {"open": [0], "hidden": []},
        "scoring": {"max_rounds": 500},
    }
    record, views = takamatsu.tournament(["random"], games=4, rules=rules).record(0), []
    view = Game.view
    monkeypatch.setattr(Game, "view", lambda game, *more: views.append(0) or view(game, *more))
    assert len(list(frames(record, every=4))) == 2001 and len(views) < 510


def test_a_move_made_by_hand_claims_no_gains():
    game = Game.from_position({"outer1": {"blue": 1}}, row=[4])
    move = Move("outer1", "outer2", {"blue": 1})
    for made in (move, pickle.loads(pickle.dumps(move))):
        assert made.size == 1 and {made} == set(game.moves)
        for name in ("gain", "rival_gain", "scorer"):
            with pytest.raises(AttributeError, match=r"made by hand.*view\.moves\.index"):
                getattr(made, name)
    legal = pickle.loads(pickle.dumps(game.moves[game.moves.index(move)]))
    assert (legal.gain, legal.rival_gain, legal.scorer) == (4, 0, "blue")
    game.play(move)
    assert game.view().history[0].gain == 4
