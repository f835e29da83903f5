"""Running an experiment: check all of it, play what is missing, and write the results."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, command
from takamatsu.files import read_json, write_whole
from takamatsu.render.blocks import Block, Text
from takamatsu.render.data import as_json, write_csv
from takamatsu.render.experiments import irregular_games
from takamatsu.render.pages import write_page
from takamatsu.render.tournament import closing
from takamatsu.rules import notice
from takamatsu.run.driver import holding, is_begun, resumable
from takamatsu.run.options import options, warned
from takamatsu.schema import Format, Model, Seed, validate
from takamatsu.store.journal import Journal, fingerprint
from takamatsu.study.experiment.design import Design, blaming
from takamatsu.study.experiment.file import ExperimentFile
from takamatsu.study.experiment.joint import JointRebalance
from takamatsu.study.experiment.lab import COUNTS, Lab
from takamatsu.study.experiment.rebalance import Rebalance
from takamatsu.study.experiment.sweep import Sweep
from takamatsu.study.experiment.tune import Tune

log = logging.getLogger("takamatsu")

_OVERRIDABLE: tuple[str, ...] = ("games", "trials", "seed")
Study = Sweep | Tune | Rebalance
_KINDS: dict[str, type[Study]] = {"sweep": Sweep, "tune": Tune, "rebalance": Rebalance}


class _Started(Model):
    """`study.json`: which experiment a folder belongs to."""

    format: Format = 1
    experiment: str  # a fingerprint of all but the keys below
    games: int | None = None
    trials: int | None = None
    seed: Seed


def prepare(design: Design) -> Study:
    """Each kind checks all that it can without a worker."""
    return (JointRebalance if design.file.is_joint else _KINDS[design.file.kind])(design)


def run_experiment(path: Path, folder: Path, **given: Any) -> tuple[dict[str, Any], list[Block]]:
    """What `--json` prints, and the conclusion. Keywords are those of `Options`."""
    overrides = {key: given.pop(key) for key in _OVERRIDABLE if key in given}
    design = Design(path, overrides)
    file, study = design.file, prepare(design)
    warned(design.base.rules)
    entrants = {repr(e): e for setup in (design.base, *study.setups) for e in setup.entrants}
    identity = fingerprint(
        file.model_dump(exclude_unset=True, exclude={*_OVERRIDABLE}),
        design.base.rules.of_play(),
        sorted({fingerprint(e.files) for e in entrants.values()}),
    )
    started = _earlier_start(folder, identity, file)
    chosen = options(seed=started.seed if started else file.seed, **given)
    start = _Started(experiment=identity, games=file.games, trials=file.trials, seed=chosen.seed)
    with chosen.arena() as arena:
        with blaming(path):
            arena.load(list(entrants.values()))
        with holding(folder):
            write_whole(folder / "study.json", start.model_dump_json() + "\n")
            doing = "Continuing" if started else "Starting"
            log.info("%s the %s, seed %s.", doing, file.kind, chosen.seed)
            with resumable(partial(command, "experiment", path, **overrides, **given, out=folder)):
                outcome = study.run(Lab(arena, chosen, Journal(folder / "journal.txt")), folder)
    totals = {key: sum(tally[key] for tally in outcome.tallies) for key in COUNTS}
    notes = [*irregular_games(**totals), notice(design.base.rules)]
    conclusion = [*outcome.conclusion, *map(Text, filter(None, notes))]
    again = chosen.repeat("experiment", path, **overrides, out="again")
    blocks = [*conclusion, *outcome.evidence, *closing([design.base.rules], again)]
    write_csv(folder, outcome.tables)
    for name in ("report.html", "report.md"):
        write_page(folder / name, f"Experiment: {path.stem}", blocks)
    document = {"kind": file.kind, "seed": chosen.seed, **totals, **outcome.facts, **outcome.tables}
    return as_json(document), conclusion


def _earlier_start(folder: Path, identity: str, file: ExperimentFile) -> _Started | None:
    path = folder / "study.json"
    if not is_begun(path):
        return None
    started = validate(_Started, read_json(path), str(path))
    if started.experiment != identity:
        raise InputError(
            f"{folder}: holds another experiment, or this one from before its file, rules or "
            "plugins changed. Results are never overwritten: name a new folder."
        )
    for key in _OVERRIDABLE:
        was, now = getattr(started, key), getattr(file, key)
        if was != now and (key, now) != ("seed", None):
            fix = f"Leave {key} out" if was is None else f"Give --{key} {was}"
            raise InputError(
                f"{folder}: was started with another value of {key}. {fix} to go on, or name a "
                "new folder."
            )
    return started
