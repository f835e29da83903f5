"""Why a seat forfeited, as a run keeps it."""

from typing import NamedTuple


class Explanation(NamedTuple):
    """None of its texts holds an absolute path.

    Attributes:
        name: The entrant's label.
        cause: "error", "illegal", "crash" or "timeout".
        summary: One line that holds none of the entrant's source, and so may be published.
        detail: All that is known, such as the traceback.
        printed: The last lines that the entrant printed.
    """

    game: int
    seat: int
    move: int
    name: str
    cause: str
    summary: str
    detail: str
    printed: str
