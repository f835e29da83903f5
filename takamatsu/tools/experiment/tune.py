"""A tuning searches a strategy's parameters with Optuna, and shows the best on a page."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from takamatsu.errors import InputError, missing_extra
from takamatsu.pages.blocks import Block, Chart, Code, Heading, Text
from takamatsu.pages.charts import PALETTE, intervals, label, labels, rows_height
from takamatsu.pages.progress import Progress
from takamatsu.pages.sections import HOW_TO_READ
from takamatsu.pages.words import counted, listed, points, share
from takamatsu.schema import dotted
from takamatsu.stats.intervals import INTERVAL, difference, shares
from takamatsu.tools.experiment.design import Axis, Design, Range, Setup
from takamatsu.tools.experiment.study import (
    FRESH,
    GamesRequest,
    Outcome,
    Study,
    games_at,
    successive_halving,
)

_GAMES = 32_000
_TRIALS = 100
_BATCH = 8  # Fixed, so that the search does not depend on the number of workers.
_FIRST_STAGE = 1

Candidate = tuple[Any, ...]
"""A value for each axis."""


class Tune:
    """An experiment that searches for the parameters with which the first strategy wins most."""

    def __init__(self, design: Design) -> None:
        self.design = design
        self.axes = design.axes
        self.games = design.file.games or _GAMES
        design.allow_only("parameter", "the first strategy's parameters")
        tuned, *opponents = design.base.entrants
        if not opponents:
            raise InputError(
                f'{design.path}: strategies has no field to tune against. Add "greedy".'
            )
        for axis in self.axes:
            if ".".join(axis.key[:-1]) != tuned.label:
                raise InputError(
                    f"{design.path}: vary.{dotted(axis.key)} is not a parameter of {tuned.label}, "
                    "the first strategy. Put the strategy to tune first."
                )
        if find_spec("optuna") is None:
            raise missing_extra("Tuning", "tune")
        # These must all load before anything is played.
        self.setups = [design.setup({a.key: value}) for a in self.axes for value in _extremes(a)]

    def _setup(self, candidate: Candidate) -> Setup:
        return self.design.setup({axis.key: value for axis, value in zip(self.axes, candidate)})

    def run(self, study: Study, folder: Path) -> Outcome:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        trials = self.design.file.trials or _TRIALS
        tried = list[tuple[Candidate, float]]()
        with warnings.catch_warnings(action="ignore"):  # Optuna 4 calls these two experimental.
            sampler = optuna.samplers.TPESampler(
                seed=study.options.seed % 2**32, multivariate=True, constant_liar=True
            )
        optimiser = optuna.create_study(sampler=sampler)
        losses = partial(self._losses, study)
        with Progress(trials, "trials") as progress:
            while len(tried) < trials:
                batch = [optimiser.ask() for _ in range(min(_BATCH, trials - len(tried)))]
                candidates = [tuple(_suggest(trial, axis) for axis in self.axes) for trial in batch]
                found = losses(candidates, _FIRST_STAGE)
                for trial, candidate, loss in zip(batch, candidates, found):
                    optimiser.tell(trial, loss)
                    tried.append((candidate, -loss))
                progress.advance(len(batch))
            distinct = {repr(candidate): candidate for candidate, _ in tried}
            (_, best), *_ = successive_halving(list(distinct.values()), losses, _FIRST_STAGE)
        return self._verify(study, best, tried)

    def _losses(self, study: Study, candidates: Sequence[Candidate], stage: int) -> list[float]:
        games = games_at(stage, self.games)
        requests = [
            GamesRequest(self._setup(c), games, ["win_rate"], alone=True) for c in candidates
        ]
        return [-shares(t["wins"]).estimate[0] for t in study.measure(requests, with_bar=False)]

    def _verify(
        self, study: Study, best: Candidate, tried: list[tuple[Candidate, float]]
    ) -> Outcome:
        setups = [self.design.base, self._setup(best)]
        requests = [GamesRequest(s, self.games, ["win_rate"], FRESH, alone=True) for s in setups]
        tallies = study.measure(requests)
        before, after = (shares(tally["wins"])[INTERVAL].iloc[:1] for tally in tallies)
        results = pd.concat([before, after, difference(after, before)])
        results.index = ["before", "after", "gain"]
        names = [axis.key[-1] for axis in self.axes]
        search = pd.DataFrame([candidate for candidate, _ in tried], columns=names)
        search.insert(0, "search_win_rate", [rate for _, rate in tried], allow_duplicates=True)
        survived = bool(results.low["gain"] > 0)
        advised, *others = (setups[1] if survived else setups[0]).entrants
        text = advised.text()
        opponents = [entrant.label for entrant in others]
        return Outcome(
            list(_conclusion(results, text, opponents, tallies[0]["games"])),
            list(_evidence(results, self.design.base.players, search, version("optuna"))),
            {"results": results.reset_index(names="setting"), "trials": search},
            tallies,
            {
                "best": text,
                "parameters": dict(zip(names, best)),
                "optuna": version("optuna"),
                "survived": survived,
            },
        )


def _extremes(axis: Axis) -> list[Any]:
    """Return the two ends of an axis that is a range, or else all of its listed values."""
    return [axis.given.min, axis.given.max] if isinstance(axis.given, Range) else axis.values


def _suggest(trial: Any, axis: Axis) -> Any:
    name = axis.key[-1]
    given = axis.given
    if not isinstance(given, Range):
        return given[trial.suggest_categorical(name, range(len(given)))]
    if given.step:
        return axis.values[trial.suggest_int(name, 0, len(axis.values) - 1)]
    if given.is_whole:
        return trial.suggest_int(name, given.min, given.max)
    # Three digits are more than the games can tell apart, and make a STRATEGY fit to paste.
    rounded = float(f"{trial.suggest_float(name, given.min, given.max):.3g}")
    return float(min(max(rounded, given.min), given.max))


def _conclusion(
    results: pd.DataFrame, best: str, opponents: list[str], games: int
) -> Iterator[Block]:
    before, after, gain = results[INTERVAL].to_numpy()
    ending = (
        "The gain is real."
        if gain[1] > 0
        else "The gain that the search saw does not survive: keep the old parameters."
    )
    yield Heading("Conclusion")
    yield Text(
        f"On {counted(games, 'fresh game')} against {listed(opponents)}, the tuned strategy wins "
        f"{share(*after)}, and the one it started from {share(*before)}: a change of "
        f"{points(*gain)} points. {ending}"
    )
    yield Code(best)


def _evidence(
    results: pd.DataFrame, players: int, trials: pd.DataFrame, optuna: str
) -> Iterator[Block]:
    rows = results.loc[["before", "after"]]
    title = "Win rate on fresh seeds"
    fair = ("fair", 1 / players)
    draw = partial(intervals, title=title, names=rows.index, figures=rows[INTERVAL], mark=fair)
    yield Chart("tuning", HOW_TO_READ, draw, rows_height(3))
    yield Text(
        f"Optuna {optuna} tried {counted(len(trials), 'setting')}, which are in trials.csv. Its "
        "own win rates flatter the best of them, so the figures above come from games it never "
        "saw."
    )
    yield Heading("How the win rate depends on each parameter")
    reading = "Each dot is a setting that the search tried. The other parameters vary too."
    for number in range(1, trials.shape[1]):
        draw = partial(_dots, trials.iloc[:, number], trials.iloc[:, 0])
        yield Chart(f"parameter-{number}", reading, draw, 2.6)


def _dots(values: pd.Series, win_rates: pd.Series, ax: Axes) -> Axes:
    is_number = values.dtype.kind in "iuf"
    ax.scatter(values if is_number else labels(values, 12), win_rates, s=14, color=PALETTE[0])
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.set_title(label(f"Win rate by {values.name}", 44), loc="left", fontsize=10, weight="bold")
    ax.spines[["top", "right"]].set_visible(False)
    return ax
