"""What to change: head starts, which a balance report tries itself, and a deeper search."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from takamatsu.arena.options import rules_path
from takamatsu.pages.rulebook import changes_in_words
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules, as_toml, title
from takamatsu.stats.fairness import TOPICS, worst_bias
from takamatsu.stats.intervals import INTERVAL
from takamatsu.stats.rows import select
from takamatsu.tools.balance.plan import BalanceOptions
from takamatsu.tools.balance.result import BalanceReport
from takamatsu.tools.experiment.design import Setup
from takamatsu.tools.experiment.lab import Lab
from takamatsu.tools.experiment.proof import is_surely_better, try_file, whole_file
from takamatsu.tools.experiment.search import Goal, repair_count

log = logging.getLogger("takamatsu")

_GAMES_TO_FIT = 24_000  # for a quick style
_FRESH_TIMES = 4  # A repair takes more games to prove than to find.
_SUFFIX = " with head starts"


def _judges(styles: Sequence[Entrant]) -> list[Entrant]:
    """Return a beginner's style and the last, which by default is the strongest."""
    usual = next((style for style in styles if style.label == "greedy"), styles[0])
    return list({style.label: style for style in (usual, styles[-1])}.values())


def add_remedy(report: BalanceReport, lab: Lab, rules: Rules, styles: Sequence[Entrant]) -> None:
    """Fit head starts to each unfair count, and keep those that fresh games confirm."""
    asked, name = lab.options.asked("games"), title(rules).removesuffix(_SUFFIX) + _SUFFIX
    to_fit = min(asked or _GAMES_TO_FIT, _GAMES_TO_FIT)
    fresh = _FRESH_TIMES * to_fit
    counts = sorted({finding["players"] for finding in select(report.findings, verdict="unfair")})
    best = rules
    for players in counts:
        log.info("Trying head starts for %s players.", players)
        setups = [Setup(rules, players, (style,)) for style in _judges(styles)]
        goal = Goal(setups, dict.fromkeys(TOPICS, report.tolerance), to_fit)
        fitted = repair_count(lab, goal, best, players, knobs=[])
        if fitted == best:
            continue
        results = try_file(lab, whole_file(fitted, name), [(s, s.share_of(fresh)) for s in setups])
        helps, scoring = is_surely_better(results), fitted.for_players(players).scoring
        best = fitted if helps else best
        report.remedies += [
            {"players": players, "strategy": result.setup.style, "helps": helps}
            | {"scoring": scoring.model_dump(mode="json", include={"start", "head_start"})}
            | {"before": worst_bias(result.before, players)[0]}
            | dict(zip(INTERVAL, worst_bias(result.after, players)))
            for result in results
        ]
    if best != rules:
        report.remedy = whole_file(best, name)
        report.remedy_changes = changes_in_words(rules, best, counts)


def deeper_search(
    report: BalanceReport, options: BalanceOptions, styles: Sequence[Entrant], rules: Rules
) -> str:
    """Return an experiment that looks for one repair for every count, and moves homes too."""
    # The styles are loaded, so that their defaults are spelled out. A text without them will do.
    named = [replace(s, arguments={}) if s.label == s.target else s for s in _judges(styles)]
    experiment = {
        "kind": "rebalance",
        "players": sorted({finding["players"] for finding in report.findings}),
        "styles": [style.text() for style in named],
        "rules": rules_path(options.rules) or "standard",
        "tolerance": options.tolerance,
        **({"set": dict(options.set)} if options.set else {}),
        "vary": {"homes": "same-area" if rules.areas else "any", "with": "any"},
    }
    return as_toml(experiment)
