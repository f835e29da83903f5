"""What runs in a worker: the jobs that `watchdog.py` sends, one at a time.

A worker runs no user's Python, so it can serve one run after another. That runs in its hosts.
"""

import cProfile
import importlib
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import cloudpickle
import numpy as np

from takamatsu.arena.runner import Runner, speeds
from takamatsu.arena.tasks import Caller, Chunk, Lost, Task
from takamatsu.engine.heartbeat import IDLE, ONE_GAME, PHASE, PULSE
from takamatsu.errors import InputError
from takamatsu.plugins import hosted, output
from takamatsu.plugins.data import DataFiles
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.failures import without_paths
from takamatsu.plugins.hosts import HostLost, Hosts, is_hosted
from takamatsu.plugins.kinds import load_player
from takamatsu.plugins.program import end_programs
from takamatsu.plugins.remote import joint_name, remote_players
from takamatsu.plugins.watch import watch
from takamatsu.processes import open_closed_streams
from takamatsu.strategies.player import Player

_FORKS = sys.platform == "linux"  # On macOS, the system's libraries do not survive a fork.
_TRIAL_SECONDS = 0.5  # for each number of players

_run, _hosts = "", Hosts([])


def begin(heartbeat: str) -> None:
    watch.connect(heartbeat)
    if _FORKS:  # Hosts inherit the memory, and a parent that is killed cannot remove the file.
        Path(heartbeat).unlink()
    open_closed_streams()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    logger = logging.getLogger("takamatsu")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = logging.raiseExceptions = False


def do(caller: Caller, job: str, *arguments: Any) -> Any:
    try:
        if caller.run != _run:
            _begin_run(caller)
        return JOBS[job](*arguments)
    finally:
        watch.heartbeat[PHASE] = IDLE


def _begin_run(caller: Caller) -> None:
    """End what is left of the last run, and go to the caller's folder."""
    global _run, _hosts
    end_programs()
    _hosts.close()
    output.printed.clear()
    speeds.clear()
    importlib.invalidate_caches()  # for the hosts, which inherit them
    DataFiles.on_this_node = caller.data_folder
    if caller.folder and Path(caller.folder).is_dir():
        os.chdir(caller.folder)
    path = list(dict.fromkeys([*sys.path, *caller.path]))
    _run, _hosts = caller.run, Hosts(path, caller.isolate, _FORKS)


def describe(entrant: Entrant, in_process: bool = False) -> Entrant | InputError:
    """Return the entrant as loaded, or why it does not load."""
    try:
        if is_hosted(entrant) and not in_process:
            return _hosts.of(entrant).load(entrant, hosted.describe)
        return hosted.describe(entrant)
    except InputError as error:
        return error


def try_files(entrant: Entrant) -> tuple[set[str], set[str]]:
    """Return the files beside a plugin that it reads, and those that it writes, in a trial."""
    host, found = _hosts.new(None), (set[str](), set[str]())
    with suppress(InputError, HostLost):
        found = host.load(entrant, hosted.files_to_load)
        watch.heartbeat[PHASE] = ONE_GAME
        for players in (4, 2, 3, 5):
            found = host.call(hosted.files_to_play, players, _TRIAL_SECONDS)
    watch.heartbeat[PHASE] = IDLE
    host.kill()
    return found


def play(task: Task, one_by_one: bool, in_process: bool = False) -> Chunk:
    """Play a task's games: in a host if all its users' bots share one, and otherwise here."""
    users = [entrant for entrant in task.match.entrants if entrant.origin != "built-in"]
    if not (users and all(map(is_hosted, users)) and len(set(map(_hosts.key, users))) == 1):
        remote = remote_players(users, _hosts, task.match.shared_random, in_process)
        return _play_here(task, one_by_one, remote)
    if in_process:
        return _play_here(task, one_by_one, {})
    host = _hosts.of(users[0])
    host.output.name = joint_name(users)
    try:
        return host.call(_play_in_host, cloudpickle.dumps(task), one_by_one)
    except HostLost as lost:
        printed = without_paths(host.output.last_lines(), users[0])
        raise Lost(lost.cause, lost.heartbeat, lost.summary, printed) from None


def _play_in_host(task: bytes, one_by_one: bool) -> Chunk:
    return _play_here(pickle.loads(task), one_by_one, {}, hosted.last_lines)


def _play_here(
    task: Task, one_by_one: bool, remote: dict[str, Player], printed: Callable[[], str] = str
) -> Chunk:
    def load(entrant: Entrant) -> Player:
        if entrant.origin == "built-in":
            return load_player(entrant)
        return remote.get(entrant.label) or hosted.load(entrant)

    with closing(Runner(task, load, np.asarray(watch.heartbeat), printed)) as runner:
        if not task.profiled:
            return runner.play(one_by_one)
        profile = cProfile.Profile()
        chunk = profile.runcall(runner.play, one_by_one)
        profile.create_stats()
        return replace(chunk, profile=profile.stats)


def collect(work: Callable[[], Iterable[Any]]) -> list[Any]:
    results = []
    for result in work():
        results.append(result)
        watch.heartbeat[PULSE] += 1
    return results


JOBS: dict[str, Callable[..., Any]] = {
    "describe": describe,
    "try_files": try_files,
    "play": play,
    "collect": collect,
}
