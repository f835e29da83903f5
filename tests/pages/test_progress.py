"""A wait is never silent for long."""

from itertools import pairwise
from types import SimpleNamespace

import pytest
from helpers import wait_until

from takamatsu.arena.match import Match
from takamatsu.arena.saved_games import play_missing
from takamatsu.arena.schedule import Schedule
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.pages import progress as module
from takamatsu.pages.progress import Progress, announced_if_slow
from takamatsu.plugins.entrants import built_in
from takamatsu.rules import standard


def test_work_that_slows_down_goes_on_saying_how_it_stands(caplog, monkeypatch):
    now = 1000.0
    monkeypatch.setattr(module.time, "monotonic", lambda: now)
    times = []
    with caplog.at_level("INFO", "takamatsu"), Progress(100, step="Fitting it") as progress:
        progress.advance(20, seconds=30)
        for _ in range(79):
            now += 5
            progress.advance(1)
            times += [now] * (len(caplog.messages) - len(times))
    assert caplog.messages[0] == "Fitting it will take about 2 minutes more."
    assert caplog.messages[1] == "Fitting it is 27% done, with about 3 minutes left."
    assert max(b - a for a, b in pairwise([*times, now])) <= 45


def test_only_a_slow_step_is_announced(caplog):
    with caplog.at_level("INFO", "takamatsu"):
        with announced_if_slow("quick"):
            pass
        with announced_if_slow("slow"):
            wait_until(lambda: caplog.messages)
    assert caplog.messages == ["slow"]


def test_a_forecast_weighs_quick_and_slow_games_by_their_time(caplog, monkeypatch):
    """The quick games come first and are 99 in 100, but take a tenth of the time."""
    now = 1000.0
    monkeypatch.setattr(module.time, "monotonic", lambda: now)
    seconds_per_game = {"greedy": 0.01, "neural": 9.0}

    def play(tasks):
        nonlocal now
        for task in tasks:
            seconds = len(task.games) * seconds_per_game[task.match.entrants[0].target]
            now += seconds
            yield task, Chunk(task.games, seconds=seconds)

    work = [
        (Task(Match(standard(), Schedule(2, 1, 0), (built_in(name),)), games, len), Unsaved())
        for name, games in (("greedy", range(10_000)), ("neural", range(100)))
    ]
    with caplog.at_level("INFO", "takamatsu"), Progress(10_100) as progress:
        play_missing(SimpleNamespace(play=play), work, progress)
    assert now == pytest.approx(2000)
    assert caplog.messages[0] == "This will take about 16 minutes more."  # after 40 seconds


class Unsaved:
    def saved(self):
        return []

    def add(self, games, result):
        pass
