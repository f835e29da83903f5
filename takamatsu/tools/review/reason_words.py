"""The facts of `reasons.py` in words. Each sentence says no more than they hold."""

from collections.abc import Mapping, Sequence
from typing import Any

from takamatsu.game.move import describe_group
from takamatsu.pages.words import listed
from takamatsu.tools.review.result import Judgement, Offer, Reason

_COUNTS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


def step_text(step: Mapping[str, Any]) -> str:
    return f"{describe_group(step['group'])} from {step['origin']} to {step['destination']}"


def cards_text(cards: Sequence[int | None]) -> str:
    """Return cards as the table sees them: a hidden one has no value."""
    parts, hidden = [f"{card:+}" for card in cards if card is not None], list(cards).count(None)
    if hidden:
        parts.append("a hidden card" if hidden == 1 else f"{_COUNTS[hidden]} hidden cards")
    return listed(parts)


def _action(offer: Offer, verb: str = "bring") -> str:
    """Return what a move does, as in "bring two of red's home for +5 and a hidden card"."""
    if not offer["scorer"]:
        return f"{verb} samurai to {offer['step']['destination']} for {offer['points']:+.3g}"
    whose = "" if offer["scorer"] == offer["colour"] else f" of {offer['scorer']}'s"
    count = _COUNTS[offer["step"]["group"][offer["scorer"]]]
    return f"{verb} {count}{whose} home for {cards_text(offer['cards'])}"


def in_words(judgement: Judgement) -> str:
    better, facts = f"Moving {step_text(judgement['best'])}", judgement["facts"]
    if facts is None:
        return f"{better} leaves a better position, though nothing shows it within a move."
    played, best, kind = facts["played"], facts["best"], facts["kind"]
    if facts["steps"]:
        ours, theirs = facts["steps"]
        return (
            f"This leaves {judgement['colour']}'s samurai {ours} steps in all from coming home. "
            f"{better} would have left them {theirs}."
        )
    if kind in ("ends the game too soon", "misses the end"):
        triggers = f"This triggers the end. {better} would not have."
        return triggers if kind == "ends the game too soon" else f"{better} would trigger the end."
    if played and kind in ("takes a bad card", "hands over points"):
        return f"This {_action(played, 'brings')}. {better} was better."
    if best and kind in ("misses points", "misses a bad card for a rival"):
        return f"{better} would have {_action(best, 'brought')}."
    if best and kind in (
        "misses a set-up",
        "misses a threat of a bad card",
        "leaves itself no way home",
    ):
        return _set_up(better, facts, best)
    assert played
    return _threat(better, facts, played)


def _set_up(better: str, facts: Reason, best: Offer) -> str:
    verb, colour, played = (
        "kept" if facts["was_there"] else "set up",
        best["colour"],
        facts["played"],
    )
    if facts["kind"] == "leaves itself no way home":
        now = _COUNTS[int(played["points"]) if played else 0]
        return (
            f"{better} would have {verb} a way home for {_COUNTS[int(best['points'])]} of "
            f"{colour}'s. This leaves one for {now}."
        )
    lacking = "no move that gains" if facts["kind"] == "misses a set-up" else "no such threat"
    now = f"its best is to {_action(played)}" if played else f"it has {lacking}"
    then = f"{better} would have {verb} a move for {colour}: to {_action(best)}."
    return f"{then} After this one, {now}."


def _threat(better: str, facts: Reason, played: Offer) -> str:
    colour, best, still = played["colour"], facts["best"], "still " if facts["was_there"] else ""
    if facts["kind"] == "leaves a rival a way home":
        left = _COUNTS[int(best["points"]) if best else 0]
        return (
            f"This leaves {colour} a way home for {_COUNTS[int(played['points'])]} of its samurai. "
            f"{better} would have left one for {left}."
        )
    ending = ", and trigger the end" if facts["kind"] == "lets a rival end the game" else ""
    otherwise = f"left it no better than to {_action(best)}" if best else "stopped that"
    card = f", with the {facts['bad_card']:+} in front" if facts["bad_card"] else ""
    return (
        f"As the table then stands, {colour} could {still}{_action(played)}{ending}. {better} "
        f"would have {otherwise}{card}."
    )
