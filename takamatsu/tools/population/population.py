"""Playing every mix of some strategies at a table, and following the population that they make."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Unpack

import numpy as np
import pandas as pd

from takamatsu.arena.cells import Cell, play_cells
from takamatsu.arena.options import Options, RunOptions, documents_run_options, rules_path
from takamatsu.arena.work_folder import journalled, study_folder
from takamatsu.errors import InputError
from takamatsu.pages.blocks import Repeat
from takamatsu.pages.documents import check_page_path
from takamatsu.pages.export import as_json
from takamatsu.pages.progress import Progress
from takamatsu.plugins.lookup import StrategySource, resolve
from takamatsu.rules import check_players, notice, title
from takamatsu.seeds import derive
from takamatsu.stats.intervals import INTERVAL, shares
from takamatsu.stats.rows import Row
from takamatsu.stats.sums import Array, Tally, sums
from takamatsu.stats.tallies import Field, numbers
from takamatsu.store.journal import Journal, fingerprint
from takamatsu.tools.population.dynamics import Dynamics, Fate, fate_of, tables_of_others
from takamatsu.tools.population.page import overview, page
from takamatsu.tools.population.result import Population

_MOST_STRATEGIES = 6  # which make 252 mixes at a table of five
_BLOCKS = 50  # of deals. A study keeps only sums, so these are what is resampled.
_STARTS, _RESAMPLES = 300, 100
_RESAMPLES_FOR_A_CYCLE = 20  # each of which must be followed through time

Mix = tuple[int, ...]


@documents_run_options
def population(
    strategies: Iterable[StrategySource],
    *,
    players: int = 4,
    games: int = 2400,
    out: str | os.PathLike[str] | None = None,
    **given: Unpack[RunOptions],
) -> Population:
    """Find the mixes of strategies that are stable, if those that win more become commoner.

    Args:
        strategies: Two to six, as for `tournament`.
        players: 2 to 5.
        games: For each mix at a table, rounded up to whole deals.
        out: Where to write the page, as .html or .md. With it, a call that is cut short goes on.
        **given

    >>> result = takamatsu.population(["greedy", "random"], players=3, games=120, seed=1)
    >>> result.stable[0]["shares"]
    {'greedy': 1.0, 'random': 0.0}
    """
    options = Options.checked(players=players, games=games, **given)
    rules, named = options.ruleset(), resolve(strategies)
    check_players(rules, options.players)
    if not 2 <= len(named) <= _MOST_STRATEGIES:
        raise InputError(f"population takes 2 to {_MOST_STRATEGIES} strategies, not {len(named)}.")
    if out is not None:
        check_page_path(Path(out))
    labels, words = [e.label for e in named], [e.as_word() for e in named]
    mixes = [
        mix
        for mix in combinations_with_replacement(range(len(named)), options.players)
        if len({*mix}) > 1  # At a table of its own kind, a strategy wins an equal share.
    ]
    with options.arena() as arena, ExitStack() as stack:
        entrants, journal = arena.load(named), Journal()
        if out is not None:
            folder = study_folder(Path(f"{os.fspath(out)}.progress"), "population.json", Path(out))
            field = fingerprint([(entrant.label, entrant.identity) for entrant in entrants])
            work = {"strategies": field, "rules": fingerprint(rules.of_play())}
            work |= options.model_dump(include={"players", "games"})
            onward = options.onward("population", *words, out=out, seed=None)
            options, journal = stack.enter_context(journalled(folder, options, work, onward))
        matches = (options.match(rules, entrants, fixed=(mix,)) for mix in mixes)
        cells = [Cell(match, options.games, tally_only=_WinsByBlock()) for match in matches]
        with Progress(sum(len(cell.games) for cell in cells)) as progress:
            tallies = dict(zip(mixes, play_cells(arena, cells, progress, journal)))
        stable, cycles, paths = _outcomes(tallies, labels, options)
        totals = {
            key: sum(t[key] for t in tallies.values()) for key in ("games", "forfeits", "capped")
        }
        about = {"players": options.players, "seed": options.seed, "rules": title(rules)}
        found = {"payoffs": _payoff_rows(tallies, labels), "stable": stable, "cycles": cycles}
        result = Population(labels, **as_json(found | totals | about), notice=notice(rules))
        again = options.command("population", *words, out=Path(out or "population.html").name)
        files = ["rules.toml"] if rules_path(options.rules, "") == "" else []
        blocks = page(result, paths, rules, Repeat(again, options.seed, files))
        result.set_page("Which styles survive?", blocks, overview(result, paths))
        if out is not None:
            result.report(out)
    return result


@dataclass(frozen=True)
class _WinsByBlock:
    def __call__(self, games: pd.DataFrame, field: Field) -> Tally:
        deal, count = games.deal.to_numpy(), len(field.labels)
        entrant, win = numbers(games.strategy, field.labels), games.win.to_numpy()
        cell, size = deal % _BLOCKS * count + entrant, _BLOCKS * count
        return {
            "wins": sums(deal, entrant, count, win),
            "block wins": np.bincount(cell, np.rint(60 * win), size).reshape(_BLOCKS, count),
            "block seats": 60 * np.bincount(cell, minlength=size).reshape(_BLOCKS, count),
        }


def _payoff_rows(tallies: Mapping[Mix, Tally], labels: Sequence[str]) -> list[Row]:
    return [
        {"table": {label: mix.count(n) for n, label in enumerate(labels)}}
        | {"strategy": labels[strategy], **dict(zip(("win_rate", "low", "high"), figures))}
        for mix, tally in tallies.items()
        for strategy, *figures in shares(tally["wins"])[INTERVAL].itertuples()
    ]


def _dynamics(tallies: Mapping[Mix, Tally], count: int, players: int, blocks: Array) -> Dynamics:
    """Return the dynamics of the win rates in these blocks of deals."""
    tables = tables_of_others(count, players)
    payoffs = np.full((count, len(tables)), 1 / players)
    for strategy, place in np.ndindex(payoffs.shape):
        if tally := tallies.get(tuple(sorted([strategy, *tables[place]]))):
            wins, seats = (
                tally[key][blocks, strategy].sum() for key in ("block wins", "block seats")
            )
            payoffs[strategy, place] = wins / seats
    return Dynamics(payoffs, players)


def _outcomes(
    tallies: Mapping[Mix, Tally], labels: Sequence[str], options: Options
) -> tuple[list[Row], list[Row], Array]:
    """Return the stable mixes, the cycles, and the paths of which the first starts evenly."""
    count, rng = len(labels), np.random.default_rng(derive(options.seed, "population"))
    blocks = np.arange(min(_BLOCKS, next(iter(tallies.values()))["deals"]))
    dynamics = _dynamics(tallies, count, options.players, blocks)
    resamples = [
        _dynamics(tallies, count, options.players, rng.choice(blocks, len(blocks)))
        for _ in range(_RESAMPLES if len(blocks) > 1 else 0)
    ]
    mixes = dynamics.stable_mixes()
    paths = dynamics.paths(
        np.vstack([np.full(count, 1 / count), rng.dirichlet(np.ones(count), _STARTS)])
    )
    fates = [fate_of(path, mixes) for path in paths.swapaxes(0, 1)]
    basins, stable, cycles = Counter(fates[1:]), [], []

    def row(fate: Fate, mix: Array, found: list[bool]) -> Row:
        sure = float(np.mean(found)) if found else None  # One deal cannot be resampled.
        return {
            "shares": dict(zip(labels, mix)),
            "basin": basins[fate] / _STARTS,
            "confidence": sure,
        }

    for number, mix in enumerate(mixes):
        stable.append(
            row(Fate(number), mix, [other.has_stable_mix_like(mix) for other in resamples])
        )
    for fate in (fate for fate in basins if fate.cycle):
        path = paths[:, fates.index(fate)]
        again = [
            fate_of(other.paths(path[0]), other.stable_mixes()) == fate
            for other in resamples[:_RESAMPLES_FOR_A_CYCLE]
        ]
        order = {"order": [labels[strategy] for strategy in fate.cycle]}
        cycles.append(row(fate, path[len(path) // 4 :].mean(axis=0), again) | order)
    return sorted(stable, key=lambda row: -row["basin"]), cycles, paths
