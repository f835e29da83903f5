"""Players with loyalties, tables in a given order, and the measures that come from them."""

import copy
from itertools import repeat
from operator import methodcaller
from statistics import mean

import pytest
from explanations import legal_steps, referee_before
from helpers import assert_same_rows, sim, sim_json, write
from rulesets import standard_with

import takamatsu
from takamatsu import Game, InputError
from takamatsu.arena.tasks import Task
from takamatsu.game.start import record_of
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import as_toml, load_rules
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
    cares = [1, 2, -1]
    greedy = takamatsu.strategy(f"greedy({cares=})")
    game = Game(3, seed=2)
    while not game.is_over:
        game.play(greedy.choose(game.view()))

    def worth(referee, step):
        gain, rival_gain = referee.gains(step["destination"], step["group"])
        if not rival_gain:
            return gain
        scorer = referee.arrivals(step["destination"], step["group"])[0]
        return gain + rival_gain * cares[referee.seat_of(scorer) - referee.seat_of(referee.colour)]

    referee = referee_before(game.record(), 0)
    for step in game.record()["moves"]:
        assert worth(referee, step) == max(worth(referee, other) for other in legal_steps(referee))
        referee.play(**step)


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


def after(referee, step):
    """Return a copy that has made the move. Every card that it draws is an open 1."""
    later = copy.copy(referee)
    for name in ("markers", "row", "pile", "discards"):
        setattr(later, name, getattr(referee, name).copy())
    later.board = {room: samurai.copy() for room, samurai in referee.board.items()}
    later.coming = repeat((1, False))
    later.play(**step)
    return later


def endings(referee):
    """Return each result that may follow if every seat takes what is best for itself at once."""
    if referee.is_over():
        return {tuple(referee.wins())}
    seat = referee.seat_of(referee.colour)
    options = [after(referee, step) for step in legal_steps(referee)]
    worths = [(option.wins()[seat], option.scores()[seat]) for option in options]
    best = [option for option, worth in zip(options, worths) if worth == max(worths)]
    return set().union(*map(endings, best))


def is_kingmaker(referee):
    """Return whether the mover surely is one, and whether it may be.

    The two differ where it depends on which of its equal moves a later seat takes.
    """
    seat = referee.seat_of(referee.colour)
    by_move = []
    is_sure_to_lose = True
    for step in legal_steps(referee):
        possible = endings(after(referee, step))
        lost = {wins for wins in possible if not wins[seat]}
        if not lost:
            return False, False
        is_sure_to_lose &= lost == possible
        by_move.append(lost)
    surely_differ = not set.intersection(*by_move)
    may_differ = len(by_move) > 1 and len(set.union(*by_move)) > 1
    return is_sure_to_lose and surely_differ, may_differ


def kingmakers(rules, games, start=None):
    """Return, for each game among `greedy` players, whether the engine finds a kingmaker."""
    options = Options.checked(players=3, seed=1)
    match = options.match(load_rules(rules), [built_in("greedy")], start)
    with options.arena() as arena:
        task = Task(match, range(games), methodcaller("kingmakers"), keep_moves=True)
        return [bool(found) for part in arena.results(task) for found in part]


@pytest.mark.soak
def test_the_referee_finds_a_kingmaker_in_the_same_games():
    # With equal cards, the referee need not know which would have come next.
    rules = standard_with(cards={"open": [1] * 6, "hidden": []}, scoring={"rounds": 4})
    run = takamatsu.tournament(["greedy"], rules=rules, players=3, games=60, seed=1)
    found = kingmakers(rules, 60)
    certain = []
    for game in range(60):
        turns = [is_kingmaker(referee_before(run.record(game), move)) for move in (9, 10, 11)]
        surely, maybe = map(any, zip(*turns))
        assert surely <= found[game] <= maybe
        if surely == maybe:
            certain.append(surely)
    assert certain.count(True) > 10 and certain.count(False) > 30
    rate = measured(["kingmaker_rate"], rules, 3, 60).estimate.item()
    assert rate == pytest.approx(sum(found) / 60)


@pytest.mark.parametrize(("own_marker", "expected"), [(0, True), (19, False)])
def test_a_last_move_that_picks_the_winner(own_marker, expected):
    # Blue may bring red home for 3, past black, or move elsewhere: home for 3 itself.
    game = Game.from_position(
        {"outer8": {"blue": 1, "red": 1}, "outer1": {"blue": 1}, "hall": {"black": 1}},
        colours=["black", "red", "blue"],
        colour="blue",
        row=[3],
        markers={"black": 20, "red": 19, "blue": own_marker},
        last_round=True,
    )
    assert kingmakers(game.view().rules, 3, record_of(game)) == [expected] * 3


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
    pact = measured(["pact_win_rate"], rules, 4, 8000).loc["pact_win_rate"]
    assert pact.low < 0.5 < pact.high < pact.low + 0.03


def leaders_win(record):
    """Return the win of whoever leads when a marker first reaches 10, or None if no one does."""
    referee = referee_before(record, 0)
    scores = None
    for step in record["moves"]:
        referee.play(**step)
        if scores is None and max(referee.markers.values()) >= 10:
            scores = referee.scores()
    is_alone = scores.count(max(scores)) == 1
    return referee.wins()[scores.index(max(scores))] if is_alone else None


@pytest.mark.parametrize("start", [[], [19]])
def test_the_leader_wins_as_often_as_the_referee_counts(start):
    rules = standard_with(scoring={"start": start})
    run = takamatsu.tournament(["greedy"], rules=rules, games=100, seed=1)
    wins = [leaders_win(run.record(game)) for game in range(100)]
    expected = mean(win for win in wins if win is not None)
    assert measured(["leader_win_rate"], rules, 4, 100).estimate.item() == pytest.approx(expected)


def test_the_report_has_the_figures_of_the_tables_that_the_manual_describes():
    def rates(*table):
        return win_rates([*table, *["greedy"] * (4 - len(table))], 400)

    def cares(*weights):
        return f"greedy(cares={list(weights)})"

    casual = "greedy(noise=0.3)"
    # A pact of neighbours and a pact across the table, each with two ways to answer it.
    pair = cares(1, 1, -1, -1), cares(1, -1, -1, 1)
    partner = cares(1, -1, 1, -1)
    beside = [
        rates(*pair),
        rates(*pair, cares(1, 0, -1, -1), cares(1, -1, -1, 0)),
        rates(*pair, *pair),
    ]
    across = [rates(partner, rival, partner, rival) for rival in ("greedy", cares(1, -1, 0, -1))]
    across.append(rates(*[partner] * 4))
    pact, opposed, countered = max(
        [table[0] + table[1] for table in beside], [table[0] + table[2] for table in across]
    )
    grudges = [rates(cares(*[0] * seat, -1))[seat] for seat in (1, 2, 3)]
    helped = [
        rates(f"greedy(cares={[*[0] * seat, 1]}, when_hopeless=True)")[seat] for seat in (1, 2, 3)
    ]
    _, neighbour, *others = rates(casual)
    expected = {
        "pact_win_rate": pact,
        "opposed_pact_win_rate": opposed,
        "countered_pact_win_rate": countered,
        "grudge_win_rate": min(grudges),
        "kingmaker_gain": max(helped) - 1 / 4,
        "neighbour_gain": neighbour - mean(others),
        "skill_gain": rates("greedy", *[casual] * 3)[0] - 1 / 4,
    }

    report = takamatsu.balance(["greedy"], players=4, games=400, seed=1)
    measures = report.tables["measures"].set_index("measure").estimate
    assert measures[list(expected)].to_dict() == pytest.approx(expected)
    alike = takamatsu.tournament(["greedy"], games=400, seed=1)
    effects = report.tables["effects"].set_index("effect").estimate
    assert effects.is_monotonic_decreasing
    assert effects.to_dict() == pytest.approx(
        {
            "pact": pact / 2 - 1 / 4,
            "resisted pact": opposed / 2 - 1 / 4,
            "kingmaker": expected["kingmaker_gain"],
            "neighbour": expected["neighbour_gain"],
            "skill": expected["skill_gain"],
            "seat": abs(alike.seats.win_rate - 1 / 4).max(),
            "colour": abs(alike.colours.win_rate - 1 / 4).max(),
        }
    )
