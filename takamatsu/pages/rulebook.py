"""Rules as a rulebook would say them: a whole ruleset, or what differs between two."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from takamatsu.pages.words import NUMBERS, counted, listed, ordinal
from takamatsu.rules import Rules, colours_in_play


class _Clause(NamedTuple):
    topic: str
    text: str
    is_told: bool = True  # False for what a player sees on the table, or need not be told


def rulebook(rules: Rules, players: int) -> list[str]:
    """Return the sentences that teach a game of this many players."""
    return [clause.text for clause in _clauses(rules, players) if clause.is_told]


def changes_in_words(before: Rules, after: Rules, counts: Sequence[int]) -> list[str]:
    """Return the sentences of `after` that do not hold under `before`, at these player counts."""
    where = defaultdict(list)
    for players in counts:
        old = {clause.topic: clause.text for clause in _clauses(before, players)}
        for clause in _clauses(after, players):
            if clause.text != old.get(clause.topic):
                where[clause.text].append(players)
    by_counts = defaultdict(list)
    for text, found in where.items():
        by_counts[listed([NUMBERS[players] for players in found], "or")].append(text)
    is_for_all = len(by_counts) == 1 and all(len(found) == len(counts) for found in where.values())
    if is_for_all and not getattr(after, "with"):
        return list(where)
    return [f"With {numbers} players: {' '.join(texts)}" for numbers, texts in by_counts.items()]


def _clauses(rules: Rules, players: int) -> Iterator[_Clause]:
    rules = rules.for_players(players)
    for part in (_terms, _moving, _scoring, _ending, _starting, _components):
        yield from part(rules, players)


def _terms(rules: Rules, players: int) -> Iterator[_Clause]:
    yield _Clause(
        "home",
        "Each colour has some samurai, and two rooms of the palace as its homes, which a small "
        "house marks. Bringing samurai home earns cards from a row on the table.",
    )
    yield _Clause("marker", "Each colour has a marker, which shows its points on the score track.")


def _moving(rules: Rules, players: int) -> Iterator[_Clause]:
    yield _Clause(
        "turn",
        "On your turn, move a group of samurai from one room, with at least one of your colour. It "
        "follows the arrows, one room for each samurai in it.",
    )
    escort = "If the room holds an opponent's samurai, you must take at least one along."
    if rules.movement.escort == "may":
        escort = "You may take opponents' samurai along, but need not."
    elif players == 2:
        if rules.two_players.escort_anywhere:
            escort += " If any of your rooms does, you must move from such a room."
        counts = "counts" if rules.two_players.partner_is_opponent else "does not count"
        escort += f" Your other colour {counts} as an opponent's."
    yield _Clause("escort", escort)
    limit = rules.movement.keep_one_from
    stays = f"Of {limit} or more samurai in a room, one must stay."
    yield _Clause("keep", "A room may always be emptied." if limit == "never" else stays)
    steps = [f"from {room} always {counted(n, 'room')}" for room, n in rules.steps.items()]
    fixed = f"A group moves {listed(steps)}." if steps else "No room fixes how far a group moves."
    yield _Clause("steps", fixed, bool(steps))


def _scoring(rules: Rules, players: int) -> Iterator[_Clause]:
    scoring, steal = rules.scoring, sorted(set(rules.cards.steal))
    yield _Clause(
        "cards",
        "Each samurai that ends the move in a home of its colour takes the next card of the row, "
        "whoever moved it. An open card moves its marker at once; a face-down one is kept hidden.",
    )
    floor = "may go below zero" if scoring.floor == "none" else f"never goes below {scoring.floor}"
    yield _Clause("floor", f"A marker {floor}.")
    bonuses = [f"{points:+} in {room}" for room, points in rules.bonus.items() if points]
    bonus = f"Ending a move gives the mover's marker {listed(bonuses)}, before any card is taken."
    yield _Clause("bonus", bonus if bonuses else "No room gives a bonus.", bool(bonuses))
    stealing = (
        f"When a colour takes an open {listed([*map(str, steal)], 'or')}, the highest marker of "
        "another player loses as much; of equals, the earliest in the turn order."
    )
    yield _Clause("steal", stealing if steal else "No card steals points.", bool(steal))
    catch_up = (
        f"A colour whose marker is alone in last place gets {counted(scoring.catch_up, 'point')} "
        "more from each positive open card."
    )
    has_it = scoring.catch_up > 0
    yield _Clause("catch-up", catch_up if has_it else "Last place gets no help.", has_it)


def _ending(rules: Rules, players: int) -> Iterator[_Clause]:
    scoring = rules.scoring
    counting = ", counting its hidden cards" if scoring.reveal == "at-target" else ""
    then = "the game ends at once" if scoring.finish == "at-once" else "the round is the last"
    yield _Clause("target", f"When a marker reaches {scoring.target}{counting}, {then}.")
    is_fixed = scoring.rounds != "none"
    latest = f"The game ends after {counted(scoring.last_round, 'round')} at the latest."
    yield _Clause("rounds", latest, is_fixed)
    ties = {
        "shared": "A tie is shared.",
        "earlier-seat": "In a tie, the earlier seat wins.",
        "later-seat": "In a tie, the later seat wins.",
        "higher-marker": "In a tie, the higher marker wins.",
    }
    both = " Each player has two colours, and adds them up." if players == 2 else ""
    yield _Clause("winner", f"The highest total of marker and hidden cards wins.{both}")
    yield _Clause("ties", ties[scoring.ties])


def _starting(rules: Rules, players: int) -> Iterator[_Clause]:
    scoring, mover = rules.scoring, "colour to move" if players == 2 else "player"
    by_turn = enumerate(scoring.start[: colours_in_play(players)])
    starts = {f"the {ordinal(turn)} {mover}": points for turn, points in by_turn}
    yield _head_starts("seat", starts)
    by_colour = {colour: scoring.head_start.get(colour, 0) for colour in rules.colours}
    yield _head_starts("colour", by_colour)


def _head_starts(topic: str, points: Mapping[str, int]) -> _Clause:
    by_points = defaultdict(list)
    for who, start in points.items():
        by_points[start].append(who)
    parts = [f"{start:+} for {listed(by_points[start])}" for start in sorted(by_points) if start]
    text = f"Start at {'; '.join(parts)}." if parts else f"No {topic} has a head start."
    return _Clause(topic, text, bool(parts))


def _components(rules: Rules, players: int) -> Iterator[_Clause]:
    def values(cards: Sequence[int]) -> str:
        return ", ".join(map(str, sorted(cards))) or "none"

    order = rules.turn_order[: colours_in_play(players)]
    sentences = {
        "colours in the box": f"The colours are {listed(rules.colours)}.",
        "order": f"The turn order is {', '.join(order) or 'drawn at random'}.",
        "row": f"The row holds {counted(rules.cards.row, 'card')}.",
        "open": f"The open cards are {values(rules.cards.open)}.",
        "hidden": f"The hidden cards are {values(rules.cards.hidden)}.",
        "rooms": f"The palace has {len(rules.rooms)} rooms.",
    }
    first, second = rules.samurai[players]
    sentences["samurai"] = f"{first} samurai start in a first home, and {second} in a second."
    for colour in rules.colours:
        sentences[f"homes of {colour}"] = (
            f"The homes of {colour} are {listed(rules.homes[colour])}."
        )
        placed = [f"{n} in {room}" for room, n in rules.starting_rooms(colour, players).items()]
        is_special = colour in rules.setup or any(rules.extra_samurai.get(colour, ()))
        start = f"with {listed(placed)}" if is_special else "in its homes, as the others do"
        sentences[f"start of {colour}"] = f"The colour {colour} starts {start}."
    for room, exits in rules.exits.items():
        sentences[f"exits of {room}"] = f"The room {room} leads to {listed(sorted({*exits}))}."
    return (_Clause(topic, text, is_told=False) for topic, text in sentences.items())
