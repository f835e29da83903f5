"""What the shared charts draw, and how they cut names."""

import io

import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.image import imread

from takamatsu.pages.blocks import Chart
from takamatsu.pages.charts import WIDTH, curves, heat_map, intervals, label, labels, picture

FIGURES = pd.DataFrame({"estimate": [0.3, 0.2], "low": [0.25, 0.1], "high": [0.4, 0.22]})


def axes():
    return Figure((WIDTH, 2), layout="constrained").add_subplot()


def test_intervals_puts_each_dot_and_bar_beside_its_name():
    ax = intervals(axes(), "Wins", ["ada", "ben"], FIGURES, groups=["x", "y"], mark=("fair", 0.25))
    bars, dots = ax.collections
    rows = {text.get_text(): text.get_position()[1] for text in ax.get_yticklabels()}
    assert rows == {"x": 0, "ada": 1, "y": 2, "ben": 3}
    assert dots.get_offsets().tolist() == [[0.3, 1], [0.2, 3]]
    assert [bar[:, 0].tolist() for bar in bars.get_segments()] == [[0.25, 0.4], [0.1, 0.22]]
    assert [text.get_text() for text in ax.texts] == ["30.0%", "20.0%"]
    assert list(ax.lines[0].get_xdata()) == [0.25, 0.25]


def test_a_heat_map_writes_each_share_in_its_row_and_column():
    shares = pd.DataFrame([[None, 0.7], [0.3, None]], index=["ada", "ben"])
    cells = {t.get_position(): t.get_text() for t in heat_map(axes(), "", shares, 0.5, "").texts}
    assert cells == {(1, 0): "70%", (0, 1): "30%"}


@pytest.mark.parametrize(("to_scale", "places"), [(True, [10, 40]), (False, [0, 1])])
def test_a_curve_runs_through_its_estimates(to_scale, places):
    ax = curves(axes(), "", {"ada": FIGURES.set_axis([10, 40])}, "target", True, to_scale)
    assert ax.lines[0].get_xydata().tolist() == [[places[0], 0.3], [places[1], 0.2]]


def test_a_label_is_cut_by_its_width():
    assert label("abcdefgh", 8) == "abcdefgh" and label("abcdefghi", 8) == "abcd…ghi"
    assert label("一二三四", 8) == "一二三四" and label("一二三四五", 8) == "一二…五"
    assert labels([f"{'城' * 10}{middle}{'門' * 11}" for middle in "東西"]) == [
        "城城城…城城城東門門…",
        "城城城…城城城西門門…",
    ]


@pytest.mark.filterwarnings("ignore:Glyph")
def test_a_long_japanese_name_leaves_the_chart_its_room():
    def plot_width(name):
        ax = intervals(axes(), "Wins", [name, "ben"], FIGURES)
        ax.figure.draw_without_rendering()
        return ax.get_position().width

    assert plot_width("高松城" * 7 + "主") > 0.85 * plot_width("takamatsu-castle-of-a-dozen-gates")


def test_a_title_beside_long_names_stays_inside_the_picture():
    name = "a-strategy-with-a-very-long-name"
    chart = Chart(
        "", "", lambda ax: intervals(ax, f"{name} wins most: 49%", [name, "b"], FIGURES), 2
    )
    pixels = imread(io.BytesIO(picture([chart], "png")))
    assert (pixels[:, -1] == 1).all() and (pixels[0] == 1).all()
