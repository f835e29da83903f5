import re
import sys
from pathlib import Path

import pandas as pd
import pytest
from helpers import EXAMPLES, PROJECT, plugin, sim, sim_json, unwrapped, write

from takamatsu.rules import load_rules
from takamatsu.strategies.builtin.heuristic import Heuristic


@pytest.mark.soak
@pytest.mark.parametrize(
    "path", sorted((PROJECT / "experiments").glob("*.toml")), ids=lambda p: p.stem
)
def test_each_shipped_study_runs_at_a_small_size(path):
    trials = ["--trials", 9] * (path.stem in ("rebalance", "repair", "tune-heuristic"))
    assert sim("experiment", path, "--out", "out", "--games", 64, *trials).stdout.startswith(
        "Conclusion"
    )
    assert len(pd.read_csv("out/results.csv")) > 2
    assert "<img" in Path("out/report.html").read_text(encoding="utf-8")


def test_the_heuristics_defaults_are_the_tuned_weights():
    weights = ", ".join(
        f"{name}={value}" for name, value in vars(Heuristic()).items() if name != "noise"
    )
    assert f"heuristic({weights})" in (PROJECT / "reports/tune-heuristic/report.md").read_text(
        encoding="utf-8"
    )


SWEEP = """
    kind = "sweep"
    strategies = ["g=greedy", "random"]
    measures = ["mean_rounds", "win_rate", "lead_changes"]
    games = 600
    [vary]
    "scoring.target" = {min = 10, max = 20, step = 10}
    g.noise = [0, 0.8]
    [claims]
    "Games are short" = {measure = "mean_rounds", max = 15}
"""


def test_a_sweep_measures_every_combination():
    result = sim_json("experiment", write("study/sweep.toml", SWEEP), "--out", "out", "--seed", 1)
    table = (
        pd.DataFrame(result["results"]).set_index(["measure", "scoring.target", "g.noise"]).estimate
    )
    assert len(table) == 12
    assert table["mean_rounds", 20, 0] > 1.5 * table["mean_rounds", 10, 0]
    assert table["win_rate", 20, 0] > table["win_rate", 20, 0.8] + 0.05
    assert [row["verdict"] for row in result["claims"]][::3] == ["holds", "fails"]


def swept(lines, *options):
    """The result, and the page as Markdown."""
    path = write("sweep.toml", f'kind = "sweep"\ngames = 200\nseed = 1\n{lines}')
    result = sim_json("experiment", path, "--out", "out", *options)
    return result, Path("out/report.md").read_text(encoding="utf-8")


def test_each_claim_is_tagged_by_its_cells():
    limits = {"holds": 99, "depends": 15, "fails": 1}
    claims = [f'{tag} = {{measure = "mean_rounds", max = {most}}}' for tag, most in limits.items()]
    claims.append('undecided = {measure = "first_player_advantage", max = 0}')
    _, page = swept("vary.scoring.target = [10, 20]\n[claims]\n" + "\n".join(claims))
    assert re.findall(r"\*\*(\w+):\*\* \1\.", page) == [*limits, "undecided"]


def test_a_claim_about_a_count_that_was_not_played_does_not_hold():
    claim = 'short = {measure = "mean_rounds", max = 99, players = [3, 5]}'
    _, page = swept(f"vary.players = [3, 4]\n[claims]\n{claim}")
    assert "**undecided:** short. It holds in 1 of 1 cell." in page
    assert "Not measured: 5 players." in page


def test_a_sweep_takes_values_of_mixed_types_and_says_when_all_are_alike():
    vary = 'scoring.ties = ["shared", "later-seat"]\nscoring.floor = [0, "none"]'
    result, page = swept(f'measures = ["capped_rate"]\n[vary]\n{vary}')
    assert [row["scoring.floor"] for row in result["results"]] == [0, "none"] * 2
    assert "round limit: 0.0% (" in page and "could be chance" not in page


def test_a_sweep_varies_a_parameter_of_each_strategy():
    result, _ = swept('[vary]\nstrategies = ["a=greedy", "a=heuristic"]\na.noise = [1.0, 0.0]')
    assert (
        len({row["estimate"] for row in result["results"] if row["measure"] == "mean_rounds"}) > 2
    )


@pytest.mark.soak
def test_forfeits_capped_games_and_cells_without_data_are_shown():
    plugin("bad.py", "raise ValueError")
    result, page = swept(
        'set.scoring.max_rounds = 2\nvary.strategies = ["greedy", "bad.py"]\n'
        'claims.Even = {measure = "seat_bias", max = 0.5}',
        *("--on-error", "forfeit"),
    )
    rows = [(row["estimate"] is None, row["forfeits"], row["capped"]) for row in result["results"]]
    assert rows == [(False, 0, 200), (True, 200, 0)]
    for words in (
        "holds in 1 of 2 cells",
        "No game gave any data with: bad.py",
        "200 of the 400 games had a forfeit",
        "round limit stopped 200",
        "--on-error forfeit",
    ):
        assert words in page


def test_continuing_with_other_options_names_the_one_that_differs():
    words = "experiment", write("x.toml", 'kind = "sweep"\nvary.players = [3]'), "--out", "out"
    first = sim_json(*words, "--games", 6)
    assert sim_json(*words, "--games", 6, "--seed", first["seed"]) == first
    assert "Give --games 6" in sim(*words, status=2).stderr
    other_seed = sim(*words, "--games", 6, "--seed", first["seed"] + 1, status=2)
    assert f"Give --seed {first['seed']}" in other_seed.stderr


def test_an_experiment_continues_where_it_stopped():
    plugin("bot.py", "view.history or open('games.log', 'a').write('.')\nreturn view.moves[0]")
    write(
        "sweep.toml",
        'kind = "sweep"\nstrategies = ["bot.py"]\ngames = 8\nvary.scoring.target = [3, 4, 5]',
    )
    first = sim_json("experiment", "sweep.toml", "--out", "out", "--jobs", 1)
    journal = Path("out/journal.txt")
    journal.write_bytes(journal.read_bytes()[:-20])
    assert sim_json("experiment", "sweep.toml", "--out", "out") == first
    assert len(Path("games.log").read_text()) == 4 * 8
    plugin("bot.py")
    assert "begun with other" in sim("experiment", "sweep.toml", "--out", "out", status=2).stderr


def test_a_journal_line_with_a_wrong_digit_is_played_again():
    sweep = write("sweep.toml", 'kind = "sweep"\ngames = 8\nvary.players = [4]')
    first = sim_json("experiment", sweep, "--out", "out")
    journal = Path("out/journal.txt")
    spoiled, changes = re.subn(rb'"games":8\b', b'"games":9', journal.read_bytes())
    journal.write_bytes(spoiled)
    assert changes == 1 and sim_json("experiment", sweep, "--out", "out") == first
    assert journal.read_bytes().count(b'"games":8') == 1


def tune_file(start, low, high):
    return write(
        "tune.toml",
        f"""
        kind = "tune"
        strategies = ["mine={(EXAMPLES / "escort.py").as_posix()}(spite={start})", "greedy"]
        trials = 12
        games = 4000
        seed = 1
        vary.mine.spite = {{min = {low}, max = {high}}}
        """,
    )


@pytest.mark.soak
def test_tuning_a_plugin_gives_a_strategy_to_paste():
    result = sim_json("experiment", tune_file(-2.0, -2.0, 1.0), "--out", "out")
    assert result["survived"] and result["parameters"]["spite"] > 0
    assert sim_json("compare", result["best"], "random")["verdict"] == "stronger"


@pytest.mark.soak
def test_a_gain_that_is_only_luck_is_said_not_to_survive():
    words = "experiment", tune_file(0.31, 0.3, 0.32), "--out", "out"
    assert "does not survive" in unwrapped(sim(*words))
    assert sim_json(*words)["best"].endswith("(spite=0.31)")


def test_without_optuna_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "optuna", None)
    assert (
        'pip install ".[tune]"'
        in sim("experiment", tune_file(0, 0, 1), "--out", "out", status=2).stderr
    )


def rebalanced(vary, games=4000, tolerance="{seat = 0.04, colour = 0.13}"):
    write("study/tilted.toml", 'extends = "standard"\nscoring.start = [6]')
    text = f'kind = "rebalance"\nrules = "tilted.toml"\ngames = {games}\ntrials = 24\nseed = 1\n'
    text += f"tolerance = {tolerance}\n[vary]\n{vary}"
    return sim_json("experiment", write("study/fix.toml", text), "--out", "out")


@pytest.mark.soak
def test_rebalancing_undoes_a_head_start_with_one_change():
    result = rebalanced(
        'scoring.start = [[], [3], [6, 6]]\nscoring.ties = ["later-seat"]\nhomes = "any"'
    )
    assert result["fair"] and result["changes"] == {"scoring.start": []}
    assert load_rules("out/rules.toml").scoring.start == ()
    assert {row["setting"] for row in result["results"]} >= {
        "2 players, greedy",
        "4 players, lookahead",
    }


def test_if_no_repair_is_fair_it_says_so_and_gives_the_best():
    result = rebalanced("scoring.start = [[3], [5]]", 1000)
    assert not result["fair"] and result["changes"] == {"scoring.start": [3]}
    page = Path("out/report.md").read_text(encoding="utf-8")
    assert "None of the 3 candidates" in page and "The repair" not in page


@pytest.mark.soak
def test_a_limit_that_cannot_be_kept_is_named_and_an_edited_result_is_kept():
    vary = "scoring.start = [[]]\n[keep]\nmean_rounds = {max = 2}"
    assert not rebalanced(vary, 100)["fair"]
    assert "Not met: Keep mean_rounds." in Path("out/report.md").read_text(encoding="utf-8")
    write("out/rules.toml", "# mine")
    rebalanced(vary, 100)
    assert Path("out/rules.toml").read_text() == "# mine"


@pytest.mark.soak
def test_a_game_that_is_always_forfeited_is_not_called_fair():
    plugin("bad.py", "raise ValueError")
    write(
        "x.toml",
        'kind = "rebalance"\nstrategies = ["bad.py"]\ngames = 4\nvary.scoring.target = [9]',
    )
    assert not sim_json("experiment", "x.toml", "--out", "out", "--on-error", "forfeit")["fair"]
    assert "forfeits left nothing to compare" in Path("out/report.md").read_text(encoding="utf-8")


@pytest.mark.soak
def test_a_repair_keeps_within_the_limits_that_it_is_given():
    result = rebalanced(
        "scoring.start = [[]]\nscoring.target = [30]\n[keep]\nmean_rounds = {min = 24}",
        games=1000,
        tolerance="{seat = 0.08, colour = 0.2}",
    )
    assert result["fair"] and result["changes"] == {"scoring.start": [], "scoring.target": 30}


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ('kind = "swep"', 'Did you mean "sweep"'),
        ('kind = "sweep"', "vary is missing"),
        ('kind = "sweep"\nvary.scoring.targt = [1]', 'Did you mean "target"'),
        ('kind = "sweep"\nvary.scoring.target = [5, 0]', "at least 1"),
        ('kind = "sweep"\nvary.scoring.target = 5', "Give a list"),
        ('kind = "sweep"\nvary.player = [3]', 'Did you mean "players"'),
        ('kind = "sweep"\nvary.players = [3, 6]', "2, 3, 4 or 5"),
        ('kind = "sweep"\nvary.greedy.nois = [0]', 'Did you mean "noise"'),
        ('kind = "sweep"\nvary.greedy.noise = [0, 2]', "from 0.0 to 1.0"),
        ('kind = "sweep"\nvary.scoring.target = [5]\nvary."scoring.target" = [6]', "given twice"),
        (
            'kind = "sweep"\nvary.players = [3]\nmeasures = ["mean_round"]',
            'Did you mean "mean_rounds"',
        ),
        ('kind = "sweep"\nvary.players = [3]\ntrials = 3', "not sweep"),
        ('kind = "sweep"\nvary.scoring.max_rounds = {min = 1, max = 99999}', "over 10,000 cells"),
        ('kind = "sweep"\nvary.strategies = ["mcts"]\nvary.greedy.noise = [0]', '"greedy=mcts"'),
        ('kind = "rebalance"\nvary.homes = "any"\nkeep.tie_rate = {max = 5}', "5% as 0.05"),
        ('kind = "sweep"\n[variants.no floor]', "spaces in quotes"),
        ('kind = "sweep"\nset.exits.jardín = ["hall"]', "accents or spaces in quotes"),
        ('kind = "sweep"\nvary.players = [3]\nstrategies = ["x.toml"]', "put --rules before it"),
        ('kind = "tune"\nvary.greedy.noise = [0]', "no field"),
        ('kind = "rebalance"\nvary.players = [3]', "changes only the rules"),
        (
            'kind = "rebalance"\nvary.homes = "any"\nkeep.mean_rounds = {mn = 1}',
            'Did you mean "min"',
        ),
    ],
)
def test_the_whole_file_is_checked_before_anything_is_played(lines, message):
    error = sim("experiment", write("x.toml", lines), "--out", "out", status=2).stderr
    assert error.startswith("Error: x.toml: ") and message in error
    assert not Path("out").exists()


@pytest.mark.parametrize("key", ["with", "with.4"])
def test_head_starts_without_a_list_of_players_are_refused(key):
    path = write("fix.toml", f'kind = "rebalance"\n[vary]\n{key} = "any"')
    assert "players = [4]" in sim("experiment", path, "--out", "out", status=2).stderr
    assert not Path("out").exists()


def test_tuning_finds_that_less_noise_is_better_and_repeats_with_its_seed():
    lines = (
        'kind = "tune"\nstrategies = ["g=greedy", "greedy"]\nvary.g.noise = {min = 0.0, max = 1.0}'
    )
    words = ["experiment", write("t.toml", lines), "--games", 640, "--trials", 16, "--seed", 1]
    result = sim_json(*words, "--out", "out")
    assert result["parameters"]["noise"] < 0.25 and sim_json(*words, "--out", "again") == result


def test_a_sweep_of_variants_marks_what_each_surely_changes():
    lines = """
        kind = "sweep"
        measures = ["mean_rounds"]
        variants = {usual = {}, same = {}, brief = {scoring.rounds = 3}}
    """
    shown = unwrapped(sim("experiment", write("s.toml", lines), "--out", "out", "--games", 120))
    assert re.search(r"usual [\d.]+ ±[\d.]+ same [\d.]+ ±[\d.]+ brief ↓ 3\.0", shown)


def test_a_sweep_gives_the_first_players_advantage_in_points():
    lines = 'kind = "sweep"\nmeasures = ["first_player_advantage"]\nvary.players = [3, 4]'
    shown = unwrapped(sim("experiment", write("s.toml", lines), "--out", "out", "--games", 120))
    assert ") points with players = " in shown and "%" not in shown


@pytest.mark.soak
def test_one_repair_serves_several_counts_and_keeps_homes_on_their_rings():
    write(
        "fix.toml",
        """
        kind = "rebalance"
        players = [3, 4]
        styles = ["greedy", "heuristic"]
        set = {scoring.start = [5]}
        [vary]
        scoring.start = [[]]
        scoring.max_rounds = [199]
        homes.red = "same-area"
        """,
    )
    result = sim_json(
        "experiment", "fix.toml", "--out", "fix", "--games", 2400, "--trials", 24, "--seed", 1
    )
    assert (
        result["changes"]["scoring.start"] == [] and "scoring.max_rounds" not in result["changes"]
    )
    assert [home[:5] for home in load_rules("fix/rules.toml").homes["red"]] == ["outer", "inner"]
    assert len({row["setting"] for row in result["results"]}) == 4
