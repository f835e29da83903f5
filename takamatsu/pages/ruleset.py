"""Sentences that summarise a ruleset, and that warn of its likely mistakes."""

from collections.abc import Sequence

from takamatsu.errors import quoted
from takamatsu.pages.words import counted, listed
from takamatsu.rules import Rules
from takamatsu.rules.warnings import Slip


def what_was_read(rules: Rules) -> str:
    """Summarise a ruleset's rooms, colours, cards and target, so that its author can check them."""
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


def warning(slip: Slip) -> str:
    """Return the message for a likely mistake in a ruleset, with what to check."""
    rooms = _rooms(slip.rooms)
    check = "Check the arrows in [exits]."
    return {
        "never scores": f"{slip.colour} can never score: no way leads back to {rooms}. {check}",
        "home": f"{rooms}, a home of {slip.colour}, cannot be reached by its samurai. {check}",
        "no way out": f"There is no way out of {rooms}: samurai that get there stay there. {check}",
        "rooms": f"{rooms} cannot be reached from any home. {check}",
        "never ends": (
            f"Games may never reach the target: the open cards that steal nothing add up to "
            f"{slip.value}. Check [cards], or set scoring.rounds."
        ),
        "card": f"A card of {slip.value} is far outside the others. Check the values in [cards].",
    }[slip.kind]
