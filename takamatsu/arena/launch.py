"""Starting a process that runs `worker.py`, and exchanging a job for its answer.

This module imports little, so that a command can start a worker before it loads the rest.
"""

import mmap
import os
import pickle
import sys
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import cloudpickle

from takamatsu.engine.heartbeat import HEARTBEAT_FIELDS, PULSE
from takamatsu.errors import RunError
from takamatsu.processes import Child, open_closed_streams

if TYPE_CHECKING:
    from takamatsu.arena.tasks import Caller

_ONE_THREAD = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

# The worker imports this very package, and nothing from the working folder until it is sent a job.
_PROGRAM = """
import gc, sys
gc.disable()
sys.path[:] = sys.argv[2:]
from takamatsu.arena.worker import main
main(sys.argv[1])
"""

Answer = tuple[Any, Exception | None]
"""A job's result, and its error."""


class WorkerProcess(Child):
    def __init__(self, path: list[str], **options: Any) -> None:
        """`path` is the import path. Keywords are those of `Popen`."""
        environment = {**dict.fromkeys(_ONE_THREAD, "1"), **os.environ, "PYTHONHASHSEED": "0"}
        home, here = Path(__file__).parents[2], Path.cwd()
        path = [entry for entry in path if here == home or Path(entry).resolve() != here]
        open_closed_streams()
        try:
            with tempfile.NamedTemporaryFile(prefix="takamatsu-", delete=False) as file:
                file.truncate(8 * HEARTBEAT_FIELDS)
                self.heartbeat = memoryview(mmap.mmap(file.fileno(), 0)).cast("q")
            self._heartbeat_path = Path(file.name)
            program = [sys.executable, "-P", "-c", _PROGRAM, file.name, *path, str(home)]
            super().__init__(program, env=environment, **options)
        except OSError as error:
            raise RunError(f"A worker could not start ({error}). Try fewer --jobs.") from None

    @property
    def is_starting(self) -> bool:
        return not self.heartbeat[PULSE] and self.process.poll() is None

    def exchange(self, caller: "Caller", job: tuple[Any, ...]) -> Answer | None:
        """Have it do a job: the name of one in `worker.py`, and arguments. None if it is gone."""
        message = pickle.dumps((caller, cloudpickle.dumps(job)))
        with suppress(OSError, EOFError, ValueError, pickle.UnpicklingError):
            self.input.write(message)
            self.input.flush()
            return pickle.load(self.output)
        return None

    def kill(self) -> None:
        super().kill()
        with suppress(OSError):
            self._heartbeat_path.unlink()
