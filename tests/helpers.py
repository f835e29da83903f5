"""Running the command as a user does, and writing small plugins."""

import json
import os
import subprocess
import sys
import textwrap
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import psutil
import pytest
from click.testing import CliRunner

import takamatsu
from takamatsu.arena import backends
from takamatsu.cli.group import cli
from takamatsu.rules import as_toml

PROJECT = Path(__file__).parent.parent
EXAMPLES = PROJECT / "strategies"
HOSTILE = "</script><img src=x onerror=alert(1)>$\\x$ 城"
COMMAND = [sys.executable, "-m", "takamatsu"]
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs POSIX signals or files.")

# The body of a `pick` that plays the move with the best of the kernel's chances.
BEST_BY_THE_NET = """
    chosen, best = 0, -1.0
    for move in kernel.moves(position, workspace):
        chance = kernel.chances(position, move)[kernel.seat(position)]
        if chance > best:
            chosen, best = move, chance
    return chosen
"""


def sim(*words, status=0, stdin=""):
    """The command in this process, which is quick because its real workers stay warm."""
    dismiss, backends.dismiss_workers = backends.dismiss_workers, lambda: None
    try:
        result = CliRunner().invoke(
            cli, [str(word) for word in words], stdin, catch_exceptions=False
        )
    finally:
        backends.dismiss_workers = dismiss
    assert result.exit_code == status, result.output
    return result


def sim_json(*words):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(sim(*words, "--json").stdout, parse_constant=refuse)


def process(*words, status=0, stdin="", **environment):
    """The command in a process of its own."""
    done = subprocess.run(
        [*COMMAND, *map(str, words)],
        input=stdin,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def write(path, text):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text), encoding="utf-8")
    return path


def plugin(path, body="return view.moves[0]", top="", base="Strategy"):
    """A one-class plugin, with `body` as its one method."""
    method = {
        "Strategy": "choose(self, view)",
        "RatingStrategy": "rate(self, moves)",
        "CompiledStrategy": "pick(self, position, rng, workspace)",
    }[base]
    lines = [
        "import os, random, sys, time",
        f"from takamatsu import Move, kernel, {base}",
        textwrap.dedent(top),
        f"class Bot({base}):",
        f"    def {method}:",
        textwrap.indent(textwrap.dedent(body).strip(), " " * 8),
    ]
    return write(path, "\n".join(lines) + "\n")


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)


def chunk_files(run):
    return sorted(Path(run, "games").glob("*.parquet"))


def start(*words):
    """The command in the background, in a process group of its own, as a shell starts it."""
    return psutil.Popen(
        [*COMMAND, *map(str, words)],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def assert_gone(processes):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_until(lambda: all(map(is_gone, processes)), seconds=20)


@contextmanager
def opened(browser, name, width):
    """The page, which must cause no error, dialog or request, and must fit the width."""
    page, trouble, url = (
        browser.new_page(viewport={"width": width, "height": 800}),
        [],
        Path(name).absolute().as_uri(),
    )
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda what: trouble.append(what))
    page.on("request", lambda r: r.url == url or r.url.startswith("data:") or trouble.append(r.url))
    page.goto(url)
    yield page
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert trouble == [] and Path(name).stat().st_size < 3_000_000
    page.close()


def hostile_rules():
    document = {
        "extends": "standard",
        "name": HOSTILE,
        "exits": {"outer3": [HOSTILE], HOSTILE: ["outer4"]},
    }
    return write("odd.toml", as_toml(document))


def assert_same_rows(first, second):
    for table in ("games", "moves") if Path(first, "moves").exists() else ("games",):
        pd.testing.assert_frame_equal(
            pd.read_parquet(f"{first}/{table}"), pd.read_parquet(f"{second}/{table}")
        )


def unwrapped(result):
    """What a command printed, on one line."""
    return " ".join(result.stdout.split())


def play(*strategies, **options):
    return takamatsu.tournament(strategies, **{"players": 2, "games": 4, "seed": 1} | options)


def with_read_only(folder, *words, **environment):
    """What the command says on stderr while nothing in a folder can be written, even by root."""
    paths = [Path(folder), *Path(folder).rglob("*")]
    for path in paths:
        path.chmod(path.stat().st_mode & ~0o222)
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    command = [*as_user, *COMMAND, *map(str, words)]
    done = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    for path in paths:
        path.chmod(path.stat().st_mode | 0o200)
    assert done.returncode == 0, done.stderr
    return done.stderr
