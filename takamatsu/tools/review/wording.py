"""This module puts into words what a move scores, and why it was worse than another move.

The pages, the terminal and the hints all use these texts. An explanation states only facts that
`reasons.py` found. For both moves, it says what the move scores and what could be played next.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from takamatsu.errors import one_line
from takamatsu.game.move import Move, describe_group
from takamatsu.game.retelling import Cause, Change
from takamatsu.pages.words import counted, listed
from takamatsu.tools.review.reasons import Offer, Outcome, Reason
from takamatsu.tools.review.result import Judgement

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

# What the colour lacks, where it has no follow-up of the reason's kind.
_LACKS = {
    "misses a set-up": "has no gain in sight",
    "lets a rival score": "has no gain in sight",
    "lets a rival end the game": "has no gain in sight",
    "misses a threat of a bad card": "has no bad card in sight for a rival",
    "is forced onto a bad card": "has no such threat in sight",
    "lets a rival steal": "has no such steal in sight",
}


def scoring_text(changes: Sequence[Change]) -> str:
    """Return a text on who gains or loses what by a move, and why. It is empty if no one does."""
    return one_line("; ".join(map(_clause, _runs(changes))))


def move_text(move: Move, changes: Sequence[Change]) -> str:
    """Describe a move in words, followed by the points that it gains or loses (`changes`)."""
    return "; ".join(filter(None, [str(move), scoring_text(changes)]))


def start_text(markers: Mapping[str, int]) -> str:
    """Return a sentence that names the colours whose score does not start at 0, or "" if none.

    `markers` maps each colour to its starting score.
    """
    starts = [f"{colour} at {points}" for colour, points in markers.items() if points]
    return one_line(f"The set-up puts {listed(starts)}.") if starts else ""


def total_text(markers: Sequence[int], hands: Sequence[Sequence[int]]) -> str:
    """Return the parts of one player's score as text, as in "marker 12, hidden +3 and -1".

    `markers` has the visible score of each of the player's colours, and `hands` their hidden cards.
    """
    text = f"{'marker' if len(markers) == 1 else 'markers'} {listed([*map(str, markers)])}"
    hidden = [f"{value:+}" for hand in hands for value in hand]
    return f"{text}, hidden {listed(hidden)}" if hidden else text


def _runs(changes: Sequence[Change]) -> Iterator[list[Change]]:
    """Split `changes` into runs of the same kind, each of which becomes one clause.

    A change that the score's floor cuts short is a run of its own.
    """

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


def step_text(step: Mapping[str, Any]) -> str:
    return f"{describe_group(step['group'])} from {step['origin']} to {step['destination']}"


def in_words(judgement: Judgement) -> str:
    """Return sentences that explain why the move played is worse than the best."""
    better = f"Better was {step_text(judgement['best'])}"
    reason = judgement["facts"]
    if reason is None:
        return f"{better}, though nothing shows it within a move."
    scores = _scores(reason["best"]["move"])
    if not scores and reason["colour"] is None:
        scores = "no one scores"
    sentences = [_fault(reason), f"{better}: {scores}." if scores else f"{better}."]
    if reason["colour"]:
        sentences.append(f"After it, {_prospect(reason, reason['best'])}.")
    return " ".join(sentences)


def fault_in_words(reason: Reason) -> str:
    """Return sentences on what is wrong with the move played, without naming the better one."""
    if reason["kind"] == "stays further from home":  # One sum of steps alone would say nothing.
        return f"{_fault(reason)} A better move leaves {reason['best']['amount']:.0f}."
    return _fault(reason)


def _fault(reason: Reason) -> str:
    played = reason["played"]
    scores = _scores(played["move"])
    if reason["colour"] is None:
        return f"With this move, {scores or 'no one scores'}."
    if scores:
        return f"With this move, {scores}. After it, {_prospect(reason, played)}."
    return f"After this move, {_prospect(reason, played)}."


def _scores(offer: Offer) -> str:
    text = scoring_text(offer["changes"])
    return f"{text}; that triggers the end" if offer["triggers"] else text


def _prospect(reason: Reason, outcome: Outcome) -> str:
    """Return a clause on a colour's next chance, as in "red could bring 2 of its samurai home".

    `reason` names the colour, and `outcome` is that of the played move or of the best move.
    """
    colour = reason["colour"]
    amount = int(outcome["amount"])
    if reason["kind"] == "stays further from home":
        return f"{colour}'s samurai are {amount} steps in all from coming home"
    if reason["kind"].endswith("way home"):
        return f"{colour} could bring {amount or 'none'} of its samurai home"
    if follow_up := outcome["follow_up"]:
        return f"{colour} could move {step_text(follow_up['step'])} ({_scores(follow_up)})"
    return f"{colour} {_LACKS[reason['kind']]}"
