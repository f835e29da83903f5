"""Running an experiment: check all of it, play what is missing, and write the results."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

from takamatsu.arena.options import Options, warned
from takamatsu.arena.work_folder import journalled, study_folder
from takamatsu.errors import command
from takamatsu.pages.blocks import Block, Repeat, Text
from takamatsu.pages.documents import write_page
from takamatsu.pages.export import as_json, write_csv
from takamatsu.pages.sections import closing, irregular_games
from takamatsu.rules import notice
from takamatsu.store.journal import fingerprint
from takamatsu.tools.experiment.design import Design, blaming
from takamatsu.tools.experiment.joint import JointRebalance
from takamatsu.tools.experiment.lab import COUNTS, Lab, Outcome
from takamatsu.tools.experiment.rebalance import Rebalance
from takamatsu.tools.experiment.sweep import Sweep
from takamatsu.tools.experiment.tune import Tune

log = logging.getLogger("takamatsu")

_OVERRIDABLE: tuple[str, ...] = ("games", "trials", "seed")
Study = Sweep | Tune | Rebalance
_KINDS: dict[str, type[Study]] = {"sweep": Sweep, "tune": Tune, "rebalance": Rebalance}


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
    work = {"experiment": identity, "games": file.games, "trials": file.trials}
    options = Options.checked(seed=file.seed, **given)
    onward = partial(command, "experiment", path, **overrides, **given, out=folder)
    with options.arena() as arena:
        with blaming(path):
            arena.load(list(entrants.values()))
        with journalled(study_folder(folder, "study.json"), options, work, onward) as begun:
            options, journal = begun
            log.info("Playing the %s, seed %s.", file.kind, options.seed)
            outcome = study.run(Lab(arena, options, journal), folder)
            again = options.command("experiment", path, **overrides, out="again")
            return _write_results(design, outcome, Repeat(again, options.seed), folder)


def _write_results(
    design: Design, outcome: Outcome, repeat: Repeat, folder: Path
) -> tuple[dict[str, Any], list[Block]]:
    totals = {key: sum(tally[key] for tally in outcome.tallies) for key in COUNTS}
    notes = [*irregular_games(**totals), notice(design.base.rules)]
    conclusion = [*outcome.conclusion, *map(Text, filter(None, notes))]
    blocks = [*conclusion, *outcome.evidence, *closing([design.base.rules], repeat)]
    write_csv(folder, outcome.tables)
    for name in ("report.html", "report.md"):
        write_page(folder / name, f"Experiment: {design.path.stem}", blocks)
    about = {"kind": design.file.kind, "seed": repeat.seed, **totals}
    return as_json({**about, **outcome.facts, **outcome.tables}), conclusion
