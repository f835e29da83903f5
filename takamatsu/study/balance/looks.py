"""Playing a balance report's cells in a few looks, with a journal to go on from."""

import logging
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from takamatsu.analysis.fairness import TOPICS, check
from takamatsu.analysis.sums import Tally, add
from takamatsu.files import read_json, write_whole
from takamatsu.render.progress import Progress
from takamatsu.render.words import counted, duration
from takamatsu.run.driver import holding, is_begun, resumable
from takamatsu.schema import Format, Model, Seed, validate
from takamatsu.store.journal import Journal
from takamatsu.study.balance.checks import alpha_for
from takamatsu.study.balance.plan import Question
from takamatsu.study.cells import Cell, play_cells
from takamatsu.study.experiment.lab import Lab

log = logging.getLogger("takamatsu")

_LOOKS = (0.25, 0.5, 1.0)  # of each cell's games
Out = str | os.PathLike[str] | None


class _Started(Model):
    format: Format = 1
    seed: Seed


def _marker(out: str | os.PathLike[str]) -> Path:
    return Path(f"{os.fspath(out)}.progress", "balance.json")


def earlier_seed(out: Out) -> int | None:
    """Return the seed of an unfinished report for this file."""
    if out is None or not os.path.isfile(marker := _marker(out)):  # noqa: PTH113
        return None
    return validate(_Started, read_json(marker), str(marker)).seed


@contextmanager
def journal_beside(out: Out, seed: int, onward: Callable[..., str]) -> Iterator[Journal]:
    """A journal that lasts until the block has run to its end."""
    if out is None:
        yield Journal()
        return
    if is_begun(marker := _marker(out)):
        log.info("Going on from %s.", marker.parent)
    with holding(marker.parent), resumable(onward):
        write_whole(marker, _Started(seed=seed).model_dump_json() + "\n")
        yield Journal(marker.with_name("journal.txt"))
    shutil.rmtree(marker.parent)


def play_in_looks(lab: Lab, cells: Mapping[Question, Cell]) -> tuple[dict[Question, Tally], int]:
    """Return the tallies, and how many looks their intervals must allow for.

    A cell whose seats and colours both have a verdict stops, unless its games were asked for.
    """
    looks = _LOOKS[-1:] if lab.chosen.asked("games") else _LOOKS
    size = (
        f"{'up to ' * (len(looks) > 1)}{counted(sum(len(c.games) for c in cells.values()), 'game')}"
    )
    log.info("Playing %s in %s, seed %s.", size, counted(len(cells), "cell"), lab.chosen.seed)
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
        for question in _decided(tallies, lab.chosen.tolerance, len(looks)):
            going.pop(question, None)
    return tallies, len(looks)


def _decided(tallies: Mapping[Question, Tally], tolerance: float, looks: int) -> Iterator[Question]:
    checks = {q: tally for q, tally in tallies.items() if q.purpose == "fairness"}
    alpha = alpha_for(list(checks.values()), looks)
    for question, tally in checks.items():
        results = (check(tally, topic, question.players, tolerance, alpha) for topic in TOPICS)
        if not any(result.games_needed for result in results):
            yield question
