"""Is the game fair, does skill pay, and how does it play?"""

import logging
import os
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import permutations
from pathlib import Path
from typing import Any, Literal

from takamatsu.analysis.measures import MEASURES
from takamatsu.errors import InputError, command
from takamatsu.render import balance as report
from takamatsu.render.pages import check_page_path, write_page
from takamatsu.render.progress import Progress
from takamatsu.render.words import counted
from takamatsu.rules import Rules, RulesSource, load_rules
from takamatsu.rules.loading import as_setting
from takamatsu.rules.ruleset import player_counts
from takamatsu.run.options import Options, options
from takamatsu.strategies.entrants import Entrant, StrategySource, built_in, resolve
from takamatsu.study.cells import Cell, Result, challenge, play_cells
from takamatsu.study.evidence import balance_document
from takamatsu.study.findings import rebalance_file

log = logging.getLogger("takamatsu")

_CASUAL = replace(built_in("greedy"), label="casual").with_arguments({"noise": 0.3})
_STYLES = (_CASUAL, built_in("greedy"), built_in("lookahead"))
_LADDER = (
    built_in("random"),
    _CASUAL,
    *map(built_in, ("greedy", "heuristic", "lookahead", "mcts")),
)
_SEARCHES = {
    count: built_in("mcts").with_arguments({"simulations": count})
    for count in (25, 50, 100, 200, 400)
}
_MOST_STYLES = 12

# Games in a cell, set so that the whole standard report takes under five minutes on two cores.
_SELF_PLAY_GAMES = {"random": 300_000, "greedy": 300_000, "mcts": 1_200}
_OTHER_SELF_PLAY_GAMES = 10_000
_EVIDENCE_GAMES = 2_000
_MCTS_GAMES = 360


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
    sources = (
        list(strategies)
        if isinstance(strategies, Iterable) and not isinstance(strategies, str)
        else [strategies]
    )
    rulesets = [load_rules(rules, set)] + ([] if versus is None else [load_rules(versus)])
    counts, named = (
        player_counts(rulesets, [chosen.players] if players else None),
        resolve(sources) if sources else _STYLES,
    )
    if len(named) > _MOST_STYLES:
        raise InputError(f"balance takes up to {_MOST_STYLES} strategies. Try a tournament first.")
    if out is not None:
        check_page_path(Path(out))
    with chosen.arena() as arena:
        styles = arena.load(named)
        cells = _plan(chosen, rulesets, counts, styles, with_ladder=not sources)
        total = sum(len(cell.games) for cell in cells.values())
        log.info(
            "Playing %s in %s, seed %s.",
            counted(total, "game"),
            counted(len(cells), "cell"),
            chosen.seed,
        )
        # Cells differ a thousandfold in the cost of a game, so a forecast would mislead.
        with Progress(total, forecast=False) as progress:
            tallies = dict(zip(cells, play_cells(arena, list(cells.values()), progress)))
    words = [
        *sources,
        *_option("players", players),
        *_option("games", games),
        "--seed",
        chosen.seed,
    ]
    words += _option("tolerance", chosen.tolerance, 0.01) + _option("on-error", on_error, "stop")
    words += _option("rules", _path_of(rules), "standard") + _option(
        "versus", versus and _path_of(versus, "versus.toml")
    )
    words += [word for item in (set or {}).items() for word in ("--set", as_setting(*item))]
    document = balance_document(chosen, rulesets, tallies)
    document["command"] = command("balance", *words, "--out", Path(out or "report.html").name)
    setting = {
        "rules": _path_of(rules),
        "tolerance": chosen.tolerance,
        **({"set": dict(set)} if set else {}),
    }
    _offer_repairs(document, setting, styles, rulesets[0])
    if out is not None:
        write_page(
            Path(out), f"Balance report: {document['rules']}", list(report.page(document, rulesets))
        )
    return Result(**document)


def _option(name: str, value: object, default: object = None) -> list[object]:
    return [] if value in (None, default) else [f"--{name}", value]


def _path_of(source: RulesSource, otherwise: str = "rules.toml") -> str:
    return str(source or "standard") if isinstance(source, str | os.PathLike | None) else otherwise


def _plan(
    chosen: Options,
    rulesets: Sequence[Rules],
    counts: list[int],
    styles: Sequence[Entrant],
    with_ladder: bool,
) -> dict[tuple[Any, ...], Cell]:
    """The cells by (purpose, players, ...)."""
    asked = chosen.games if "games" in chosen.model_fields_set else None
    cells: dict[tuple[Hashable, ...], Cell] = {}

    def duel(key: tuple[Any, ...], *entrants: Entrant) -> None:
        slow = any(entrant.target == "mcts" for entrant in entrants)
        size = min(asked or _EVIDENCE_GAMES, _MCTS_GAMES if slow else _EVIDENCE_GAMES)
        pair = [
            replace(entrant, label=f"{entrant.label} ({role})")
            for entrant, role in zip(entrants, ("alone", "table"))
        ]
        cells[key] = Cell(
            challenge(chosen, rulesets[0], pair, players=key[1]), size, with_entrants=True
        )

    for players in counts:
        for style in styles:
            size = asked or _SELF_PLAY_GAMES.get(style.target, _OTHER_SELF_PLAY_GAMES)
            for side, rules in enumerate(rulesets):
                match = chosen.match(rules, [style], players=players)
                cells["self-play", players, style.label, side] = Cell(match, size)
                cells["play", players, style.label, side] = Cell(
                    match, min(size, _EVIDENCE_GAMES), tuple(MEASURES)
                )
        for alone, table in permutations(styles, 2):
            duel(("dominance", players, alone.label, table.label), alone, table)
        for rung in _LADDER * with_ladder:
            duel(("ladder", players, rung.label, "greedy"), rung, built_in("greedy"))
        for simulations, search in _SEARCHES.items() if with_ladder else ():
            duel(("search", players, simulations, "lookahead"), search, built_in("lookahead"))
    return cells


def _offer_repairs(
    document: Mapping[str, Any], setting: Mapping[str, Any], styles: Sequence[Entrant], rules: Rules
) -> None:
    rounds = {
        (r["players"], r["strategy"]): r["estimate"]
        for r in document["measures"]
        if r["measure"] == "mean_rounds"
    }
    texts = {style.label: style.text() for style in styles}
    for finding in document["findings"]:
        if finding["verdict"] == "unfair":
            length = rounds[finding["players"], finding["strategy"]]
            finding["rebalance"] = rebalance_file(
                finding, setting, texts[finding["strategy"]], rules, length
            )
            finding["command"] = command("experiment", "rebalance.toml", "--out", "rebalanced")
