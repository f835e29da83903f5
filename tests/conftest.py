import logging
import os
import random
import secrets
import shutil
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from playwright.sync_api import sync_playwright

pytest.register_assert_rewrite("browsing", "helpers")

# A shell's background job ignores Ctrl-C, and so would the commands that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# The tests run side by side already, and a worker is slow to start. So one is the default.
os.environ["LOKY_MAX_CPU_COUNT"] = "1"

# Tests fit tiny nets, and keep them out of the user's cache.
os.environ["TAKAMATSU_FIT_MOVES"] = "3000"
_nets = tempfile.TemporaryDirectory(prefix="takamatsu-nets-")
os.environ["TAKAMATSU_NETS"] = _nets.name

# The processes that tests start run startup/sitecustomize.py, which makes their seeds repeat.
startup = str(Path(__file__).parent / "startup")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [startup, os.environ.get("PYTHONPATH")]))

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    """Where a test gives no seed, the fresh ones follow from its name."""
    secrets.randbelow = random.Random(item.nodeid).randrange


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def logging_as_a_library():
    """The command takes the package's logger over, and `caplog` needs it back."""
    logger = logging.getLogger("takamatsu")
    logger.handlers, logger.propagate = [], True


@pytest.fixture
def two_workers(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)
