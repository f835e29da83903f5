"""Verdicts on sets of colours and on a panel of styles keep their error rates."""

import numpy as np
import pytest

from benchmarks.verdicts import BAND, error_rates, made_up_tally
from takamatsu.stats.fairness import Risk, check_style, judges, overall

RUNS = 40


def verdict(*biases, games=400_000, stalling=()):
    """The overall verdict, if each style favours one colour of one set by so many bands."""
    rng = np.random.default_rng(1)
    styles = [
        check_style(
            str(number),
            made_up_tally(rng, games, bias * BAND),
            players=3,
            tolerance=BAND,
            risk=Risk.of(200),
            stalls=number in stalling,
        )
        for number, bias in enumerate(biases)
    ]
    return overall(judges(styles), BAND)[0]


def test_the_verdict_says_whether_the_styles_agree():
    assert verdict(0, 0.5, -0.5) == "fair"
    assert verdict(2, 3, 1.5) == "unfair"
    assert verdict(3, -3) == verdict(3, 0) == "depends"
    assert verdict(0, 1) == verdict(0, 0, games=300) == "undecided"


def test_a_style_that_stalls_decides_only_if_all_do():
    assert verdict(0, 3, stalling=[1]) == "fair"
    assert verdict(3, stalling=[0]) == "unfair"


@pytest.mark.soak
@pytest.mark.parametrize("bands", [0, 1])
def test_a_fair_table_is_seldom_slandered_at_any_look(bands):
    rates = error_rates(bands, RUNS)
    assert rates["called unfair or depends"] <= 0.05
    assert rates["a picked set's bound is wrong"] <= 0.05
    assert rates["sets are said to differ"] <= (1 if bands else 0.05)


@pytest.mark.soak
def test_twice_the_band_is_seldom_called_fair_at_any_look():
    rates = error_rates(2, RUNS)
    assert rates["called fair"] <= 0.05 and rates["called unfair or depends"] > 0.95
