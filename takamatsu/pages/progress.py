"""Progress shows as a bar on a terminal, and otherwise as log messages with the time left."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Timer
from typing import Any, Self

from takamatsu.pages.words import duration

log = logging.getLogger("takamatsu")

_NOTICEABLE_SECONDS = 0.4
_LONG_SECONDS = 30
_watched: ContextVar[list["Progress"]] = ContextVar("watched")


class Progress:
    """A context manager that counts finished work and shows how much time is left."""

    def __init__(
        self, total: int, unit: str = "games", forecast: bool = True, step: str = "This"
    ) -> None:
        """Prepare to count up to `total`.

        `step` is the subject of the logged forecast, as in "This will take about 3 minutes more".
        Without `forecast`, no time is shown: that is for work that may stop early or go on.
        """
        self.total = total
        self.unit = unit
        self.forecast = forecast
        self.step = step
        self.done = 0
        self.began = 0.0
        self.elapsed = 0.0
        self._bar: Any = None
        self._last_logged = 0.0  # in elapsed seconds

    def __enter__(self) -> Self:
        _watched.get([]).append(self)
        if sys.stderr and sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.BarColumn(20),
                "{task.completed:,} of {task.total:,} {task.description}",
                "{task.fields[rate]}",
                "{task.fields[left]}",
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=4,
            )
            self._task = self._bar.add_task(self.unit, total=self.total, rate="", left="")
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def skip(self, count: int) -> None:
        """Reduce the total by `count` units that were finished earlier, as before a resume.

        Counting them as done now would inflate the speed that is shown.
        """
        self.total -= count
        if self._bar:
            self._bar.update(self._task, total=self.total)

    def advance(self, count: int, seconds: float = 0.0, share: float | None = None) -> None:
        """Count `count` more units as done, and update the speed and the time left.

        The clock starts `seconds` before the first call, so that compiling does not lower the rate.
        Where the units differ in cost, `share` says how much of all the time is now spent, or is 0
        while that is not known.
        """
        self.began = self.began or time.monotonic() - seconds
        self.done += count
        self.elapsed = max(time.monotonic() - self.began, 1e-3)
        if self._bar:
            rate = self.done / self.elapsed
            self._bar.update(self._task, advance=count, rate=f"{rate:,.{0 if rate > 9 else 1}f}/s")
        if share is None:
            share = self.done / max(self.total, 1)
        if self.forecast and share:
            self._show_forecast(share)

    def _show_forecast(self, share: float) -> None:
        """Show the estimated time left, given the `share` of the work that is done.

        It goes on the bar. It is also logged: once if the wait is long, and now and then if there
        is no bar.
        """
        left = self.elapsed * (1 - share) / share
        if self._bar:
            self._bar.update(self._task, left=f"{duration(left)} left")
        silence = self.elapsed - self._last_logged
        if not self._last_logged and self.elapsed > 5 and left > _LONG_SECONDS:
            log.info("%s will take about %s more.", self.step, duration(left))
            self._last_logged = self.elapsed
        elif not self._bar and left > 1 and silence > max(_LONG_SECONDS, self.elapsed / 10):
            percent = int(100 * share)
            log.info("%s is %s%% done, with about %s left.", self.step, percent, duration(left))
            self._last_logged = self.elapsed


@contextmanager
def watching(found: list[Progress]) -> Iterator[None]:
    """Append to `found` each `Progress` that this thread starts, for another thread to show."""
    token = _watched.set(found)
    try:
        yield
    finally:
        _watched.reset(token)


@contextmanager
def announced_if_slow(message: str) -> Iterator[None]:
    """Log the message if the `with` block is still running after a fraction of a second."""
    timer = Timer(_NOTICEABLE_SECONDS, log.info, ("%s", message))
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
