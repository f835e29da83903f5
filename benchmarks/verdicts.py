"""Do a balance report's verdicts keep their word? The tests run this simulation too, shorter."""

from collections import Counter

import numpy as np

from benchmarks.harness import report
from takamatsu.rules import standard
from takamatsu.stats.colours import set_members
from takamatsu.stats.fairness import (
    TOPICS,
    Risk,
    check_style,
    count_intervals,
    default_tolerance,
    overall,
    ranked_sets,
)
from takamatsu.stats.sums import PARTS, Tally, add

BAND = default_tolerance(3)
_SETS = set_members(standard(), 3)
_STYLES = 3
_STAGES = (3_000, 3_000, 6_000, 12_000, 24_000, 48_000)  # as a slow style plays them


def _sums_of(wins: np.ndarray, games: np.ndarray) -> np.ndarray:
    """Return the sums of independent games, each of which is won or lost whole."""
    total = PARTS * wins
    squared = PARTS**2 * wins
    return np.array([games, games, total, games, total, squared, squared], float)


def made_up_tally(rng: np.random.Generator, games: int, bias: float) -> Tally:
    """Return games of three in which one colour of the first set has this bias."""
    chances = np.full((len(_SETS), 3), 1 / 3)
    chances[0] += [bias, -bias / 2, -bias / 2]
    dealt = rng.multinomial(games, np.full(len(_SETS), 1 / len(_SETS)))
    wins = rng.multinomial(dealt, chances).ravel()
    played = dealt.repeat(3)
    holds = _SETS.reshape(len(wins), -1)
    return {
        "games": games,
        "capped": 0,
        "seat wins": _sums_of(rng.multinomial(games, [1 / 3] * 3), np.full(3, games)),
        "colour wins": _sums_of(wins @ holds, played @ holds),
        "set wins": _sums_of(wins, played),
    }


def _events_of_a_report(rng: np.random.Generator, bias: float) -> set[str]:
    """Return what a report says at any of its looks, so whatever its rule for stopping."""
    events = set()
    tallies: list[Tally] = [{} for _ in range(_STYLES)]
    for games in _STAGES:
        tallies = [add([tally, made_up_tally(rng, games, bias)]) for tally in tallies]
        risk = Risk.of(sum(count_intervals(tally, *TOPICS) for tally in tallies), len(_STAGES))
        panel = [check_style(str(n), tally, 3, BAND, risk) for n, tally in enumerate(tallies)]
        verdict, _ = overall(panel, BAND)
        best, *_, worst = ranked_sets(panel)
        true_best, true_worst = (bias if one.number == 0 else 0 for one in (best, worst))
        happened = {
            "called fair": verdict == "fair",
            "called unfair or depends": verdict in ("unfair", "depends"),
            "sets are said to differ": worst.size.low > best.size.high,
            "a picked set's bound is wrong": best.size.high < true_best
            or worst.size.low > true_worst,
        }
        events |= {event for event, did in happened.items() if did}
    return events


def error_rates(bands: float, runs: int) -> dict[str, float]:
    """Return how often each event happens, if one set of ten has a bias of so many bands."""
    rng = np.random.default_rng(round(100 * bands))
    seen = Counter(e for _ in range(runs) for e in _events_of_a_report(rng, bands * BAND))
    return Counter({event: count / runs for event, count in seen.items()})


def balance_verdicts() -> None:
    runs = 400
    for bands in (0, 1):
        rates = error_rates(bands, runs)
        for event in ("called unfair or depends", "a picked set's bound is wrong"):
            report(f"a bias of {bands} bands: {event}", rates[event], most=0.05)
        if not bands:
            report("equal sets are said to differ", rates["sets are said to differ"], most=0.05)
    for bands in (1.01, 2):
        rates = error_rates(bands, runs)
        report(f"a bias of {bands} bands: called fair", rates["called fair"], most=0.05)
