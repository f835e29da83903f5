"""The stated changes between two rulesets are all that differs, and say so in both values."""

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from rulesets import random_rules

from takamatsu import InputError
from takamatsu.engine.components import pack
from takamatsu.pages.rulebook import changes_in_words, sentences_for
from takamatsu.rules import Rules, changed, load_rules, standard
from takamatsu.rules.changes import changes

COUNTS = st.integers(2, 5)


def applied(rules, found, players):
    """Return the rules for one count, after each change is written into their document."""
    document = rules.for_players(players).model_dump(mode="json")
    document["samurai"] = {players: document["samurai"][str(players)]}
    document["scoring"]["start"] = [*document["scoring"]["start"], *[0] * 5][:5]
    # What a game never uses is no change, but may name a colour that is gone.
    document["in_play"] = [] if document["turn_order"] else document["in_play"]
    if set(document["in_play"]) == set(document["colours"]):
        document["in_play"] = []
    document["turn_order"] = document["turn_order"][: 4 if players == 2 else players]
    document["scoring"]["start"] = document["scoring"]["start"][: 4 if players == 2 else players]
    for (*path, name), _, new in found:
        table = document
        for part in path:
            table = table[part]
        if new is None:
            del table[name]
        else:
            table[name] = new
    scoring = document["scoring"]
    for table in (scoring["head_start"], document["bonus"], document["extra_samurai"]):
        for name in [name for name, value in table.items() if value in (0, [0, 0])]:
            del table[name]
    return Rules.model_validate(document)


def as_the_engine_has_them(rules, players):
    """Return the engine's tables, with the cards and rooms in an order of their own."""
    document = rules.for_players(players).model_dump(mode="json")
    document["exits"] = dict(sorted(document["exits"].items()))
    document["cards"]["open"].sort()
    document["cards"]["hidden"].sort()
    if players != 2:
        del document["two_players"]
    if not any(document["bonus"].values()):
        document["bonus"] = {}
    return pack(Rules.model_validate(document), players).tobytes()


@given(random_rules(), random_rules(), COUNTS)
def test_the_changes_turn_one_ruleset_into_the_other(before, after, players):
    result = applied(before, changes(before, after, players), players)
    assert as_the_engine_has_them(result, players) == as_the_engine_has_them(after, players)
    assert changes(result, after, players) == []


@pytest.mark.soak
@given(random_rules(), random_rules(), COUNTS)
def test_the_changes_back_have_the_values_swapped(before, after, players):
    back = {key: (new, old) for key, old, new in changes(after, before, players)}
    assert back == {key: (old, new) for key, old, new in changes(before, after, players)}


@pytest.mark.soak
@given(random_rules(), random_rules(), COUNTS, st.data())
def test_the_words_tell_apart_whatever_plays_differently(rules, other, players, data):
    table = data.draw(st.sampled_from(["scoring", "cards", "movement", "two_players", "samurai"]))
    key, value = data.draw(st.sampled_from(list(other.model_dump(mode="json")[table].items())))
    try:
        near = changed(rules, {f"{table}.{key}": value})
    except InputError:
        assume(False)
    is_same = as_the_engine_has_them(rules, players) == as_the_engine_has_them(near, players)
    assert is_same or sentences_for(other, rules, players) != sentences_for(other, near, players)
    assert is_same or sentences_for(rules, other, players) != sentences_for(near, other, players)


@pytest.mark.parametrize(
    ("old", "new", "sentences"),
    [
        (
            {"scoring.head_start": {"blue": 8, "yellow": 2}},
            {"scoring.head_start": {"yellow": 2}},
            ["Blue starts at 0, not +8."],
        ),
        (
            {"scoring.start": [3]},
            {"scoring.start": [0, 1, 1], "scoring.target": 25},
            [
                "The target is 25, not 20.",
                "The 1st player starts at 0, not +3.",
                "The 2nd player and the 3rd player start at +1, not 0.",
            ],
        ),
        (
            {"with.4.scoring.ties": "later-seat"},
            {"with.3.in_play": ["red", "blue", "black"]},
            [
                "With three players: Play with blue, black and red only, not with any colours.",
                "With four players: A tie goes to all who tied, not to the later seat.",
            ],
        ),
        (
            {},
            {"exits.hall": ["annex"], "exits.annex": ["outer1", "inner1"]},
            [
                "The room hall leads to annex, not to inner1 and outer1.",
                "The room annex is new, leading to inner1 and outer1.",
            ],
        ),
        ({"scoring.start": [0], "bonus.hall": 0}, {"in_play": list(standard().colours)}, []),
    ],
)
def test_a_change_is_told_with_its_old_value(old, new, sentences):
    assert changes_in_words(load_rules(None, old), load_rules(None, new), [3, 4]) == sentences
