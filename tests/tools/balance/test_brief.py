"""A brief's claims get their verdicts in a report, and a rebalancing meets them."""

import re
from pathlib import Path

import pytest
from helpers import HOSTILE, PROJECT, plugin, sim, sim_json, unwrapped, write

import takamatsu
from takamatsu.rules import as_toml

TILES = PROJECT / "tests/boards/tiles.toml"
STYLES = {"keen": "greedy", "slow": "greedy(noise=0.6)"}


def brief(**claims):
    return write("brief.toml", as_toml({"claims": claims}))


def minutes(style, players, seconds=15, **options):
    rows = takamatsu.tournament([style], players=players, **{"games": 600} | options).games
    return rows.moves.mean() * seconds / 60


@pytest.mark.soak
def test_each_claim_gets_its_verdict_its_worst_figure_and_the_tables_where_it_fails():
    lengths = {
        (players, label): minutes(style, players, seed=1)
        for players in (3, 4)
        for label, style in STYLES.items()
    }
    between = {"measure": "minutes", "max": 24}
    path = brief(
        holds={"measure": "minutes", "min": 5, "max": 90},
        depends=between,
        fails=between | {"styles": ["slow"]},
        narrowed=between | {"styles": "keen", "players": 3},
        unplayed={"measure": "minutes", "max": 90, "players": [4, 5]},
        open={"measure": "first_player_advantage", "max": 0},
    )
    report = takamatsu.balance(STYLES, players=[3, 4], games=600, seed=1, brief=path, out="r.md")
    verdicts = [row["verdict"] for row in report.claims]
    assert verdicts == ["holds", "depends", "fails", "holds", "undecided", "undecided"]

    cells = report.tables["claim_cells"].query("claim == 'depends'").set_index(["players", "style"])
    assert cells.estimate.to_dict() == pytest.approx(lengths)
    page = Path("r.md").read_text(encoding="utf-8")
    assert page.index("Does it meet the brief?") < page.index("Is the game fair?")
    line = re.search(r"\*\*depends:\*\* depends.*", page)[0]
    assert f"at most 24. The worst is {lengths[4, 'slow']:.1f} ±" in line
    assert line.endswith("It fails with three or four players (slow).")
    assert "It was not measured for 5 players." in page


@pytest.mark.parametrize(("most", "status"), [(90, 0), (5, 1)])
def test_the_status_says_whether_a_claim_fails(most, status):
    path = brief(**{HOSTILE: {"measure": "minutes", "max": most}})
    words = "balance", "random", "--players", 2, "--games", 40, "--set", "scoring.target=5"
    assert HOSTILE in unwrapped(sim(*words, "--brief", path, status=status))


def test_a_style_that_only_forfeits_meets_no_claim():
    plugin("bad.py", "raise ValueError")
    path = brief(short={"measure": "minutes", "max": 45})
    words = "bad.py", "--players", 2, "--games", 4, "--on-error", "forfeit", "--brief", path
    assert sim_json("balance", *words)["claims"][0]["verdict"] == "undecided"


@pytest.mark.soak
def test_a_brief_that_fails_is_met_by_the_search_that_the_report_prints():
    path = brief(short={"measure": "minutes", "max": 20}, fair={"measure": "set_bias", "max": 0.06})
    options = {"players": 3, "rules": TILES, "seed": 1}
    report = takamatsu.balance(["greedy"], games=9000, seconds_per_move=30, brief=path, **options)
    assert [row["verdict"] for row in report.claims] == ["fails", "fails"]

    search = write("search.toml", report.rebalance)
    result = takamatsu.experiment(search, "found", games=6000, trials=48, seed=1)
    assert [row["verdict"] for row in result.claims] == ["holds", "holds"]
    options |= {"rules": result.saved, "seed": 2, "games": 12_000}
    assert 14 < minutes("greedy", seconds=30, **options) < 20
    rows = takamatsu.tournament(["greedy"], **options).games
    assert rows.colour.nunique() == 3
    assert (rows.groupby("colour", observed=True).win.mean() - 1 / 3).abs().max() < 0.06


def searched(lines):
    text = (
        f'kind = "rebalance"\nplayers = [3]\ngames = 600\nseed = 1\nbrief = "brief.toml"\n{lines}'
    )
    words = "experiment", write("search.toml", text), "--out", "found"
    return sim_json(*words), unwrapped(sim(*words))


@pytest.mark.soak
def test_a_search_changes_no_more_than_the_brief_needs_of_its_slowest_style():
    brief(short={"measure": "mean_rounds", "max": 22})
    vary = 'scoring.target = {min = 4, max = 18, step = 2}\nin_play = "any"\nwith = "any"'
    result, shown = searched(f'styles = ["greedy", "heuristic(noise=0.2)"]\n[vary]\n{vary}')
    assert list(result["changes"]) == ["scoring.target"] and "shown to meet the brief" in shown
    target = result["changes"]["scoring.target"]
    rounds = [
        minutes("heuristic(noise=0.2)", 3, seconds=20, set={"scoring.target": points}, seed=2)
        for points in (target, target + 4)
    ]
    assert rounds[0] < 22 < rounds[1]


@pytest.mark.soak
def test_a_search_names_the_claims_that_it_could_not_meet():
    brief(short={"measure": "minutes", "max": 12}, busy={"measure": "mean_choices", "min": 90})
    result, shown = searched("vary.scoring.target = [10]\nkeep.mean_rounds.min = 5")
    verdicts = {row["claim"]: row["verdict"] for row in result["claims"]}
    assert verdicts == {"short": "holds", "busy": "fails", "Keep mean_rounds": "holds"}
    assert result["changes"] == {"scoring.target": 10} and "Not met: busy." in shown


def test_a_sweep_judges_a_claim_only_where_it_applies():
    brief(short={"measure": "minutes", "max": 5, "players": [4]})
    lines = 'kind = "sweep"\ngames = 24\nbrief = "brief.toml"\nvary.players = [3, 4]'
    result = sim_json("experiment", write("sweep.toml", lines), "--out", "out")
    assert result["claims"] == [{"players": 4, "claim": "short", "verdict": "fails"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "claims is missing"),
        ('claims.a = {measure = "minuts", max = 45}', 'Did you mean "minutes"'),
        ('claims.a = {measure = "minutes"}', "sets no limit"),
        ('claims.a = {measure = "set_bias", max = 5}', "5% as 0.05"),
        ('claims.a = {measure = "minutes", max = 45, players = [6]}', "at most 5"),
        ('claims.a = {measure = "minutes", max = 45, styles = ["nueral"]}', 'mean "neural"'),
        ('claims.a = {measure = "win_rate", max = 0.5}', "Use a sweep"),
    ],
)
def test_a_bad_brief_is_refused_before_anything_is_played(text, message):
    words = "balance", "--brief", write("brief.toml", text), "--out", "r.md"
    error = sim(*words, status=2).stderr
    assert error.startswith("Error: brief.toml: ") and message in error
    assert not Path("r.md.progress").exists()
