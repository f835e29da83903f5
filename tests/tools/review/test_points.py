"""Whatever changes a marker is explained, and the referee agrees with each explanation."""

import json
import random
import re
from collections import Counter
from pathlib import Path
from typing import get_args

import pytest
from explanations import HOUSE_RULES, confirm_scoring, in_view, read_step, referee_before
from helpers import sim, unwrapped, write
from hypothesis import given, settings
from hypothesis import strategies as st
from rulesets import random_rules

import takamatsu
from takamatsu import Game
from takamatsu.game.retelling import Cause, foreseen_changes, played_moves
from takamatsu.rules import as_toml, standard
from takamatsu.tools.review.wording import WORDS, scoring_text

# For each key that can move a marker: a value that does so, and the words that must then be said.
MOVES_A_MARKER = {
    "cards.open": ([2], r"takes \+2"),
    "cards.steal": ([4], r"the \+4 steals 4 from \w+, the leading opponent"),
    "bonus": ({"hall": 2}, r"gets the room's bonus of \+2"),
    "scoring.catch_up": (3, r"gets \+3 more for being last"),
    "scoring.floor": (0, r"but \w+ stops at 0"),
    "scoring.start": ([0, 4], r"The set-up puts \w+ at 4\."),
    "scoring.head_start": ({"red": 5}, r"The set-up puts red at 5\."),
}
MOVES_NO_MARKER = """
    format name assumed layout areas with colours turn_order in_play samurai extra_samurai setup
    homes exits steps movement.escort movement.keep_one_from two_players.escort_anywhere
    two_players.partner_is_opponent cards.row cards.hidden scoring.target scoring.ties
    scoring.max_rounds scoring.rounds scoring.reveal scoring.finish
"""


def keys_of(model, prefix=""):
    for key in type(model).model_fields:
        value = getattr(model, key)
        is_table = hasattr(type(value), "model_fields")
        yield from keys_of(value, f"{key}.") if is_table else [prefix + key]


def test_every_rule_has_its_words_or_moves_no_marker():
    unexplained = set(keys_of(standard())) - {*MOVES_A_MARKER, *MOVES_NO_MARKER.split()}
    assert not unexplained, (
        "Give the rule a cause in game/retelling.py and words, or list it above."
    )
    assert set(WORDS) == set(get_args(Cause))


def random_game(rules, players, seed):
    game = Game(players, seed, rules)
    rng = random.Random(seed)
    while not game.is_over:
        game.play(rng.choice(game.moves))
    return game


@pytest.mark.parametrize("key", MOVES_A_MARKER)
def test_replay_gives_the_words_of_each_rule(key):
    value, words = MOVES_A_MARKER[key]
    table, _, inner = key.partition(".")
    rules = {"extends": "standard", table: {inner: value} if inner else value}
    rules["turn_order"] = ["red", "blue", "black"]
    write("game.json", json.dumps(random_game(rules, 3, seed=1).record()))
    assert re.search(words, unwrapped(sim("replay", "game.json")))
    sim("replay", "game.json", "--html", "game.html")
    assert re.search(words, Path("game.html").read_text().replace("\\u0027", "'"))


def confirm_game(record):
    """Confirm each move's words, before it is made and afterwards. Return the causes in them."""
    referee = referee_before(record, 0)
    game = Game.from_record(record, 0)
    causes = Counter()
    for played in played_moves(record):
        step = played["step"]
        move = takamatsu.Move(**step)
        confirm_scoring(scoring_text(foreseen_changes(game.view(), move)), in_view(referee), step)
        confirm_scoring(scoring_text(played["changes"]), referee, step, known=record["colours"])
        causes.update(change["cause"] for change in played["changes"])
        referee.play(**step)
        game.play(move)
    return causes


@pytest.mark.soak
@given(random_rules(), st.integers(2, 5), st.integers(0, 99))
@settings(max_examples=60)
def test_the_words_add_up_under_any_rules(rules, players, seed):
    confirm_game(random_game(rules, players, seed).record())


def test_the_words_add_up_when_the_cards_run_out():
    rules = {"extends": "standard", "cards": {"open": [], "hidden": [1, 2, 3], "row": 1}}
    rules["scoring"] = {"max_rounds": 30}
    assert confirm_game(random_game(rules, 3, seed=1).record())["no card"]


@pytest.mark.soak
def test_the_referee_confirms_every_explanation_in_50_games():
    causes = Counter()
    for players in (2, 3, 4, 5):
        run = takamatsu.tournament(["greedy"], rules=HOUSE_RULES, players=players, games=65, seed=1)
        for game in range(0, 13 * players, players):
            causes += confirm_game(run.record(game))
    assert min(causes[c] for c in ("bonus", "catch-up", "steal", "hidden card", "open card")) > 50


def test_the_terminal_explains_each_move_and_keeps_the_opponents_cards_hidden():
    words = "--rules", write("house.toml", as_toml(HOUSE_RULES)), "--players", 2, "--seed", 1
    shown = sim("play", "greedy", *words, "--out", "game.json", stdin="1\n" * 400).stdout
    record = json.loads(Path("game.json").read_text())
    told = re.findall(r"Move (\d+), \w+ \(\w+\): ([^;\n]*)(?:; )?(.*)", shown)
    assert [read_step(step) for _, step, _ in told] == record["moves"]
    for number, step, scoring in told:
        referee = referee_before(record, int(number))
        confirm_scoring(scoring, referee, read_step(step), known=record["colours"][::2])
    assert "steals" in shown and "takes a hidden +" in shown
    for name, score in zip(record["names"], record["scores"]):
        (parts,) = re.findall(rf"{name}: {score} points with \S+ \((.*)\)", shown)
        assert sum(map(int, re.findall(r"[-+]?\d+", parts))) == score


@pytest.mark.parametrize("command", ["replay", "review"])
@pytest.mark.parametrize("move", [-1, 1, 999])
def test_a_move_that_the_game_lacks_is_refused(command, move):
    game = Game()
    game.play(game.moves[0])
    write("game.json", json.dumps(game.record()))
    refusal = sim(command, "game.json", "--html", "game.html", "--move", move, status=2).stderr
    assert "Give 0 to 0" in refusal and not Path("game.html").exists()
