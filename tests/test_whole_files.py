"""A file is replaced whole or not at all."""

import subprocess
import sys
from pathlib import Path

import pytest
from helpers import posix_only, write

# The system stops the write after 1,000 bytes: with an error, or by killing the process.
OVER_THE_LIMIT = """
import pathlib, resource, signal
from takamatsu.files import write_whole
signal.signal(signal.SIGXFSZ, signal.{reaction})
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
write_whole(pathlib.Path("saved.txt"), "new" * 1000)
"""


@posix_only
@pytest.mark.parametrize("is_killed", [False, True])
def test_a_write_that_is_cut_short_leaves_the_old_file(is_killed):
    saved = write("saved.txt", "old")
    script = OVER_THE_LIMIT.format(reaction="SIG_DFL" if is_killed else "SIG_IGN")
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert saved.read_text() == "old"
    if is_killed:
        assert done.returncode < 0
    else:
        assert "saved.txt: cannot be written" in done.stderr and list(Path().iterdir()) == [saved]
