"""Playing what a balance report needs, and writing it."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from takamatsu.analysis.results import BalanceReport
from takamatsu.errors import InputError
from takamatsu.render.balance import page
from takamatsu.render.pages import check_page_path, write_page
from takamatsu.rules import Rules, RulesSource, player_counts
from takamatsu.rules.settings import as_setting
from takamatsu.run.options import options, read_rules, rules_path
from takamatsu.schema import plain
from takamatsu.strategies.entrants import NET_FILE, Entrant
from takamatsu.strategies.lookup import StrategySource, as_list, resolve
from takamatsu.study.balance.checks import deeper_search, offer_repairs
from takamatsu.study.balance.evidence import balance_report
from takamatsu.study.balance.looks import earlier_seed, journal_beside, play_in_looks
from takamatsu.study.balance.plan import STYLES, plan
from takamatsu.study.balance.remedies import try_remedies
from takamatsu.study.experiment.lab import Lab

_MOST_STYLES = 12


def balance(
    strategies: Iterable[StrategySource] = (),
    *,
    players: int | None = None,
    games: int | None = None,
    tolerance: float = 0.01,
    versus: RulesSource = None,
    seed: int | None = None,
    jobs: int | None = None,
    rules: RulesSource = None,
    set: Mapping[str, Any] | None = None,
    out: str | os.PathLike[str] | None = None,
    on_error: Literal["stop", "forfeit"] = "stop",
    move_timeout: float = 60.0,
    scheduler: str | None = None,
    isolate: bool = False,
) -> BalanceReport:
    """Find out whether the seats and colours of a ruleset are fair.

    Args:
        strategies: The styles that play themselves. By default several, from casual to strong.
        players: 2 to 5. By default every count that the rules allow.
        games: For each style and count. By default as the style's speed allows.
        tolerance: The bias in win rate that still counts as fair.
        versus: Another ruleset, to put side by side.
        out: Where to write the report, as .html or .md. With it, a call that is cut short goes on.
        seed: Fixes every game. By default a fresh one, which the result holds.
        jobs: Worker processes. By default one for each core.
        rules: A ruleset's path, or a dict with its keys. By default the standard one.
        set: Changes to the rules by dotted key, as in `{"scoring.target": 25}`.
        on_error: Whether a failing strategy stops the work, or forfeits its seat.
        move_timeout: The seconds that one move may take.
        scheduler: The address of a Dask cluster to play on.
        isolate: Give each plugin a process of its own.

    >>> tilted = {"scoring.start": [6]}
    >>> report = takamatsu.balance(["greedy"], players=4, games=4000, set=tilted, seed=1)
    >>> report.findings[0]["topic"], report.findings[0]["verdict"]
    ('seat', 'unfair')
    """
    seed = earlier_seed(out) if seed is None else seed
    chosen = options(
        players=players, games=games, tolerance=tolerance, seed=seed, jobs=jobs,
        on_error=on_error, move_timeout=move_timeout, scheduler=scheduler, isolate=isolate,
    )  # fmt: skip
    sources = resolve(strategies) if isinstance(strategies, Mapping) else as_list(strategies)
    rulesets = [read_rules(rules, set)] + ([] if versus is None else [read_rules(versus)])
    counts = player_counts(rulesets, chosen.asked("players"))
    named = resolve(sources) if sources else STYLES
    if len(named) > _MOST_STYLES:
        raise InputError(f"balance takes up to {_MOST_STYLES} strategies. Try a tournament first.")
    if out is not None:
        check_page_path(Path(out))

    setting = {
        "rules": rules_path(rules) or "standard",
        "tolerance": chosen.tolerance,
        "set": plain(dict(set or {})),
    }
    other = None if versus is None else rules_path(versus, "versus.toml") or "standard"
    given = {"rules.toml": rules, "versus.toml": versus}
    words = [s if isinstance(s, str | os.PathLike) else resolve([s])[0].text() for s in sources]
    same: dict[str, Any] = {
        "files": [name for name, source in given.items() if rules_path(source, "") == ""],
        "rules": rules_path(rules),
        "versus": other,
        "set": [as_setting(key, value) for key, value in (set or {}).items()],
    }
    repeat = chosen.repeat("balance", *words, **same, out=Path(out or "report.html").name)

    def onward(**more: Any) -> str:
        return chosen.repeat("balance", *words, **same, out=out, **more).command

    with chosen.arena() as arena, journal_beside(out, chosen.seed, onward) as journal:
        styles, lab = arena.load(named), Lab(arena, chosen, journal)
        cells = plan(chosen, rulesets, counts, styles, with_ladder=not sources)
        tallies, looks = play_in_looks(lab, cells)
        report = balance_report(chosen, rulesets, tallies, looks, repeat.command)
        report.remedies = try_remedies(lab, rulesets[0], styles, report.findings)
    report.net_knows_rules = _net_knows_rules(styles, rulesets[0], counts)
    offer_repairs(report, setting, styles, rulesets[0])
    if report.findings[0]["verdict"] == "unfair":
        report.rebalance = deeper_search(report, setting, styles, rulesets[0])
    if out is not None:
        write_page(Path(out), f"Balance report: {report.rules}", [*page(report, rulesets, repeat)])
    return report


def _net_knows_rules(styles: Sequence[Entrant], rules: Rules, counts: list[int]) -> bool | None:
    files = [style.sources.get(NET_FILE) for style in styles if style.plays_by_net]
    if not files:
        return None
    from takamatsu.net.files import net_for

    return all(net_for(n, file).knows_rules(rules) for file in files for n in counts)
