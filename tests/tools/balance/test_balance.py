import shlex
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import COMMAND, PROJECT, sim, sim_json, wait_until, write

import takamatsu
from takamatsu.rules import load_rules
from takamatsu.stats.colours import cause_table, tally_causes
from takamatsu.stats.measures import MEASURES, Play, measure_table, tally_measures, tally_palace
from takamatsu.stats.tallies import MatchInfo

# Three players to a target of 5. A row is (choices, scorer, cards, open points, hidden points).
BY_EYE = [
    (4, "blue", 1, 3, 0),  # blue moves: 3 0 0, blue leads
    (2, "black", 1, 1, 0),  # black moves: 3 1 0
    (1, None, 0, 0, 0),  # red moves, and is last at half-time
    (3, "red", 2, 0, 4),  # blue hands red two cards: 3 1 4, red leads
    (5, "blue", 1, 1, 0),  # black hands blue one: 4 1 4, level
    (1, None, 0, 0, 0),
    (6, "blue", 1, 1, 0),  # blue reaches the target: 5 1 4, blue leads
    (2, None, 0, 0, 0),
    (3, "red", 2, 2, 1),  # 5 1 7: red leads from round 3, though blue has the best marker
]
EXPECTED = {
    "mean_rounds": 3,
    "mean_margin": 2,
    "tie_rate": 0,
    "capped_rate": 0,
    "lead_changes": 3,
    "comeback_rate": 1,
    "decisive_round": 3,
    "hidden_upset_rate": 1,
    "trigger_win_rate": 0,
    "mean_choices": 27 / 9,
    "forced_rate": 2 / 9,
    "handed_over_rate": 3 / 8,
    "longest_stall": 1 / 3,
    "leader_win_rate": 0,
    "kingmaker_rate": 0,
}


def game_by_eye(rows=BY_EYE, start=(), **result):
    """A game of nine moves, with only those columns that the measures read. Add any you need."""
    moves = pd.DataFrame(
        rows, columns=["choices", "scorer", "cards", "open_points", "hidden_points"]
    )
    moves = moves.assign(
        game=0,
        move=range(9),
        seat=[0, 1, 2] * 3,
        colour=["blue", "black", "red"] * 3,
        size=2,
        destination="hall",
    )
    columns = {"score": [5, 1, 7], "marker": [5, 1, 2], "win": [0, 0, 1.0], "outcome": "finished"}
    rules = load_rules(None, {"scoring.target": 5, "scoring.start": list(start)})
    is_scorer = moves.scorer.to_numpy()[:, None] == np.array(["blue", "black", "red"])
    markers = (is_scorer * moves.open_points.to_numpy()[:, None]).cumsum(axis=0)
    return Play(
        pd.DataFrame(columns | result).assign(
            game=0, deal=0, moves=9, colour=["blue", "black", "red"]
        ),
        moves,
        MatchInfo(rules, 3, ("x",)),
        markers + [*start, 0, 0, 0][:3],
        np.array([False]),
    )


def measures_of(play):
    return measure_table(tally_measures(play, MEASURES)).estimate.to_dict()


def test_each_measure_on_a_game_that_can_be_checked_by_eye():
    assert measures_of(game_by_eye()) == pytest.approx(EXPECTED)
    palace = tally_palace(game_by_eye())
    assert (palace["arrivals"][0], palace["cards"][0]) == (18, 8)


def test_starting_points_count_towards_the_lead_and_the_target():
    found = measures_of(game_by_eye(start=[4], score=[9, 1, 7], marker=[9, 1, 2], win=[1.0, 0, 0]))
    names = (
        "lead_changes",
        "comeback_rate",
        "decisive_round",
        "hidden_upset_rate",
        "trigger_win_rate",
    )
    assert [found[name] for name in names] == [0, 0, 1, 0, 1]


def test_a_game_in_which_nothing_happens_has_no_winner_to_measure():
    play = game_by_eye(
        [(1, None, 0, 0, 0)] * 9, score=0, marker=0, win=[1 / 3] * 3, outcome="capped"
    )
    found = measures_of(play)
    assert (found["tie_rate"], found["capped_rate"], found["mean_margin"]) == (1, 1, 0)
    assert not found.keys() & {
        "comeback_rate",
        "decisive_round",
        "trigger_win_rate",
        "handed_over_rate",
    }


def findings(**options):
    report = takamatsu.balance(["greedy"], **{"players": 4, "games": 20_000, "seed": 1} | options)
    return {finding["topic"]: finding for finding in report.findings}


@pytest.mark.soak
def test_a_head_start_makes_the_first_seat_unfair():
    seat = findings(set={"scoring.start": [6]})["seat"]
    assert seat["verdict"] == "unfair" and "the 1st seat wins" in seat["text"]


@pytest.mark.soak
def test_badly_placed_homes_make_their_colour_unfair():
    homes = {"exits.a": ["b"], "exits.b": ["hall"], "homes.red": ["a", "b"]}  # Nothing leads back.
    colour = findings(set=homes)["colour"]
    assert colour["verdict"] == "unfair" and " and red " in colour["text"] and colour["size"] > 0.15


@pytest.mark.parametrize("games", [1, 8, 200])
def test_too_few_games_are_undecided(games):
    for finding in findings(games=games).values():
        assert finding["verdict"] == "undecided" and finding["games_needed"] > games


@pytest.mark.soak
def test_a_small_real_bias_is_fair_but_stated():
    seat = findings(games=60_000, tolerance=0.03)["seat"]
    assert seat["verdict"] == "fair" and "The bias is real" in seat["text"]


def test_capped_games_leave_a_check_undecided():
    seat = findings(set={"scoring.max_rounds": 10, "scoring.start": [6]})["seat"]
    assert seat["verdict"] == "undecided" and "round limit" in seat["text"]
    assert seat["games_needed"] is None


@pytest.mark.soak
def test_the_whole_report_has_its_evidence_and_its_command_repeats_it():
    options = ["--players", 3, "--games", 60, "--set", "scoring.target=9"]
    report = sim_json("balance", *options, "--out", "report.md", "--csv", "tables")
    styles = {finding["strategy"] for finding in report["findings"]}
    assert styles == {"casual", "greedy", "defensive", "erratic", "neural", "mixed"}
    sizes = {key: len(report[key]) for key in ("ladder", "search", "dominance", "palace")}
    assert sizes == {"ladder": 6, "search": 3, "dominance": 20, "palace": 6 * 18}
    assert {*MEASURES, "pact_win_rate"} <= set(pd.read_csv("tables/measures.csv").measure)
    page = Path("report.md").read_text(encoding="utf-8")
    assert page.count("![") == len(list(Path("report-charts").glob("*.png"))) > 4
    assert sim_json(*shlex.split(report["command"])[1:]) == report


def test_versus_gives_differences_and_the_style_that_none_can_invade():
    write("long.toml", 'extends = "standard"\nscoring.target = 30\nassumed = []')
    report = takamatsu.balance(
        ["greedy", "random"],
        rules="long.toml",
        versus="standard",
        players=4,
        games=800,
        seed=1,
        out="r.html",
    )
    rounds = next(row for row in report.differences if row["name"] == "mean_rounds")
    assert 5 < rounds["low"] < rounds["value"] - rounds["versus"] < rounds["high"]
    assert report.uninvadable == [{"players": 4, "strategy": "greedy"}] and not report.ladder
    assert len(report.versus_findings) == 4 and report.versus_findings != report.findings
    page = Path("r.html").read_text(encoding="utf-8")
    assert "Is it fairer than standard?" in page and "are a reconstruction" in page


def test_points_are_traced_to_their_home_and_their_mover():
    play, groups = game_by_eye(), np.zeros((9, 5), int)
    play.moves["destination"] = ["outer2"] + ["hall"] * 8
    groups[0, :2] = 1
    table = cause_table(tally_causes(play, groups), play.info.rules.colours)
    table = table[["score", "first_home", "second_home", "own_moves", "others_moves", "shared"]]
    assert table.loc["blue"].tolist() == [5, 3, 2, 4, 1, 1 / 3]
    assert table.loc["red"].tolist() == [7, 0, 7, 3, 4, 0]


@pytest.mark.soak
def test_a_planted_cause_is_named_on_the_first_screen():
    board = PROJECT / "tests/boards/unreachable-home.toml"
    words = ["greedy", "--rules", board, "--players", 4, "--games", 4000, "--seed", 1]
    shown = " ".join(sim("balance", *words).stdout.split())
    assert "cannot be reached" in shown and "unfair: Four players" in shown


def test_a_clear_verdict_stops_early_and_a_game_of_fixed_length_gets_one():
    changes = {"scoring.rounds": 3, "scoring.start": [5], "scoring.head_start.red": 5}
    for finding in findings(games=None, set=changes).values():
        assert (finding["verdict"], finding["games"]) == ("unfair", 40_000)


@pytest.mark.soak
def test_a_killed_report_goes_on_with_its_seed_to_the_same_result():
    words = ["balance", "greedy", "--players", "3", "--games", "20000", "--out", "r.md"]
    with subprocess.Popen([*COMMAND, *words, "--seed", "7"], stderr=subprocess.DEVNULL) as cut:
        wait_until(Path("r.md.progress/journal.txt").exists)
        cut.send_signal(signal.SIGKILL)
    continued = sim_json(*words)
    assert continued["seed"] == 7 and not Path("r.md.progress").exists()
    assert continued == sim_json(*words, "--seed", 7)


@pytest.mark.parametrize("words", [["3,4"], ["4", "--players", "3"], ["4, 3,3"]])
def test_several_counts_are_all_played(words):
    report = sim_json("balance", "random", "--games", 12, "--players", *words)
    assert {finding["players"] for finding in report["findings"]} == {3, 4}
    assert "--players 3,4" in report["command"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["balance", "--players", "3-4"], "as in 3,4"),
        (["balance", "--players", "3,6"], "--players is 6"),
        (["balance", "--players", "3,4", "--set", 'in_play=["red","blue","black"]'], "need 4"),
        (["tournament", "--players", 3, "--players", 4], "more than once"),
    ],
)
def test_counts_that_cannot_all_be_played_are_refused(words, message):
    assert message in sim(*words, status=2).stderr
