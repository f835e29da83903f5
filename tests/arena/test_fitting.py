"""Nets that fit a user's rules: when one is trained, where it is kept, and what it survives."""

import io
import os
import signal
import struct
import zipfile
from pathlib import Path

import pytest
from helpers import (
    PROJECT,
    assert_same_rows,
    posix_only,
    sim,
    sim_json,
    start,
    wait_until,
    with_read_only,
)

import takamatsu
from benchmarks.strength import alone_against
from takamatsu import InputError
from takamatsu.learning.fitting import net_key, ready_net, shipped_net_fits
from takamatsu.net.files import SHIPPED
from takamatsu.rules import load_rules

TILES = PROJECT / "tests/boards/tiles.toml"
RULES = "--rules", TILES, "--set", "scoring.target=9", "--players", 3
FITTED = "tournament", "mine=neural(net='fitted')", "greedy", *RULES, "--games", 6, "--seed", 1


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("TAKAMATSU_NETS", str(tmp_path / "cache"))
    monkeypatch.setenv("TAKAMATSU_FIT_MOVES", "30000")
    return tmp_path / "cache"


def fits(*words):
    return sim(*words).stderr.count("Fitting a net")


@pytest.mark.parametrize(
    ("changes", "known"),
    [
        ({"name": "mine", "scoring.ties": "later-seat", "scoring.max_rounds": 500}, True),
        ({"scoring.head_start.red": 3, "scoring.start": [0, 1]}, True),
        ({"with.3.scoring.target": 5}, True),
        ({"scoring.head_start.red": 15}, False),
        ({"scoring.target": 40}, False),
        ({"scoring.rounds": 6}, False),
        ({"bonus.hall": 1}, False),
    ],
)
def test_only_rules_that_change_good_play_need_a_net(changes, known):
    assert shipped_net_fits(load_rules(None, changes), 4) is known


@pytest.mark.soak
def test_a_report_fits_a_net_once_and_its_remedies_need_no_other(cache):
    words = "balance", "neural", *RULES, "--games", 30, "--seed", 1
    assert fits(*words) == 1 and fits(*words, "--set", "scoring.head_start.red=1") == 0
    (net,) = cache.glob("*.npz")
    fitted, named = sim_json(*words), sim_json(*words, "--net", net)
    shipped = sim_json(*words, "--net", SHIPPED / "standard-3.npz")
    assert fitted["measures"] == named["measures"] != shipped["measures"]
    rules = load_rules(TILES)
    assert len({net_key(rules, 3), net_key(rules, 4), net_key(load_rules(None), 3)}) == 3


def test_a_bare_entrant_keeps_the_shipped_net_and_a_run_keeps_a_fitted_one(cache):
    assert fits("tournament", "neural", *RULES, "--games", 3) == 0
    assert fits(*FITTED, "--out", "whole") == 1
    sim(*FITTED, "--games", 3, "--out", "short")
    next(cache.glob("*.npz")).unlink()
    assert fits("resume", "short", "--games", 6) == 0
    assert_same_rows("short", "whole")


@pytest.mark.soak
def test_a_damaged_net_is_fitted_again_to_the_same(cache):
    sim(*FITTED, "--out", "first")
    (net,) = cache.glob("*.npz")
    net.write_bytes(net.read_bytes()[:5000])
    assert "is damaged, and is replaced" in sim(*FITTED, "--out", "second").stderr
    assert_same_rows("first", "second")


@pytest.mark.soak
@posix_only
def test_a_net_in_a_read_only_folder_is_used(cache):
    sim(*FITTED, "--out", "first")
    said = with_read_only(cache, *FITTED, "--out", "second")
    assert "Fitting" not in said and "not writable" not in said
    assert_same_rows("first", "second")


@pytest.mark.soak
def test_a_fitted_net_is_stronger_than_the_shipped_one(monkeypatch):
    monkeypatch.setenv("TAKAMATSU_FIT_MOVES", "600000")
    ideas = {"extends": "standard", "bonus": {"hall": 3}, "scoring": {"rounds": 12}}
    assert alone_against("neural(net='fitted')", "neural", 4, 1200, ideas)[1] > 0.25


@pytest.mark.soak
def test_an_interrupted_fitting_goes_on_and_two_commands_share_it(cache, monkeypatch):
    monkeypatch.setenv("TAKAMATSU_FIT_MOVES", "200000")
    cut = start(*FITTED, "--out", "cut")
    wait_until(lambda: any(cache.glob("*.training/*.npz")), 600)
    os.killpg(cut.pid, signal.SIGINT)
    assert "goes on from there" in cut.communicate()[1]
    assert ready_net(load_rules(TILES, {"scoring.target": 9}), 3) is None
    both = [start(*FITTED, "--out", name) for name in ("a", "b")]
    assert sum(command.communicate()[1].count("Fitting a net") for command in both) == 1
    monkeypatch.setenv("TAKAMATSU_NETS", str(cache / "another"))
    sim(*FITTED, "--out", "undisturbed")
    for name in ("a", "b"):
        assert_same_rows(name, "undisturbed")


def repacked(method, spoil):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(SHIPPED / "standard-4.npz") as good,
        zipfile.ZipFile(file, "w", method) as bad,
    ):
        for name in good.namelist():
            bad.writestr(name, spoil(name, good.read(name)))
    return bytearray(file.getvalue())


def test_a_net_that_understates_its_size_or_has_a_broken_member_is_refused():
    broken = repacked(zipfile.ZIP_LZMA, lambda name, data: data[:20_000])
    broken[100:120] = bytes(20)
    padding = {"first.npy": bytes(40 << 20)}
    large = repacked(zipfile.ZIP_DEFLATED, lambda name, data: data + padding.get(name, b""))
    entry = large.rindex(b"first.npy") - 46  # in the central directory
    struct.pack_into("<I", large, entry + 24, 1000)
    for content in (broken, large):
        Path("bad.npz").write_bytes(content)
        with pytest.raises(InputError, match=r"bad\.npz: "):
            takamatsu.strategy("neural(net='bad.npz')")
