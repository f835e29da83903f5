"""What other libraries and the system do reaches the user as one line, or not at all."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from random import Random

import numpy as np
import pytest
from helpers import COMMAND, chunk_files, plugin, process, sim, start, wait_until, write
from rulesets import ring

import takamatsu
from takamatsu import Game, Move
from takamatsu.engine.jit.cache import cache_folder
from takamatsu.game.frames import frames
from takamatsu.rules import as_toml


def test_a_sample_of_a_foreseen_position_has_a_full_row():
    body = """
        after = kernel.after(position, kernel.moves(position, workspace)[0], workspace)
        later = kernel.sample(after, rng, workspace).position
        raise ValueError(kernel.cards(later, kernel.moves(later, workspace)[0]))
    """
    board, rules = (
        {"outer1": {"blue": 1}, "outer4": {"black": 1}},
        {"extends": "standard", "cards": {"row": 1}},
    )
    view = Game.from_position(board, rules=rules).view()
    with pytest.raises(ValueError, match=r"^1$"):
        takamatsu.strategy(plugin("bot.py", body, base="CompiledStrategy")).choose(view)


def test_a_seed_gives_copies_and_views_their_own_chance():
    game, random = Game(seed=3), takamatsu.strategy("random")
    game.play(game.moves[0])

    def play_out(game):
        while not game.is_over:
            game.play(random.choose(game.view()))
        return game

    assert len({play_out(game.copy()).key for _ in range(3)}) == 1
    copies = [play_out(game.copy(seed=seed)) for seed in (1, 2, 3, 1)]
    assert len({copy.key for copy in copies}) == 3 and game.copy(seed=1).key == game.key
    assert Game.from_record(copies[0].record()).key == copies[0].key
    assert len({play_out(game.view(seed=seed).sample()).key for seed in (1, 2, 3, 1)}) == 3


def test_fresh_seeds_differ_and_are_the_same_on_every_run_of_the_tests(request):
    script = "from takamatsu.seeds import fresh_seed; print(fresh_seed(), fresh_seed())"
    first, again = (subprocess.check_output([sys.executable, "-c", script]) for _ in range(2))
    assert first == again and len(set(first.split())) == 2
    seed = takamatsu.tournament(["random"], games=4).summary()["seed"]
    assert seed == Random(request.node.nodeid).randrange(10**9)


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


def test_saved_charts_ignore_the_users_style():
    sim("tournament", "greedy", "--games", 4, "--seed", 1, "--out", "plain")
    write("matplotlibrc", "text.usetex: True\naxes.facecolor: black")
    process(
        "tournament", "greedy", "--games", 4, "--seed", 1, "--out", "styled", MPLBACKEND="nonsense"
    )
    assert Path("styled/chart.png").read_bytes() == Path("plain/chart.png").read_bytes()


def test_numba_without_its_compiler_is_refused_by_name():
    said = process("tournament", "--jobs", 1, status=2, NUMBA_DISABLE_JIT="1").stderr
    assert said.startswith("Error: NUMBA_DISABLE_JIT is set") and said.count("\n") == 1


def test_the_frames_of_a_long_game_cost_work_in_step_with_its_moves(monkeypatch):
    rules = {
        "extends": "standard",
        "cards": {"open": [0], "hidden": []},
        "scoring": {"max_rounds": 500},
    }
    record, views = takamatsu.tournament(["random"], games=4, rules=rules).record(0), []
    view = Game.view
    monkeypatch.setattr(Game, "view", lambda game, *more: views.append(0) or view(game, *more))
    assert len(list(frames(record, every=4))) == 2001 and len(views) < 510


def crowded(exits):
    """Every way leads to one room, where there are tens of thousands of moves."""
    board = ring(16) | {"samurai": {"5": [5, 4]}, "cards": {"open": [0], "hidden": []}}
    board["exits"] = {room: ["r0"] for room in board["exits"]} | {"r0": exits}
    return board | {"scoring": {"max_rounds": 50}}


def test_crowded_games_are_saved_as_they_go():
    write("sink.toml", as_toml(crowded(["r0"])))
    plugin("gather.py", "return -moves.size", base="RatingStrategy")
    parent = start(
        "tournament", "gather.py", "--rules", "sink.toml", "--players", 5, "--jobs", 1, "--out", "r"
    )
    try:
        wait_until(lambda: chunk_files("r"), seconds=40)
    finally:
        parent.kill()
        parent.communicate()
    assert 0 < takamatsu.load("r").games.game.nunique() < 500


def test_too_many_moves_does_not_advise_resuming():
    plugin("gather.py", "return -moves.size", base="RatingStrategy")
    rules = crowded(["r0", "r1", "r2", "r3"])  # About one seed in ten stays within the limit.
    with pytest.raises(takamatsu.RunError, match="Use a ruleset with fewer") as raised:
        takamatsu.tournament(["gather.py"], players=5, games=5, rules=rules, seed=1, out="r")
    assert not hasattr(raised.value, "__notes__")


@pytest.mark.parametrize(
    ("redirection", "status"),
    [("> /dev/full", 1), (">&- <&-", 0), ("2>&-", 0), ("2> /dev/full", 0)],
)
def test_a_full_or_closed_stream_costs_a_line_at_most(redirection, status):
    command = " ".join([*COMMAND, "tournament greedy --games 4 --jobs 1 --out run", redirection])
    done = subprocess.run(command, shell=True, capture_output=True, text=True)
    assert done.returncode == status and takamatsu.load("run").summary()["complete"]
    assert len(done.stderr.splitlines()) <= 2 and "Traceback" not in done.stderr + done.stdout


@pytest.mark.parametrize("delay", [0, 0.1, 0.3, 0.6])
def test_ctrl_c_while_the_command_starts_is_one_line(delay):
    parent = start("tournament", "mcts", "--out", "run")
    wait_until(lambda: catches_sigterm(parent.pid))
    time.sleep(delay)
    os.killpg(parent.pid, signal.SIGINT)
    said = parent.communicate(timeout=20)[1]
    assert parent.returncode == 130 and "Interrupted." in said and "Traceback" not in said


def test_ctrl_c_inside_an_exec_of_text_still_ends_with_130():
    """Making a dataclass runs such an exec, so any import may be hit in one."""
    plugin("bot.py", top="exec('os.kill(os.getpid(), 2); time.sleep(9)')")
    assert process("check", "bot.py", "--debug", status=130).stderr == "Interrupted.\n"


def catches_sigterm(pid):
    """Before that, Python itself is starting, and none of the package has run."""
    caught = Path(f"/proc/{pid}/status").read_text().partition("SigCgt:")[2].split()[0]
    return int(caught, 16) >> signal.SIGTERM - 1 & 1
