import hashlib
import json
import os
import re
import shlex
import subprocess
import textwrap
import threading
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import (
    COMMAND,
    EXAMPLES,
    PROJECT,
    plugin,
    process,
    sim,
    sim_json,
)
from matplotlib.figure import Figure

import takamatsu
from takamatsu import Game, Move
from takamatsu.arena.tasks import Task, as_parquet
from takamatsu.plugins.lookup import resolve
from takamatsu.rules import standard
from takamatsu.tools.tournament import page as tournament_page
from takamatsu.tools.tournament.page import chart_to_share
from takamatsu.version import PLAY_VERSION
from takamatsu.work.options import Options

EVERY_KIND = ["greedy", EXAMPLES / "escort.py", PROJECT / "benchmarks/plugins/plain.py", "random"]
DIGESTS = {1: "11b3efb24055dfbe"}


def test_seeded_games_stay_as_the_play_version_promises():
    """If this fails, seeds give other games. That is allowed only to correct a wrong result."""
    field = [*EVERY_KIND, "heuristic(noise=0.1)", "lookahead", "mcts(simulations=40)"]
    digest = hashlib.sha256()
    for players in range(2, 6):
        run = takamatsu.tournament(field, players=players, games=10, lineups=9, seed=players)
        digest.update(run.games.to_csv(lineterminator="\n").encode())
    assert digest.hexdigest()[:16] == DIGESTS[PLAY_VERSION]


@pytest.mark.soak
def test_a_seed_gives_the_same_rows_with_any_jobs_and_hash_seed():
    body = "return random.choice([*{*view.moves}][:3])"  # The order of a set follows the hash seed.
    field = [*EVERY_KIND, plugin("beginner.py", body)]
    for jobs in (1, 2):
        words = ["--games", 60, "--seed", 3, "--jobs", jobs, "--out", f"run{jobs}", "--keep-moves"]
        process("tournament", *field, *words, PYTHONHASHSEED=str(jobs))
    first, second = takamatsu.load("run1"), takamatsu.load("run2")
    pd.testing.assert_frame_equal(first.games, second.games)
    pd.testing.assert_frame_equal(first.moves, second.moves)
    pd.testing.assert_frame_equal(first.games, pd.read_parquet("run1/games"))
    assert first.summary() | {"path": ""} == second.summary() | {"path": ""}
    assert first.games.groupby(["strategy", "seat"], observed=True).size().nunique() == 1


@pytest.mark.parametrize("players", [2, 3, 5])
def test_rows_moves_and_records_tell_one_story(players):
    run = takamatsu.tournament(EVERY_KIND, players=players, games=10, seed=1, keep_moves=True)
    assert np.allclose(run.games.groupby("game").win.sum(), 1)
    assert (run.games.score == run.games.marker + run.games.hidden_points).all()
    for number in (0, 7, run.games.game.max()):
        record, rows = run.record(number), run.games[run.games.game == number]
        assert (record["scores"], record["wins"]) == (list(rows.score), list(rows.win))
        assert list(rows.colour) == [
            "+".join(record["colours"][s::players]) for s in range(players)
        ]
        assert list(rows["rank"]) == list(rows.score.rank(method="min", ascending=False))
        game = Game.from_record(record, move=0)
        for step, row in zip(
            record["moves"], run.moves[run.moves.game == number].itertuples(), strict=True
        ):
            before, total = game.view(), sum(game.scores)
            game.play(takamatsu.Move(**step))
            view, move = game.view(), game.view().history[-1]
            assert (row.round, row.seat, row.colour) == (before.round, before.seat, before.colour)
            assert (row.origin, row.destination, row.size) == (
                move.origin,
                move.destination,
                move.size,
            )
            assert (row.choices, row.cards) == (len(before.moves), move.group.get(move.scorer, 0))
            assert row.open_points == sum(view.markers.values()) - sum(before.markers.values())
            assert row.open_points + row.hidden_points == sum(game.scores) - total
            taken = before.row[: row.cards]
            assert (row.hidden_cards, row.bad_cards) == (
                taken.count(None),
                sum((c or 0) < 0 for c in taken),
            )
    assert list(Path().iterdir()) == []


def test_a_deal_is_the_same_for_every_line_up_and_for_game():
    run = takamatsu.tournament(["greedy", "random"], players=3, games=3, seed=5)
    records = [run.record(game) for game in range(6)] + [Game(3, seed=5).record()]
    assert len({json.dumps([record["colours"], record["cards"][:5]]) for record in records}) == 1


@pytest.mark.soak
@pytest.mark.parametrize(
    ("strategy", "games"),
    [
        (f"{EXAMPLES / 'escort.py'}(spite=1/3)", 80_000),
        (PROJECT / "benchmarks/plugins/plain.py", 6000),
        (PROJECT / "benchmarks/plugins/compiled.py", 80_000),
    ],
)
def test_greedy_written_each_way_has_the_seat_win_rates_of_greedy(strategy, games):
    run = takamatsu.tournament([strategy], games=games, seed=1)
    expected = [0.23836, 0.24638, 0.25402, 0.26125]
    assert (abs(run.seats.win_rate - expected) < run.seats.high - run.seats.low).all()
    assert run.summary()["mean_moves"] == pytest.approx(77.62, rel=0.01)


def test_the_command_answers_in_80_columns_and_summary_repeats_it():
    long = "a-label-that-goes-on-" * 4
    played = sim("tournament", f"{long}=greedy", "random", "--games", 50, "--keep-moves")
    assert played.stderr.startswith("Playing 156 games: 13 deals, 3 line-ups")
    assert max(map(len, played.stdout.splitlines())) <= 80
    for words in ("reconstruction", "First-player advantage", "Games won", "balance"):
        assert words in played.stdout
    (run,) = Path("runs").iterdir()
    assert (run / "chart.png").read_bytes().startswith(b"\x89PNG")
    assert sim("summary", run).stdout == played.stdout


def test_json_has_the_promised_figures():
    summary = sim_json("tournament", "greedy", "random", "--games", 400, "--seed", 1, "--out", "r")
    rows, best = takamatsu.load("r").games, summary["strategies"][0]
    mine = rows[rows.strategy == "greedy"]
    assert (summary["games"], summary["deals"], summary["complete"]) == (1200, 100, True)
    assert best["win_rate"] == pytest.approx(mine.win.mean())
    assert best["game_share"] == pytest.approx(mine.groupby("game").win.sum().mean())
    assert best["mean_score"] == pytest.approx(mine.score.mean())
    first = summary["first_player_advantage"]["estimate"]
    assert first == pytest.approx(rows[rows.seat == 0].win.mean() - 0.25)
    assert summary["colours"][0]["win_rate"] == pytest.approx(
        rows[rows.colour == "blue"].win.mean()
    )
    manifest = json.loads(Path("r/manifest.json").read_text())
    assert manifest["entrants"][0]["arguments"] == {"noise": "0.0"}


def test_with_two_players_each_colour_is_credited_with_its_seat():
    run = takamatsu.tournament(["greedy"], players=2, games=200, seed=1)
    for colour, rate in zip(run.colours.colour, run.colours.win_rate):
        assert rate == pytest.approx(run.games[run.games.colour.str.contains(colour)].win.mean())


def test_the_opening_line_says_when_line_ups_are_cut_and_a_gauntlet_keeps_the_first():
    field = [f"greedy(noise={n / 10})" for n in range(7)]
    played = sim("tournament", *field, "--lineups", 5, "--games", 8, "--gauntlet", "--out", "r")
    assert "5 of 20 line-ups" in played.stderr
    rows = takamatsu.load("r").games
    assert rows[rows.strategy == field[0]].game.nunique() == rows.game.nunique() == 40


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["tournament", "gredy"], 'Did you mean "greedy"'),
        (["tournament", "mcts(simulation=5)"], 'Did you mean "simulations"'),
        (["tournament", "greedy(noise=2)"], "from 0.0 to 1.0"),
        (["tournament", "a=greedy", "a=random"], "used twice"),
        (["tournament", "--gams", 3], "--games"),
        (["tournament", "--players", 6], "--players is 6"),
        (["tournament", "--games", 0], "at least 1"),
        (["tournament", "--games", 10**12], "the limit is"),
        (["tournament", "--lineups", "some"], '"all"'),
        (["tournament", "--move-timeout", "nan"], "finite"),
        (["tournament", "--on-error", "forfit"], 'Did you mean "forfeit"'),
        (["tournament", "--rules", "standrd"], 'Did you mean "standard"'),
        (["tournament", "--set", "scoring.targt=3"], 'Did you mean "target"'),
        (["tournament", *["greedy"] * 501], "more than 500"),
        (["turnament"], 'Did you mean "tournament"'),
        (["resume", "nowhere"], "is not a run"),
        (["balance", "--out", "report.pdf"], ".html or .md"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_gets_a_message_and_leaves_nothing(words, message):
    result = sim(*words, status=2)
    assert message in result.stderr
    assert not result.stdout and not list(Path().iterdir())


def test_a_run_is_never_overwritten():
    sim("tournament", "greedy", "--games", 4, "--out", "r")
    before = Path("r/manifest.json").read_text()
    assert "never overwritten" in sim("tournament", "--out", "r", status=2).stderr
    assert Path("r/manifest.json").read_text() == before


def test_labels_stay_text_in_spreadsheets_terminals_and_charts():
    labels = ["=SUM(A1)", "@x [bold]$\\frac$", "+\x1b[31m<b>"]
    printed = sim(
        "tournament",
        *(f"{label}=greedy" for label in labels),
        "--games",
        4,
        "--csv",
        "t",
        "--out",
        "r",
    )
    assert set(pd.read_csv("t/standings.csv").name) == {f"'{label}" for label in labels}
    assert "[bold]" in printed.stdout and "\x1b" not in printed.stdout
    assert "&lt;b&gt;" in takamatsu.load("r")._repr_html_()


@pytest.mark.parametrize(
    ("name", "table", "columns"),
    [
        ("win_rates", "standings", ["win_rate", "low", "high"]),
        ("seats", "seats", ["win_rate", "low", "high"]),
        ("colours", "colours", ["win_rate", "low", "high"]),
        ("ratings", "standings", ["rating", "rating_low", "rating_high"]),
    ],
)
def test_a_chart_draws_the_tables_figures_on_the_axes_that_it_is_given(name, table, columns):
    run, ax = takamatsu.tournament(games=8, seed=1), Figure().add_subplot()
    assert getattr(takamatsu.charts, name)(run, ax) is ax
    bars, dots = ax.collections
    drawn = [[x, *bar[:, 0]] for (x, _), bar in zip(dots.get_offsets(), bars.get_segments())]
    np.testing.assert_allclose(drawn, getattr(run, table)[columns])


def test_the_chart_of_match_ups_has_each_share_under_its_names():
    run = takamatsu.tournament(games=8, seed=1)
    ax, order = takamatsu.charts.matchups(run, Figure().add_subplot()), list(run.standings.name)
    assert [text.get_text().split()[0] for text in ax.get_yticklabels()] == order
    grid = ax.images[0].get_array()
    drawn = [grid[order.index(r.name), order.index(r.opponent)] for r in run.matchups.itertuples()]
    assert len(drawn) == 6 and drawn == list(run.matchups.above)


@pytest.mark.soak
def test_the_progress_bar_is_for_terminals_only():
    assert "left" not in process("tournament", "greedy", "--games", 4).stderr
    ours, theirs = pytest.importorskip("pty", exc_type=ImportError).openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*COMMAND, "tournament", "greedy"], stdout=theirs, stderr=theirs, env=environment
    ):
        os.close(theirs)
        shown = b""
        with suppress(OSError):
            while more := os.read(ours, 4096):
                shown += more
    assert b"of 2,400 games" in shown and b"/s" in shown and b"left" in shown


def test_a_long_run_says_early_how_long(caplog):
    from takamatsu.pages.progress import Progress

    with caplog.at_level("INFO", "takamatsu"), Progress(6100) as progress:
        progress.advance(100, seconds=10)
    assert caplog.messages == ["This will take about 10 minutes more."]


def test_the_record_of_progress_stays_in_the_parent():
    """It grows with the run, and the parent writes to it while tasks are on their way."""
    options = Options.checked(seed=1)
    match, tag = options.match(standard(), resolve(["random"])), threading.Lock()
    with options.arena() as arena:
        ((task, chunk),) = arena.play([Task(match, range(4), as_parquet, tag=tag)])
    assert task.tag is tag and chunk.games == range(4)


@pytest.mark.soak
def test_the_worker_that_starts_last_gets_its_share_of_a_few_slow_games(two_workers):
    waits_for_the_other = """
        Path(f"worker-{os.getpid()}").touch()
        while len(list(Path().glob("worker-*"))) < 2:
            time.sleep(0.01)
        return view.moves[0]
    """
    plugin(
        "bot.py", textwrap.dedent(waits_for_the_other), "import os, time\nfrom pathlib import Path"
    )
    process("tournament", "bot.py", "--games", 8, "--set", "scoring.rounds=1")
    assert len(list(Path().glob("worker-*"))) == 2


@pytest.mark.parametrize(("caution", "moves"), [(1.39, 227968), (-1, 46576)])
def test_heuristic_passes_over_no_move_that_the_first_release_chose(caution, moves):
    run = takamatsu.tournament([f"heuristic({caution=})"], games=200, seed=1)
    assert run.games.moves.sum() == moves


def test_numpy_numbers_and_arrays_work_wherever_pythons_do():
    changes = {
        "scoring.target": np.int64(15),
        "cards.open": np.array([1, 2]),
        "cards.row": np.uint8(2),
    }
    run = takamatsu.tournament(
        np.array(["greedy"]), games=np.int32(4), set=changes, seed=np.int64(1)
    )
    assert (run.rules.scoring.target, run.rules.cards.open) == (15, (1, 2))
    record = run.record(np.int64(1))
    record["scores"] = np.array(record["scores"])
    assert Game.from_record(record).is_over
    assert Game.from_record(record, move=np.int64(3)).view(np.int64(3)).moves
    game = Game.from_position(
        {"outer1": {"blue": np.int8(1)}}, row=np.array([4, 2]), discards=np.array([3, 3])
    )
    game.play(Move("outer1", "outer2", {"blue": np.int64(1)}))
    assert game.scores[0] == 4
    report = takamatsu.balance(["greedy"], players=np.int64(3), games=30, set=changes)
    assert "scoring.target=15" in json.dumps(vars(report))


def test_the_command_of_a_report_gives_the_same_results():
    field = ["mcts=mcts(simulations=5)", "greedy", "greedy", "greedy(noise=.5)", "random=heuristic"]
    first = sim_json("tournament", *field, "--games", 4, "--out", "run")
    sim("report", "run", "--out", "run.md")
    command = re.search("^takamatsu-sim (.*)", Path("run.md").read_text(encoding="utf-8"), re.M)[1]
    assert sim_json(*shlex.split(command))["strategies"] == first["strategies"]


def test_the_chart_names_a_winner_only_if_it_is_surely_above_the_rest():
    def title(*field):
        summary = takamatsu.tournament(field, players=3, games=300, seed=1).summary()
        return chart_to_share(summary)[0].draw(Figure().subplots()).get_title("left")

    assert title("greedy", "random").startswith("greedy wins most: ")
    assert title("greedy", "greedy", "random") == "No strategy is surely the best"


def test_csv_has_the_rows_and_says_when_a_spreadsheet_cannot_hold_them(monkeypatch):
    monkeypatch.setattr(tournament_page, "SPREADSHEET_ROWS", 500)
    said = sim(
        "tournament", "=x=greedy", "--games", 20, "--keep-moves", "--csv", "t", "--out", "r"
    ).stderr
    run, games, moves = takamatsu.load("r"), pd.read_csv("t/games.csv"), pd.read_csv("t/moves.csv")
    assert list(games.score) == list(run.games.score) and set(games.strategy) == {"'=x"}
    assert len(moves) == (run.moves.game <= moves.game.max()).sum() <= 500
    assert f"moves.csv ends before game {moves.game.max() + 1}" in said and "games.csv" not in said
