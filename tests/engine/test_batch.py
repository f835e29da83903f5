import numpy as np

from takamatsu import Game
from takamatsu.game.batch import Batch, Wiring, new_scheduled_games
from takamatsu.game.game import notation_of, state_of
from takamatsu.game.notation import notation_for
from takamatsu.rules import standard


def test_a_batch_plays_as_single_games_do_and_a_slot_can_begin_anew():
    notation, deals = notation_for(standard(), 3), np.zeros(4, int)
    scheduled = new_scheduled_games(np.arange(4), deals, np.zeros((4, 3), int))
    batch = Batch(notation, 7, scheduled, [Wiring()], 4, np.empty((0, 0), np.int64))
    for slots in ([0, 1, 2, 3], [2]):
        scheduled["moves"], game = 0, Game(3, seed=7)
        for slot in slots:
            batch.reset(slot)
        while batch.advance():
            legal = batch.legal_moves(batch.waiting())
            assert [notation[code] for code in legal.moves.tolist()] == game.moves * len(slots)
            batch.step(legal.slots, legal.moves[legal.ends - 1])
            game.play(game.moves[-1])
        assert game.is_over and np.flatnonzero(scheduled["moves"]).tolist() == slots
        assert (scheduled["markers"] + scheduled["hidden_points"])[2, :3].tolist() == game.scores


def test_moves_stay_right_when_the_table_of_objects_is_emptied_again_and_again(monkeypatch):
    monkeypatch.setattr("takamatsu.game.notation.CAPACITY", 25)
    game = Game(rules={"extends": "standard", "name": "small table"})
    notation = notation_of(game.view())
    while not game.is_over:
        codes = notation.codes(state_of(game)).tolist()
        assert [move.code for move in game.moves] == [move.code for move in game.moves] == codes
        assert len(notation) <= 25
        game.play(game.moves[len(codes) // 2])
