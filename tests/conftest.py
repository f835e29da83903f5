import compileall
import logging
import os
import random
import secrets
import shutil
import signal
import sys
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


def pytest_configure(config):
    """Under PYTHONDONTWRITEBYTECODE, every command and worker would compile the package anew."""
    if not hasattr(config, "workerinput"):  # Only xdist's workers have that.
        compileall.compile_dir(Path(__file__).parents[1] / "takamatsu", quiet=2)


def pytest_runtest_setup(item):
    """Where a test gives no seed, the fresh ones follow from its name."""
    secrets.randbelow = random.Random(item.nodeid).randrange


@pytest.fixture(autouse=True)
def empty_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def forget_the_tests_own_modules(tmp_path, monkeypatch):
    """A `bot.py` that one test imports here must not stand in for that of the next."""
    monkeypatch.setattr(sys, "path", sys.path.copy())
    before = set(sys.modules)
    yield
    for name in set(sys.modules) - before:
        if str(tmp_path) in str(getattr(sys.modules[name], "__spec__", "")):
            del sys.modules[name]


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
