"""Reading what the product says of scores and mistakes, and asking the referee whether it is so."""

import copy
import re

from helpers import PROJECT
from referee import Referee

HOUSE_RULES = {
    "extends": str(PROJECT / "tests/boards/tiles.toml"),
    "cards": {"steal": [3, 4]},
    "scoring": {"catch_up": 1, "target": 14},
    "bonus": {"forge": 1, "bath": -2},
}
THE_END = "; that triggers the end"
CLAUSES = {
    "bonus": r"(?P<colour>\w+) gets the room's bonus of (?P<points>\S+)",
    "catch-up": r"(?P<colour>\w+) gets (?P<points>\S+) more for being last",
    "steal": r"the \+(?P<points>\d+) steals (?P=points) from (?P<colour>\w+), the leading opponent",
    "pile": r"(?P<colour>\w+) takes (?P<count>\d) cards? from the pile",
    "none left": r"(?P<colour>\w+) lacks (?P<count>\d) cards?, as none is left",
    "cards": r"(?P<colour>\w+) takes (?P<cards>.*)",
}
STEP = r"\d \w+(?: \+ \d \w+)* from [\w ]+? to [\w ]+"


def referee_before(record, number):
    cards = [(card["value"], card["hidden"]) for card in record["cards"]]
    referee = Referee(record["rules"], record["players"], record["colours"], cards)
    for move in record["moves"][:number]:
        referee.play(**move)
    return referee


def in_view(referee):
    """A copy in which no new card comes up."""
    seen = copy.deepcopy(referee)
    seen.draw = lambda: None
    return seen


def after(referee, step):
    """A copy that has made the move, and the cards that were taken in it."""
    later = copy.deepcopy(referee)
    taken = []

    class Row(list):
        def pop(self, place):
            taken.append(self[place])
            return super().pop(place)

    later.row = Row(later.row)
    later.play(**step)
    later.row = list(later.row)
    return later, taken


def read_clause(clause):
    clause, _, stop = clause.partition(", but ")
    kind = next(kind for kind, pattern in CLAUSES.items() if re.fullmatch(pattern, clause))
    parts = re.fullmatch(CLAUSES[kind], clause).groupdict()
    return kind, parts, int(stop.removeprefix(f"{parts['colour']} stops at ")) if stop else None


def confirm_scoring(text, referee, step, known=()):
    """The words add up to the referee's markers and cards, and each cause in them holds.

    `known` are the colours whose hidden cards the words should show.
    """
    markers = dict(referee.markers)
    arrivals = referee.arrivals(step["destination"], step["group"])
    cards = []
    untaken = 0
    for clause in text.split("; ") if text else ():
        kind, parts, stop = read_clause(clause)
        colour = parts["colour"]
        if kind == "bonus":
            assert colour == referee.colour and not cards
            assert int(parts["points"]) == referee.rules["bonus"][step["destination"]]
            markers[colour] += int(parts["points"])
        elif kind == "cards":
            assert colour == arrivals[0]
            for card in re.split(", | and ", parts["cards"]):
                cards.append(card)
                markers[colour] += 0 if "hidden" in card else int(card)
        elif kind == "catch-up":
            before = markers[colour] - int(cards[-1])
            assert all(before < points for other, points in markers.items() if other != colour)
            markers[colour] += int(parts["points"])
        elif kind == "steal":
            rivals = [c for c in markers if referee.seat_of(c) != referee.seat_of(arrivals[0])]
            assert colour in rivals and markers[colour] == max(markers[c] for c in rivals)
            assert int(parts["points"]) == int(cards[-1])
            markers[colour] -= int(parts["points"])
        else:
            cards_are_left = referee.rules["cards"]["open"] or len(referee.pile) > untaken
            assert kind == "pile" or not referee.rules["cards"]["open"]
            assert kind == "none left" or cards_are_left
            untaken += int(parts["count"])
        if stop is not None:
            assert markers[colour] < stop == referee.rules["scoring"]["floor"]
            markers[colour] = stop
    later, taken = after(referee, step)
    hidden = "a hidden {:+}" if set(arrivals) & set(known) else "a hidden card"
    assert cards == [hidden.format(v) if is_hidden else f"{v:+}" for v, is_hidden in taken]
    assert markers == later.markers and len(cards) + untaken == len(arrivals)


def read_step(text):
    group, origin, destination = re.fullmatch("(.*) from (.*) to (.*)", text).groups()
    counts = {colour: int(count) for count, colour in map(str.split, group.split(" + "))}
    return {"origin": origin, "destination": destination, "group": counts}


def legal_steps(referee):
    return [{"origin": o, "destination": d, "group": dict(g)} for o, d, g in referee.moves()]


def confirm_offer(text, referee, step):
    """The move is legal and scores what is said. Return whether it is said to trigger the end."""
    assert step in legal_steps(referee)
    confirm_scoring(text.removesuffix(THE_END).replace("no one scores", ""), referee, step)
    triggers = text.endswith(THE_END)
    assert not triggers or (after(referee, step)[0].triggered and not referee.triggered)
    return triggers


def stolen(referee, step, seats):
    """What a move takes from these seats' markers, beyond what it would without stealing."""
    honest = copy.deepcopy(referee)
    honest.rules["cards"]["steal"] = []
    with_it, without = after(referee, step)[0].markers, after(honest, step)[0].markers
    takers = referee.arrivals(step["destination"], step["group"])
    victims = [c for c in with_it if referee.seat_of(c) in seats and c not in takers]
    return sum(without[colour] - with_it[colour] for colour in victims)


def worth(kind, referee, step, seat):
    """How much of what the kind is about a follow-up has. `seat` is the one that is reviewed."""
    gain, rival_gain = referee.gains(step["destination"], step["group"])
    arrivals = referee.arrivals(step["destination"], step["group"])
    if kind.endswith("way home"):
        return arrivals.count(referee.colour)
    if kind == "misses a threat of a bad card":
        return -rival_gain
    if kind == "is forced onto a bad card":
        return -rival_gain if arrivals and referee.seat_of(arrivals[0]) == seat else 0
    if kind == "lets a rival steal":
        return stolen(referee, step, [seat]) if arrivals else 0
    return gain


def steps_to_go(referee, colour):
    """By walking on from each samurai's room until a home is reached."""
    exits = referee.rules["exits"]
    total = 0
    for room, samurai in referee.board.items():
        reached = exits[room]
        total += samurai[colour]
        while samurai[colour] and not set(reached) & set(referee.rules["homes"][colour]):
            reached = {way for room in reached for way in exits[room]}
            total += samurai[colour]
    return total


def confirm_prospect(kind, text, before, step):
    """What a colour is said to have after a move is the best that it has. Return how much."""
    referee, _ = after(before, step)
    colour = re.match(r"\w+", text)[0]
    if steps := re.fullmatch(r"\w+'s samurai are (\d+) steps in all from coming home", text):
        assert int(steps[1]) == steps_to_go(referee, colour)
        return int(steps[1])
    referee.played = referee.colours.index(colour)
    seat = before.seat_of(before.colour)
    most = max(0, *(worth(kind, referee, other, seat) for other in legal_steps(referee)))
    if home := re.fullmatch(r"\w+ could bring (\w+) of its samurai home", text):
        assert home[1] == str(most or "none")
    elif offer := re.fullmatch(rf"\w+ could move ({STEP}) \((.*)\)", text):
        confirm_offer(offer[2], referee, read_step(offer[1]))
        assert worth(kind, referee, read_step(offer[1]), seat) == most > 0
    else:
        assert re.fullmatch(r"\w+ has no .* in sight.*", text) and most == 0 and referee.row
    return most


def confirm_reason(kind, text, referee, played):
    """Each sentence is true, and the two moves differ in the way that the kind says."""
    referee = in_view(referee)
    ours, theirs = text.split(" Better was ")
    best = read_step(re.match(STEP, theirs)[0])
    ends = []
    amounts = []
    for words, step in ((ours, played), (theirs, best)):
        scores = re.match(rf"(?:With this move,|{STEP}:) (.*?)\.", words)
        ends.append(confirm_offer(scores[1] if scores else "", referee, step))
        if prospect := re.search(r"After (?:it|this move), (.*)\.$", words):
            amounts.append(confirm_prospect(kind, prospect[1], referee, step))
    if kind in ("ends the game too soon", "misses the end"):
        assert ends == [kind != "misses the end", kind == "misses the end"]
        assert ends == [after(referee, step)[0].triggered for step in (played, best)]
    elif amounts:
        is_ours = kind.startswith(("misses", "leaves itself"))
        assert amounts[0] < amounts[1] if is_ours else amounts[0] > amounts[1]
    else:
        assert lead_after(referee, played) < lead_after(referee, best)


def lead_after(referee, step):
    """The mover's points less all the others', with a hidden card at their mean."""
    later, _ = after(referee, step)
    values = referee.rules["cards"]["hidden"]
    mean = sum(values) / len(values) if values else 0
    seat = referee.seat_of(referee.colour)
    return sum(
        (1 if later.seat_of(c) == seat else -1) * (later.markers[c] + mean * len(later.held[c]))
        for c in later.colours
    )
