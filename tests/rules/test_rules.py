import codecs
import tomllib
from pathlib import Path

import networkx
import pytest
from helpers import sim, write
from hypothesis import given, settings
from rulesets import EXTREMES, random_rules, ring

from takamatsu import Game, InputError
from takamatsu.rules import as_toml, load_rules, notice, standard
from takamatsu.rules.files import as_setting, parse_settings


def test_extends_merges_tables_and_replaces_lists():
    write("base/parent.toml", 'extends = "standard"\nname = "p"\ncards.open = [1]')
    rules = load_rules(write("child.toml", 'extends = "base/parent.toml"\nscoring.target = 9'))
    assert (rules.name, rules.cards.open, rules.cards.hidden) == ("child", (1,), (1, 2, 3, 4, 5))
    assert (rules.scoring.target, rules.scoring.max_rounds) == (9, 200)


def test_replace_drops_the_inherited_board():
    assert load_rules(ring(10)).rooms == tuple(f"r{n}" for n in range(10))


def test_set_takes_toml_or_text():
    changes = parse_settings(["scoring.ties=later-seat", "scoring.start=[1, 2]", 'steps."hall"=3'])
    rules = load_rules("standard", changes)
    assert (rules.scoring.ties, rules.scoring.start, rules.steps) == (
        "later-seat",
        (1, 2),
        {"hall": 3},
    )


@pytest.mark.parametrize("value", ["25", 25, [1, "a"], {"a b": {"c": True}}])
def test_a_setting_survives_the_command_line(value):
    assert parse_settings([as_setting("key", value)]) == {"key": value}


@given(random_rules())
def test_printed_rules_read_back_the_same(rules):
    assert load_rules(tomllib.loads(as_toml(rules.model_dump(mode="json")))) == rules


def test_the_rules_command_prints_a_whole_file_whatever_the_names():
    odd = {"exits": {'a.b "c"\x1b\x9b\\e 城': ["hall"]}}
    printed = sim("rules", write("odd.toml", as_toml({"extends": "standard", **odd}))).stdout
    assert "\x1b" not in printed
    assert load_rules(write("again.toml", printed)) == load_rules("odd.toml")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (
            'exits.hall = ["iner1"]',
            'exits.hall leads to "iner1", which is not a room. Did you mean "inner1"',
        ),
        ("scoring.targt = 3", 'scoring.targt is not a known key. Did you mean "target"'),
        ("target = 3", 'Did you mean "scoring.target"'),
        ('scoring.ties = "later"', 'Did you mean "later-seat"'),
        ("scoring.target = 1001", "at most 1,000"),
        ("scoring.target = true", "a whole number"),
        ("scoring.max_rounds = 0", "at least 1"),
        ("scoring.floor = 1", "from -1,000 to 0"),
        ("scoring.start = [20]", r"start\[0\] is 20"),
        ("scoring.start = [-1]", "from 0 to 19"),
        ("cards.row = 17", "at most 16"),
        ("cards.open = [101]", "at most 100"),
        (f"cards.open = {[1] * 124}", "129 open and hidden cards"),
        ("cards = {open = [], hidden = []}", "0 open and hidden cards"),
        ("samurai.3 = [5, 5]", "1 to 9 in all"),
        ("samurai.6 = [1, 1]", "not a number of players"),
        ("steps.hall = 65", "at most 64"),
        ("exits.hall = []", "at least 1"),
        (f"exits.hall = {['hall'] * 5}", "at most 4"),
        ("\n".join(f'exits.x{n} = ["hall"]' for n in range(47)), "65 rooms"),
        ('homes.red = ["outer2", "hall"]', 'already a home of "blue"'),
        ('colours = ["blue", "red"]', "at least 3"),
        ('colours = ["blue", "red", "red"]', '"red" twice'),
        ('turn_order = ["blu"]', 'Did you mean "blue"'),
        ('assumed = ["cards.opn"]', 'Did you mean "cards.open"'),
        ('replace = ["exit"]', 'Did you mean "exits"'),
        ("format = 2\nfuture = 1", "reads up to 1"),
        ("name = “mine”", "curly quotes"),
        ("name = mine", "in quotes"),
        ("cards.open = [1, 2 3]", "comma"),
        ("[scoring]\nassumed = []", "above the first"),
        ("x = " + "[" * 30 + "]" * 30, "nested"),
        ("#" * (1 << 20), "limit of 1 MB"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_names_the_file_the_cause_and_the_fix(line, message):
    with pytest.raises(InputError, match=f"^my.toml: .*{message}"):
        load_rules(write("my.toml", f'extends = "standard"\n{line}'))


def test_a_mistake_is_blamed_on_the_file_that_made_it():
    write("parent.toml", 'extends = "standard"\nscoring.target = 0')
    with pytest.raises(InputError, match=r"^parent\.toml: scoring\.target"):
        load_rules(write("child.toml", 'extends = "parent.toml"\nscoring.floor = -1'))


@pytest.mark.parametrize("parent", ['""', '" "', "3"])
def test_extends_needs_a_name(parent):
    with pytest.raises(InputError, match=r'my\.toml: extends is .* Give "standard" or a path'):
        load_rules(write("my.toml", f"extends = {parent}"))


def test_a_cycle_of_extends_is_refused():
    write("a.toml", 'extends = "b.toml"')
    with pytest.raises(InputError, match="cycle"):
        load_rules(write("b.toml", 'extends = "a.toml"'))


def test_a_game_needs_its_colours_and_samurai():
    with pytest.raises(InputError, match="3 colours, but 2 players need 4"):
        Game(2, rules=EXTREMES["3 colours in 6 rooms"])
    with pytest.raises(InputError, match=r"samurai\.5 is missing"):
        Game(5, rules={"extends": "standard", "replace": ["samurai"], "samurai": {4: [1, 1]}})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_read_however_they_were_saved(encoding, line_end):
    text = 'extends = "standard"\n[exits]\n"大広間 é" = ["hall"]\n'.replace("\n", line_end)
    Path("my rules.toml").write_bytes(text.encode(encoding))
    assert load_rules("my rules.toml").exits["大広間 é"] == ("hall",)


def test_an_unknown_encoding_is_not_guessed():
    Path("old.toml").write_bytes(codecs.encode('extends = "standard"\nname = "é"', "cp1252"))
    with pytest.raises(InputError, match=r"line 2 .* Save the file as UTF-8"):
        load_rules("old.toml")


def test_the_notice_goes_when_nothing_is_assumed():
    assert "reconstruction" in notice(standard())
    assert "homes" in notice(load_rules(None, {"assumed": ["homes"]}))
    assert notice(load_rules(None, {"assumed": []})) == ""


@settings(max_examples=10)
@given(random_rules())
def test_distances_agree_with_networkx(rules):
    graph = networkx.DiGraph((room, out) for room in rules.rooms for out in rules.exits[room])
    for origin, row in networkx.floyd_warshall(graph).items():
        assert {room: rules.distance(origin, room) for room in rules.rooms} == row


def test_distance_follows_the_exits():
    assert [standard().distance("inner5", room) for room in ("inner5", "outer2", "inner4")] == [
        0,
        3,
        5,
    ]
