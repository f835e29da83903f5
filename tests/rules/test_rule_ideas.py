"""The keys that change how the game works. `engine/test_referee.py` checks what they do."""

import pytest
from helpers import sim, write
from rulesets import ALL_IDEAS

import takamatsu
from takamatsu import InputError
from takamatsu.pages.rulebook import changes_in_words, rulebook
from takamatsu.rules import as_toml, load_rules, standard

IDEAS = {
    "movement.escort": ("may", "is optional, not compulsory"),
    "movement.keep_one_from": ("never", "of any size may leave a room empty"),
    "setup.blue": ({"hall": 2, "outer3": 4}, "blue starts with"),
    "bonus.hall": (1, "+1 in hall"),
    "cards.steal": ([5], "steal points are 5, not none"),
    "scoring.catch_up": (1, "1 point more"),
}


@pytest.mark.parametrize("key", IDEAS)
def test_each_idea_is_one_sentence_and_may_hold_for_one_count(key):
    value, words = IDEAS[key]
    (sentence,) = changes_in_words(standard(), load_rules(None, {key: value}), [3, 4])
    assert words in sentence
    for_three = load_rules(None, {f"with.3.{key}": value})
    assert changes_in_words(standard(), for_three, [3, 4]) == [f"With three players: {sentence}"]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("movement.escort", "can", "must.*may"),
        ("movement.keep_one_from", 2, "never.*3"),
        ("setup.blue", {"hal": 2}, "hall"),
        ("setup.blue", {"hall": 0}, "samurai"),
        ("setup.blue", {"hall": 6, "outer1": 6}, "9"),
        ("bonus.hal", 1, "hall"),
        ("cards.steal", [17], "17"),
        ("cards.steal", [-1], "positive"),
        ("scoring.catch_up", -1, "0"),
    ],
)
def test_a_bad_value_is_refused_with_its_key(key, value, message):
    with pytest.raises(InputError, match=f"{key.partition('.')[0]}.*{message}"):
        load_rules(None, {key: value})


@pytest.mark.parametrize("key", ["teams", "movement.extra_turn", "cards.draft", "capacity.hall"])
def test_an_idea_that_we_lack_gets_the_list_of_house_rules(key):
    with pytest.raises(InputError, match=r"movement\.escort") as refusal:
        load_rules(None, {key: 2})
    assert "Did you mean" not in str(refusal.value)


def test_the_defaults_change_no_identity():
    spelled_out = {"movement.escort": "must", "movement.keep_one_from": 3, "scoring.catch_up": 0}
    identity = load_rules(None, spelled_out).of_play()
    assert identity == standard().of_play() and not {"movement", "setup", "bonus"} & {*identity}


def test_every_idea_at_once_plays_replays_and_is_taught():
    path = write("ideas.toml", as_toml(ALL_IDEAS))
    field = "greedy", "heuristic", "lookahead", "neural"
    sim("tournament", *field, "--rules", path, "--games", 8, "--keep-moves", "--out", "run")
    sim("replay", "run", 3, "--html", "game.html")
    sim("rules", path, "--plot", "board.png")
    moves = takamatsu.load("run").moves
    assert (moves.bonus_points[moves.destination == "hall"] == 1).all()
    assert len(rulebook(load_rules(path), 4)) == len(rulebook(standard(), 4)) + 3


def test_a_sweep_varies_an_idea():
    lines = (
        'kind = "sweep"',
        'measures = ["mean_choices"]',
        'vary.movement.escort = ["must", "may"]',
    )
    result = takamatsu.experiment(write("escort.toml", "\n".join(lines)), "out", games=2000, seed=1)
    must, may = result.tables["results"].itertuples()
    assert must.high < may.low
