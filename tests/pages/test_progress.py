"""A wait is never silent for long."""

from itertools import pairwise

from helpers import wait_until

from takamatsu.pages import progress as module
from takamatsu.pages.progress import Progress, announced_if_slow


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
