"""This module puts a ruleset into words: as a rulebook, as a summary, and as warnings.

The changes between two rulesets become sentences here too, each with the new value and the old.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from takamatsu.errors import quoted
from takamatsu.pages.words import NUMBERS, capitalised, counted, listed, ordinal, signed
from takamatsu.rules import Rules, colours_in_play
from takamatsu.rules.changes import Change, changes
from takamatsu.rules.warnings import LikelyMistake
from takamatsu.schema import Key


def rulebook(rules: Rules, players: int) -> list[str]:
    """Return the rules as plain sentences that explain how to play with this many players."""
    rules = rules.for_players(players)
    parts = _terms, _moving, _scoring, _ending, _starting
    return [sentence for part in parts for sentence in part(rules, players)]


def _terms(rules: Rules, players: int) -> Iterator[str]:
    yield (
        "Each colour has some samurai, and two rooms of the palace as its homes, which a small "
        "house marks. Bringing samurai home earns cards from a row on the table."
    )
    yield "Each colour has a marker, which shows its points on the score track."


def _moving(rules: Rules, players: int) -> Iterator[str]:
    yield (
        "On your turn, move a group of samurai from one room, with at least one of your colour. It "
        "follows the arrows, one room for each samurai in the group."
    )
    escort = "If the room holds an opponent's samurai, you must take at least one along."
    if rules.movement.escort == "may":
        escort = "You may take opponents' samurai along, but need not."
    elif players == 2:
        if rules.two_players.escort_anywhere:
            escort += " If any of your rooms does, you must move from such a room."
        counts = "counts" if rules.two_players.partner_is_opponent else "does not count"
        escort += f" Your other colour {counts} as an opponent's."
    yield escort
    limit = rules.movement.keep_one_from
    stays = f"Of {limit} or more samurai in a room, at least one must stay."
    yield "A room may always be emptied." if limit == "never" else stays
    if steps := [f"from {room} always {counted(n, 'room')}" for room, n in rules.steps.items()]:
        yield f"A group moves {listed(steps)}."


def _scoring(rules: Rules, players: int) -> Iterator[str]:
    scoring = rules.scoring
    yield (
        "Each samurai that ends the move in a home of its colour takes the next card of the row, "
        "whoever moved it. An open card moves its marker at once; a face-down one is kept hidden."
    )
    floor = "may go below zero" if scoring.floor == "none" else f"never goes below {scoring.floor}"
    yield f"A marker {floor}."
    if bonuses := [f"{points:+} in {room}" for room, points in rules.bonus.items() if points]:
        yield f"Ending a move gives the mover's marker {listed(bonuses)}, before any card is taken."
    if steal := sorted(set(rules.cards.steal)):
        values = listed([f"{value:+}" for value in steal], "or")
        yield (
            f"When a colour takes an open {values}, it scores as usual. The highest marker of "
            "another player loses the card's value; of equals, the earliest in the turn order."
        )
    if scoring.catch_up:
        yield (
            "A colour whose marker is alone in last place gets "
            f"{counted(scoring.catch_up, 'point')} more from each positive open card."
        )


def _ending(rules: Rules, players: int) -> Iterator[str]:
    scoring = rules.scoring
    counting = ", counting its hidden cards" if scoring.reveal == "at-target" else ""
    then = "the game ends at once" if scoring.finish == "at-once" else "the round is the last"
    yield f"When a marker reaches {scoring.target} or more{counting}, {then}."
    if scoring.rounds != "none":
        yield f"The game ends after {counted(scoring.last_round, 'round')} at the latest."
    both = " Each player has two colours, and adds them up." if players == 2 else ""
    yield f"The highest total of marker and hidden cards wins.{both}"
    ties = {
        "shared": "A tie is shared.",
        "earlier-seat": "In a tie, the earlier seat wins.",
        "later-seat": "In a tie, the later seat wins.",
        "higher-marker": "In a tie, the higher marker wins.",
    }
    yield ties[scoring.ties]


def _starting(rules: Rules, players: int) -> Iterator[str]:
    scoring = rules.scoring
    mover = "colour to move" if players == 2 else "player"
    by_turn = enumerate(scoring.start[: colours_in_play(players)])
    yield from _head_starts({f"the {ordinal(turn)} {mover}": points for turn, points in by_turn})
    pool = rules.colour_pool(players)
    yield from _head_starts({colour: scoring.head_start.get(colour, 0) for colour in pool})


def _head_starts(points: Mapping[str, int]) -> Iterator[str]:
    by_points = defaultdict(list)
    for who, start in points.items():
        by_points[start].append(who)
    parts = [f"{start:+} for {listed(by_points[start])}" for start in sorted(by_points) if start]
    if parts:
        yield f"Start at {'; '.join(parts)}."


def what_was_read(rules: Rules) -> str:
    """Return a summary of a ruleset's rooms, colours, cards and target, for its author to check."""
    forks = sum(len(set(exits)) > 1 for exits in rules.exits.values())
    cards = rules.cards.open + rules.cards.hidden
    counts = [*map(str, sorted(getattr(rules, "with")))]
    differences = f" Some keys differ with {listed(counts)} players." if counts else ""
    return (
        f"Read {counted(len(rules.rooms), 'room')} with {counted(forks, 'fork')}, "
        f"{len(rules.colours)} colours, and {counted(len(cards), 'card')} from {min(cards)} to "
        f"{max(cards)}, {len(rules.cards.hidden)} of them hidden. The target is "
        f"{rules.scoring.target}.{differences}"
    )


def _rooms(rooms: Sequence[str]) -> str:
    more = [f"{len(rooms) - 8} more"] if len(rooms) > 9 else []
    return listed([*map(quoted, rooms[: 8 if more else 9]), *more])


def warning(mistake: LikelyMistake) -> str:
    """Return the message for a likely mistake in a ruleset, with what to check."""
    rooms = _rooms(mistake.rooms)
    check = "Check the arrows in [exits]."
    return {
        "never scores": f"{mistake.colour} can never score: no way leads back to {rooms}. {check}",
        "home": f"{rooms}, a home of {mistake.colour}, cannot be reached by its samurai. {check}",
        "no way out": f"There is no way out of {rooms}: samurai that get there stay there. {check}",
        "rooms": f"{rooms} cannot be reached from any home. {check}",
        "never ends": (
            f"Games may never reach the target: the open cards that steal nothing add up to "
            f"{mistake.value}. Check [cards], or set scoring.rounds."
        ),
        "card": (
            f"A card of {mistake.value} is far outside the others. Check the values in [cards]."
        ),
    }[mistake.kind]


def changes_in_words(before: Rules, after: Rules, counts: Sequence[int]) -> list[str]:
    """Return sentences that describe how `after` differs from `before` at these player counts."""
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
    """Return sentences that describe how `after` differs from `before` for one player count."""
    found = changes(before, after, players)
    others = [change for change in found if change.key[:-1] not in _HEAD_STARTS]
    return [*map(_sentence, others), *_changed_head_starts(found, players)]


_HEAD_STARTS = (("scoring", "start"), ("scoring", "head_start"))


def _changed_head_starts(found: Sequence[Change], players: int) -> Iterator[str]:
    """Yield sentences on changed starting points, such as "Red and blue start at +2, not 0."

    `found` lists the changes between two rulesets. Seats, or colours, with the same old and new
    value share a sentence.
    """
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
