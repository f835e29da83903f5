"""The clock for thinking time, which stands still while numba compiles or loads a kernel."""

import time

from takamatsu.engine.jit.compiler import watch_compiler


class Stopwatch:
    """Many kernels are compiled when a move first needs them, which is no strategy's thinking.

    numba's `TimingListener` adds up the same time, but behind two properties, and this clock
    is read twice for each move of a plain Strategy.
    """

    def __init__(self) -> None:
        self._depth, self._stopped_at, self._lost = 0, 0.0, 0.0
        watch_compiler(self._stop, self._resume)

    def now(self) -> float:
        return time.perf_counter() - self._lost

    def _stop(self) -> None:
        if self._depth == 0:
            self._stopped_at = time.perf_counter()
        self._depth += 1

    def _resume(self) -> None:
        self._depth -= 1
        if self._depth == 0:
            self._lost += time.perf_counter() - self._stopped_at


clock = Stopwatch().now
