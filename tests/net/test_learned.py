"""`neural`, `expert`, their files, and `train`."""

import hashlib
import io
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import BEST_BY_THE_NET, EXAMPLES, PROJECT, plugin, process, sim, sim_json
from hypothesis import given
from hypothesis import strategies as st

import takamatsu
from benchmarks.strength import alone_against
from takamatsu import Game, InputError
from takamatsu.net.files import SHIPPED, parse_net, read_net
from takamatsu.version import PLAY_VERSION

TILES = PROJECT / "tests/boards/tiles.toml"
DIGESTS = {1: "5809e6b2761ef666"}
FIELD = ["neural", "expert(simulations=12)", "neural(noise=0.1)"]


def digest(**environment):
    script = f"""if True:
        import takamatsu
        for players in range(2, 6):
            for rules in (None, {str(TILES)!r}):
                run = takamatsu.tournament({FIELD}, players=players, games=1, seed=1, rules=rules)
                print(run.games.to_csv())
    """
    rows = subprocess.check_output([sys.executable, "-c", script], env=os.environ | environment)
    return hashlib.sha256(rows).hexdigest()[:16]


def test_seeded_games_stay_as_the_play_version_promises():
    assert digest() == DIGESTS[PLAY_VERSION]


@pytest.mark.soak
def test_they_are_the_same_on_a_processor_without_wide_vectors(tmp_path):
    assert digest(NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path)) == DIGESTS[PLAY_VERSION]


@pytest.mark.parametrize("players", [2, 3, 4, 5])
def test_neural_is_above_lookahead(players):
    assert alone_against("neural", "lookahead", players, 150)[1] > 1 / players


def test_expert_is_above_neural_and_neural_carries_over_to_another_board():
    assert alone_against("expert(simulations=40)", "neural", 2, 200)[1] > 1 / 2
    assert alone_against("neural", "heuristic", 4, 200, TILES)[1] > 1 / 4


def test_the_shipped_nets_are_small():
    assert sum(file.stat().st_size for file in SHIPPED.glob("*.npz")) < 4_000_000


def test_other_strategies_load_none_of_the_net():
    body = (
        "assert not [name for name in sys.modules if 'takamatsu.net' in name]\nreturn view.moves[0]"
    )
    process("tournament", plugin("bot.py", body), "greedy", "--games", 4, "--jobs", 1)


def test_move_values_are_chances_or_ratings_or_a_clear_error():
    view = Game(seed=3).view()
    for name in ("neural(noise=1)", "expert"):
        values = takamatsu.strategy(name).move_values(view)
        assert set(values) == set(view.moves) and all(
            0.1 < value < 0.4 for value in values.values()
        )
    neural = takamatsu.strategy("neural")
    assert neural.choose(view) == max(view.moves, key=neural.move_values(view).get)
    assert takamatsu.strategy(EXAMPLES / "escort.py").move_values(view) == {
        move: move.gain - 0.5 * move.rival_gain for move in view.moves
    }
    with pytest.raises(InputError, match="gives no values"):
        takamatsu.strategy(EXAMPLES / "planner.py").move_values(view)


def test_a_compiled_plugin_can_play_by_the_nets_chances():
    path, game = plugin("bot.py", BEST_BY_THE_NET, base="CompiledStrategy"), Game(3, seed=2)
    mine, neural = takamatsu.strategy(path), takamatsu.strategy("neural")
    while not game.is_over:
        values = neural.move_values(game.view())
        game.play(move := mine.choose(game.view()))
        assert values[move] == max(values.values())


def test_a_run_keeps_its_net_and_goes_on_without_the_original():
    shutil.copy(SHIPPED / "standard-3.npz", "mine.npz")
    field = ["mine=neural(net='mine.npz')", "greedy", "--players", 3, "--seed", 1]
    sim("tournament", *field, "--games", 12, "--out", "whole")
    sim("tournament", *field, "--games", 3, "--out", "short")
    assert (
        "is a net for 3 players, and this game has 4"
        in sim("tournament", field[0], status=2).stderr
    )
    Path("mine.npz").unlink()
    assert (
        not Path("runs").exists() and "no such file" in sim("tournament", *field, status=2).stderr
    )
    sim("resume", "short", "--games", 12)
    pd.testing.assert_frame_equal(takamatsu.load("short").games, takamatsu.load("whole").games)
    assert sim_json("replay", "short", 5) == takamatsu.load("whole").record(5)


def archive(**changes):
    file = io.BytesIO()
    np.savez_compressed(file, **dict(np.load(SHIPPED / "standard-4.npz")) | changes)
    return file.getvalue()


def about(**changes):
    stated = json.loads(np.load(SHIPPED / "standard-4.npz")["about"].tobytes())
    return np.frombuffer(json.dumps(stated | changes).encode(), np.uint8)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: b"", "is damaged"),
        (lambda: archive()[:-200], "is damaged"),
        (lambda: archive(first=np.array([print], object)), "is damaged"),
        (lambda: archive(second=np.zeros((3, 3), np.int16)), r"second is int16 of shape \(3, 3\)"),
        (lambda: archive(third_bias=np.zeros(4)), "third_bias is float64"),
        (lambda: archive(about=about(format=2)), "format is 2"),
        (lambda: archive(first=np.zeros(20_000_000, np.int8)), "unpacks to over 16 MB"),
        (lambda: bytes(17 << 20), "over the limit of 16 MB"),
    ],
)
def test_a_bad_net_is_refused_by_name(content, message):
    Path("bad.npz").write_bytes(content())
    with pytest.raises(InputError, match=rf"bad\.npz: .*{message}"):
        takamatsu.strategy("neural(net='bad.npz')")


@given(
    st.sampled_from(["about.npy", "third.npy"]),
    st.integers(0, 140),
    st.binary(min_size=1, max_size=4),
)
def test_a_spoiled_net_gives_a_net_or_a_clear_error(member, place, junk):
    file = io.BytesIO()
    with zipfile.ZipFile(SHIPPED / "standard-3.npz") as good, zipfile.ZipFile(file, "w") as bad:
        for name in good.namelist():
            data = good.read(name)
            bad.writestr(name, data[:place] + junk + data[place + 2 :] if name == member else data)
    try:
        assert parse_net(file.getvalue(), "x").about.players == 3
    except InputError as error:
        assert str(error).startswith("x: ")


def test_a_net_of_format_1_opens_and_plays_as_it_did():
    """Never regenerate tests/format1."""
    net = (PROJECT / "tests/format1/net.npz").as_posix()
    rules = read_net(Path(net)).about.rules
    run = takamatsu.tournament([f"neural(net={net!r})"], players=3, games=9, seed=1, rules=rules)
    assert (run.games.score.sum(), run.games.moves.sum()) == (246, 3132)
