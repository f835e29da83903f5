"""Words for a person who plays. None of them gives a hidden card away."""

from collections.abc import Mapping, Sequence

from takamatsu.errors import one_line
from takamatsu.pages.words import listed
from takamatsu.rules import Rules


def takes(scorer: str | None, group: Mapping[str, int], row: Sequence[int | None]) -> str:
    """Say which cards a move takes from that row, or nothing if it takes none."""
    if scorer is None or not row:
        return ""
    cards = ["a hidden card" if card is None else f"{card:+}" for card in row[: group[scorer]]]
    if (unseen := group[scorer] - len(cards)) > 0:
        cards.append(f"{unseen} from the pile")
    return one_line(f"{scorer} takes {listed(cards)}")


def corridors(rules: Rules) -> str:
    """List the exits as chains of rooms, so that steps can be counted along them."""
    left, chains = {room: list(dict.fromkeys(rules.exits[room])) for room in rules.rooms}, []
    for room in rules.rooms:
        while left[room]:
            chain = [room]
            while left[chain[-1]] and (len(chain) == 1 or chain[-1] != room):
                chain.append(left[chain[-1]].pop(0))
            chains.append(" > ".join(map(one_line, chain)))
    steps = [one_line(f"from {room}, every group goes {n}") for room, n in rules.steps.items()]
    return "\n  ".join(["Exits:", *chains, *steps])


def how_to_play(rules: Rules) -> dict[str, str]:
    """Return the rules for someone who has never played, by their headings."""
    floor, hidden = rules.scoring.floor, rules.cards.hidden
    lowest = "" if floor == "none" else f", but not below {floor}"
    secret = (
        f" A hidden card is worth {min(hidden):+} to {max(hidden):+}. Only its owner sees it, and "
        "it counts in the final score."
        if hidden
        else ""
    )
    return {
        "Goal": "Score the most points, by bringing your samurai to the two homes of your colour.",
        "Pick a group": "It comes from one room, and has at least one samurai of yours.",
        "Escort": (
            "If opposing samurai are in that room, at least one must come along. Of three or more "
            "samurai in a room, at least one must stay."
        ),
        "Walk": "The group goes along the arrows, one room for each of its samurai, by any fork.",
        "Come home": (
            "Each samurai that ends its walk in a home of its colour takes the next card of the "
            "row, whoever moved it."
        ),
        "Cards": f"An open card moves that colour's score marker, even backwards{lowest}.{secret}",
        "The end": ending(rules),
        "Two players": "Each has two colours, and must move an opposing samurai when possible.",
    }


def ending(rules: Rules) -> str:
    scoring = rules.scoring
    reached = f"a marker reaches {scoring.target}"
    reached += ", counting hidden cards" if scoring.reveal == "at-target" else ""
    text = (
        f"The game ends as soon as {reached}"
        if scoring.finish == "at-once"
        else f"The round in which {reached} is the last"
    )
    latest = "" if scoring.rounds == "none" else f" There are at most {scoring.rounds} rounds."
    return f"{text}, and the top score wins.{latest}"
