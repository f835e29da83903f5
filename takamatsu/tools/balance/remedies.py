"""The cheap remedies that a balance report tries itself."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules
from takamatsu.stats.fairness import TOPICS, all_measures
from takamatsu.stats.rows import Row
from takamatsu.tools.balance.result import Finding
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.head_starts import fit_head_starts, games_for
from takamatsu.tools.experiment.lab import Lab

log = logging.getLogger("takamatsu")

_GAMES_TO_FIT, _FRESH_GAMES = 24_000, 48_000


def try_remedies(
    lab: Lab, rules: Rules, styles: Sequence[Entrant], findings: Sequence[Finding]
) -> list[Row]:
    """For each unfair count: head starts fitted to one style, and their effect on fresh games.

    The effect is measured for that style, and for the last one, which by default is the strongest.
    """
    usual = next((style for style in styles if style.label == "greedy"), styles[0])
    judges = {style.label: style for style in (usual, styles[-1])}.values()
    asked, rows = lab.options.asked("games"), []
    for players in sorted({f["players"] for f in findings if f["verdict"] == "unfair"}):
        log.info("Trying head starts for %s players.", players)
        setups = [Setup(rules, players, (style,)) for style in judges]
        fitted, _ = fit_head_starts(lab, setups[:1], min(asked or _GAMES_TO_FIT, _GAMES_TO_FIT))
        if not fitted.changes():
            rows.append(
                {"players": players, "strategy": usual.label, "scoring": {}, "helps": False}
            )
            continue
        for setup in setups:
            games = games_for(setup, min(asked or _FRESH_GAMES, _FRESH_GAMES))
            versions = setup, replace(setup, rules=fitted.applied())
            before, after = (
                all_measures(tally, players).reindex([f"{t}_bias" for t in TOPICS]).max().fillna(0)
                for tally in lab.play(
                    [lab.cell(version, games, fresh=True) for version in versions]
                )
            )
            rows.append(
                {
                    "players": players,
                    "strategy": setup.entrants[0].label,
                    "scoring": fitted.changes(),
                    "helps": bool(after.high < before.estimate),
                    "before": float(before.estimate),
                    **{key: float(value) for key, value in after.items()},
                }
            )
    return rows
