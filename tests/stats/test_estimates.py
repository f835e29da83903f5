"""`estimate`, `difference` and their chart."""

import numpy as np
import pandas as pd
import pytest
from helpers import HOSTILE, play
from matplotlib.figure import Figure
from scipy import stats

import takamatsu
from benchmarks.trust import PAIRS_OF_GAMES, paired_coverage
from takamatsu import InputError, difference, estimate

INTERVAL = ["estimate", "low", "high"]
SIMULATIONS, DEALS = 1000, 60


def figures(table):
    return table[INTERVAL].to_numpy(float)


def test_they_are_the_intervals_of_the_standings():
    run = play("greedy", "random", games=60)
    standings = run.standings.set_index("name").loc[["greedy", "random"]]
    for column, own in (
        ("win", ["win_rate", "low", "high"]),
        ("score", ["mean_score", "score_low", "score_high"]),
    ):
        table = estimate(run.games, column, by="strategy")
        assert figures(table) == pytest.approx(standings[own].to_numpy(float))


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1, 0), (1, 1e9)])
def test_any_numbers_get_students_intervals(scale, offset):
    first, noise = np.random.default_rng(1).normal(size=(2, 12)) * scale
    first, second = first + offset, first + noise / 10 + offset
    frame = pd.DataFrame({"deal": [*range(12)] * 2, "x": [*first, *second]})
    frame["is_first"] = frame.index < 12
    alone = stats.ttest_1samp(first - offset, 0).confidence_interval()
    assert figures(estimate(frame[:12], "x"))[0, 1:] - offset == pytest.approx(alone, rel=1e-4)
    paired = stats.ttest_rel(first, second).confidence_interval()
    assert figures(difference(frame, "x", "is_first"))[0, 1:] == pytest.approx(paired, rel=1e-4)


def simulated_moves(rivalry):
    """Moves whose deals differ in length, in their luck, and in how often they escort.

    A deal's luck helps the moves that escort, and `rivalry` says how it hurts the others.
    """
    rng = np.random.default_rng(2)
    deals = SIMULATIONS * DEALS
    deal = np.arange(deals).repeat(rng.integers(4, 30, deals))
    escorts = rng.random(len(deal)) < rng.uniform(0.1, 0.7, deals)[deal]
    luck = rng.uniform(-0.2, 0.2, deals)[deal] * np.where(escorts, 1, -rivalry)
    return pd.DataFrame(
        {
            "simulation": deal // DEALS,
            "deal": deal,
            "escorts": escorts,
            "win": rng.random(len(deal)) < 0.25 + 0.1 * escorts + luck,
            "gain": 1 + 0.5 * escorts + 10 * luck + rng.exponential(size=len(deal)) - 1,
        }
    )


@pytest.mark.parametrize("rivalry", [1, -1], ids=["rivals", "allies"])
def test_intervals_hold_the_truth_95_times_in_100(rivalry):
    moves = simulated_moves(rivalry)
    for column, mean, gap in (("win", 0.35, 0.1), ("gain", 1.5, 0.5)):
        for truth, table in (
            (mean, estimate(moves[moves.escorts], column, by="simulation")),
            (gap, difference(moves, column, "escorts", by="simulation")),
        ):
            held = ((table.low < truth) & (truth < table.high)).mean()
            assert len(table) == SIMULATIONS and 0.93 <= held <= 0.97


@pytest.mark.parametrize("deals", [10, 20, 50])
def test_paired_intervals_hold_the_truth_though_the_sides_seldom_differ(deals):
    assert min(paired_coverage(chances, deals) for chances in PAIRS_OF_GAMES) >= 0.93


def test_sides_that_always_differ_alike_get_no_interval():
    frame = pd.DataFrame({"deal": [0, 1, 2] * 2, "x": [1.5, 2.25, 7.0, 2.5, 3.25, 8.0]})
    (row,) = figures(difference(frame, "x", frame.index >= 3))
    assert row[0] == pytest.approx(1) and np.isnan(row[1:]).all()


FRAME = pd.DataFrame(
    {
        "deal": [5, 5, 9, 9, 2, 2],
        "kind": pd.Categorical(["a", "b", "a", "b", "a", None], ["b", "a", "unused"]),
        "gain": [1.0, 2.0, 4.0, None, 7.0, 3.0],
        "a b": [0, 1, 0, 1, 1, 1],
    },
    index=[3, 1, 4, 15, 9, 2],
)


def test_names_expressions_and_series_mean_the_same():
    by_text = estimate(FRAME, "gain * 2", by="`a b` > 0")
    by_series = estimate(FRAME, (FRAME.gain * 2).sort_index(), by=[FRAME["a b"].to_numpy() > 0])
    assert figures(by_text) == pytest.approx(figures(by_series))
    assert by_text.estimate.tolist() == [5, 8] and by_text.rows.tolist() == [2, 3]
    twice = pd.concat([FRAME, FRAME])
    assert figures(estimate(twice, "a b")) == pytest.approx(figures(estimate(FRAME, "a b")))


def test_a_face_down_card_is_neither_good_nor_bad():
    moves = play("greedy", players=3, games=60).decisions()
    known = moves.dropna(subset="next_card")
    assert len(known) < 0.95 * len(moves)
    for condition in ("next_card > 0", "`next_card` in [1, 2]", "not next_card.between(0, 3)"):
        rates = known.win.groupby(known.eval(condition)).mean()
        gap = difference(moves, "win", condition).estimate[0]
        assert gap == pytest.approx(rates[True] - rates[False])
        assert estimate(moves, condition).estimate[0] == pytest.approx(known.eval(condition).mean())
        assert estimate(moves, "win", by=condition).rows.iloc[-1] == len(moves) - len(known)


@pytest.mark.parametrize(
    ("expression", "mean"),
    [
        ("gain.isna()", 1 / 6),
        ("gain.fillna(9) > 3", 3 / 6),
        ("gain.notna() and gain > 3", 2 / 6),
        ("kind == 'gain' or kind == 'a'", 3 / 6),
    ],
)
def test_no_row_is_left_out_that_an_expression_can_judge(expression, mean):
    assert estimate(FRAME, expression).estimate[0] == pytest.approx(mean)


def test_an_expression_sees_the_callers_variables():
    least = 3
    assert estimate(FRAME, "gain > @least").estimate[0] == (FRAME.gain.dropna() > least).mean()
    assert difference(FRAME, "gain", "gain > @least", by="deal < @DEALS").estimate[0] == 3.5


def test_too_few_data_give_no_interval_and_say_so(caplog):
    table = estimate(FRAME, "gain", by="kind")
    assert table.kind.tolist()[:2] == ["b", "a"] and pd.isna(table.kind[2])
    assert table.estimate.tolist() == [2, 4, 3] and table.deals.tolist() == [1, 3, 1]
    assert table.low.isna().tolist() == table.high.isna().tolist() == [True, False, True]
    assert "2 of 3 figures have no interval" in caplog.text
    one_sided = difference(FRAME, "gain", "gain > 0")
    assert np.isnan(figures(one_sided)).all() and one_sided.rows[0] == 0
    assert np.isnan(estimate(FRAME.assign(gain=7), "gain").low[0])
    assert np.isnan(figures(estimate(FRAME.assign(gain=np.nan), "gain"))).all()
    assert estimate(FRAME, "deal > 0").low[0] < 0.5  # Three deals prove little.


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((FRAME.drop(columns="deal"), "gain"), "needs its deal"),
        ((pd.concat([FRAME, FRAME.deal], axis=1), "gain"), '2 columns named "deal"'),
        ((pd.concat([FRAME, FRAME.gain], axis=1), "gain > 0"), '2 columns named "gain"'),
        ((FRAME, "gain > @nothing"), "nothing"),
        ((FRAME[:0], "gain"), "has no rows"),
        ((FRAME.gain, "gain"), "frame is a Series"),
        ((FRAME, "gian"), 'Did you mean "gain"'),
        ((FRAME, "gain >"), 'column is "gain >"'),
        ((FRAME, "kind"), "kind == 'a'"),
        ((FRAME, "1 / (deal - 5)"), "division by zero"),
        ((FRAME, "gain.mean()"), "one value for each row"),
        ((FRAME, FRAME.gain.reset_index(drop=True)), "one value for each row"),
        ((FRAME, "gain", "knid"), 'by is "knid"'),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        estimate(*arguments)


def test_between_must_be_a_condition():
    with pytest.raises(InputError, match='such as "deal > 0"'):
        difference(FRAME, "gain", "deal")


def drawn(table):
    ax = takamatsu.charts.estimates(table, Figure().add_subplot())
    ax.figure.draw_without_rendering()
    return ax


def test_the_chart_names_groups_and_marks_those_without_an_interval():
    ax = drawn(estimate(FRAME, "gain", by="kind"))
    assert [text.get_text() for text in ax.get_yticklabels()] == ["b", "a", "no kind"]
    assert [text.get_text() for text in ax.texts] == ["too few", "4", "too few"]
    assert ax.get_title("left") == "Mean of gain"
    assert "no difference" in drawn(difference(FRAME, "gain", "a b")).get_xlabel()
    with pytest.raises(InputError, match="has no estimates"):
        drawn(FRAME)


@pytest.mark.filterwarnings("ignore:Glyph")
def test_the_chart_of_a_numeric_grouping_has_a_curve_for_each_other_group():
    frame = pd.DataFrame({"deal": range(80), "round": [*range(10)] * 8})
    frame = frame.assign(name=np.where(frame.deal < 40, HOSTILE, "b"), gain=frame.deal)
    first, second = drawn(estimate(frame, "gain", by=["name", "round"])).lines
    assert list(first.get_xdata()) == [*range(10)]
    assert list(second.get_ydata()) == pytest.approx([*range(55, 65)])
