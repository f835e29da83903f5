"""Where points come from, in words. The pages, the terminal and the coach all use these."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from takamatsu.errors import one_line
from takamatsu.game.move import Move
from takamatsu.game.points import Cause, Change
from takamatsu.pages.words import counted, listed

_CARDS = ("open card", "hidden card")
WORDS: dict[Cause, str] = {
    "bonus": "{colour} gets the room's bonus of {points:+}",
    "open card": "{colour} takes {cards}",
    "hidden card": "{colour} takes {cards}",
    "catch-up": "{colour} gets {points:+} more for being last",
    "steal": "the {loss:+} steals {loss} from {colour}, the leading opponent",
    "unseen card": "{colour} takes {count} from the pile",
    "no card": "{colour} lacks {count}, as none is left",
}


def scoring_text(changes: Sequence[Change]) -> str:
    """Say who gains or loses what by a move, and why. One that scores nothing gets no words."""
    return one_line("; ".join(map(_clause, _runs(changes))))


def move_text(move: Move, changes: Sequence[Change]) -> str:
    """Return a move, followed by what it scores."""
    return "; ".join(filter(None, [str(move), scoring_text(changes)]))


def start_text(markers: Mapping[str, int]) -> str:
    """Say which markers do not start at 0, if any."""
    starts = [f"{colour} at {points}" for colour, points in markers.items() if points]
    return one_line(f"The set-up puts {listed(starts)}.") if starts else ""


def total_text(markers: Sequence[int], hands: Sequence[Sequence[int]]) -> str:
    """Say what a seat's score is made of, given the marker and the hand of each of its colours."""
    text = f"{'marker' if len(markers) == 1 else 'markers'} {listed([*map(str, markers)])}"
    hidden = [f"{value:+}" for hand in hands for value in hand]
    return f"{text}, hidden {listed(hidden)}" if hidden else text


def _runs(changes: Sequence[Change]) -> Iterator[list[Change]]:
    """Group the changes that one clause can tell: cards in a row, unless the floor stops one."""

    def kind(change: Change) -> object:
        if change["is_floored"]:
            return object()
        return "card" if change["cause"] in _CARDS else change["cause"]

    return (list(run) for _, run in groupby(changes, kind))


def _clause(run: Sequence[Change]) -> str:
    last = run[-1]
    points = last["points"] or 0
    text = WORDS[last["cause"]].format(
        colour=last["colour"],
        points=points,
        loss=-points,
        cards=listed([_card(change) for change in run]),
        count=counted(len(run), "card"),
    )
    return f"{text}, but {last['colour']} stops at {last['marker']}" if last["is_floored"] else text


def _card(change: Change) -> str:
    if change["points"] is None:
        return "a hidden card"
    value = f"{change['points']:+}"
    return f"a hidden {value}" if change["cause"] == "hidden card" else value
