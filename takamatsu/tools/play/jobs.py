"""Slow work in a thread of its own, so that no request has to wait for it."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Thread
from typing import Any

from takamatsu.pages.progress import Progress, watching


class Job:
    """A call that has been started. Unlike an executor's, it never holds up the end of Python.

    Attributes:
        has_raised: Whether it has failed, and `result` has passed that on.
    """

    def __init__(self, work: Callable[[], Any]) -> None:
        self.has_raised = False
        self._future: Future[Any] = Future()
        self._steps: list[Progress] = []
        Thread(target=self._run, args=(work,), daemon=True).start()

    def _run(self, work: Callable[[], Any]) -> None:
        try:
            with watching(self._steps):
                result = work()
        except BaseException as error:
            self._future.set_exception(error)
        else:
            self._future.set_result(result)

    def is_done_within(self, seconds: float) -> bool:
        return bool(wait([self._future], seconds).done)

    def result(self) -> Any:
        """Return what the call returned, or raise what it raised."""
        self.has_raised = self._future.exception() is not None
        return self._future.result()

    @property
    def progress(self) -> float | None:
        """The share of its current step that is done, if that step counts its work."""
        step = self._steps[-1] if self._steps else None
        return step.done / step.total if step and step.done < step.total else None
