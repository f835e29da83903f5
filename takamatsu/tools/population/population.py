"""`population` finds which strategies survive if those that win more become commoner.

It plays every combination of them at a table, except a strategy against only itself, and simulates
evolution from their win rates.
"""

import os
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import combinations_with_replacement
from pathlib import Path
from typing import Unpack

from takamatsu.errors import InputError
from takamatsu.pages.blocks import Repeat
from takamatsu.pages.documents import check_page_path
from takamatsu.pages.export import as_json
from takamatsu.pages.progress import Progress
from takamatsu.plugins.lookup import StrategySource, resolve
from takamatsu.rules import check_players, notice, title
from takamatsu.store.journal import Journal, fingerprint
from takamatsu.tools.population.page import Population, overview, page
from takamatsu.tools.population.payoffs import find_outcomes, payoff_rows, payoffs_of, tally_mix
from takamatsu.work.cells import Cell, play_cells
from takamatsu.work.options import Options, RunOptions, documents_run_options, rules_path
from takamatsu.work.work_folder import journalled, study_folder

_MOST_STRATEGIES = 6  # which make 252 mixes at a table of five


@documents_run_options
def population(
    strategies: Iterable[StrategySource],
    *,
    players: int = 4,
    games: int = 2400,
    out: str | os.PathLike[str] | None = None,
    **given: Unpack[RunOptions],
) -> Population:
    """Find which proportions of strategies are stable, if those that win more become commoner.

    Args:
        strategies: Two to six, as for `tournament`.
        players: 2 to 5.
        games: How many to play for each combination of strategies at a table. It is rounded up to
            a multiple of `players`.
        out: Where to write the page, as .html or .md. Progress is saved beside it, so repeating an
            interrupted call resumes it.
        **given

    >>> result = takamatsu.population(["greedy", "random"], players=3, games=120, seed=1)
    >>> result.stable[0]["shares"]
    {'greedy': 1.0, 'random': 0.0}
    """
    options = Options.checked(players=players, games=games, **given)
    rules = options.ruleset()
    named = resolve(strategies)
    check_players(rules, options.players)
    if not 2 <= len(named) <= _MOST_STRATEGIES:
        raise InputError(f"population takes 2 to {_MOST_STRATEGIES} strategies, not {len(named)}.")
    if out is not None:
        check_page_path(Path(out))
    labels = [e.label for e in named]
    words = [e.as_word() for e in named]
    mixes = [
        mix
        for mix in combinations_with_replacement(range(len(named)), options.players)
        if len({*mix}) > 1  # At a table of its own kind, a strategy wins an equal share.
    ]
    with options.arena() as arena, ExitStack() as stack:
        entrants = arena.load(named)
        journal = Journal()
        if out is not None:
            folder = study_folder(Path(f"{os.fspath(out)}.progress"), "population.json", Path(out))
            field = fingerprint([(entrant.label, entrant.identity) for entrant in entrants])
            work = {"strategies": field, "rules": fingerprint(rules.of_play())}
            work |= options.model_dump(include={"players", "games"})
            onward = options.onward("population", *words, out=out, seed=None)
            options, journal = stack.enter_context(journalled(folder, options, work, onward))
        matches = (options.match(rules, entrants, fixed=(mix,)) for mix in mixes)
        cells = [Cell(match, options.games, tally_only=tally_mix) for match in matches]
        with Progress(sum(len(cell.games) for cell in cells)) as progress:
            tallies = dict(zip(mixes, play_cells(arena, cells, progress, journal)))
        payoffs = payoffs_of(tallies, len(labels), options.players)
        outcomes = find_outcomes(payoffs, labels, options.seed)
        totals = {
            key: int(sum(tally[key] for tally in tallies.values()))
            for key in ("games", "forfeits", "capped")
        }
        result = Population(
            strategies=labels,
            payoffs=as_json(payoff_rows(tallies, labels)),
            alike=outcomes.alike,
            stable=as_json(outcomes.stable),
            cycles=as_json(outcomes.cycles),
            **totals,
            players=options.players,
            seed=options.seed,
            rules=title(rules),
            notice=notice(rules),
        )
        again = options.command("population", *words, out=Path(out or "population.html").name)
        files = ["rules.toml"] if rules_path(options.rules, "") == "" else []
        objects = [entrant.label for entrant in named if entrant.origin == "object"]
        blocks = page(result, outcomes.flow, rules, Repeat(again, options.seed, files, objects))
        result.set_page("Which styles survive?", blocks, overview(result, outcomes.flow))
        if out is not None:
            result.report(out)
    return result
