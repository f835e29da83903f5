"""A progress bar on a terminal, and a logged forecast when the wait will be long."""

import logging
import sys
import time
from typing import Any, Self

from takamatsu.pages.words import duration

log = logging.getLogger("takamatsu")

_LONG_SECONDS = 30


class Progress:
    def __init__(
        self, total: int, unit: str = "games", forecast: bool = True, step: str = "This"
    ) -> None:
        """`step` is the subject of the forecast: "This will take about 3 minutes more"."""
        self.total, self.unit, self.forecast, self.step = total, unit, forecast, step
        self.done, self.began, self.elapsed = 0, 0.0, 0.0
        self._bar: Any = None

    def __enter__(self) -> Self:
        if sys.stderr and sys.stderr.isatty():
            from rich import progress
            from rich.console import Console

            self._bar = progress.Progress(
                progress.BarColumn(20),
                "{task.completed:,} of {task.total:,} {task.description}",
                "{task.fields[rate]}",
                progress.TimeRemainingColumn(),
                "left",
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=False,
                refresh_per_second=4,
            )
            self._task = self._bar.add_task(self.unit, total=self.total, rate="")
            self._bar.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._bar:
            self._bar.stop()

    def skip(self, count: int) -> None:
        """Take work that was done earlier off the total, so that the rate is true."""
        self.total -= count
        if self._bar:
            self._bar.update(self._task, total=self.total)

    def advance(self, count: int, seconds: float = 0.0) -> None:
        """Count more work as done. The first call's `seconds` starts the clock, after compiling."""
        self.began = self.began or time.monotonic() - seconds
        self.done += count
        self.elapsed = elapsed = max(time.monotonic() - self.began, 1e-3)
        rate = self.done / elapsed
        if self._bar:
            self._bar.update(self._task, advance=count, rate=f"{rate:,.{0 if rate > 9 else 1}f}/s")
        left = (self.total - self.done) / rate
        if self.forecast and elapsed > 5 and left > _LONG_SECONDS:
            self.forecast = False
            log.info("%s will take about %s more.", self.step, duration(left))
