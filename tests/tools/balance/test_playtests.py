"""`balance --playtests`: each answer, against the sheet and against games played elsewhere."""

import json
import shlex
from pathlib import Path

import pandas as pd
import pytest
from helpers import HOSTILE, opened, sim, sim_json, unwrapped, write
from scipy.stats import binom

import takamatsu
from benchmarks.playtests import shares, simulate
from takamatsu.rules import standard

STYLES = ["greedy", "slow=heuristic(noise=0.2)"]
QUICK = {"players": 3, "games": 60, "seed": 1}
WORDS = "--players", 3, "--games", 60, "--seed", 1
COLOURS = {"in_play": ["blue", "black", "purple"]}


def sheet_of(strategy, games=16, **options):
    """Return the score sheet of some games of three, each from a deal of its own."""
    options = {"players": 3, "set": COLOURS, "seed": 7} | options
    rows = takamatsu.tournament([strategy], games=3 * games, **options).games
    rows = rows[rows.game % 3 == 0].reset_index(drop=True)
    rows = rows.assign(seat=rows.seat + 1, rounds=rows.moves // 3, colour=rows.colour.astype(str))
    return rows[["game", "seat", "colour", "score", "rounds", "win"]]


def saved(sheet):
    sheet.to_csv("sheet.csv", index=False)
    return "sheet.csv"


def said(sheet, *words):
    return unwrapped(sim("balance", "greedy", *WORDS, "--playtests", saved(sheet), *words))


def test_the_style_that_played_fits_and_its_findings_come_first():
    sheet = sheet_of("heuristic(noise=0.2)")
    report = takamatsu.balance(STYLES, playtests=saved(sheet), **QUICK)
    assert report.playtests["games"] == 16 and report.playtests["fits"] == ["slow"]
    assert [finding["strategy"] for finding in report.findings] == ["slow"] * 2 + ["greedy"] * 2
    texts = [getattr(block, "text", "") for block in report.overview]
    before = " ".join(texts[: texts.index("Is the game fair?")])
    assert "With your colours, blue, black and purple" in before
    assert "slow players" in before and "greedy players" not in before

    by_game = sheet.groupby("game")
    assert report.playtests["means"] == pytest.approx(
        {
            "rounds": by_game.rounds.first().mean(),
            "score": sheet.score.mean(),
            "margin": by_game.score.agg(lambda s: s.max() - s.nlargest(2).min()).mean(),
        }
    )


@pytest.mark.soak
def test_the_bots_play_with_the_groups_colours_even_if_the_rules_deal_others():
    """Red's head start ends games early, but the group plays without red."""
    red_leads = {"scoring.head_start.red": 15, "turn_order": ["red", "blue", "black"]}
    sheet = saved(sheet_of("greedy"))
    (style,) = takamatsu.balance(["greedy"], playtests=sheet, set=red_leads, **QUICK).playtests[
        "styles"
    ]
    rounds = sheet_of("greedy", 2000).rounds
    assert style["fits"]
    assert style["measures"]["rounds"]["mean"] == pytest.approx(rounds.mean(), rel=0.05)
    assert style["measures"]["rounds"]["p90"] == pytest.approx(rounds.quantile(0.9), rel=0.08)


def test_games_that_fit_no_style_are_told_how_they_differ():
    sheet = sheet_of("heuristic")
    text = said(sheet)
    assert "No style fits your games. The nearest is greedy, but yours are longer" in text
    assert f"({sheet.rounds.mean():.1f} rounds, not " in text
    assert "What bots that play like you found" not in text


def with_wins_of_black(wins, games):
    """Return a sheet on which the seats take turns, and blue and red share the other wins."""
    rows = []
    for game in range(games):
        winner = "black" if game < wins else ("blue", "red")[game % 2]
        order = (["black", "blue", "red"] * 2)[game % 3 :][:3]
        rows += [{"game": game, "colour": c, "score": 10 + 10 * (c == winner)} for c in order]
    return pd.DataFrame(rows)


@pytest.mark.soak
def test_two_wins_of_fourteen_could_be_luck_and_the_games_that_would_tell_do():
    text = said(with_wins_of_black(2, 14))
    by_luck = binom.cdf(2, 14, 1 / 3) + binom.sf(7, 14, 1 / 3)
    assert "black won 2 of 14 games, where 4.67 is its share. That could be luck" in text
    assert f"{100 * by_luck:.0f} in 100 groups would see it as far off" in text
    games = int(text.partition("winning 14 in 100, about ")[2].split()[0])
    assert "That is more than luck" in said(with_wins_of_black(round(games / 7), games))
    assert "That is more than luck" not in said(with_wins_of_black(round(games / 14), games // 2))


def test_wins_are_those_of_the_games_with_ties_shared():
    sheet = sheet_of("greedy", 60)
    luck = takamatsu.balance(["greedy"], playtests=saved(sheet), **QUICK).tables["playtest_luck"]
    seats = sheet.seat.map({1: "1st", 2: "2nd", 3: "3rd"})
    expected = pd.concat([sheet.win.groupby(key).sum() for key in (sheet.colour, seats)])
    assert sheet.win.between(0.1, 0.9).any()
    assert luck.set_index("name").wins.to_dict() == pytest.approx(expected.to_dict())


def test_a_sheet_sorted_by_score_is_not_taken_for_an_unfair_first_seat():
    sheet = with_wins_of_black(5, 15).sort_values(["game", "score"], ascending=[True, False])
    assert "add a seat column" in said(sheet)


@pytest.mark.soak
def test_a_player_who_keeps_one_colour_is_named_as_text(browser):
    sheet = with_wins_of_black(13, 14)
    sheet["player"] = sheet.colour.map({"black": f"={HOSTILE}"})
    said(sheet, "--out", "report.html", "--csv", "tables")
    with opened(browser, "report.html", 390) as page:
        assert f"But ={HOSTILE} had it in 14 of them" in page.inner_text("body")
        assert "Each orange dot is a game of yours" in page.inner_text("body")
    assert pd.read_csv("tables/playtest_luck.csv").holder[0] == f"'={HOSTILE}"


@pytest.mark.soak
def test_timed_games_give_the_seconds_of_a_move_unless_the_user_does():
    sheet = sheet_of("greedy")
    sheet["minutes"] = (sheet.rounds + sheet.game % 4).where(sheet.game > 5)
    timed = sheet.dropna().drop_duplicates("game")
    seconds = 60 * timed.minutes.sum() / (3 * timed.rounds.sum())
    write("brief.toml", '[claims]\nshort = {measure = "minutes", max = 90}')
    options = {"playtests": saved(sheet), "brief": "brief.toml", **QUICK}
    report = takamatsu.balance(["greedy"], **options)
    assert report.playtests["seconds_per_move"] == report.seconds_per_move == pytest.approx(seconds)
    assert report.playtests["seconds_low"] < seconds < report.playtests["seconds_high"]
    (length,) = report.lengths
    assert length["minutes"] == pytest.approx(length["rounds"] * 3 * seconds / 60)
    assert report.claim_cells[0]["estimate"] == pytest.approx(length["minutes"])

    given = takamatsu.balance(["greedy"], seconds_per_move=15, **options)
    assert given.seconds_per_move == 15 and given.playtests == report.playtests
    for first in (report, given):
        again = sim_json(*shlex.split(first.command)[1:])
        assert (again["lengths"], again["playtests"]) == (first.lengths, first.playtests)


def test_minutes_without_rounds_time_no_move():
    text = said(with_wins_of_black(2, 4).assign(minutes="40,5"))
    assert "A game of yours takes 40 minutes" in text and "which is an assumption" in text


@pytest.mark.soak
def test_games_of_other_counts_are_counted_aloud():
    sheet = write("two.csv", "game,colour,score\n1,blue+red,30\n1,black+purple,41\n")
    words = "balance", "greedy", "--games", 60, "--playtests", sheet, "--players"
    assert "Left out: 1 game with two players." in unwrapped(sim(*words, 3))
    none = sim_json(*words, 3)["playtests"]
    assert (none["games"], none["fits"], none["seconds_per_move"]) == (0, [], None)
    assert "With your colours, blue+red against black+purple" in unwrapped(sim(*words, 2))


def test_a_bad_sheet_is_refused_before_any_game():
    write("bad.csv", "game,colour,score\n1,green,3\n1,blue,4\n")
    assert "row 2" in sim("balance", "--playtests", "bad.csv", "--out", "r.html", status=2).output
    assert not Path("r.html.progress").exists()


@pytest.mark.soak
def test_the_records_of_play_are_read_and_its_bots_are_owned_up_to():
    for seed in (1, 2):
        words = "greedy", "--players", 3, "--seed", seed, "--out", f"games/{seed}.json"
        sim("play", *words, stdin="1\n" * 400)
    scores = [json.loads(path.read_text())["scores"] for path in Path("games").glob("*.json")]
    words = "balance", "greedy", *WORDS, "--playtests", "games"
    assert sim_json(*words)["playtests"]["means"]["score"] == pytest.approx(
        sum(map(sum, scores)) / 6
    )
    assert "Bots held 4 of the 6 seats" in unwrapped(sim(*words))


@pytest.mark.soak
def test_sixteen_games_find_their_style_among_the_panel():
    groups = simulate(standard(), [standard().colours[:4]], 20)
    found = shares(groups[groups.rounds])
    assert found["found"] >= 0.9 and found["confused"] < 0.1 and found["staller"] == 0
