"""The sizes of observations and actions. `kernels.py` fills them; the manual says how."""

from takamatsu.game.notation import Notation

OBSERVATION_VERSION = 1
BOUND = 8.0  # No entry of an observation is further from 0.


def action_count(notation: Notation) -> int:
    return 2 * len(notation.rooms) + notation.turns


def blocks(notation: Notation) -> dict[str, int]:
    """Return the length of each part of an observation, in order."""
    rooms, turns = len(notation.rooms), notation.turns
    return {
        "gains": action_count(notation),
        "leads": action_count(notation),
        "origin": rooms,
        "group": turns,
        "samurai": rooms * turns,
        "distances": rooms * turns,
        "row": 3 * notation.rules.cards.row,
        "colours": 3 * turns,
        "threats": 4 * turns * turns,
        "game": 6,
    }


def describe_action(notation: Notation, action: int) -> str:
    rooms = notation.rooms
    return [
        *(f"leave {room}" for room in rooms),
        *(f"take a samurai of colour {place} from the mover" for place in range(notation.turns)),
        *(f"end in {room}" for room in rooms),
    ][action]
