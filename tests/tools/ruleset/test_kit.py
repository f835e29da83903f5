"""`rules --kit`: the printed pages are whole, and a game set up from them is the engine's game."""

import re
import shutil
import subprocess
from collections import Counter
from contextlib import contextmanager
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from explanations import HOUSE_RULES
from helpers import HOSTILE, PROJECT, sim, write
from hypothesis import given, settings
from matplotlib.image import imread
from rulesets import ALL_IDEAS, EXTREMES, random_rules, ring, standard_with

from takamatsu import Game
from takamatsu.pages.rulebook import rulebook
from takamatsu.rules import as_toml, load_rules
from takamatsu.tools.ruleset.kit import ARROWHEAD, ROOM_RADIUS, SHEET, paper_board

TILES = {"extends": str(PROJECT / "tests/boards/tiles.toml")}
LONG_NAME = "W" + "the hall of a thousand mats " * 4
FULLEST = ring(16, exits=4, colours=8) | {
    "name": LONG_NAME,
    "samurai": {players: [5, 4] for players in "2345"},
    "cards": {"open": [-100, 100] * 20, "hidden": [-100, 100]},
    "scoring": {"target": 99, "floor": "none"},
    "steps": {"r0": 64},
    "bonus": {"r0": -10},
}
ODD_NAMES = standard_with(
    name=HOSTILE,
    exits={"outer3": [HOSTILE], HOSTILE: [LONG_NAME, HOSTILE], LONG_NAME: ["outer4", HOSTILE]},
)
BY_COUNT = ALL_IDEAS | {
    "with": {
        "2": {"turn_order": ["red", "blue", "yellow", "black"], "cards": {"hidden": []}},
        "3": {"in_play": ["blue", "purple", "red"], "scoring": {"target": 25}},
        "5": {"exits": {"outer3": ["outer4", "inner2"]}, "extra_samurai": {"red": [2, 2]}},
    }
}
DOTS_PER_MILLIMETRE = 2

# The text of whatever leaves its sheet, card, space or room, or lies on a sheet's footer.
SPILLED = """() => {
  const spilled = [];
  for (const part of document.querySelectorAll(".sheet, .card, .space, td, th, li")) {
    const isTooWide = part.scrollWidth > part.clientWidth + 1;
    if (isTooWide || part.scrollHeight > part.clientHeight + 1) spilled.push(part.textContent);
  }
  for (const footer of document.querySelectorAll("footer")) {
    const above = footer.previousElementSibling.getBoundingClientRect();
    if (above.bottom > footer.getBoundingClientRect().top) spilled.push(footer.textContent);
  }
  for (const text of document.querySelectorAll(".room text")) {
    const { x, y, width, height } = text.getBBox();
    const reach = Math.hypot(Math.max(-x, x + width), Math.abs(y + height / 2) + height / 4);
    const radius = text.parentNode.querySelector(".floor").r.baseVal.value;
    if (reach > radius) spilled.push(text.textContent);
  }
  return spilled;
}"""


@contextmanager
def opened_kit(browser, rules):
    """The kit in the browser. It must need nothing from outside, and run no script."""
    sim("rules", write("my.toml", as_toml(rules)), "--kit", "kit.html")
    address = Path("kit.html").resolve().as_uri()
    with browser.new_page() as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        yield page
        assert requests == [address] and page.locator("script, img").count() == 0


def printed(page, paper):
    """The text of each printed page, and where it has ink in black and white."""
    page.pdf(path=f"{paper}.pdf", format=paper)
    resolution = str(25.4 * DOTS_PER_MILLIMETRE)
    subprocess.run(
        ["pdftoppm", "-gray", "-png", "-r", resolution, f"{paper}.pdf", paper], check=True
    )
    text = subprocess.check_output(["pdftotext", "-raw", f"{paper}.pdf", "-"], encoding="utf-8")
    inks = [
        np.atleast_3d(imread(path))[..., 0] < 0.85 for path in sorted(Path().glob(f"{paper}-*"))
    ]
    return text.split("\f")[:-1], inks


def extent(ink):
    """The millimetres of blank paper to the left, top, right and bottom."""
    rows, columns = ink.nonzero()
    height, width = ink.shape
    blank = columns.min(), rows.min(), width - 1 - columns.max(), height - 1 - rows.max()
    return np.array(blank) / DOTS_PER_MILLIMETRE


@pytest.mark.soak
@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="Poppler is not on PATH")
@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize(
    "rules",
    [standard_with(), TILES, pytest.param(FULLEST, marks=pytest.mark.soak)],
    ids=["standard", "tiles", "fullest"],
)
def test_the_print_has_nothing_cut_off(browser, rules, paper):
    with opened_kit(browser, rules) as page:
        texts, inks = printed(page, paper)
        sheets = page.locator(".sheet").all_inner_texts()
        sentences = page.locator("#set-up li, #rules li, #details li").all_inner_texts()
    assert all(extent(ink).min() >= 11 for ink in inks)
    all_text = re.sub(r"\s", "", "".join(texts))
    assert [text for text in sentences if re.sub(r"\s", "", text) not in all_text] == []

    # Each sheet is one page, from its heading to its footer, after the rules and the map.
    assert len(texts) - len(sheets) == 3 or rules is FULLEST
    for sheet, text, ink in zip(sheets[::-1], texts[::-1], inks[::-1]):
        assert Counter(sheet.split()) <= Counter(text.split())
        if sheet.startswith("Board"):
            width = ink.shape[1] / DOTS_PER_MILLIMETRE - extent(ink)[::2].sum()
            assert width == pytest.approx(SHEET[0], abs=1)  # so it has not been shrunk to fit
    on_the_board = " ".join(text for text in texts if text.startswith("Board")).replace("\n", " ")
    assert [room for room in load_rules(rules).rooms if room not in on_the_board] == []


@pytest.mark.soak
@pytest.mark.parametrize(
    "rules",
    [standard_with(), HOUSE_RULES, FULLEST, ODD_NAMES, BY_COUNT],
    ids=["standard", "house rules", "fullest", "odd names", "by count"],
)
def test_no_text_leaves_its_place(browser, rules):
    with opened_kit(browser, rules) as page:
        assert page.evaluate(SPILLED) == []


def is_for(text, players):
    """Whether a sentence or a heading applies to this number of players."""
    counts = re.search(r"(?:^With|, for) ([\d, or]+) players", text)
    return not counts or str(players) in counts[1]


def sections_for(page, selector, players):
    sections = page.locator(selector).all()
    return [part for part in sections if is_for(part.locator("h2").first.inner_text(), players)]


@pytest.mark.parametrize("given", [standard_with(), HOUSE_RULES, BY_COUNT])
def test_the_components_and_the_set_up_are_those_of_the_engines_game(browser, given):
    rules = load_rules(given)
    with opened_kit(browser, given) as page:
        rows = [row.locator("th, td").all_inner_texts() for row in page.locator("#starts tr").all()]
        names = {row[0][-2]: row[0][:-4] for row in rows[1:]}  # from "black (K)"
        pieces = Counter(
            names[text.strip()] for text in page.locator(".samurai").all_text_contents()
        )
        for players in (2, 3, 4, 5):
            view = Game(players, seed=1, rules=rules).view()
            column = rows[0].index(f"{players} players")
            starts = {row[0][:-4]: re.findall(r"(\d) in (.*)", row[column]) for row in rows[1:]}
            assert {c for c in starts if starts[c]} == set(rules.colour_pool(players))
            for colour in view.colours:
                placed = {
                    room: group[colour] for room, group in view.board.items() if colour in group
                }
                assert {room: int(count) for count, room in starts[colour]} == placed
                assert pieces[colour] >= sum(placed.values())

            told = [
                text
                for text in page.locator("#rules li").all_inner_texts()
                if is_for(text, players)
            ]
            assert [re.sub("^With [^:]* players: ", "", t) for t in told] == rulebook(
                rules, players
            )

            (cards,) = sections_for(page, ".cards", players)
            for kind in ("open", "hidden"):
                faces = cards.locator(f".{kind} b").all_inner_texts()
                values = [int(face.replace("\N{MINUS SIGN}", "-")) for face in faces]
                assert values == sorted(getattr(view.rules.cards, kind))
            assert cards.locator(".stand-in").count() == len(view.rules.cards.hidden)

            (board,) = sections_for(page, ".map", players)
            assert drawn_corridors(board) == {
                (a, b) for a, to in view.rules.exits.items() for b in to
            }
            for colour in view.colours:
                homes = board.locator(".room", has_text=f"⌂ {colour}").all_text_contents()
                assert all(
                    any(f"\n{home}\n" in text for text in homes) for home in rules.homes[colour]
                )


def drawn_corridors(board):
    """The rooms nearest to the tail and to the head of each arrow."""
    centres = {}
    for room in board.locator(".room").all():
        name = room.locator("text[y^='-20']").text_content()
        centres[name] = np.array(re.findall(r"[\d.]+", room.get_attribute("transform")), float)

    def nearest(point):
        return min(centres, key=lambda n: np.hypot(*centres[n] - np.array(point.split(","), float)))

    lines = board.locator(".arrow").evaluate_all("all => all.map(a => a.getAttribute('points'))")
    return {(nearest(line.split()[0]), nearest(line.split()[-1])) for line in lines}


def assert_rooms_are_whole_and_arrows_clear(rules):
    board = paper_board(rules)
    centres = {room: np.array(centre) for room, centre in board.rooms.items()}
    corners = [sheet.corner for sheet in board.sheets]
    reach = ROOM_RADIUS + ARROWHEAD
    for centre in centres.values():
        assert tuple(centre // SHEET * SHEET) in corners
        assert (centre % SHEET >= reach).all() and (SHEET - centre % SHEET >= reach).all()
    assert min(np.hypot(*a - b) for a, b in combinations(centres.values(), 2)) > reach + ROOM_RADIUS
    for (origin, destination), line in board.arrows.items():
        assert {tuple(corner) for corner in np.array(line) // SHEET * SHEET} <= set(corners)
        assert np.min(line) > 0 and (np.max(line, axis=0) < (board.width, board.height)).all()
        for room, end in ((origin, line[0]), (destination, line[-1])):
            assert np.hypot(*centres[room] - end) == pytest.approx(ROOM_RADIUS + 1, abs=1.5)


@pytest.mark.soak
@given(random_rules())
@settings(max_examples=25)
def test_any_board_is_laid_out_with_whole_rooms(rules):
    assert_rooms_are_whole_and_arrows_clear(rules)


@pytest.mark.parametrize("name", ["64 rooms", "4 exits", "3 colours in 6 rooms"])
def test_the_extreme_boards_are_laid_out_with_whole_rooms(name):
    assert_rooms_are_whole_and_arrows_clear(load_rules(EXTREMES[name]))


def test_an_arrow_goes_round_a_room_that_is_in_its_way():
    board = paper_board(load_rules(standard_with(exits={"outer2": ["outer3", "inner5"]})))
    rooms = dict(board.rooms)
    straight = np.linspace(rooms.pop("outer2"), rooms.pop("inner5"))

    def nearest_centre(line):
        return min(np.hypot(*(np.array(line) - centre).T).min() for centre in rooms.values())

    assert nearest_centre(straight) < ROOM_RADIUS < nearest_centre(board.arrows["outer2", "inner5"])


@pytest.mark.parametrize(("rules", "is_assumed"), [(standard_with(), True), (TILES, False)])
def test_the_kit_says_when_it_is_a_reconstruction(rules, is_assumed):
    sim("rules", write("my.toml", as_toml(rules)), "--kit", "kit.html")
    assert ("reconstruction" in Path("kit.html").read_text(encoding="utf-8")) == is_assumed


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--kit", "kit.pdf"], "End its name in .html"),
        (["--kit", "kit.html", "--set", "layout.hall=[9000, 9000]"], "more than 100 sheets"),
    ],
)
def test_a_kit_that_cannot_be_made_is_refused(words, cause):
    assert cause in sim("rules", *words, status=2).stderr
    assert list(Path().iterdir()) == []
