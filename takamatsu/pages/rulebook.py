"""Rules as a rulebook would say them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from takamatsu.pages.words import counted, listed, ordinal
from takamatsu.rules import Rules, colours_in_play


def rulebook(rules: Rules, players: int) -> list[str]:
    """Return the sentences that teach a game of this many players."""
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
