"""The entry point of `takamatsu-sim`, which sets up signals and streams before slow imports."""

import atexit
import gc
import os
import signal
import sys
from typing import Any, NoReturn


def main() -> None:
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), _interrupt)
    sys.unraisablehook = _do_not_swallow_interrupts
    atexit.register(_leave_if_interrupted)  # Being the first, it runs last.
    try:
        _prepare()
        from takamatsu.cli.group import cli

        try:
            cli(prog_name="takamatsu-sim")
        finally:
            sys.stdout.flush()
    except BaseException as error:
        if _signals and not isinstance(error, SystemExit):  # A library may have wrapped it.
            _leave(128 + _signals[0], "Interrupted.")
        if isinstance(error, OSError):
            about = f"{error.filename}: " if error.filename else "The output cannot be written: "
            quiet = isinstance(error, BrokenPipeError)
            _leave(1, "" if quiet else f"Error: {about}{error.strerror or error}.")
        raise


_signals: list[int] = []


def _interrupt(number: int, frame: object) -> None:
    _signals.append(number)
    if len(_signals) > 1:
        _leave(128 + number, "Interrupted.")
    raise KeyboardInterrupt


def _do_not_swallow_interrupts(report: Any) -> None:
    """Exit on a Ctrl-C that arrived in a destructor or callback, where Python would ignore it."""
    if isinstance(report.exc_value, KeyboardInterrupt):
        _leave(130, "Interrupted.")
    sys.__unraisablehook__(report)


def _leave_if_interrupted() -> None:
    """At exit, end with status 128 + the signal's number if a signal such as Ctrl-C arrived.

    Python would lose that status if the interrupt came inside an `exec`.
    """
    if _signals:
        _leave(128 + _signals[0], "")


def _leave(status: int, message: str) -> NoReturn:
    """Print `message` and exit at once, without cleaning up.

    That is safe, because files are written atomically and workers die with this process.
    """
    try:
        os.write(2, f"{message}\n".lstrip().encode(errors="backslashreplace"))
    finally:
        os._exit(status)


def _prepare() -> None:
    """Set up the standard streams, the garbage collector and the environment for a command."""
    from takamatsu.processes import open_closed_streams

    open_closed_streams()
    for stream in (sys.stdout, sys.stderr):  # A name must never fail to print, in any locale.
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="backslashreplace")
    if "--debug" in sys.argv and os.environ.get("PYTHONHASHSEED") != "0":
        # Sets must have the order that they have in a worker, and only a new process can get it.
        import subprocess

        program = [sys.executable, *sys.orig_argv[1:]]  # which keeps a profiler, say
        os.environ["PYTHONHASHSEED"] = "0"
        if sys.platform == "win32":  # On a usual exit, that profiler would overwrite its own file.
            os._exit(subprocess.call(program))
        os.execv(sys.executable, program)
    gc.set_threshold(10_000, 2)  # Imports make many objects, and little garbage.
    atexit.register(gc.freeze)  # Nor need they be collected one by one at the end.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # The cores are for the workers.
    os.environ.pop("MPLBACKEND", None)  # Charts go to files.


if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # The working folder, where a random.py would replace Python's own.
    main()
