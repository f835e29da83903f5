"""The replicator dynamics on games whose answers are known, and the `population` command."""

import shlex
from pathlib import Path

import numpy as np
import pytest
from helpers import opened, sim, sim_json

import takamatsu
from benchmarks.trust import twins_told_apart
from takamatsu.tools.population.dynamics import Dynamics, fate_of, tables_of_others
from takamatsu.tools.population.payoffs import Payoffs, find_outcomes


@pytest.mark.parametrize(
    ("payoffs", "players", "stable"),
    [
        ([[3, 2], [1, 0]], 2, [[1, 0]]),
        ([[-2, 2], [0, 1]], 2, [[1 / 3, 2 / 3]]),  # a prize of 2, and a fight that costs 6
        ([[2, 0], [0, 1]], 2, [[1, 0], [0, 1]]),
        # A volunteer gets 3. A shirker gets 4 unless both others shirk: 3 = 4 (1 - q²) at q = 1/2.
        ([[3, 3, 3], [4, 4, 0]], 3, [[1 / 2, 1 / 2]]),
    ],
    ids=["dominant", "hawk and dove", "coordination", "volunteers"],
)
def test_known_stable_mixes(payoffs, players, stable):
    found = Dynamics(np.array(payoffs, float), players).stable_mixes()
    assert np.array(found) == pytest.approx(np.array(stable), abs=1e-6)


def test_the_basins_of_a_coordination_game_meet_at_a_third():
    dynamics = Dynamics(np.array([[2.0, 0], [0, 1]]), 2)
    paths = dynamics.paths(np.array([[0.34, 0.66], [0.32, 0.68]])).swapaxes(0, 1)
    assert [fate_of(path, dynamics.stable_mixes()).stable for path in paths] == [0, 1]


@pytest.mark.parametrize(("win", "settles"), [(1, False), (0.5, False), (2, True)])
def test_rock_paper_scissors_cycles_unless_a_win_is_worth_more_than_a_loss(win, settles):
    dynamics = Dynamics(np.array([[0, -1, win], [win, 0, -1], [-1, win, 0]], float), 2)
    mixes = dynamics.stable_mixes()
    fate = fate_of(dynamics.paths(np.array([0.6, 0.3, 0.1])), mixes)
    assert (len(mixes), fate.cycle) == ((1, ()) if settles else (0, (0, 1, 2)))


def outcomes_of(win_rates, games=100_000):
    """The outcomes of made-up games between two, where a row beats a column at these rates."""
    count = len(win_rates)
    upper = np.triu(
        np.random.default_rng(1).binomial(games // 50, win_rates, (50, count, count)), 1
    )
    seats = np.broadcast_to(games // 50 * (1 - np.eye(count)), upper.shape)
    wins = upper + np.tril(seats - upper.swapaxes(1, 2), -1)
    return find_outcomes(Payoffs(wins, seats, 2, games // 2), "ABCDEF"[:count], seed=1)


@pytest.mark.soak
@pytest.mark.parametrize(("ab", "bc", "ca"), [(0.52, 0.52, 0.52), (0.52, 0.9, 0.6)])
def test_a_cycle_is_found_beside_a_strategy_that_loses_to_all(ab, bc, ca):
    rates = [[0, ab, 1 - ca, 0.99], [0, 0, bc, 0.99], [0, 0, 0, 0.99], [0, 0, 0, 0]]
    outcomes = outcomes_of(np.array(rates))
    (cycle,) = outcomes.cycles
    assert (cycle["order"], outcomes.stable) == (["A", "C", "B"], [])
    assert min(cycle["basin"], cycle["confidence"]) >= 0.95
    # Over time, each has a share in proportion to the margin between the other two.
    margins = np.array([bc, ca, ab, 0.5]) - 0.5
    assert list(cycle["shares"].values()) == pytest.approx(margins / margins.sum(), abs=0.05)


def test_a_cycle_among_four_players_is_found_beside_such_a_strategy():
    duels = np.array([[0, 1, -1, 30], [-1, 0, 1, 30], [1, -1, 0, 30], [-30, -30, -30, 0]])
    payoffs = np.array([[row[list(t)].sum() for t in tables_of_others(4, 4)] for row in duels])
    dynamics = Dynamics(payoffs / 1000, 4)
    path = dynamics.paths(np.array([0.4, 0.2, 0.1, 0.3]))
    assert fate_of(path, dynamics.stable_mixes()).cycle == (0, 2, 1)


@pytest.mark.soak
def test_twins_cannot_be_told_apart():
    words = "population", "a=greedy", "b=greedy", "--seed", 1
    result = sim_json(*words)
    assert (result["alike"], result["stable"], result["cycles"]) == ([["a", "b"]], [], [])
    assert "a and b cannot be told apart" in sim(*words).stdout
    assert twins_told_apart(40, players=2, games=40) <= 0.05


def test_twins_take_over_together():
    words = "population", "a=greedy", "random", "b=greedy", "--players", 3, "--games", 300
    (stable,) = sim_json(*words, "--seed", 1)["stable"]
    assert (stable["shares"], stable["basin"]) == ({"a": 0.5, "random": 0, "b": 0.5}, 1)
    assert "stable: Everyone plays a or b." in sim(*words, "--seed", 1, "--out", "p.md").stdout


@pytest.mark.soak
@pytest.mark.parametrize("field", [["greedy", "heuristic"], ["random", "greedy", "heuristic"]])
def test_the_strongest_takes_over_and_the_page_shows_it(browser, field):
    words = "population", *field, "--players", 3, "--games", 300, "--seed", 1
    result = sim_json(*words, "--out", "p.html", "--csv", "tables")
    (stable,) = result["stable"]
    assert (stable["shares"]["heuristic"], stable["basin"], stable["confidence"]) == (1, 1, 1)
    for row in result["payoffs"]:
        same = [other for other in result["payoffs"] if other["table"] == row["table"]]
        assert sum(r["win_rate"] * r["table"][r["strategy"]] for r in same) == pytest.approx(1)
    assert Path("tables/payoffs.csv").exists() and not Path("p.html.progress").exists()
    with opened(browser, "p.html", 360) as page:
        assert page.locator("img").count() == 1
        again = page.locator("pre").last.inner_text()
    assert sim_json(*shlex.split(again)[1:]) == result


def test_too_few_or_too_many_strategies_are_refused():
    assert "2 to 6" in sim("population", "greedy", status=2).stderr
    with pytest.raises(takamatsu.InputError, match="not 7"):
        takamatsu.population(["greedy"] * 7)
