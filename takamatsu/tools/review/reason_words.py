"""The facts of `reasons.py` in words. Each sentence says no more than they hold.

A reason tells the same of both moves: what the move itself scores, and then what it leaves.
"""

from collections.abc import Mapping
from typing import Any

from takamatsu.game.move import describe_group
from takamatsu.tools.review.point_words import scoring_text
from takamatsu.tools.review.reasons import Offer, Outcome, Reason
from takamatsu.tools.review.result import Judgement

# What the colour lacks, where it has no follow-up of the reason's kind.
_LACKS = {
    "misses a set-up": "has no gain in sight",
    "lets a rival score": "has no gain in sight",
    "lets a rival end the game": "has no gain in sight",
    "misses a threat of a bad card": "has no bad card in sight for a rival",
    "is forced onto a bad card": "has no such threat in sight",
    "lets a rival steal": "has no such steal in sight",
}


def step_text(step: Mapping[str, Any]) -> str:
    return f"{describe_group(step['group'])} from {step['origin']} to {step['destination']}"


def in_words(judgement: Judgement) -> str:
    """Say why the move that was played is worse than the best."""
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
    """Say what the played move does and leaves, without giving the better one away."""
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
    """Say what the reason's colour could do after one of the moves, if it were its turn."""
    colour = reason["colour"]
    amount = int(outcome["amount"])
    if reason["kind"] == "stays further from home":
        return f"{colour}'s samurai are {amount} steps in all from coming home"
    if reason["kind"].endswith("way home"):
        return f"{colour} could bring {amount or 'none'} of its samurai home"
    if follow_up := outcome["follow_up"]:
        return f"{colour} could move {step_text(follow_up['step'])} ({_scores(follow_up)})"
    return f"{colour} {_LACKS[reason['kind']]}"
