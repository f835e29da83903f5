"""Playing a balance report's cells in a few looks, so that clear verdicts stop early."""

import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace

from takamatsu.arena.cells import Cell, play_cells
from takamatsu.pages.progress import Progress
from takamatsu.pages.words import counted, duration
from takamatsu.stats.fairness import TOPICS, check
from takamatsu.stats.sums import Tally, add
from takamatsu.tools.balance.checks import alpha_for
from takamatsu.tools.balance.plan import Question
from takamatsu.tools.experiment.lab import Lab

log = logging.getLogger("takamatsu")

_LOOKS = (0.25, 0.5, 1.0)  # of each cell's games
_FEWEST_GAMES = 10_000  # A verdict may need fewer, but the win rates beside it would be rough.
_LUCK = 4  # A verdict may come with this many times fewer games than an early estimate needs.


def play_in_looks(
    lab: Lab, cells: Mapping[Question, Cell], tolerance: float
) -> tuple[dict[Question, Tally], int]:
    """Return the tallies, and how many looks their intervals must allow for.

    A cell stops once its seats and colours each have a verdict, or cannot get one from the games
    that are left. If its games were asked for, it plays them all.
    """
    looks = _LOOKS[-1:] if lab.options.asked("games") else _LOOKS
    size = counted(sum(len(cell.games) for cell in cells.values()), "game")
    size = f"up to {size}" if len(looks) > 1 else size
    log.info("Playing %s in %s, seed %s.", size, counted(len(cells), "cell"), lab.options.seed)
    tallies: dict[Question, Tally] = {question: {} for question in cells}
    going, is_new = dict(cells), not lab.journal.lines
    for part in looks:
        pieces = {
            question: replace(
                cell, size=max(1, round(part * cell.size)), first=tallies[question].get("games", 0)
            )
            for question, cell in going.items()
        }
        # Cells differ a thousandfold in the cost of a game, so only a whole look can forecast.
        with Progress(sum(len(piece.games) for piece in pieces.values()), forecast=False) as bar:
            played = play_cells(lab.arena, list(pieces.values()), bar, lab.journal)
        tallies |= {q: add([tallies[q], tally]) for q, tally in zip(pieces, played)}
        if part == looks[0] and is_new and (left := bar.elapsed * (1 / part - 1)) > 20:
            log.info(
                "The rest takes at most about %s, and then remedies are tried.", duration(left)
            )
        for question in _finished(cells, tallies, tolerance, len(looks)):
            going.pop(question, None)
    return tallies, len(looks)


def _finished(
    cells: Mapping[Question, Cell], tallies: Mapping[Question, Tally], tolerance: float, looks: int
) -> Iterator[Question]:
    checks = {q: tally for q, tally in tallies.items() if q.purpose == "fairness"}
    alpha = alpha_for(list(checks.values()), looks)
    for question, tally in checks.items():
        if tally["games"] < _FEWEST_GAMES:
            continue
        results = (check(tally, topic, question.players, tolerance, alpha) for topic in TOPICS)
        within_reach = _LUCK * cells[question].size
        if not any(r.games_needed and r.games_needed <= within_reach for r in results):
            yield question
