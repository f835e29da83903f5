"""Every submission is entered or named, and a name belongs to one source."""

import os
import shutil
import tarfile
import venv
import zipfile
from math import hypot
from pathlib import Path
from statistics import mean, stdev

import pytest
from helpers import plugin, sim, write

import takamatsu
from takamatsu.tools.league import submissions

BEST = "return max(view.moves, key=lambda move: move.gain)"


def league(*strategies, **options):
    small = {} if Path("cup").exists() else {"players": 2, "games": 8, "seed": 1}
    return takamatsu.league("cup", strategies, **small | options)


def names(result):
    return sorted(row["name"] for row in result.strategies)


def reasons(result):
    return {row["name"]: row["reason"] for row in result.left_out}


def page():
    return Path("cup/index.html").read_text(encoding="utf-8")


def test_namesakes_from_two_folders_both_play_and_keep_their_names():
    plugin("monday/alex.py", BEST)
    plugin("tuesday/alex.py")
    plugin("tuesday/greedy.py")
    league("monday", "greedy")
    second = league("tuesday")
    assert names(second) == ["alex", "alex#2", "greedy", "greedy#2"]
    again = league("tuesday", "monday", "greedy")
    assert again.played == 0 and again.strategies == second.strategies


def test_each_thing_in_a_folder_is_entered_or_named():
    plugin("class/ada.py")
    plugin("class/nested/bot/main.py")
    with zipfile.ZipFile("class/ben.zip", "w") as archive:
        archive.write(plugin("ben/src/player.py"))
        archive.writestr("__MACOSX/._player.py", b"\0")
    with tarfile.open("class/cyd.tar.gz", "w:gz") as archive:
        archive.add(plugin("cyd.py"))
    write("class/Dee.cs", "class Dee {}")
    write("class/team/bot.js", "")
    write("class/torn.zip", "half a download")
    result = league("class")
    assert names(result) == ["ada", "ben", "cyd", "nested"]
    found = reasons(result)
    assert found.keys() == {"Dee.cs", "team", "torn.zip"}
    assert "compile it" in found["Dee.cs"] and "bot.js" in found["team"]
    assert "damaged" in found["torn.zip"]
    assert league("class").played == 0


@pytest.mark.parametrize("name", ["../outside.py", "{here}/outside.py", "C:\\outside.py"])
def test_an_archive_writes_nothing_outside_its_folder(name):
    plugin("class/ada.py")
    with zipfile.ZipFile("class/eve.zip", "w") as archive:
        archive.writestr(name.format(here=Path.cwd()), "")
    assert "leads out of its folder" in reasons(league("class", "greedy"))["eve.zip"]
    assert list(Path().rglob("*outside.py")) == []


def test_an_archive_with_a_link_or_with_too_much_in_it_is_not_unpacked(monkeypatch):
    monkeypatch.setattr(submissions, "MAX_SIZE", 100_000)
    monkeypatch.setattr(submissions, "MAX_FILES", 3)
    bot = plugin("class/ada.py")
    with tarfile.open("class/link.tar", "w") as archive:
        archive.add(bot, "bot.py")
        link = tarfile.TarInfo("weights.txt")
        link.type = tarfile.SYMTYPE
        link.linkname = str(write("private.txt", "1").absolute())
        archive.addfile(link)
    for name, contents in {"large": [bytes(100_000)], "many": [b""] * 3, "fine": [b""] * 2}.items():
        with zipfile.ZipFile(f"class/{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.write(bot, "bot.py")
            for number, content in enumerate(contents):
                archive.writestr(f"{number}.bin", content)
    result = league("class")
    assert names(result) == ["ada", "fine"]
    found = reasons(result)
    assert "is a link" in found["link.tar"] and "over 3 files" in found["many.zip"]
    assert "MB. Pack only the bot" in found["large.zip"]


def test_harmless_extras_in_an_archive_keep_no_bot_out():
    extras = {
        "ada": ["/"],
        "ben": ["notes 12:30.txt"],
        "cyd": [f"node_modules/a/{number}.js" for number in range(2001)],
    }
    Path("class").mkdir()
    for name, members in extras.items():
        with zipfile.ZipFile(f"class/{name}.zip", "w") as archive:
            archive.write(plugin("bot.py"))
            for member in members:
                archive.writestr(member, "")
    plugin("dan/bot.py")
    venv.create("dan/env", symlinks=os.name != "nt")
    with tarfile.open("class/dan.tar.gz", "w:gz") as archive:
        archive.add("dan", ".")
    assert names(league("class")) == ["ada", "ben", "cyd", "dan"]


def test_a_change_to_an_undeclared_file_is_a_new_version():
    top = "SIGN = int(open(os.path.join(os.path.dirname(__file__), 'ada.json')).read())"
    plugin("class/ada.py", "return max(view.moves, key=lambda move: SIGN * move.gain)", top)
    write("class/ada.json", "-1")
    first = league("class", "random", games=40)
    write("class/ada.json", "1")
    second = league("class")
    assert [r.strategies[0]["name"] for r in (first, second)] == ["random", "ada"]
    assert second.games == first.games and not second.left_out


def test_the_page_gives_each_bot_its_own_failure_and_no_path():
    plugin("class/opens.py", top="open(os.path.join(os.path.dirname(__file__), 'gone.txt'))")
    plugin("class/raises.py", "raise KeyError('oops')  # my secret")
    plugin("class/cheats.py", "return Move('hall', 'nowhere', {'blue': 1})")
    plugin("class/slow.py", "time.sleep(60)")
    result = league("class", "greedy", move_timeout=0.3)
    found = {row["name"]: row["reason"] for row in result.failures if row["reason"]}
    assert found["raises"] == "KeyError: 'oops' (raises.py, line 6)"
    assert "nowhere" in found["cheats"] and "0.3 s" in found["slow"]
    assert "FileNotFoundError" in page() and "gone.txt" in page() and "raises.py, line 6" in page()
    for private in (str(Path.cwd()), Path.cwd().name, "my secret", "takamatsu-sim"):
        assert private not in page()


def test_the_page_says_what_changed_and_what_the_earlier_version_had():
    plugin("class/ada.py")
    plugin("class/ben.py")
    before = {row["name"]: row["rating"] for row in league("class", "greedy").strategies}
    plugin("class/ada.py", BEST)
    result = league("class", remove=["ben"])
    changes = {row["name"]: row for row in result.changes}
    assert {name: row["change"] for name, row in changes.items()} == {
        "ada": "resubmitted",
        "ben": "withdrawn",
    }
    assert changes["ada"]["rating_before"] == pytest.approx(before["ada"])
    assert [row["rank"] for row in result.strategies] == [1, 2]
    assert f"v1: {before['ada']:.0f}" in page() and result.updated[:10] in page()


@pytest.mark.soak
def test_a_removed_file_that_does_not_load_stays_out_until_it_changes():
    plugin("class/ada.py")
    write("class/typo.py", "def choose(:")
    assert "typo" in reasons(league("class", "greedy"))
    league(remove=["typo"])
    assert not league("class").left_out
    plugin("class/typo.py")
    assert "typo" in names(league("class"))


@pytest.mark.soak
def test_a_longer_timeout_plays_again_what_was_forfeited():
    plugin("class/slow.py", f"time.sleep(0.4 * (view.round == 1))\n{BEST}")
    assert league("class", "greedy", games=4, move_timeout=0.1).failures
    later = league(move_timeout=30)
    assert later.played == later.games == 4 and not later.failures


@pytest.mark.soak
def test_a_resubmission_without_a_strategy_is_told_so():
    plugin("class/ada.py")
    league("class", "greedy", "random")
    write("class/ada.py", "print('hello')")
    assert "defines no strategy" in reasons(league("class"))["ada"]


@pytest.mark.soak
def test_one_copy_of_a_file_serves_the_whole_league():
    Path("class").mkdir()
    Path("class/big.bin").write_bytes(bytes(2_000_000))
    plugin("class/ada.py", top="open(os.path.join(os.path.dirname(__file__), 'big.bin')).close()")
    for version in range(4):
        plugin("class/ben.py", top=f"VERSION = {version}")
        league("class")
    sizes = [file.stat().st_size for file in Path("cup").rglob("*")]
    assert [size for size in sizes if size > 500_000] == [2_000_000]


def test_a_mistyped_removal_changes_nothing():
    plugin("class/ada.py")
    league("class", "greedy")
    shutil.copy("cup/league.json", "before.json")
    plugin("class/ben.py")
    assert (
        'Did you mean "ada"' in sim("league", "cup", "class", "--remove", "adda", status=2).stderr
    )
    assert Path("cup/league.json").read_bytes() == Path("before.json").read_bytes()


def grown_league(seed):
    """Return a league of six, which two equal bots joined first and last."""
    folder = f"cup{seed}"
    takamatsu.league(folder, ["early=heuristic", "random"], games=800, seed=seed)
    takamatsu.league(folder, ["greedy(noise=0.5)", "greedy(noise=0.2)", "random", "greedy"])
    return takamatsu.league(folder, ["late=heuristic"])


def test_every_line_up_counts_equally_whenever_its_members_joined():
    result = grown_league(seed=1)
    assert result.games == 800 * 6 / 4
    # A pair meets in 6 of the 15 line-ups. Each deal draws only some of those, so it is not exact.
    meetings = [row["meetings"] for row in result.matchups]
    assert meetings == pytest.approx([result.games * 6 / 15] * 30, rel=0.05)


@pytest.mark.soak
def test_when_one_joined_does_not_matter(monkeypatch):
    monkeypatch.setattr("takamatsu.pages.documents.picture", lambda *_: b"")  # for speed
    gaps = []
    doubts = []
    for seed in range(40):
        rows = {row["name"]: row for row in grown_league(seed).strategies}
        early = rows["early"]
        late = rows["late"]
        gaps.append(early["rating"] - late["rating"])
        doubts.append(hypot(*(row["rating_high"] - row["rating"] for row in (early, late))) / 1.96)
    # Over 160 seeds a gap scatters by 16 points, so this is three standard errors of the mean.
    assert abs(mean(gaps)) < 7.5
    # The twins win at each other's cost, so their gap scatters more than independent errors would.
    # Over 160 seeds it is 1.14 times as much, and 40 seeds measure that to within 0.13.
    assert 0.85 < stdev(gaps) / mean(doubts) < 1.45
