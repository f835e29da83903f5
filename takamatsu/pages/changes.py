"""The changes between two rulesets as sentences, each with the new value and the old one."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from takamatsu.pages.words import NUMBERS, capitalised, counted, listed, ordinal, signed
from takamatsu.rules import Rules
from takamatsu.rules.changes import Change, changes
from takamatsu.schema import Key


def changes_in_words(before: Rules, after: Rules, counts: Sequence[int]) -> list[str]:
    """Return what turns `before` into `after` at these player counts."""
    counts_of = defaultdict(list)
    for players in counts:
        for sentence in sentences_for(before, after, players):
            counts_of[sentence].append(players)

    differ_by_count = getattr(before, "with") or getattr(after, "with")
    if not differ_by_count and all(len(found) == len(counts) for found in counts_of.values()):
        return list(counts_of)
    for_all = []
    by_counts = defaultdict(list)
    for sentence, found in counts_of.items():
        if set(found) == set(NUMBERS):
            for_all.append(sentence)
        else:
            by_counts[listed([NUMBERS[players] for players in found], "or")].append(sentence)
    for_some = [f"With {which} players: {' '.join(texts)}" for which, texts in by_counts.items()]
    return for_all + for_some


def sentences_for(before: Rules, after: Rules, players: int) -> list[str]:
    """Return what turns `before` into `after` for one number of players."""
    found = changes(before, after, players)
    others = [change for change in found if change.key[:-1] not in _HEAD_STARTS]
    return [*map(_sentence, others), *_head_starts(found, players)]


_HEAD_STARTS = (("scoring", "start"), ("scoring", "head_start"))


def _head_starts(found: Sequence[Change], players: int) -> Iterator[str]:
    """Yield a sentence for all the seats, or all the colours, whose points change alike."""
    alike = defaultdict(list)
    for change in found:
        table = change.key[:-1]
        who = change.key[-1]
        if table not in _HEAD_STARTS:
            continue
        if isinstance(who, int):
            who = f"the {ordinal(who)} {'colour to move' if players == 2 else 'player'}"
        alike[table, change.old, change.new].append(who)
    for (_, old, new), names in alike.items():
        verb = "starts" if len(names) == 1 else "start"
        yield capitalised(f"{listed(names)} {verb} at {signed(new)}, not {signed(old)}.")


def _sentence(change: Change) -> str:
    table = change.key[0]
    name = change.key[-1]
    if table in _PARTS and (change.old is None or change.new is None):
        noun, verb = _PARTS[table]
        if change.old is None:
            return f"The {noun} {name} is new, {verb} {listed(change.new)}."
        return f"The {noun} {name}, {verb} {listed(change.old)}, is gone."
    template, spell = _SENTENCES.get(change.key) or _SENTENCES[(table,)]
    return template.format(name=name, new=spell(change.new), old=spell(change.old))


_PARTS = {"exits": ("room", "leading to"), "homes": ("colour", "at home in")}


def _values(values: Sequence[object]) -> str:
    return listed([*map(str, values)]) or "none"


def _limit(value: object) -> str:
    return "unlimited" if value == "none" else str(value)


def _order(colours: Sequence[str]) -> str:
    return " then ".join(colours) or "drawn at random"


def _pool(colours: Sequence[str]) -> str:
    return f"{listed(colours)} only" if colours else "any colours"


def _emptied(keep_one_from: Any) -> str:
    return "any size" if keep_one_from == "never" else f"up to {keep_one_from - 1} samurai"


def _steps(rooms: int | None) -> str:
    return f"always {counted(rooms, 'room')}" if rooms else "one room for each samurai"


def _placed(rooms: Mapping[str, int] | None) -> str:
    return listed([f"{n} in {room}" for room, n in rooms.items()]) if rooms else "all in its homes"


def _extra(samurai: Sequence[int]) -> str:
    return listed([*map(signed, samurai)])


_TIES = {
    "shared": "all who tied",
    "earlier-seat": "the earlier seat",
    "later-seat": "the later seat",
    "higher-marker": "the higher marker",
}
_REVEAL = {"at-end": "only at the end", "at-target": "toward the target"}
_FINISH = {"round": "after that round", "at-once": "at once"}
_ESCORT = {"must": "compulsory", "may": "optional"}
_ROOM_WITH_OPPONENT = {True: "compulsory", False: "optional"}
_PARTNER = {True: "an opponent's", False: "their own"}

# For a key, or for every key of a table: its sentence, and how that spells a value.
_SENTENCES: dict[Key, tuple[str, Callable[[Any], object]]] = {
    ("colours",): ("The colours are {new}, not {old}.", _values),
    ("turn_order",): ("The turn order is {new}, not {old}.", _order),
    ("in_play",): ("Play with {new}, not with {old}.", _pool),
    ("samurai",): ("A colour's two homes start with {new} samurai, not {old}.", _values),
    ("scoring", "target"): ("The target is {new}, not {old}.", str),
    ("scoring", "floor"): ("The lowest that a marker can go is {new}, not {old}.", _limit),
    ("scoring", "ties"): ("A tie goes to {new}, not to {old}.", _TIES.get),
    ("scoring", "max_rounds"): ("A stalemate is stopped in round {new}, not {old}.", str),
    ("scoring", "reveal"): ("Hidden cards count {new}, not {old}.", _REVEAL.get),
    ("scoring", "finish"): ("Reaching the target ends the game {new}, not {old}.", _FINISH.get),
    ("scoring", "rounds"): ("The most rounds in a game are {new}, not {old}.", _limit),
    ("scoring", "catch_up"): (
        "A colour that is alone in last place gets {new} more from each positive open card, "
        "not {old}.",
        lambda points: counted(points, "point"),
    ),
    ("cards", "row"): ("The number of cards in the row is {new}, not {old}.", str),
    ("cards", "open"): ("The open cards are {new}, not {old}.", _values),
    ("cards", "hidden"): ("The hidden cards are {new}, not {old}.", _values),
    ("cards", "steal"): ("The open cards that steal points are {new}, not {old}.", _values),
    ("movement", "escort"): ("Taking an opponent along is {new}, not {old}.", _ESCORT.get),
    ("movement", "keep_one_from"): (
        "A group of {new} may leave a room empty, not of {old}.",
        _emptied,
    ),
    ("two_players", "escort_anywhere"): (
        "Moving from a room that holds an opponent, if there is one, is {new}, not {old}.",
        _ROOM_WITH_OPPONENT.get,
    ),
    ("two_players", "partner_is_opponent"): (
        "A player's other colour counts as {new}, not as {old}.",
        _PARTNER.get,
    ),
    ("homes",): ("The homes of {name} are {new}, not {old}.", _values),
    ("exits",): ("The room {name} leads to {new}, not to {old}.", _values),
    ("steps",): ("A group from {name} moves {new}, not {old}.", _steps),
    ("extra_samurai",): ("The two homes of {name} get {new} samurai, not {old}.", _extra),
    ("setup",): ("The colour {name} starts with {new}, not {old}.", _placed),
    ("bonus",): ("Ending a move gives the mover {new} in {name}, not {old}.", signed),
}
