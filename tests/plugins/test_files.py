"""A plugin reads what it wrote, and what it read is stored, with no declaration."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import chunk_files, play, plugin, write

import takamatsu

HERE = "from pathlib import Path\nHERE = Path(__file__).parent"
BY_SIGN = "return max(view.moves, key=lambda move: SIGN * move.gain)"
# No source names this file, and only a late round of a game reads it.
READS_LATE = f"""
name = "sign" + str(view.players) + ".txt"
SIGN = int((HERE / name).read_text()) if view.round > 2 else 1
{BY_SIGN}
"""
COUNTER = """
    import json
    from pathlib import Path
    from takamatsu import Strategy
    TABLE = Path(__file__).with_name("table.json")
    class Counter(Strategy):
        def choose(self, view):
            return view.moves[0]
        def on_game_end(self, result):
            games = json.loads(TABLE.read_text())["games"] + 1
            TABLE.write_text(json.dumps({"games": games}))
            print(games, file=open(DIARY, "a"))
"""


def counter(path):
    write(path, f"DIARY = {str(Path('diary.txt').absolute())!r}\nif True:{COUNTER}")
    return write(Path(path).with_name("table.json"), '{"games": 0}')


def league(*strategies):
    small = {} if Path("cup").exists() else {"players": 2, "games": 4, "seed": 1}
    return takamatsu.league("cup", strategies, **small)


@pytest.mark.parametrize("fate", ["edited", "deleted", "moved"])
def test_a_file_that_is_first_read_in_a_game_is_stored_with_the_run(fate, caplog):
    plugin("bots/ada.py", READS_LATE, HERE)
    write("bots/sign2.txt", "1")
    rows = play("bots/ada.py", "random", games=20).games
    play("bots/ada.py", "random", games=4, out="run")
    if fate == "edited":
        write("bots/sign2.txt", "-1")
    else:
        shutil.rmtree("bots")
    run = shutil.move("run", "far/away") if fate == "moved" else "run"
    pd.testing.assert_frame_equal(takamatsu.resume(run, games=20).games, rows)
    assert "sign2.txt" in caplog.text and "The run's own copy is used" in caplog.text


def test_a_file_that_is_named_from_the_working_folder_is_stored_too(monkeypatch):
    plugin("bots/ada.py", BY_SIGN, "SIGN = int(open('bots/' + 'w.txt').read())")
    write("bots/w.txt", "1")
    rows = play("bots/ada.py", "random", games=10, out="run").games
    write("bots/w.txt", "-1")
    chunk_files("run")[-1].unlink()
    monkeypatch.chdir("run")
    pd.testing.assert_frame_equal(takamatsu.resume(".").games, rows)


@pytest.mark.parametrize(("file", "text"), [("sign2.txt", "-1"), ("late.py", "SIGN = -1")])
def test_an_edit_while_a_plugin_plays_changes_no_game(file, text, caplog):
    """Its opponent stands in for the person, and edits it in the first game."""
    body = f"import late\n{READS_LATE.replace('SIGN * ', 'SIGN * late.SIGN * ')}"
    plugin("bots/ada.py", f"if view.round < 1: return view.moves[0]\n{body}", HERE)
    write("bots/sign2.txt", "1")
    write("bots/late.py", "SIGN = 1")
    plugin("others/ben.py")
    calm = play("bots/ada.py", "others/ben.py").games
    edit = f"open({str(Path('bots', file).absolute())!r}, 'w').write({text!r})"
    when = 4 if file == "sign2.txt" else 0
    plugin("others/ben.py", f"if view.round == {when}: {edit}\nreturn view.moves[0]")
    pd.testing.assert_frame_equal(play("bots/ada.py", "others/ben.py").games, calm)
    assert f"{file} has changed since the run began" in caplog.text


def test_a_plugin_reads_what_it_wrote_also_after_a_resume(caplog):
    table = counter("bots/counter.py")
    play("bots/counter.py", "random", out="run")
    assert json.loads(table.read_text()) == {"games": 4}
    takamatsu.resume("run", games=6)
    assert Path("diary.txt").read_text().split() == list("1234567")  # One game checks the resume.
    assert "has changed" not in caplog.text


@pytest.mark.parametrize("learns", [True, False])
def test_only_a_plugin_that_learns_into_a_file_may_play_otherwise_on_resuming(learns, monkeypatch):
    recall = "(HERE / 'sign.txt').read_text()" if learns else "os.environ['SIGN']"
    top = f"{HERE}\nSIGN = int({recall})"
    plugin("bots/ada.py", f"(HERE / 'sign.txt').write_text('-1')\n{BY_SIGN}", top)
    write("bots/sign.txt", "1")
    monkeypatch.setenv("SIGN", "1")
    play("bots/ada.py", "random", out="run")
    monkeypatch.setenv("SIGN", "-1")
    if learns:
        rows = takamatsu.resume("run", games=8).games
        as_it_has_learned = play("bots/ada.py", "random", games=8).games
        pd.testing.assert_frame_equal(rows[8:], as_it_has_learned[8:])
    else:
        with pytest.raises(takamatsu.RunError, match="does not come out as it was saved"):
            takamatsu.resume("run", games=8)


def test_a_league_changes_no_submission_and_takes_no_writing_for_a_new_version():
    table = counter("class/counter.py")
    assert [league("class", "random").played for _ in range(3)] == [4, 0, 0]
    assert table.read_text() == '{"games": 0}'
    assert Path("diary.txt").read_text().split() == list("1234")
    assert sorted(path.name for path in Path("class").iterdir()) == ["counter.py", "table.json"]


@pytest.mark.soak
@pytest.mark.parametrize("existed", [True, False])
def test_a_league_sees_a_new_version_in_a_file_that_only_a_game_looks_for(existed):
    body = READS_LATE.replace("view.round > 2", "view.round > 2 and can_read(HERE / name)")
    can_read = """
def can_read(path):
    try:
        return path.read_text()
    except OSError:
        return False
"""
    plugin("class/ada.py", body, HERE + can_read)
    if existed:
        write("class/sign2.txt", "1")
    assert [league("class", "random").played for _ in range(2)] == [4, 0]
    write("class/sign2.txt", "-1")
    assert [league("class", "random").played for _ in range(2)] == [4, 0]
