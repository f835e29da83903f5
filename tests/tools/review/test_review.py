"""`review`, and `--start`."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from helpers import sim, sim_json, write

import takamatsu
from takamatsu import Game, InputError, Move
from takamatsu.game.move import as_step
from takamatsu.game.start import record_of
from takamatsu.tools.review.reasons import find_reason
from takamatsu.tools.review.review import _moves_of, _sample_of
from takamatsu.tools.review.wording import in_words
from takamatsu.tools.tournament.run import saved_of

COLOURS = ["blue", "black", "purple", "red"]
APART = {"outer3": {"black": 1}, "outer6": {"purple": 1}}


def reviewed(move, board, **position):
    """The review of one move, from a position set by hand."""
    start = record_of(Game.from_position(APART | board, colours=COLOURS, **position))
    game = Game.from_record(start)
    game.play(move)
    return takamatsu.review(game).moves[0]


@pytest.mark.soak
def test_a_won_game_that_is_thrown_away_is_its_worst_move():
    neural, game = takamatsu.strategy("neural"), Game(seed=7)
    thrown = None
    while not game.is_over:
        values = neural.move_values(game.view())
        worst, best = min(values, key=values.get), max(values, key=values.get)
        if thrown is None and values[best] > 0.8 and values[worst] < 0.4:
            thrown, best = len(game.view().history), worst
        game.play(best)
    moves = takamatsu.review(game.record()).moves
    worst = max(moves, key=lambda move: move["loss"])
    assert (worst["move"], worst["label"]) == (thrown, "blunder")
    assert sum(move["label"] == "blunder" for move in moves) == 1
    assert [move["move"] for move in moves] == list(range(len(game.view().history)))
    assert all(sum(move["chances"]) == pytest.approx(1) for move in moves)


def test_the_reason_names_what_the_move_allows():
    board = APART | {"outer4": {"blue": 1}, "outer9": {"blue": 1, "red": 1}, "outer8": {"red": 2}}
    board["outer7"] = {"blue": 1}
    view = Game.from_position(board, colours=COLOURS, row=[5, None, 3]).view()
    played, best = (
        next(move for move in view.moves if move.origin == room) for room in ("outer4", "outer7")
    )
    steps = {"played": as_step(played), "best": as_step(best)}
    assert in_words(steps | {"facts": find_reason(view, played, best)}) == (
        "After this move, red could move 2 red from outer8 to outer10 (red takes +5 and a hidden "
        "card). Better was 1 blue from outer7 to outer8. After it, red could move 1 blue + 1 red "
        "from outer8 to outer10 (red takes +5)."
    )


def test_a_move_is_judged_only_on_what_its_seat_could_know():
    board = {"outer1": {"blue": 1}, "outer8": {"blue": 2, "red": 1}, "outer9": {"red": 1}}
    known = {"row": [5, None, 3, None, 2], "markers": {"blue": 12, "red": 10}}
    first, second = (
        reviewed(
            Move("outer8", "outer10", {"blue": 1, "red": 1}),
            board,
            **known,
            face_down=down,
            hidden={"red": [red]},
        )
        for down, red in (([1, 2], 5), ([5, 4], 1))
    )
    assert (
        first | {"chances": []} == second | {"chances": []}
        and first["label"]
        and first["kind"] == "misses points"
    )


def test_a_forced_move_has_no_label_and_loses_nothing():
    board = {"outer1": {"blue": 1}, "hall": {"red": 1}}
    move = reviewed(Move("outer1", "outer2", {"blue": 1}), board, row=[-3, 5], markers={"blue": 15})
    assert (move["loss"], move["label"], move["reason"], move["best"]) == (
        0,
        None,
        None,
        move["played"],
    )


@pytest.mark.soak
def test_a_run_is_reviewed_and_each_worst_position_has_its_command(two_workers):
    sim(
        "tournament",
        "random",
        "neural",
        "--games",
        4,
        "--seed",
        1,
        "--set",
        "scoring.target=8",
        "--out",
        "run",
    )
    result = takamatsu.review("run", games=4)
    assert list(result.strategies.name) == ["neural", "random"] and result.net_knows_rules
    assert (result.strategies.low <= result.strategies.mean_loss).all()
    assert (
        result.mistakes.moves.sum()
        == result.strategies[["inaccuracies", "mistakes", "blunders"]].sum().sum()
    )
    worst = result.worst.iloc[0]
    words = shlex.split(worst.command)[1:]
    assert " ".join(worst.reason.split()) in " ".join(sim(*words).stdout.split())
    assert sim_json(*words, "--jobs", 1)["moves"][worst.move]["loss"] == worst.loss
    printed = sim_json("review", "run", "--games", 4, "--csv", "tables")
    assert printed["strategies"] == result.strategies.to_dict("records")
    assert len(pd.read_csv("tables/worst.csv")) == len(result.worst)


def test_the_sample_is_spent_on_one_entrant():
    field = ["random", "greedy", "heuristic", "greedy(noise=0.1)"]
    run = takamatsu.tournament(field, players=3, games=150, seed=1, out="run")
    sample = _sample_of("random", saved_of(run), None, seed=1)
    assert len(set(sample)) == 24 * 3
    assert set(sample) <= set(run.games.query("strategy == 'random'").game)
    result = sim_json("review", "run", "--entrant", "random", "--games", 2)
    assert [row["name"] for row in result["strategies"]] == ["random"] and result["worst"]
    for worst in result["worst"]:
        seats = run.games[run.games.game == worst["game"]]
        assert seats.strategy.iloc[worst["move"] % 3] == "random"
    assert 'Did you mean "greedy"' in sim("review", "run", "--entrant", "gredy", status=2).stderr


def test_an_entrants_moves_are_found_where_another_seat_begins():
    board = {"outer1": {"blue": 2}, "outer4": {"black": 2}, "outer7": {"purple": 2}}
    rules = {"extends": "standard", "scoring": {"rounds": 2}}
    colours = ["blue", "black", "purple"]
    start = Game.from_position(board, players=3, colours=colours, colour="black", rules=rules)
    run = takamatsu.tournament(["random", "greedy", "heuristic"], games=3, start=start, seed=1)
    seats = run.games.query("game == 0").to_dict("records")
    movers = [seats[seat]["strategy"] for seat in (1, 2, 0, 1, 2)]
    for name in set(movers):
        own = [move for move, mover in enumerate(movers) if mover == name]
        assert _moves_of(name, seats, run.record(0), first=0) == own


def test_a_game_with_no_moves_has_an_empty_review():
    write("game.json", json.dumps(Game().record()))
    assert "No mistake was found" in sim("review", "game.json", "--csv", "t").stdout
    assert "--move is 3" in sim("review", "game.json", "--move", 3, status=2).stderr


@pytest.fixture
def saved():
    record = takamatsu.tournament(["greedy"], players=3, games=3, seed=1).record(0)
    write("game.json", json.dumps(record))
    return record


def test_a_net_for_other_players_is_refused(saved):
    with pytest.raises(InputError, match="is a net for 4 players"):
        takamatsu.review(
            saved, net=Path(takamatsu.__file__).with_name("net") / "shipped/standard-4.npz"
        )
