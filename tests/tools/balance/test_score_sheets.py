"""A group's games are read alike however the file was typed, or refused with the row."""

import csv
import io
import json
from pathlib import Path

import pytest
from helpers import HOSTILE, write
from hypothesis import given
from hypothesis import strategies as st

import takamatsu
from takamatsu import InputError
from takamatsu.rules import load_rules, standard
from takamatsu.tools.balance.playtests.games import Playtest, read_playtests

CLEAN = """\
game,seat,player,colour,score,rounds,minutes
1,1,Ada,blue,21,24,37.5
1,2,Ben,black,-2,,
1,3,Cy,red,21,,
2,1,Ada,red+blue,30,,
2,2,Ben,black+yellow,41,18,
"""
GAMES = [
    Playtest(("blue", "black", "red"), (21, -2, 21), (0, 2), ("Ada", "Ben", "Cy"), 24, 37.5),
    Playtest(("red", "black", "blue", "yellow"), (30, 41), (1,), ("Ada", "Ben"), 18),
]
HEADER, *ROWS = CLEAN.splitlines()


def read(text, counts=(2, 3, 4, 5), rules=None, encoding="utf-8"):
    Path("sheet.csv").write_bytes(text.encode(encoding))
    return read_playtests(Path("sheet.csv"), rules or standard(), counts)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace("37.5", '"37,5"').replace(",21,", ",21.0,").replace("-2", "\u22122"),
        CLEAN.replace("colour,score", " Color ,SCORE").replace("red+blue", "Red + BLUE"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Our games; colour, score\n\n,,,\n" + CLEAN.replace("\n2,1", "\n,,,,,,\n\n2,1") + "\n\n",
        "\n".join([HEADER, *ROWS[:3], HEADER, *ROWS[3:], "3,1,,,,,", "Typed on Sunday"]),
        "\n".join([HEADER, ROWS[2], ROWS[4], ROWS[0], ROWS[3], ROWS[1]]),
        CLEAN.replace("\n1,2", "\n,2").replace("\n1,3", "\n,3").replace("\n2,2", "\n,2"),
        CLEAN.replace(",,\n", "\n").replace("18,", "18,n/a"),
        CLEAN.replace("-2,,", "-2,24,3.75E+01"),
        CLEAN.replace("minutes", "minutes,notes").replace("37.5", '37.5,"close,\nand long"'),
    ],
)
def test_a_sheet_as_people_save_it_gives_the_same_games(text):
    assert read(text).games == GAMES


def test_a_sheet_may_be_in_utf_16():
    assert read(CLEAN.replace(",", "\t"), encoding="utf-16").games == GAMES


def test_without_seats_the_rows_are_in_turn_order():
    (game,) = read("score,colour,game\n5,red,a\n7,blue,A\n6,black,a").games
    assert game == Playtest(("red", "blue", "black"), (5, 7, 6), (1,), ("",) * 3, has_seats=False)


@pytest.mark.parametrize(("ties", "winners"), [("earlier-seat", (0,)), ("later-seat", (2,))])
def test_the_rule_for_ties_counts(ties, winners):
    assert read(CLEAN, rules=load_rules(None, {"scoring.ties": ties})).games[0].winners == winners


def test_games_of_other_player_counts_are_counted():
    playtests = read(CLEAN + "3,1,,red,1\n3,2,,blue,2\n", counts=[3])
    assert playtests.games == GAMES[:1]
    assert playtests.left_out == {"with two players": 2}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("black,", "blakc,", 'row 5: "blakc" is no colour of these rules. Did you mean "black"'),
        ("black,", "blue,", 'row 5: game "1" has blue in row 4 too'),
        ("-2", "lots", 'row 5: score is "lots", which is no number'),
        ("-2", "nan", 'row 5: score is "nan", which is no number'),
        ("-2", "2.5", 'row 5: score is "2.5". Give a whole number'),
        ("-2", "1.000", 'row 5: score is "1.000". Give a whole number'),
        ("-2", "", "row 5: has no score"),
        ("black,-2", ",", "row 5: has no colour"),
        ("2,2,Ben", "3,2,Ben", 'row 7: is the only row of game "2"'),
        ("1,2,Ben", "1,1,Ben", "row 5: seat is 1"),
        ("1,2,Ben", "1,4,Ben", "row 5: seat is 4"),
        ("1,2,Ben", "1,,Ben", "row 5: has no seat"),
        ("1,1,Ada", ",1,Ada", "row 4: has no game"),
        ("red+blue", "red", 'row 7: colour is "red", and game "2" has 2 rows'),
        ("-2,,", "-2,25,", "row 5: rounds is 25, but 24 in row 4"),
        ("37.5", "0", "row 4: minutes is 0"),
        ("37.5", "1:05", 'row 4: minutes is "1:05"'),
        ("37.5", "37,5", "row 4: has more cells than the header"),
        ("Ben,black,", '"Ben,black,', "row 5: has a quote that is not closed"),
        ("score", "points", "has no column named score"),
        ("player", "score", "row 3 has two columns named score"),
        (CLEAN, HEADER, "has no game"),
        (CLEAN, "", "has no column named game, colour or score"),
    ],
)
def test_a_slip_is_refused_with_its_row_as_the_spreadsheet_shows_it(old, new, message):
    with pytest.raises(InputError, match=f"^sheet.csv: {message}"):
        read("Spring\n\n" + CLEAN.replace(old, new))


def test_a_huge_file_and_a_workbook_are_refused():
    with pytest.raises(InputError, match="over the limit of 10 MB"):
        read(CLEAN + "\n" * (10 << 20))
    with pytest.raises(InputError, match="Save its sheet as CSV"):
        read_playtests(write("sheet.xlsx", "PK"), standard(), [3])


@given(st.text(max_size=8), st.integers(0, len(CLEAN)), st.integers(0, 8))
def test_any_damage_is_read_or_refused(text, at, cut):
    try:
        assert read(CLEAN[:at] + text + CLEAN[at + cut :]).games
    except InputError as error:
        assert str(error).startswith("sheet.csv: ")


@pytest.mark.parametrize("name", [HOSTILE, "=1+1", "007", "NA", 'a;b,"c"'])
def test_names_stay_text(name):
    rows = [[name if cell == "Ada" else cell for cell in row.split(",")] for row in [HEADER, *ROWS]]
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    assert read(text.getvalue()).games[0].names == (name, "Ben", "Cy")


def test_records_give_the_games_of_their_run_and_the_rest_are_counted():
    rules = load_rules(None, {"scoring.target": 9})
    run = takamatsu.tournament(["greedy"], players=2, rules=rules, games=4, seed=1)
    records = [run.record(number) for number in range(4)]
    records += [
        records[0],
        takamatsu.Game.from_record(records[1], 5).record(),
        takamatsu.tournament(["greedy"], players=2, games=2, seed=1).record(0),
        takamatsu.tournament(["greedy"], players=3, rules=rules, games=3, seed=1).record(0),
        records[2] | {"forfeits": [{"seat": 0, "move": 3}], "scores": None, "wins": None},
    ]
    for number, record in enumerate(records):
        write(f"games/{number}.json", json.dumps(record))

    playtests = read_playtests(Path("games"), rules.model_copy(update={"name": "ours"}), [2])
    for game, (_, rows) in zip(playtests.games, run.games.groupby("game"), strict=True):
        assert game.scores == tuple(rows.score)
        assert game.winners == tuple(rows.seat[rows.win > 0])
        assert game.rounds == rows.moves.max() / 4
        assert ["+".join(game.order[seat::2]) for seat in (0, 1)] == list(rows.colour)
    reasons = "saved twice", "that did not finish", "under other rules", "with three players"
    assert playtests.left_out == dict.fromkeys([*reasons, "with a forfeit"], 1)


def test_a_folder_without_records_is_refused():
    with pytest.raises(InputError, match="holds no record"):
        read_playtests(Path(), standard(), [4])
