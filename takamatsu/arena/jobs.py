"""The jobs that a worker can be sent, each a class that names the type of its answer.

This module does not import `worker.py`, which would load numba into the parent.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from takamatsu.arena.match import Failures
from takamatsu.arena.tasks import Chunk, Task
from takamatsu.errors import InputError
from takamatsu.plugins.entrants import Entrant

if TYPE_CHECKING:
    from takamatsu.arena.worker import Worker

T = TypeVar("T")


class Job(ABC, Generic[T]):
    @abstractmethod
    def __call__(self, worker: "Worker") -> T: ...


@dataclass(frozen=True)
class Describe(Job[Entrant | InputError]):
    entrant: Entrant

    def __call__(self, worker: "Worker") -> Entrant | InputError:
        return worker.describe(self.entrant)


@dataclass(frozen=True)
class Play(Job[tuple[Chunk, Failures]]):
    task: Task

    def __call__(self, worker: "Worker") -> tuple[Chunk, Failures]:
        return worker.play(self.task)


@dataclass(frozen=True)
class Collect(Job[list[Any]]):
    work: Callable[[], Iterable[Any]]

    def __call__(self, worker: "Worker") -> list[Any]:
        return worker.collect(self.work)


class EndRun(Job[None]):
    def __call__(self, worker: "Worker") -> None:
        worker.end_run()
