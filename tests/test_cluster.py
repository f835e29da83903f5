"""A real Dask cluster, on loopback."""

import os
import signal
import sys
import threading
from pathlib import Path

import pandas as pd
import pytest
from distributed import Client, LocalCluster
from helpers import chunk_files, plugin, sim, sim_json, wait_until, write

import takamatsu
from takamatsu.version import VERSION


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def test_plugins_travel_and_a_lost_worker_changes_nothing(client):
    write("mine/helper.py", "PLACE = -1")
    field = [plugin("mine/bot.py", "return view.moves[helper.PLACE]", "import helper"), "greedy"]
    options = {"players": 2, "games": 6000, "seed": 1}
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
