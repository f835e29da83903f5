"""`run.decisions` against the referee, and `replay --move`."""

import math

import pytest
from helpers import plugin, sim, sim_json, write
from hypothesis import given, settings
from hypothesis import strategies as st
from referee import Referee
from rulesets import random_rules

import takamatsu
from takamatsu import Game, InputError
from takamatsu.plugins.entrants import BUILT_INS
from takamatsu.tools.tournament import decisions


def literal_rows(record):
    players, cards = record["players"], [(c["value"], c["hidden"]) for c in record["cards"]]
    referee, rows = Referee(record["rules"], players, record["colours"], cards), []
    hidden = record["rules"]["cards"]["hidden"]
    for number, move in enumerate(record["moves"]):
        colour, seat, seen = referee.colour, referee.seat_of(referee.colour), [0] * players
        for other, held in referee.held.items():
            mean = sum(hidden) / len(hidden) if held else 0
            seen[referee.seat_of(other)] += referee.markers[other] + len(held) * mean
        gain, rival_gain = referee.gains(move["destination"], move["group"])
        scorers = referee.arrivals(move["destination"], move["group"]) if referee.row else []
        value, is_hidden = referee.row[0] if referee.row else (None, True)
        rivals = sum(n for c, n in move["group"].items() if referee.seat_of(c) != seat)
        rows.append(
            {"move": number, "round": number // len(referee.colours), "seat": seat}
            | {"colour": colour, "origin": move["origin"], "destination": move["destination"]}
            | {"own_size": move["group"][colour], "rival_size": rivals}
            | {"gain": gain, "rival_gain": rival_gain, "marker": referee.markers[colour]}
            | {"scorer_seat": referee.seat_of(scorers[0]) if scorers and referee.row else -1}
            | {"lead": referee.scores()[seat] - max(seen[:seat] + seen[seat + 1 :])}
            | {"next_card": math.nan if is_hidden else value, "choices": len(referee.moves())}
            | {"best_gain": max(referee.gains(end, dict(g))[0] for _, end, g in referee.moves())}
        )
        referee.play(**move)
    return [row | {"win": referee.wins()[row["seat"]]} for row in rows]


@settings(max_examples=25)
@given(random_rules(), st.integers(2, 5))
def test_every_column_agrees_with_the_referee(rules, players):
    run = takamatsu.tournament(["random"], rules=rules, players=players, games=2, seed=1)
    table = run.decisions([1]).drop(columns=["game", "deal", "strategy"])
    for found, expected in zip(table.to_dict("records"), literal_rows(run.record(1)), strict=True):
        assert found == pytest.approx(expected, nan_ok=True, abs=1e-4)


def test_a_run_with_a_plugin_gives_its_decisions_without_running_it():
    bot = plugin("bot.py", "return view.moves[0]", top="assert not os.path.exists('stop')")
    run = takamatsu.tournament([bot, "greedy"], players=2, games=6, seed=1, out="run")
    write("stop", "")
    table = takamatsu.load("run").decisions(4, chances=True)
    assert table.game.unique().tolist() == [0, 1, 2, 3]
    assert len(table.merge(run.games[["game", "seat", "strategy", "deal", "win"]])) == len(table)
    row = table.query("game == 1 and move == 9").squeeze()
    game = Game.from_record(run.record(1), move=9)
    values = takamatsu.strategy("neural").move_values(game.view())
    assert row.chance == pytest.approx(values[takamatsu.Move(**run.record(1)["moves"][9])])
    assert row.best_chance == pytest.approx(max(values.values()))


def test_too_many_rows_and_unsaved_games_are_refused(monkeypatch):
    run = takamatsu.tournament(["greedy"], games=40, seed=1)
    with pytest.raises(InputError, match="40"):
        run.decisions([40])
    monkeypatch.setattr(decisions, "MAX_ROWS", 1000)
    with pytest.raises(InputError, match="Ask for fewer"):
        run.decisions(40)


@pytest.mark.parametrize("name", BUILT_INS)
def test_every_built_in_values_every_move(name):
    view = Game.from_record(takamatsu.tournament(["greedy"], games=4, seed=1).record(0), 21).view()
    values = takamatsu.strategy(name).move_values(view)
    assert set(values) == set(view.moves) and all(map(math.isfinite, values.values()))
    if name in ("greedy", "heuristic", "neural"):
        assert values[takamatsu.strategy(name).choose(view)] == pytest.approx(max(values.values()))


def test_replay_shows_a_plugin_s_own_values_only_under_debug():
    bot = plugin("bot.py", "return 10 * moves.size", base="RatingStrategy")
    sim("tournament", bot, "--games", 4, "--seed", 1, "--out", "run")
    assert "--debug" in sim_json("replay", "run", 0, "--move", 5)["note"]
    moves = sim_json("replay", "run", 0, "--move", 5, "--debug")["moves"]
    assert [move["value"] for move in moves] == [10 * sum(m["group"].values()) for m in moves]
    assert sum(move["played"] for move in moves) == 1
    assert "(played)" in sim("replay", "run", 0, "--move", 5).stdout
