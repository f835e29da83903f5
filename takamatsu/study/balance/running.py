"""Playing what a balance report needs, and writing it."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from takamatsu.errors import InputError, command
from takamatsu.render import balance as report
from takamatsu.render.pages import check_page_path, write_page
from takamatsu.render.progress import Progress
from takamatsu.render.words import counted
from takamatsu.rules import RulesSource, load_rules, player_counts
from takamatsu.rules.settings import as_setting
from takamatsu.run.options import Options, options
from takamatsu.strategies.resolving import StrategySource, as_list, resolve
from takamatsu.study.balance.evidence import balance_document
from takamatsu.study.balance.findings import offer_repairs
from takamatsu.study.balance.plan import STYLES, plan
from takamatsu.study.cells import Result, play_cells

log = logging.getLogger("takamatsu")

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
) -> Result:
    """Play what a balance report needs, and write it to `out` (.html or .md) if that is given."""
    chosen = options(
        players=players, games=games, tolerance=tolerance, seed=seed, jobs=jobs,
        on_error=on_error, move_timeout=move_timeout, scheduler=scheduler,
    )  # fmt: skip
    sources = as_list(strategies)
    rulesets = [load_rules(rules, set)] + ([] if versus is None else [load_rules(versus)])
    counts = player_counts(rulesets, chosen.asked("players"))
    named = resolve(sources) if sources else STYLES
    if len(named) > _MOST_STYLES:
        raise InputError(f"balance takes up to {_MOST_STYLES} strategies. Try a tournament first.")
    if out is not None:
        check_page_path(Path(out))

    with chosen.arena() as arena:
        styles = arena.load(named)
        cells = plan(chosen, rulesets, counts, styles, with_ladder=not sources)
        total = sum(len(cell.games) for cell in cells.values())
        size = f"{counted(total, 'game')} in {counted(len(cells), 'cell')}"
        log.info("Playing %s, seed %s.", size, chosen.seed)
        # Cells differ a thousandfold in the cost of a game, so a forecast would mislead.
        with Progress(total, forecast=False) as progress:
            tallies = dict(zip(cells, play_cells(arena, list(cells.values()), progress)))

    document = balance_document(chosen, rulesets, tallies)
    setting = {"rules": _path_of(rules), "tolerance": chosen.tolerance, "set": dict(set or {})}
    other = None if versus is None else _path_of(versus, "versus.toml")
    document["command"] = _repeat_command(
        sources, chosen, setting, other, Path(out or "report.html")
    )
    offer_repairs(document, setting, styles, rulesets[0])
    if out is not None:
        blocks = list(report.page(document, rulesets))
        write_page(Path(out), f"Balance report: {document['rules']}", blocks)
    return Result(**document)


def _path_of(source: RulesSource, otherwise: str = "rules.toml") -> str:
    return str(source or "standard") if isinstance(source, str | os.PathLike | None) else otherwise


def _repeat_command(
    sources: Sequence[StrategySource],
    chosen: Options,
    setting: Mapping[str, Any],
    versus: str | None,
    out: Path,
) -> str:
    given = {
        "players": chosen.asked("players"),
        "games": chosen.asked("games"),
        "seed": chosen.seed,
        **chosen.model_dump(include={"tolerance"}, exclude_defaults=True),
        **chosen.about_failures(),
        "rules": None if setting["rules"] == "standard" else setting["rules"],
        "versus": versus,
        "set": [as_setting(key, value) for key, value in setting["set"].items()],
    }
    return command("balance", *sources, **given, out=out.name)
