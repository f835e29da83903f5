"""Long work saves its progress in a folder, so that it can resume after a stop.

Work is a function of its options and its seed. So after an interruption it starts again from the
top, and plays only the games that its folder lacks.
"""

import logging
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import ConfigDict

from takamatsu.arena.match import StrategyError
from takamatsu.errors import InputError, RunError, TooManyMoves
from takamatsu.files import check_writable, drafted_name, read_json, write_whole
from takamatsu.schema import Format, Model, Seed, validate
from takamatsu.store.journal import Journal
from takamatsu.version import VERSION
from takamatsu.work.options import T

log = logging.getLogger("takamatsu")

_LOCK = ".lock"
_JOURNAL = "journal.txt"
STUDY_NETS = "nets"


@dataclass(frozen=True)
class WorkFolder:
    """The folder in which a long job, such as a run or a report, saves its progress.

    Attributes:
        marker: The name of the file in it that says which job it holds.
        unmarked: A regular expression for the job's own paths, which may exist before the marker.
        result: The job's output file, if the folder is to be deleted once that is written.
    """

    path: Path
    marker: str
    unmarked: str = ""
    result: Path | None = None

    def is_begun(self) -> bool:
        """Return whether work was begun in this folder, that is, whether its `marker` file exists.

        Raise an InputError if there is no marker, but the folder holds unrelated files.
        """
        check_writable(self.path / self.marker)
        if (self.path / self.marker).exists():
            return True
        for file in self.path.rglob("*"):
            name = file.relative_to(self.path).as_posix()
            is_own = name == _LOCK or drafted_name(file) or re.fullmatch(self.unmarked, name)
            if not (is_own or file.is_dir()):
                raise InputError(
                    f"{self.path}: is not empty: it holds {name}, and no {self.marker}. Name a "
                    f"new folder, or restore its {self.marker} if it had one."
                )
        return False

    def check_same(self, stored: Mapping[str, Any], asked: Mapping[str, Any]) -> None:
        """Raise an InputError if the settings `asked` for now differ from the `stored` ones.

        Only the keys that both have are compared. A value is a numeric option, or else a hash.
        """
        elsewhere = (
            "delete that folder, or name another --out" if self.result else "name a new folder"
        )
        for key, now in asked.items():
            if (was := stored.get(key, now)) == now:
                continue
            if isinstance(was, int | None):
                fix = f"Leave --{key} out" if was is None else f"Give --{key} {was}"
                problem = f"was begun with another value of --{key}. {fix} to go on"
            else:
                what = "rules" if key == "rules" else "options, rules or strategies"
                problem = f"was begun with other {what}. Give those again to go on"
            raise InputError(f"{self.path}: {problem}, or {elsewhere}.")

    def go_on(self, options: T, stored: Mapping[str, Any], asked: Mapping[str, Any]) -> T:
        """Return `options` with the seed of the saved work, in order to resume it.

        Raise an InputError if the settings `asked` for now, or a seed that the user gave, differ
        from those `stored`.
        """
        self.check_same(
            stored, {**asked, "seed": options.seed} if options.asked("seed") is not None else asked
        )
        log.info("Going on from %s.", self.path)
        return options.model_copy(update={"seed": stored["seed"]})

    @contextmanager
    def held(self) -> Iterator[None]:
        """Lock the folder for this process. The system releases the lock if the process dies."""
        self.is_begun()
        lock = FileLock(self.path / _LOCK, timeout=0)
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout:
            raise RunError(
                f"{self.path}: another process is playing it. Wait, or stop that one."
            ) from None
        except OSError as error:
            raise InputError(
                f"{self.path}: cannot be written ({error.strerror}). Use another."
            ) from None
        try:
            self._remove_drafts()
            yield
        finally:
            lock.release()

    def finish(self) -> None:
        """Delete a folder that was only needed for its `result`, once that is written."""
        if self.result and self.result.exists():
            shutil.rmtree(self.path, ignore_errors=True)

    def _remove_drafts(self) -> None:
        """Delete the temporary files that a killed process left here or beside `result`."""
        drafts = [file for file in self.path.rglob(".*.tmp") if drafted_name(file)]
        if self.result:
            beside = self.result.parent.glob(".*.tmp")
            drafts += [file for file in beside if drafted_name(file) == self.result.name]
        for draft in drafts:
            draft.unlink(missing_ok=True)


@contextmanager
def resumable(onward: Callable[..., str]) -> Iterator[None]:
    """If the block is interrupted or fails, add a note to the exception on how to resume.

    `onward(**options)` returns the command line that resumes the work. Only Ctrl-C, an InputError
    or a RunError gets the note, and `TooManyMoves` does not.
    """
    try:
        yield
    except TooManyMoves:
        raise
    except StrategyError as error:
        error.add_note(
            "Once the strategy is fixed, start afresh. What was played is saved. To go on with "
            f"forfeits: {onward(on_error='forfeit')}"
        )
        raise
    except (KeyboardInterrupt, RunError, InputError) as error:
        error.add_note(f"What was played is saved. To go on: {onward()}")
        raise


class _StudyMarker(Model):
    """The JSON file that identifies a report's or an experiment's folder. It may have more keys."""

    model_config = ConfigDict(extra="allow")
    format: Format = 1
    seed: Seed
    begun_by: str = ""  # the version of takamatsu; 0.1 did not say


def study_folder(path: Path, marker: str, result: Path | None = None) -> WorkFolder:
    """Return the `WorkFolder` at `path`, where a report or an experiment saves its progress.

    `marker` is the name of the JSON file in it that holds the seed and settings. If `result` is
    given, the folder is temporary, and is deleted once that output file is written.
    """
    return WorkFolder(path, marker, rf"{re.escape(_JOURNAL)}|{STUDY_NETS}/\d-\w+\.npz", result)


def is_from_first_release(study: WorkFolder) -> bool:
    return not read_json(study.path / study.marker).get("begun_by")


def write_marker(study: WorkFolder, seed: int, work: Mapping[str, Any]) -> None:
    marker = _StudyMarker(seed=seed, begun_by=VERSION, **work)
    write_whole(study.path / study.marker, marker.model_dump_json() + "\n")


@contextmanager
def journalled(
    folder: WorkFolder, options: T, work: Mapping[str, Any], onward: Callable[..., str]
) -> Iterator[tuple[T, Journal]]:
    """Lock `folder`, begin or resume the work in it, and yield (options, journal of played games).

    On resuming, the options get the stored seed, and the settings in `work` must match the stored
    ones. `onward` gives the command to resume, shown if the block is interrupted. Write the results
    inside the block, since a temporary folder is deleted after it.
    """
    marker = folder.path / folder.marker
    may_be_others = False
    with folder.held():
        if folder.is_begun():
            stored = validate(_StudyMarker, read_json(marker), str(marker)).model_dump()
            options = folder.go_on(options, stored, work)
            may_be_others = work.keys().isdisjoint(stored)  # as with a report of 0.1 or 0.2
        else:
            write_marker(folder, options.seed, work)
        journal = Journal(folder.path / _JOURNAL)
        with resumable(onward):
            yield options, journal
    if may_be_others and journal.unread:
        log.warning("%s holds other games too, and is kept. Delete it if you wish.", folder.path)
    else:
        folder.finish()
