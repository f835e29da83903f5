"""`balance` plays the games that a report needs, and writes the report."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Unpack

from takamatsu.errors import InputError
from takamatsu.pages.blocks import Repeat
from takamatsu.pages.documents import check_page_path
from takamatsu.plugins.entrants import Entrant
from takamatsu.plugins.lookup import StrategySource, as_list, resolve
from takamatsu.rules import Rules, RulesSource, player_counts
from takamatsu.store.journal import Journal, fingerprint
from takamatsu.tools.balance.brief import claims_for_report
from takamatsu.tools.balance.evidence import balance_report
from takamatsu.tools.balance.page import overview, page
from takamatsu.tools.balance.plan import PANEL, BalanceOptions, plan
from takamatsu.tools.balance.playtests.answers import add_playtests, time_of_a_move
from takamatsu.tools.balance.playtests.games import read_playtests
from takamatsu.tools.balance.remedies import add_remedy, deeper_search
from takamatsu.tools.balance.result import BalanceReport
from takamatsu.tools.balance.sampling import play_in_stages
from takamatsu.tools.experiment.repairs import save_beside
from takamatsu.tools.experiment.study import Study
from takamatsu.work.options import (
    RunOptions,
    documents_run_options,
    read_rules,
    rules_path,
)
from takamatsu.work.study_nets import StudyNets
from takamatsu.work.work_folder import journalled, study_folder

_MOST_STYLES = 12


@documents_run_options
def balance(
    strategies: Iterable[StrategySource] = (),
    *,
    players: int | Sequence[int] | None = None,
    games: int | None = None,
    tolerance: float | None = None,
    seconds_per_move: float | None = None,
    brief: str | os.PathLike[str] | None = None,
    playtests: str | os.PathLike[str] | None = None,
    versus: RulesSource = None,
    net: str | os.PathLike[str] | None = None,
    out: str | os.PathLike[str] | None = None,
    **given: Unpack[RunOptions],
) -> BalanceReport:
    """Find out whether the seats and colours of a ruleset are fair.

    Args:
        strategies: The styles that play themselves. By default five, and a table that mixes them.
        players: 2 to 5, or a list of those. By default every count that the rules allow.
        games: For each style and count. By default as many as its verdicts need, up to a limit.
        tolerance: The bias in win rate that still counts as fair. By default a tenth of a fair
            share.
        seconds_per_move: How long people take, for the length in minutes. By default what the
            playtests show, or else 15.
        brief: A TOML file with `[claims]`, each of which gets a verdict.
        playtests: A CSV file with your group's results, or a folder of records from `play`.
        versus: Another ruleset, to put side by side.
        net: A net's file for `neural` and `expert` to play by. By default one fitted to the rules.
        out: Where to write the report, as .html or .md. With it, a call that is cut short goes on.
        **given

    >>> tilted = {"scoring.start": [6]}
    >>> report = takamatsu.balance(["greedy"], players=4, games=4000, set=tilted, seed=1)
    >>> report.findings[0]["topic"], report.findings[0]["verdict"]
    ('seat', 'unfair')
    """
    options = BalanceOptions.checked(
        players=players,
        games=games,
        tolerance=tolerance,
        seconds_per_move=seconds_per_move,
        **given,
    )
    sources = resolve(strategies) if isinstance(strategies, Mapping) else as_list(strategies)
    rulesets = [options.ruleset()] + ([] if versus is None else [read_rules(versus)])
    counts = player_counts(rulesets, options.counts)
    named = resolve(sources) if sources else PANEL
    if len(named) > _MOST_STYLES:
        raise InputError(f"balance takes up to {_MOST_STYLES} strategies. Try a tournament first.")
    if out is not None:
        check_page_path(Path(out))

    chosen = _read_net(net, counts)
    claims = {} if brief is None else claims_for_report(Path(brief), named)
    group = None if playtests is None else read_playtests(Path(playtests), rulesets[0], counts)

    other = None if versus is None else rules_path(versus, "versus.toml") or "standard"
    more: dict[str, object] = {"brief": brief, "playtests": playtests, "versus": other, "net": net}
    more |= {"seconds_per_move": seconds_per_move}  # Even 15 is no default beside playtests.
    words = [s if isinstance(s, str | os.PathLike) else resolve([s])[0].text() for s in sources]
    with options.arena() as arena, ExitStack() as stack:
        styles = arena.load(named)
        journal = Journal()
        folder = None
        if out is not None:
            folder = study_folder(Path(f"{os.fspath(out)}.progress"), "balance.json", Path(out))
            work = {"cells": _fingerprint(options, rulesets, counts, styles, chosen)}
            onward = options.onward("balance", *words, **more, out=out, seed=None)
            options, journal = stack.enter_context(journalled(folder, options, work, onward))
        name = Path(out or "report.html").name
        again = options.command("balance", *words, **more, out=name)
        if group and seconds_per_move is None and (timed := time_of_a_move(group.games)[0]):
            options = options.model_copy(update={"seconds_per_move": timed})
        study = Study(arena, options, journal, StudyNets(arena, folder, chosen))
        cells = plan(study, rulesets, counts, styles)
        tallies, checked = play_in_stages(study, options, rulesets, cells, claims)
        report = balance_report(options, rulesets, tallies, checked, claims, again)
        if group:
            add_playtests(report, study, rulesets[0], styles, group)
        if biased := [count for count in checked[0] if count.is_biased]:
            add_remedy(report, study, rulesets[0], styles, biased)
        if biased or report.broken_claims:
            report.rebalance = deeper_search(report, options, styles, rulesets[0], brief)
        if out is not None and report.remedy:
            beside = Path(out).with_name(f"{Path(out).stem}-rules.toml")
            report.remedy_file = save_beside(beside, report.remedy).name
        dicts = {"rules.toml": options.rules, "versus.toml": versus}
        files = [name for name, source in dicts.items() if rules_path(source, "") == ""]
        objects = [style.label for style in named if style.origin == "object"]
        blocks = page(report, rulesets, Repeat(again, options.seed, files, objects))
        report.set_page(f"Balance report: {report.rules}", blocks, overview(report, rulesets[0]))
        if out is not None:
            report.report(out)
    return report


def _read_net(net: str | os.PathLike[str] | None, counts: list[int]) -> bytes | None:
    if net is None:
        return None
    from takamatsu.net.files import read_net_file  # which takes numba

    if len(counts) > 1:
        raise InputError("--net: a net is for one number of players. Give --players too.")
    return read_net_file(Path(net), counts[0])


def _fingerprint(
    options: BalanceOptions,
    rulesets: Sequence[Rules],
    counts: list[int],
    styles: Sequence[Entrant],
    net: bytes | None,
) -> str:
    """Return a hash of everything that a report's games depend on, apart from the seed."""
    return fingerprint(
        [rules.of_play() for rules in rulesets],
        [(style.label, style.identity) for style in styles],
        (counts, net, options.asked("games"), options.tolerance),
    )
