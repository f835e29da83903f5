"""What is said in words is supported by the data, and names stay text."""

import csv
import os
import re
from pathlib import Path

from helpers import sim, unwrapped, write
from matplotlib.figure import Figure

import takamatsu
from takamatsu import errors
from takamatsu.pages.words import points
from takamatsu.rules import as_toml


def test_an_interval_agrees_with_its_verdict_as_printed():
    shown = unwrapped(sim("compare", "greedy(noise=0.477)", "greedy(noise=0.084)", "--seed", 1))
    assert shown.startswith("weaker") and float(re.search(r" to (\S+)\) points", shown)[1]) < 0
    assert points(0.008, 0.00004, 0.016) == "+0.8 (+0.004 to +1.6)"
    assert points(0.008, -0.00004, 0.016) == "+0.8 (+0.0 to +1.6)"


def test_long_labels_stay_distinct_in_a_chart():
    names = [f"a-long-beginning-{middle}-and-a-long-ending" for middle in ("one", "two", "ten")]
    run = takamatsu.tournament([f"{name}=greedy" for name in names], games=4, seed=1)
    shown = takamatsu.charts.win_rates(run, Figure().add_subplot()).get_yticklabels()
    assert sorted(re.search("one|two|ten", label.get_text())[0] for label in shown) == [
        "one",
        "ten",
        "two",
    ]


def test_control_characters_in_names_stay_text_in_every_output():
    room = "a\nRound 99: b"
    rules = write(
        "odd.toml", as_toml({"extends": "standard", "exits": {"outer2": [room], room: ["outer3"]}})
    )
    field = ["a\r=1+1=greedy", "b\x1b[2J\nc=random", "--rules", rules, "--games", 4, "--seed", 1]
    sim("tournament", *field, "--out", "run", "--csv", "tables")
    with Path("tables/standings.csv").open(newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["name", "a\r=1+1", "b\x1b[2J\nc"]
    for name in ("page.html", "page.md"):
        sim("report", "run", "--out", name)
    sim("replay", "run", 0, "--html", "game.html")
    for name in ("page.html", "page.md", "game.html"):
        page = Path(name).read_bytes()
        assert b"\x1b" not in page and b"\r" not in page and b"x1b[2J" in page.replace(b"\\", b"")
    shown = sim("replay", "run", 0).stdout
    assert r"a\nRound 99" in shown and "\nRound 99: b" not in shown


def test_commands_for_windows_are_safe_in_powershell(monkeypatch):
    monkeypatch.setattr(errors, "os", type(os)("os"))
    errors.os.name = "nt"
    command = errors.command("check", "mcts(a=1,b=2)", "Tom & Ann's.py", "$x", r"C:\a\b.py", seed=1)
    assert (
        command == r"takamatsu-sim check 'mcts(a=1,b=2)' 'Tom & Ann''s.py' '$x' C:\a\b.py --seed 1"
    )
