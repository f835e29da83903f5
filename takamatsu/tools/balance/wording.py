"""Phrases that several sections of a balance report share."""

from collections.abc import Mapping, Sequence
from typing import Any

from takamatsu.pages.words import NUMBERS, listed
from takamatsu.tools.balance.result import Headline


def table_of(row: Mapping[str, Any]) -> str:
    """Name the player count and the style of a row, as in "four greedy players"."""
    return f"{NUMBERS[row['players']]} {row['strategy']} players"


def who(row: Mapping[str, Any]) -> str:
    """Name the seat or the colour that a row is about, as in "the 1st seat" or "blue"."""
    return f"the {row['name']} seat" if row["topic"] == "seat" else row["name"]


def set_of(colours: Sequence[str]) -> str:
    """Format the colours in a game as "blue, black and red".

    With two players, who have two colours each, the form is "blue+red against black+yellow".
    """
    return " against ".join(colours) if len(colours) == 2 else listed(colours)


def subject_of(headline: Headline) -> str:
    """Name the unfair seat or colour in `headline`, as in "the 1st seat" or "blue".

    If the bias is for one combination of colours, add the rest: "blue, against red and black,".
    """
    others = [name for name in headline["colours"] or () if name != headline["name"]]
    return f"{who(headline)}, against {listed(others)}," if others else who(headline)


def in_100(share: float) -> str:
    """Format a share as a number of games in 100, with a decimal only if it is below 10."""
    return f"{100 * share:.1f}" if abs(share) < 0.0995 else f"{100 * share:.0f}"


def bounded(size: Mapping[str, Any]) -> str:
    """Format a bias and its interval as games in 100, as in "5.7 (5.1 to 6.3)"."""
    return f"{in_100(size['estimate'])} ({in_100(size['low'])} to {in_100(size['high'])})"


def between(least: float, most: float) -> str:
    """Format a range as whole numbers, as in "19 to 45", or as one if both ends round to it."""
    return " to ".join(dict.fromkeys(f"{end:.0f}" for end in (least, most)))
