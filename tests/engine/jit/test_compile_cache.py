"""What is compiled once is kept, and is never used where it no longer holds."""

import os
import shutil
from pathlib import Path

import numba
import numpy as np
import pytest
from helpers import plugin, posix_only, process, sim, with_read_only, write

import takamatsu
from takamatsu.engine.jit.compiler import cache_folder
from takamatsu.engine.jit.picks import fingerprint


@pytest.mark.soak
def test_only_the_first_start_compiles_a_built_in_or_a_plugin(tmp_path):
    plugin("bot.py", "return kernel.moves(position, workspace)[0]", base="CompiledStrategy")
    words, cache = ("tournament", "random", "bot.py", "--games", 4), str(tmp_path / "cache")
    assert process(*words, NUMBA_CACHE_DIR=cache).stderr.count("Compiling the engine") == 1
    second = process(*words, NUMBA_CACHE_DIR=cache, NUMBA_DEBUG_CACHE="1").stderr
    assert "Bot.pick" in second and "data loaded" in second
    assert "data saved" not in second and "Compiling" not in second


@posix_only
def test_a_read_only_cache_is_used():
    words = "tournament", "greedy", "random", "--games", 4
    sim(*words)
    copy = Path("cache/takamatsu", cache_folder().name).absolute()
    shutil.copytree(cache_folder(), copy, ignore=shutil.ignore_patterns("plugins", "*.tmp*"))
    said = with_read_only(copy, *words, NUMBA_CACHE_DIR=str(copy.parents[1]), NUMBA_DEBUG_CACHE="1")
    assert f"data loaded from '{copy}" in said and "data saved" not in said


def test_a_copy_of_a_plugin_is_not_compiled_again():
    for folder in ("first", "second"):
        body = "return kernel.moves(position, workspace)[-1]"
        plugin(f"{folder}/bot.py", body, base="CompiledStrategy")
    sim("tournament", "first/bot.py", "--games", 4)
    said = process("tournament", "second/bot.py", "--games", 4, NUMBA_DEBUG_CACHE="1").stderr
    assert "Bot.pick" in said and "data saved" not in said


def test_a_cached_plugin_follows_a_file_that_it_reads_as_it_is_imported():
    top = f"""
        import numba
        PLACE = int(open({str(Path("place.txt").absolute())!r}).read())
        @numba.njit
        def place(): return PLACE
    """
    plugin("bot.py", "return kernel.moves(position, workspace)[place()]", top, "CompiledStrategy")
    game = takamatsu.Game()
    for place in (0, 1, 0, 1):
        write("place.txt", str(place))
        assert takamatsu.strategy("bot.py").choose(game.view()) == game.moves[place]


@pytest.mark.soak
def test_a_cached_plugin_still_gets_the_net():
    body = """
        move = kernel.moves(position, workspace)[0]
        return move if kernel.chances(position, move)[0] >= 0 else -1
    """
    plugin("bot.py", body, base="CompiledStrategy")
    for _ in range(2):
        assert "4 games" in process("tournament", "bot.py", "--games", 4, "--jobs", 1).stdout


def reading(value):
    return lambda: value


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, 2),
        (1, 1.0),
        (0.1, 0.1 + 2e-17),
        ((1, (2,)), ((1,), 2)),
        (np.zeros(2000), np.eye(1, 2000, 1000)[0]),
        (np.zeros(4), np.zeros((2, 2))),
        (np.sin, np.cos),
        (numba.njit(reading(1)), numba.njit(reading(2))),
        (numba.njit(reading(1)), numba.njit(reading(1), fastmath=True)),
    ],
)
def test_whatever_numba_would_freeze_changes_the_key(one, other):
    assert fingerprint(reading(one)) == fingerprint(reading(one)) != fingerprint(reading(other))


@pytest.mark.parametrize("value", [np.zeros(200_000), os.getpid, reading(1), object()])
def test_what_cannot_be_keyed_is_not_cached(value):
    assert fingerprint(reading(value)) is None


def test_compiling_during_a_move_is_no_thinking_time():
    top = """
        from numba.core.compiler_lock import global_compiler_lock as compiling
        hours, true_time = [], time.perf_counter
        time.perf_counter = lambda: true_time() + 3600 * sum(hours)
    """
    body = """
        with compiling:
            with compiling:
                hours.append(10)
            hours.append(10)
        hours.append(1)
        return view.moves[0]
    """
    plugin("bot.py", body, top)
    process("tournament", "bot.py", "greedy", "--players", 2, "--games", 2, "--out", "run")
    hours = takamatsu.load("run").thinking.seconds_per_move / 3600
    assert hours.round().tolist() == [1, 0]


@pytest.mark.soak
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc"])
def test_a_cut_file_in_the_compile_cache_is_compiled_again(tmp_path, pattern):
    sim("tournament", "random", "--games", 4)
    copy = shutil.copytree(cache_folder(), tmp_path / "cache/takamatsu" / cache_folder().name)
    for number, file in enumerate(copy.glob(f"*/random.{pattern}")):
        file.write_bytes(file.read_bytes()[: 30 * number])
    environment = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "NUMBA_DEBUG_CACHE": "1"}
    assert "data saved" in process("tournament", "random", "--games", 4, **environment).stderr
    assert "data saved" not in process("tournament", "random", "--games", 4, **environment).stderr


def test_numba_without_its_compiler_is_refused_by_name():
    said = process("tournament", "--jobs", 1, status=2, NUMBA_DISABLE_JIT="1").stderr
    assert said.startswith("Error: NUMBA_DISABLE_JIT is set") and said.count("\n") == 1
