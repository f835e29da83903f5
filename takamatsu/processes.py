"""Child processes that end, with all that they have started, whenever this process ends."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import IO, Any, cast


class Child:
    """A program with pipes to its standard input and output. Keywords are those of `Popen`.

    It runs in a process group of its own, so Ctrl-C does not reach it. The group's leader is a
    shell that waits on a pipe from here, and kills the group when the pipe closes. So even a
    SIGKILL of this process leaves nothing behind.
    """

    def __init__(self, command: Sequence[str], **options: Any) -> None:
        if sys.platform == "win32":
            options["creationflags"] = subprocess.CREATE_NEW_PROCESS_GROUP
        else:
            guard = ["/bin/sh", "-c", "read line; kill -KILL 0"]
            quiet: dict[str, Any] = {"stdout": DEVNULL, "stderr": DEVNULL}
            self._guard = subprocess.Popen(guard, stdin=PIPE, process_group=0, **quiet)
            options["process_group"] = self._guard.pid
        try:
            self.process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, **options)
        except BaseException:
            if sys.platform != "win32":
                self._guard.communicate()
            raise
        self.input = cast(IO[bytes], self.process.stdin)
        self.output = cast(IO[bytes], self.process.stdout)

    def kill(self) -> None:
        if sys.platform == "win32":
            tree = ["taskkill", "/F", "/T", "/PID", str(self.process.pid)]
            subprocess.run(tree, capture_output=True)
        elif self._guard.returncode is None:
            with suppress(OSError):
                os.killpg(self._guard.pid, signal.SIGKILL)
            self._guard.communicate()
        self.process.kill()  # in case it has left the group
        self.process.wait()
        self.output.close()
        with suppress(OSError):
            self.input.close()


def open_closed_streams() -> None:
    """Point each closed standard stream at nothing, or the next file would take its place."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    for descriptor, name in enumerate(("stdin", "stdout", "stderr")):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(descriptor, "w" if descriptor else "r", closefd=False))
