"""A real Dask cluster, on loopback."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
from itertools import permutations
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import COMMAND, chunk_files, plugin, sim, sim_json, wait_until, write

import takamatsu
from takamatsu.net.files import SHIPPED
from takamatsu.processes import Child
from takamatsu.version import VERSION


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.mark.soak
def test_plugins_travel_and_a_lost_worker_changes_nothing(client):
    write("mine/helper.py", "PLACE = -1")
    field = [plugin("mine/bot.py", "return view.moves[helper.PLACE]", "import helper"), "greedy"]
    options = {"players": 2, "games": 12_000, "seed": 1}  # more than two first chunks hold
    local = takamatsu.tournament(field, **options)
    victim, saved_by_then = next(iter(client.run(os.getpid).values())), []

    def lose_a_worker_and_the_files():
        wait_until(lambda: chunk_files("run"))
        os.kill(victim, signal.SIGKILL)
        Path("mine/helper.py").unlink()
        saved_by_then.append(len(chunk_files("run")))

    threading.Thread(target=lose_a_worker_and_the_files).start()
    remote = takamatsu.tournament(field, **options, out="run", scheduler=client.scheduler.address)
    assert saved_by_then[0] < len(chunk_files("run"))
    pd.testing.assert_frame_equal(remote.games, local.games)


@pytest.mark.soak
def test_a_plugin_that_kills_its_process_forfeits_there_too(client):
    plugin("bad.py", "os._exit(1)")
    options = [
        "--games",
        2,
        "--players",
        2,
        "--on-error",
        "forfeit",
        "--scheduler",
        client.scheduler.address,
    ]
    summary = sim_json("tournament", "bad.py", "greedy", *options)
    assert summary["forfeits_by_strategy"] == [{"name": "bad", "cause": "crash", "seats": 2}]


@pytest.mark.parametrize(
    "words",
    [
        ["compare", "greedy", "random"],
        ["balance", "greedy", "--players", 3, "--games", 300],
        ["experiment", "sweep.toml", "--games", 200],
    ],
    ids=lambda words: words[0],
)
def test_studies_give_the_same_answer_there(client, words):
    write("sweep.toml", 'kind = "sweep"\nvary.players = [2, 3]')
    here, there = (["--out", name] * (words[0] == "experiment") for name in ("here", "there"))
    scheduler = ["--scheduler", client.scheduler.address]
    assert sim_json(*words, "--seed", 1, *there, *scheduler) == sim_json(*words, "--seed", 1, *here)


def test_a_worker_with_another_version_is_refused(client):
    def pretend(version):
        __import__("takamatsu.version")
        sys.modules["takamatsu.version"].VERSION = version

    client.run(pretend, "0.0.1")
    try:
        message = sim("tournament", "--scheduler", client.scheduler.address, status=1).stderr
    finally:
        client.run(pretend, VERSION)
    assert "has takamatsu 0.0.1" in message and not Path("runs").exists()


def test_without_the_extra_the_error_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert (
        'pip install ".[cluster]"'
        in sim("tournament", "--scheduler", "tcp://127.0.0.1:1", status=2).stderr
    )


def test_a_worker_with_another_python_is_named_in_one_line(client):
    def pretend(version_info):
        sys.modules["distributed.versions"].sys = type(
            "sys", (), {**vars(sys), "version_info": version_info}
        )

    client.run(pretend, (3, 9, 1, "final", 0))
    try:
        message = sim("tournament", "--scheduler", client.scheduler.address, status=1).stderr
    finally:
        client.run(pretend, tuple(sys.version_info))
    assert "has Python 3.9 and Dask" in message and message.count("\n") == 1


@pytest.mark.soak
def test_data_files_and_programs_travel_there_once(client):
    write("mine/sign.txt", "1")
    top = (
        "import pathlib\nSIGN = pathlib.Path(__file__).with_name('sign.txt')\n"
        "print(SIGN.parent, file=open(LOG, 'a'))"
    )
    body = "return max(view.moves, key=lambda move: int(SIGN.read_text()) * move.gain)\n"
    path = plugin("mine/bot.py", body, f"LOG = {str(Path('log').absolute())!r}\n{top}")
    sim("new", "other.py", "--kind", "program")
    field, options = (
        [path, f"program(command={[sys.executable, 'strategies/other.py']})"],
        {"games": 8, "seed": 1},
    )
    local = takamatsu.tournament(field, **options)
    Path("log").unlink()
    remote = takamatsu.tournament(field, **options, scheduler=client.scheduler.address)
    pd.testing.assert_frame_equal(remote.games, local.games)
    folders = Path("log").read_text().split()
    copies = set(folders) - {str(Path("mine").absolute())}
    assert len(folders) == len(copies) + 1 and 1 <= len(copies) <= 2
    assert not any(Path(copy).exists() for copy in copies)


@pytest.mark.soak
def test_a_file_that_only_a_late_game_reads_is_fetched_for_the_cluster(client, caplog):
    body = """
        name = "".join(view.colours) + ".txt"
        sign = int(open(os.path.join(os.path.dirname(__file__), name)).read())
        return max(view.moves, key=lambda move: sign * move.gain)
    """
    field = [plugin("mine/bot.py", body), "greedy"]
    for number, order in enumerate(permutations(["blue", "black", "red"])):
        write(f"mine/{''.join(order)}.txt", str((-1) ** number))
    options = {"players": 3, "games": 36, "seed": 1, "set": {"in_play": ["blue", "black", "red"]}}
    local = takamatsu.tournament(field, **options)
    remote = takamatsu.tournament(field, **options, scheduler=client.scheduler.address)
    pd.testing.assert_frame_equal(remote.games, local.games)
    assert "which its copy lacked" in caplog.text


@pytest.mark.soak
def test_a_plugin_is_told_that_what_it_writes_there_is_not_kept(client, caplog):
    top = "LOG = open(os.path.join(os.path.dirname(__file__), 'log.txt'), 'a')"
    field = [plugin("mine/bot.py", top=top)]
    takamatsu.tournament(field, games=8, seed=1, scheduler=client.scheduler.address)
    assert caplog.text.count("What bot writes to log.txt on the cluster is not kept") == 1


@pytest.mark.soak
def test_nets_travel_there(client):
    shutil.copy(SHIPPED / "standard-2.npz", "mine.npz")
    field, options = (
        ["neural(net='mine.npz')", "expert(simulations=5)"],
        {"players": 2, "games": 4, "seed": 1},
    )
    remote = takamatsu.tournament(field, **options, scheduler=client.scheduler.address)
    pd.testing.assert_frame_equal(remote.games, takamatsu.tournament(field, **options).games)


@pytest.mark.soak
def test_a_wait_for_workers_is_said_late_ones_are_used_and_a_lost_scheduler_is_one_line():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, children = f"tcp://127.0.0.1:{port}", []

    def dask(*words):
        children.append(
            Child(
                [
                    sys.executable,
                    "-m",
                    "dask",
                    *words,
                    "--host",
                    "127.0.0.1",
                    "--no-dashboard",
                    "--dashboard-address",
                    "127.0.0.1:0",
                ],
                stderr=subprocess.DEVNULL,
            )
        )
        return children[-1]

    def worker(threads):
        return dask("worker", address, "--nthreads", str(threads), "--no-nanny")

    def processes():
        """How many have played: the first games are played here, and then one for each thread."""
        return len(list(Path().glob("*.pid")))

    note = f"view.history or open(os.path.join({str(Path.cwd())!r}, f'{{os.getpid()}}.pid'), 'w')"
    bot = plugin("mine/bot.py", f"{note}\ntime.sleep(0.001)\nreturn view.moves[0]")
    words = ["tournament", bot, "--games", "10000", "--out", "run", "--scheduler", address]
    try:
        scheduler, first = dask("scheduler", "--port", str(port)), worker(1)
        with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as run:
            wait_until(lambda: processes() == 2 and len(chunk_files("run")) > 1)
            first.kill()
            said = [run.stderr.readline() for _ in range(2)]
            while "no workers" not in said[-1]:
                said.append(run.stderr.readline())
                assert said[-1], said
            worker(2)
            wait_until(lambda: processes() == 4)
            scheduler.kill()
            last = run.stderr.read().splitlines()
    finally:
        for child in children:
            child.kill()
    last = [line for line in last if not line.startswith("This will take")]
    assert run.returncode == 1 and len(last) == 2, last
    assert f"The scheduler at {address} is lost" in last[0] and "resume run" in last[1]
