"""Words for a person who plays. None of them gives a hidden card away."""

from collections.abc import Mapping, Sequence

from takamatsu.errors import one_line
from takamatsu.render.words import listed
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


def ending(rules: Rules) -> str:
    scoring = rules.scoring
    reached = f"a marker reaches {scoring.target}"
    reached += ", counting hidden cards" if scoring.reveal == "at-target" else ""
    text = (
        f"The game ends as soon as {reached}"
        if scoring.finish == "at-once"
        else f"The round in which {reached} is the last"
    )
    latest = f" There are at most {scoring.rounds} rounds." if scoring.rounds else ""
    return f"{text}, and the top score wins.{latest}"
