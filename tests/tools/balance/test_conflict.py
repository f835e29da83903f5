"""Players with loyalties, tables in a given order, and the measures that come from them."""

from operator import methodcaller

import pytest
from helpers import assert_same_rows, sim, sim_json, write
from rulesets import standard_with

import takamatsu
from takamatsu import Game, InputError
from takamatsu.arena.tasks import Task
from takamatsu.game.start import record_of
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import as_toml
from takamatsu.work.options import Options


def win_rates(table, games, **options):
    named = {f"seat {n}": strategy for n, strategy in enumerate(table)}
    run = takamatsu.tournament(
        named, players=len(table), games=games, seed=1, in_order=True, **options
    )
    assert set(run.games.outcome) == {"finished"}
    return list(run.standings.set_index("name").win_rate[list(named)])


def test_a_pact_wins_and_a_grudge_sinks_its_target():
    first, _, third, _ = win_rates(["neural(cares=[1, 0, 1])", "neural"] * 2, 200)
    assert first + third > 0.97
    assert win_rates(["neural(cares=[0, -1])", *["neural"] * 3], 200)[1] < 0.02


def test_greedy_with_loyalties_maximises_the_weighted_points():
    game, greedy = Game(3, seed=2), takamatsu.strategy("greedy(cares=[1, 2, -1])")
    while not game.is_over:
        view = game.view()
        weights = {(view.seat + step) % 3: care for step, care in enumerate([1, 2, -1])}
        worth = {
            m: m.gain + (m.rival_gain * weights[view.seat_of(m.scorer)] if m.scorer else 0)
            for m in view.moves
        }
        game.play(move := greedy.choose(view))
        assert worth[move] == max(worth.values())


@pytest.mark.parametrize(
    ("cares", "message"),
    [("[0, 0]", "all zeros"), ("[1, 0, 0, 1]", "3"), ("'me'", "a number for each seat")],
)
def test_bad_loyalties_are_refused(cares, message):
    with pytest.raises(InputError, match=f"cares.*{message}"):
        takamatsu.tournament([f"greedy(cares={cares})"], players=3, games=3)


def test_a_table_in_order_rotates_resumes_and_replays():
    words = "tournament", "a=greedy", "c=random", "b=greedy", "--in-order", "--players", 3
    sim(*words, "--seed", 1, "--games", 12, "--out", "whole")
    sim(*words, "--seed", 1, "--games", 3, "--out", "short")
    sim("resume", "short", "--games", 12)
    assert_same_rows("short", "whole")
    games = takamatsu.load("short").games
    assert set(games.groupby("game").strategy.agg("".join)) == {"acb", "cba", "bac"}
    assert sim_json("replay", "short", 7)["scores"] == list(games.score[games.game == 7])
    assert "--in-order" in sim(*words[:-1], 4, status=2).stderr


def measured(names, rules, players, games):
    write("rules.toml", as_toml(rules))
    lines = 'kind = "sweep"', 'rules = "rules.toml"', f"measures = {names}"
    write("sweep.toml", "\n".join([*lines, f"vary.players = [{players}]"]))
    result = takamatsu.experiment("sweep.toml", "out", games=games, seed=1)
    return result.tables["results"].set_index("measure")


def has_kingmaker(record):
    """The definition, move by move, for three players."""

    def after(game, move):
        game = game.copy()
        game.play(move)
        return game

    def to_the_end(game):
        while not game.is_over:
            seat, ends = game.seat, [after(game, move) for move in game.moves]
            game = max(ends, key=lambda end: (end.wins[seat], end.scores[seat]))
        return game

    for number in range(len(record["moves"]))[-3:]:
        game = Game.from_record(record, number)
        wins = {tuple(to_the_end(after(game, move)).wins) for move in game.moves}
        if len(wins) > 1 and not any(shares[game.seat] for shares in wins):
            return True
    return False


def test_kingmakers_agree_with_a_literal_count():
    # With equal cards, the literal count need not know which would have come next.
    rules = standard_with(cards={"open": [1] * 6, "hidden": []}, scoring={"rounds": 4})
    run = takamatsu.tournament(["greedy"], rules=rules, players=3, games=60, seed=1)
    count = sum(has_kingmaker(run.record(game)) for game in range(60))
    assert count > 5
    assert 60 * measured(["kingmaker_rate"], rules, 3, 60).estimate.item() == pytest.approx(count)


@pytest.mark.parametrize(("own_marker", "is_kingmaker"), [(0, True), (19, False)])
def test_a_last_move_that_picks_the_winner(own_marker, is_kingmaker):
    # Blue may bring red home for 3, past black, or move elsewhere: home for 3 itself.
    game = Game.from_position(
        {"outer8": {"blue": 1, "red": 1}, "outer1": {"blue": 1}, "hall": {"black": 1}},
        colours=["black", "red", "blue"],
        colour="blue",
        row=[3],
        markers={"black": 20, "red": 19, "blue": own_marker},
        last_round=True,
    )
    options = Options.checked(players=3, seed=1)
    match = options.match(game.view().rules, [built_in("greedy")], record_of(game))
    with options.arena() as arena:
        task = Task(match, range(3), methodcaller("kingmakers"), keep_moves=True)
        assert {bool(found) for part in arena.results(task) for found in part} == {is_kingmaker}


def test_a_pact_is_worth_nothing_where_colours_never_meet():
    colours = ["blue", "red", "black", "yellow"]
    rooms = {colour: [f"{colour}{n}" for n in range(5)] for colour in colours}
    rules = standard_with(
        replace=["exits", "homes", "samurai"],
        colours=colours,
        samurai={"4": [2, 1]},
        exits={r: [own[(n + 1) % 5]] for own in rooms.values() for n, r in enumerate(own)},
        homes={colour: [own[0], own[2]] for colour, own in rooms.items()},
        cards={"open": [2] * 9, "hidden": []},
    )
    pact = measured(["pact_win_rate"], rules, 4, 2000).loc["pact_win_rate"]
    assert pact.low < 0.5 < pact.high < 0.54


def test_a_huge_head_start_gives_a_runaway_leader():
    rules = standard_with(scoring={"start": [19]})
    assert measured(["leader_win_rate"], rules, 4, 400).low.item() > 0.85


def test_the_report_ranks_all_effects_on_one_scale():
    report = takamatsu.balance(["greedy"], players=4, games=4000, seed=1, out="r.md")
    effects = report.tables["effects"].set_index("effect")
    others = {"seat", "colour", "neighbour", "kingmaker", "skill"}
    assert set(effects.index) == {"pact", "resisted pact", *others}
    first, _, third, _ = win_rates(["greedy(cares=[1, -1, 1, -1])", "greedy"] * 2, 20_000)
    assert effects.low["pact"] < (first + third) / 2 - 0.25 < effects.high["pact"]
