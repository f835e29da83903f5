"""Disqualifying an entrant from the same game on, whatever the number of workers.

An entrant is out from the game after its third timeout or crash. Workers play chunks side by
side, so one may play on with an entrant that an earlier chunk is about to put out. Chunks are
therefore settled in the order of their games, and one that assumed wrongly is played again.
"""

from collections import defaultdict

from takamatsu.arena.match import Failures

STRIKES = 3


def first_games_out(failures: Failures, games: range) -> dict[int, int]:
    """Return, for each entrant that is out before `games` end, the first of them that it misses."""
    strikes = defaultdict(list)
    for failure in failures.values():
        if failure.cause in ("crash", "timeout"):
            strikes[failure.entrant].append(failure.game)
    firsts = {e: sorted(at)[STRIKES - 1] + 1 for e, at in strikes.items() if len(at) >= STRIKES}
    return {e: max(first, games.start) for e, first in firsts.items() if first < games.stop}


def settle(settled: Failures, assumed: Failures, games: range) -> bool:
    """Add what a chunk saw to the settled failures, and return whether the chunk stands.

    All earlier games must be settled. `assumed` is what its worker knew when it had finished.
    """
    seen = {key: failure for key, failure in assumed.items() if failure.game in games}
    played = first_games_out(assumed, games)
    due = first_games_out(settled | seen, games)
    wrong_from = min((first for _, first in played.items() ^ due.items()), default=games.stop)
    settled |= {key: failure for key, failure in seen.items() if failure.game < wrong_from}
    return played == due
