"""Whatever a parser is fed, it gives a result or an InputError."""

import copy
import json
import tomllib
from pathlib import Path

import pytest
from helpers import PROJECT
from hypothesis import given, settings
from hypothesis import strategies as st

from takamatsu import Game, InputError
from takamatsu.plugins.lookup import resolve
from takamatsu.rules import as_toml, load_rules, standard
from takamatsu.rules.files import parse_settings
from takamatsu.tools.experiment.claims import read_brief
from takamatsu.tools.experiment.design import Design
from takamatsu.tools.experiment.experiment import prepare

WORDS = [
    "standard",
    "none",
    "any",
    "hall",
    "blue",
    "min",
    "max",
    "step",
    "extends",
    "replace",
    "greedy",
]
WORDS += [
    "scoring",
    "target",
    "players",
    "homes",
    "strategies",
    "format",
    "set",
    "rules",
    "",
    ".",
    "4",
]
text = st.sampled_from(WORDS) | st.text(max_size=8)
values = st.recursive(
    text | st.integers() | st.integers(-2, 12) | st.floats() | st.booleans(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(text, inner, max_size=3),
    max_leaves=6,
)


@st.composite
def spoiled(draw, document):
    """A valid document with a value somewhere in it replaced, removed or added."""
    document = holder = copy.deepcopy(document)
    while True:
        key = draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not (holder[key] and isinstance(holder[key], dict | list) and draw(st.integers(0, 3))):
            break
        holder = holder[key]
    action = draw(st.sampled_from(["replace", "replace", "remove", "add"]))
    if action == "remove":
        del holder[key]
    else:
        holder[draw(text) if action == "add" and isinstance(holder, dict) else key] = draw(values)
    return document


def result_or_clear_error(parse, *arguments):
    try:
        assert parse(*arguments)
    except InputError as error:
        assert str(error).endswith((".", "?")) and len(str(error)) < 2000


def saved(name, content):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(name)


def start_game(rules):
    return Game(rules=rules).moves


def start_experiment(path):
    return prepare(Design(path, {}))


@pytest.mark.soak
@pytest.mark.parametrize("parse", [start_game, Game.from_record, start_experiment, read_brief])
@given(content=st.binary(max_size=40) | st.text(max_size=40) | values.map(json.dumps))
def test_any_file(parse, content):
    result_or_clear_error(parse, saved("file", content))


@pytest.mark.soak
@settings(max_examples=400)
@given(spoiled({"extends": "standard", "replace": ["steps"], **standard().model_dump(mode="json")}))
def test_rulesets(document):
    result_or_clear_error(start_game, saved("rules.toml", as_toml(document)))


@pytest.mark.soak
@settings(max_examples=300)
@given(st.lists(text, max_size=3).map(".".join), values.map(json.dumps) | text)
def test_settings(key, value):
    result_or_clear_error(lambda: load_rules(None, parse_settings([f"{key}={value}"])))


RECORD = json.loads((PROJECT / "tests/vectors/games.jsonl").read_text().splitlines()[6])


@pytest.mark.soak
@settings(max_examples=400)
@given(spoiled(RECORD | {"rules": {"extends": "standard"}}))
def test_records(document):
    result_or_clear_error(Game.from_record, saved("game.json", json.dumps(document)))


STUDIES = [
    tomllib.loads(path.read_text()) for path in sorted((PROJECT / "experiments").glob("*.toml"))
]


@pytest.mark.soak
@settings(max_examples=500)
@given(st.sampled_from(STUDIES).flatmap(spoiled))
def test_experiments(document):
    result_or_clear_error(start_experiment, saved("study.toml", as_toml(document)))


BRIEF = tomllib.loads((PROJECT / "tests/format1/brief/brief.toml").read_text())


@settings(max_examples=200)
@given(spoiled(BRIEF))
def test_briefs(document):
    result_or_clear_error(read_brief, saved("brief.toml", as_toml(document)))


PIECES = [
    *"()=,:./ '\"[]{}*-~\\\n\0",
    "greedy",
    "noise",
    "1",
    "0",
    ".py",
    "1e999",
    "lambda",
    "\udc80",
    "\ud800",
]


@settings(max_examples=500)
@given(
    st.lists(st.sampled_from(PIECES), max_size=10).map("".join),
    st.sampled_from(["{}", "greedy({})", "greedy(noise={})"]),
)
def test_strategies(junk, form):
    if (
        not form.format(junk).strip().startswith(("/", "~", ".."))
    ):  # Those name the machine's folders.
        result_or_clear_error(resolve, [form.format(junk)])


def test_a_fraction_may_stand_in_a_list():
    (entrant,) = resolve(["greedy(cares=[1, -1/4], noise=1/8)"])
    assert entrant.argument_values() == {"cares": [1, -0.25], "noise": 0.125}
