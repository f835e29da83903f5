"""This module finds the rule changes that a balance report proposes for an unfair game.

It first tries limiting which colours are in play, and then extra starting points. It also writes an
experiment file with which the user can run a longer search.
"""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from takamatsu.pages.rulebook import changes_in_words, sentences_for
from takamatsu.plugins.entrants import Entrant
from takamatsu.rules import Rules, as_toml, changed, title
from takamatsu.stats.colours import set_members
from takamatsu.stats.fairness import Risk, count_intervals, largest_bias, largest_of
from takamatsu.stats.rounds import LENGTH_MEASURES
from takamatsu.stats.rows import Row
from takamatsu.tools.balance.checks import Count
from takamatsu.tools.balance.plan import PANEL, BalanceOptions, is_panel, setups_of
from takamatsu.tools.balance.result import BalanceReport
from takamatsu.tools.experiment.design import Tolerance
from takamatsu.tools.experiment.head_starts import add_head_starts
from takamatsu.tools.experiment.repairs import whole_file
from takamatsu.tools.experiment.search import TOPICS, Goal, Sample
from takamatsu.tools.experiment.study import Study
from takamatsu.work.options import rules_path

log = logging.getLogger("takamatsu")

_GAMES = 48_000  # by the quickest styles, in each test of a remedy on fresh deals
_TIMES_THE_ASKED_GAMES = 4  # A remedy takes more games to prove than a bias takes to find.
_OF_LENGTH = ("mean_rounds", *LENGTH_MEASURES)
_SUFFIX = " with remedies"


def add_remedy(
    report: BalanceReport,
    study: Study,
    rules: Rules,
    styles: Sequence[Entrant],
    counts: Sequence[Count],
) -> None:
    """Search for rule changes that make the game fairer, and store them in `report`.

    For each player count in `counts`, it tries limiting the colours in play, and giving extra
    starting points. A change is kept only if new games confirm that it helps.
    """
    asked = study.options.asked("games")
    tolerance = Tolerance(seat=report.tolerance, colour=report.tolerance)
    goal = Goal(tolerance, _GAMES, most_games=asked and _TIMES_THE_ASKED_GAMES * asked)
    mended = rules
    for count in counts:
        log.info("Looking for a remedy for %s players.", count.players)
        before = [
            _with_enough_games(study, goal, Sample(setup, style.fairness, count.is_judge(style)))
            for setup, style in zip(setups_of(styles, mended, count.players), count.styles)
        ]
        after = add_head_starts(study, goal, _choose_colours(study, goal, count, before), before)
        report.remedies += _rows(count, before, after)
        mended = after[0].setup.rules
    if mended != rules:
        report.remedy = whole_file(mended, title(rules).removesuffix(_SUFFIX) + _SUFFIX)
        report.remedy_changes = changes_in_words(rules, mended, [c.players for c in counts])


def _with_enough_games(study: Study, goal: Goal, sample: Sample) -> Sample:
    """Return `sample`, or play its setup again with more games if it is too small.

    It is too small if it has under half the games that `goal` plays to test a rule change. Its wide
    intervals would then hide the gain from that change.
    """
    if 2 * sample.tally["games"] >= goal.games_of(sample.setup):
        return sample
    return goal.replay(study, [sample], sample.setup.rules, "before a remedy")[0]


def _choose_colours(
    study: Study, goal: Goal, count: Count, before: Sequence[Sample]
) -> Sequence[Sample]:
    """Try to make the game fairer by allowing only the fairest combination of colours.

    Return the results of new games under that rule if they are surely fairer than the results
    `before`, and no bot's are surely less fair. Otherwise, or if the colours seem fair already,
    return `before`.
    """
    worst_of_choice = _worst_of_each_choice(count)
    if len(worst_of_choice) < 2 or goal.in_bands(before, "set") <= 1:
        return before
    colours = min(worst_of_choice, key=worst_of_choice.__getitem__)
    rules = changed(before[0].setup.rules, {f"with.{count.players}.in_play": colours})
    after = goal.replay(study, before, rules, "a choice of colours")
    return after if goal.helps(before, after, "set") and not goal.harmed(before, after) else before


def _worst_of_each_choice(count: Count) -> dict[tuple[str, ...], float]:
    """Map each combination of colours that can be in play to its worst bias in win rate.

    Each bias is less one standard error, and is 1 if it has no games. The worst is taken over the
    bots on which the verdict rests. With two players, it is also taken over the three ways to split
    the four colours into pairs.
    """
    worst: dict[tuple[str, ...], float] = {}
    for number, members in enumerate(set_members(count.rules, count.players)):
        colours = tuple(c for c, plays in zip(count.rules.colours, members.any(axis=0)) if plays)
        checks = [style.sets[number] for style in count.judges]
        sizes = [1.0 if check.biases.empty else check.likely_size for check in checks]
        worst[colours] = max(worst.get(colours, 0.0), *sizes)
    return worst


def _rows(count: Count, before: Sequence[Sample], after: Sequence[Sample]) -> Iterator[Row]:
    """Yield a table row for each bot, with its worst bias before and after a change of rules.

    `before` and `after` hold the games under the old and new rules. They are the same object if no
    change helped.
    """
    players = count.players
    old_rules = before[0].setup.rules
    new_rules = after[0].setup.rules
    scoring = new_rules.for_players(players).scoring
    risk = Risk.of(sum(count_intervals(sample.tally, *TOPICS) for sample in after))
    for style, sample in zip(count.styles, after):
        size = style.checks.worst
        if after is not before:
            size = largest_of([largest_bias(sample.tally, t, players, risk) for t in TOPICS])
        yield {
            "players": players,
            "strategy": style.label,
            "helps": after is not before,
            "changes": " ".join(sentences_for(old_rules, new_rules, players)),
            "in_play": list(new_rules.colour_pool(players)),
            "scoring": scoring.model_dump(mode="json", include={"start", "head_start"}),
            "before": style.checks.worst.estimate,
            **size._asdict(),
        }


def deeper_search(
    report: BalanceReport,
    options: BalanceOptions,
    styles: Sequence[Entrant],
    rules: Rules,
    brief: str | os.PathLike[str] | None,
) -> str:
    """Return the text of an experiment file with which the user can search for better rules.

    The experiment looks for one ruleset for all of the report's player counts, which may have
    changes for single counts. If a claim in the file `brief` has failed, it aims to meet that
    file's claims.
    """
    # The styles are loaded, so that their defaults are spelled out. A text without them will do.
    named = [replace(s, arguments={}) if s.label == s.target else s for s in styles]
    experiment: dict[str, Any] = {
        "kind": "rebalance",
        "players": [count["players"] for count in report.overall],
        "styles": [style.as_word() for style in (PANEL if is_panel(styles) else named)],
        "rules": rules_path(options.rules) or "standard",
    }
    if options.tolerance:
        experiment["tolerance"] = options.tolerance
    if brief and report.broken_claims:
        experiment["brief"] = os.fspath(brief)
        experiment["seconds_per_move"] = report.seconds_per_move
    if options.set:
        experiment["set"] = dict(options.set)

    vary: dict[str, Any] = {"in_play": "any", "with": "any"}
    if any(claim["measure"] in _OF_LENGTH for claim in report.broken_claims):
        target = rules.scoring.target
        step = max(1, target // 10)
        vary["scoring"] = {"target": list(range(2 * step, target * 3 // 2 + 1, step))}
    else:
        vary["homes"] = "same-area" if rules.areas else "any"
    return as_toml(experiment | {"vary": vary})
