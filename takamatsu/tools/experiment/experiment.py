"""`experiment` checks an experiment's file, plays the missing games and writes the results."""

import logging
import os
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Unpack

from takamatsu.errors import InputError, command
from takamatsu.pages.blocks import Repeat, Text
from takamatsu.pages.export import as_json, write_csv
from takamatsu.pages.results import Result
from takamatsu.pages.sections import closing, irregular_games
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import notice
from takamatsu.store.journal import fingerprint
from takamatsu.tools.experiment.design import Design, blaming
from takamatsu.tools.experiment.rebalance import Rebalance
from takamatsu.tools.experiment.study import COUNTS, Outcome, Study
from takamatsu.tools.experiment.sweep import Sweep
from takamatsu.tools.experiment.tune import Tune
from takamatsu.work.options import Options, RunOptions, documents_run_options, warned
from takamatsu.work.study_nets import StudyNets
from takamatsu.work.work_folder import (
    WorkFolder,
    is_from_first_release,
    journalled,
    study_folder,
    write_marker,
)

log = logging.getLogger("takamatsu")

_OVERRIDABLE: tuple[str, ...] = ("games", "trials", "seed")
_Kind = Sweep | Tune | Rebalance
_KINDS: dict[str, type[_Kind]] = {"sweep": Sweep, "tune": Tune, "rebalance": Rebalance}


class ExperimentResult(Result):
    """The result of an experiment.

    Its attributes are the keys of `--json`, which depend on the kind of experiment.
    """

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)


def prepare(design: Design) -> _Kind:
    """Return the `Sweep`, `Tune` or `Rebalance` object that will run the experiment `design`.

    Creating it checks the experiment's file, but plays no games.
    """
    return _KINDS[design.file.kind](design)


@documents_run_options
def experiment(
    file: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    games: int | None = None,
    trials: int | None = None,
    **given: Unpack[RunOptions],
) -> ExperimentResult:
    """Run a sweep, a tuning or a rebalancing. If it is interrupted, the same call goes on.

    Args:
        file: The experiment, in TOML. It gives the rules, so leave `rules` and `set` out.
        out: The folder for its page, its tables and its progress.
        games: In place of the file's. The same goes for `seed`.
        trials: Likewise.
        **given

    >>> with open("length.toml", "w") as file:
    ...     print('kind = "sweep"', "vary.scoring.target = [5, 9]", sep="\\n", file=file)
    >>> len(takamatsu.experiment("length.toml", "length", games=40).tables["results"])
    4
    """
    asked = {k: v for k, v in {"games": games, "trials": trials, **given}.items() if v is not None}
    if asked.keys() & {"rules", "set"}:
        raise InputError(f"{file}: an experiment has its own rules and set. Put them in the file.")
    return _run(Path(file), Path(out), asked)


def _run(path: Path, folder: Path, given: dict[str, Any]) -> ExperimentResult:
    overrides = {key: given.pop(key) for key in _OVERRIDABLE if key in given}
    design = Design(path, overrides)
    file = design.file
    prepared = prepare(design)
    warned(design.base.rules)
    entrants = {repr(e): e for setup in (design.base, *prepared.setups) for e in setup.entrants}
    options = Options.checked(seed=file.seed, **given)
    work_folder = study_folder(folder, "study.json")
    onward = partial(command, "experiment", path, **overrides, **given, out=folder)
    with options.arena() as arena:
        with blaming(path):
            arena.load(list(entrants.values()))
        work = _work(design, entrants.values())
        with journalled(work_folder, options, work, onward) as (options, journal):
            if isinstance(prepared, Rebalance) and is_from_first_release(work_folder):
                prepared.saved_repair = _take_over(work_folder, options.seed, work)
            log.info("Playing the %s, seed %s.", file.kind, options.seed)
            study = Study(arena, options, journal, StudyNets(arena, work_folder))
            outcome = prepared.run(study, folder)
            again = options.command("experiment", path, **overrides, out="again")
            return _write_results(design, outcome, Repeat(again, options.seed), folder)


def _work(design: Design, entrants: Iterable[Entrant]) -> dict[str, Any]:
    """Return a dict that identifies this experiment: a hash of its inputs, its games and trials.

    It is saved in the output folder, so that only the same experiment resumes there.
    """
    file = design.file
    named = list(entrants)
    identity = fingerprint(
        file.model_dump(exclude_unset=True, exclude={*_OVERRIDABLE}),
        design.base.rules.of_play(),
        sorted({fingerprint(entrant.files) for entrant in named}),
    )
    return {
        "experiment": identity,
        "games": file.games,
        "trials": file.trials,
    }


def _take_over(folder: WorkFolder, seed: int, work: dict[str, Any]) -> Path | None:
    """Take over a folder in which version 0.1 ran a search for fairer rules.

    If that search finished, return the path of the ruleset that it saved. Otherwise rewrite the
    folder's marker file, so that the search begins afresh, and return None.
    """
    if (folder.path / "report.html").exists() and (folder.path / "rules.toml").exists():
        return folder.path / "rules.toml"
    log.info(
        "%s was begun by version 0.1, so the search begins afresh. Its games stay.", folder.path
    )
    write_marker(folder, seed, work)
    return None


def _write_results(
    design: Design, outcome: Outcome, repeat: Repeat, folder: Path
) -> ExperimentResult:
    totals = {key: sum(tally[key] for tally in outcome.tallies) for key in COUNTS}
    notes = [*irregular_games(**totals), notice(design.base.rules)]
    conclusion = [*outcome.conclusion, *map(Text, filter(None, notes))]
    blocks = [*conclusion, *outcome.evidence, *closing([design.base.rules], repeat)]
    about = {"kind": design.file.kind, "seed": repeat.seed, **totals}
    result = ExperimentResult(as_json({**about, **outcome.facts, **outcome.tables}))
    result.set_page(f"Experiment: {design.path.stem}", blocks, conclusion)
    write_csv(folder, outcome.tables)
    for name in ("report.html", "report.md"):
        result.report(folder / name)
    return result
