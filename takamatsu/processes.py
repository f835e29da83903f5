"""Child processes that end, with all that they have started, whenever their parent ends.

On Windows, a child may outlive a parent that is killed.
"""

import atexit
import gc
import io
import os
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any, NoReturn, cast


class ProcessGroup:
    """A process group that is killed when its creator ends, even by SIGKILL. Not on Windows.

    Its leader is a shell that waits on a pipe from here, and kills the group when the pipe closes.
    It also deletes the given files then. Ctrl-C does not reach the group's members.
    """

    def __init__(self, *files: Path) -> None:
        self.id = 0
        if sys.platform != "win32":
            guard = [
                "/bin/sh",
                "-c",
                'read line; rm -f -- "$@"; kill -KILL 0',
                "sh",
                *map(str, files),
            ]
            self._leader = subprocess.Popen(
                guard, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, process_group=0
            )
            self.id = self._leader.pid

    def kill(self) -> None:
        if sys.platform != "win32" and self._leader.returncode is None:
            with suppress(OSError):
                os.killpg(self.id, signal.SIGKILL)
            self._leader.communicate()


class Child:
    """A subprocess in its own `ProcessGroup`, with pipes to its input and output.

    Keywords are those of `Popen`.
    """

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        self._group = ProcessGroup()
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            options["process_group"] = self._group.id
        try:
            self._process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, **options)
        except BaseException:
            self._group.kill()
            raise
        self.pid = self._process.pid
        self.input = cast(IO[bytes], self._process.stdin)
        self.output = cast(IO[bytes], self._process.stdout)

    def wait(self, seconds: float) -> int | None:
        """Return the exit status, or None if the process still runs after that long."""
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def close_input(self) -> None:
        _close(self.input)

    def kill(self) -> None:
        if sys.platform == "win32" and self._process.poll() is None:
            kill_tree(self.pid)
        self._group.kill()
        self._process.kill()  # in case it has left the group
        self._process.wait()
        _close(self.input, self.output)


class Fork:
    """A fork of this process that runs `main`, with the interface of `Child`. Only for Linux.

    It shares this process's memory until it changes it, and stays in this process's group.
    """

    def __init__(self, main: Callable[[], None], stderr: int) -> None:
        stdin, to_child = os.pipe()
        from_child, stdout = os.pipe()
        self.pid = os.fork()
        self._status = cast(int | None, None)
        if self.pid == 0:
            try:
                _keep_only_streams(stdin, stdout, stderr)
                modules = len(sys.modules)
                main()
                _end_as_python_does(modules)
            except BaseException:
                traceback.print_exc()
            finally:
                os._exit(1)
        os.close(stdin)
        os.close(stdout)
        self.input: IO[bytes] = os.fdopen(to_child, "wb")
        self.output: IO[bytes] = os.fdopen(from_child, "rb")

    def wait(self, seconds: float | None) -> int | None:
        """Wait up to `seconds` for the process to end, or with no limit if that is None.

        Return its exit status, or None if it still runs.
        """
        import psutil

        if self._status is None:
            with suppress(psutil.Error):
                self._status = psutil.Process(self.pid).wait(seconds)
        return self._status

    def close_input(self) -> None:
        _close(self.input)

    def kill(self) -> None:
        if self._status is None:
            kill_tree(self.pid)
            self.wait(None)
        _close(self.input, self.output)


def _end_as_python_does(inherited_modules: int) -> NoReturn:
    """Exit a forked process: join threads, run `atexit` handlers, and close its modules and files.

    Python's own exit would take the inherited objects apart too, and so copy all their memory.
    The two private calls are the ones with which `multiprocessing` ends its forks.
    """
    import ctypes

    threading._shutdown()  # type: ignore[attr-defined]  # noqa: SLF001
    atexit._run_exitfuncs()  # noqa: SLF001
    files = [thing for thing in gc.get_objects() if issubclass(type(thing), io.IOBase)]
    while len(sys.modules) > inherited_modules:
        sys.modules.popitem()
    gc.collect()
    for file in sorted(files, key=_depth_of):
        with suppress(Exception):
            file.close()
    ctypes.CDLL(None).fflush(None)
    os._exit(0)


def _depth_of(file: io.IOBase) -> int:
    """Return a sort key that puts a wrapper before the file it writes to, for closing in order."""
    if isinstance(file, io.TextIOBase):
        return 0
    if isinstance(file, io.BufferedWriter | io.BufferedRandom):
        return 2
    return 3 if isinstance(file, io.RawIOBase) else 1


def _keep_only_streams(*streams: int) -> None:
    """Make these descriptors stdin, stdout and stderr, and point all others at the null device.

    The others are not closed, since Python's file objects still hold their numbers.
    """
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    nothing = os.open(os.devnull, os.O_RDWR)
    for number in [int(path.name) for path in Path("/proc/self/fd").iterdir()]:
        if number > 2 and number != nothing:
            os.dup2(nothing, number, inheritable=False)


def _close(*files: IO[bytes]) -> None:
    for file in files:
        with suppress(OSError):
            file.close()


def kill_tree(pid: int) -> None:
    """Kill a process and its descendants."""
    import psutil  # which `--help` need not wait for

    with suppress(psutil.Error):
        root = psutil.Process(pid)
        for process in [root, *root.children(recursive=True)]:
            with suppress(psutil.Error):
                process.kill()


def how_it_ended(status: int | None) -> str:
    """Return a sentence that says how a child process ended, given its exit status or None."""
    if status is None:
        return "It closed its output."
    if status < 0:
        return f"It was ended by signal {-int(status)} ({signal.strsignal(-status)})."
    return f"It ended with status {status}."


def one_thread_each() -> dict[str, str]:
    """Return environment variables that limit numeric libraries to one thread, if not yet set."""
    names = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
    return {name: "1" for name in names if name not in os.environ}


def open_closed_streams() -> None:
    """Open the null device for each closed standard stream, so that no file gets its number."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(descriptor, "w" if descriptor else "r", closefd=False))
