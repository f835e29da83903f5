"""The few kinds of chart that all results use. Each draws on an Axes and returns it."""

import io
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import accumulate, zip_longest
from typing import Any

import matplotlib as mpl
import matplotlib.style
import numpy as np
import pandas as pd
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter
from matplotlib.transforms import ScaledTranslation
from rich.cells import cell_len

from takamatsu.errors import one_line
from takamatsu.pages.blocks import Chart

WIDTH = 5.0
"""Inches. At this width, 10-point text is still legible on a phone."""

# Okabe and Ito's colours, which people with any common colour blindness can tell apart.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
GREY = "#666666"
_WIDE_FONTS = ("Noto Sans CJK JP", "Hiragino Sans", "Yu Gothic", "Meiryo", "IPAGothic")


def _head(text: str, width: int) -> str:
    """Return the longest prefix of `text` that is at most `width` characters wide."""
    return text[: sum(total <= width for total in accumulate(map(cell_len, text)))]


def label(text: object, most: int = 24) -> str:
    """Shorten a user's text to one line, and escape it so that matplotlib shows it literally.

    Text wider than `most` loses its middle. A wide character, as in Japanese, counts twice.
    """
    text = one_line(str(text))
    if cell_len(text) > most:
        text = f"{_head(text, most // 2)}…{_head(text[::-1], most // 2 - 1)[::-1]}"
    return text.replace("$", r"\$")


def labels(texts: Iterable[object], most: int = 24) -> list[str]:
    """Return a `label` for each text, keeping different texts distinct after shortening.

    Where two would come out the same, the part that differs is shown, or else they are numbered.
    """
    whole = [one_line(str(text)) for text in texts]
    alike = defaultdict(list)
    for text in dict.fromkeys(whole):
        alike[label(text, most)].append(text)
    short = {text: cut for cut, group in alike.items() for text in group}
    for group in (group for group in alike.values() if len(group) > 1):
        shared = next(n for n, letters in enumerate(zip_longest(*group)) if len({*letters}) > 1)
        start = shared - len(_head(group[0][:shared][::-1], most // 4))
        for text in group:
            short[text] = label(f"{_head(text, most // 4)}…{_head(text[start:], most // 2)}…", most)
    counts = Counter(short.values())
    numbers = {text: n for n, text in enumerate(short, 1)}
    return [f"{short[t]} ({numbers[t]})" if counts[short[t]] > 1 else short[t] for t in whole]


def plain_labels(texts: Iterable[object], most: int) -> list[str]:
    """Return the texts shortened as by `labels`, but without the escapes that matplotlib needs."""
    return [text.replace("\\$", "$") for text in labels(texts, most)]


def rows_height(rows: int) -> float:
    """Return the height in inches of a chart with this many rows."""
    return 0.95 + 0.24 * rows


def _frame(ax: Axes, title: str) -> None:
    ax.set_title(label(title, 44), loc="left", fontsize=10, fontweight="bold", y=1, wrap=True)
    ax.spines[["top", "right"]].set_visible(False)


def intervals(
    ax: Axes,
    title: str,
    names: Iterable[object],
    figures: pd.DataFrame,
    *,
    mark: tuple[str, float] | None = None,
    band: float = 0.0,
    groups: Iterable[object] | None = None,
    form: str = "{:.1%}",
    paints: Sequence[str] | None = None,
) -> Axes:
    """Draw a dot and a bar for each row of `figures`, whose columns are estimate, low and high.

    `mark` is a named vertical line, with a shaded `band` on each side. Rows of one group stand
    together under its name. A row without an interval gets only the words "too few".
    """
    estimate, low, high = figures.iloc[:, :3].to_numpy(float).T
    grouped = groups is not None
    group, headings = pd.factorize(pd.Series([""] * len(low) if groups is None else list(groups)))
    heights = np.arange(len(low)) + (group + 1 if grouped else 0)  # Each heading takes a row.
    colours = list(paints or (PALETTE[number % 3] for number in group))[: len(low)]
    ax.hlines(heights, low, high, colors=colours, linewidth=2)
    estimate = np.where(np.isnan(low), np.nan, estimate)  # A dot alone would look very exact.
    ax.scatter(estimate, heights, c=colours or None, s=22, zorder=3)
    ticks = dict(zip(heights, labels(names)))
    tops = {heights[group == n][0] - 1: text for n, text in enumerate(labels(headings)) if grouped}
    ax.set_yticks([*ticks, *tops], [*ticks.values(), *tops.values()])
    for text in ax.get_yticklabels()[len(ticks) :]:
        text.set_fontweight("bold")
    margin = ax.get_yaxis_transform() + ScaledTranslation(0.53, 0, ax.figure.dpi_scale_trans)
    for y, value, end in zip(heights, estimate, low):
        words = "too few" if np.isnan(end) else form.format(value)
        ax.text(1, y, words, transform=margin, ha="right", va="center", fontsize=9)
    if mark:
        ax.axvline(mark[1], color=GREY, linestyle="--", linewidth=1)
        if band:
            ax.axvspan(mark[1] - band, mark[1] + band, color="#eeeeee", zorder=0)
        ax.set_xlabel(f"dashed line: {mark[0]}, {form.format(mark[1])}", color=GREY, fontsize=9)
    ax.set_ylim(max(heights, default=0) + 0.6, -0.6)
    ax.xaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    if "%" in form:
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.tick_params(axis="y", length=0)
    _frame(ax, title)
    ax.spines["left"].set_visible(False)
    return ax


def heat_map(ax: Axes, title: str, shares: pd.DataFrame, middle: float, across: str) -> Axes:
    """Draw a square table of rates from 0 to 1 as a grid, blue above `middle` and orange below.

    Rows are labelled "name (number)", and columns by number only. `across` is the x axis's label.
    """
    values = shares.to_numpy(float)
    count = len(shares)
    norm = mpl.colors.TwoSlopeNorm(middle, 0, 1)
    shades = mpl.colors.LinearSegmentedColormap.from_list("", [PALETTE[1], "#f7f7f7", PALETTE[0]])
    ax.imshow(values if count else [[np.nan]], cmap=shades, norm=norm, aspect="auto")
    step = count // 40 + 1
    names = [f"{name} ({number})" for number, name in enumerate(labels(shares.index, 20), 1)]
    ax.set_yticks(range(0, count, step), names[::step], fontsize=9)
    columns = range(0, count, count // 14 + 1)
    ax.set_xticks(columns, [f"{column + 1}" for column in columns], fontsize=9)
    ax.set_xlabel(across, color=GREY, fontsize=9)
    for (row, column), value in np.ndenumerate(values if count <= 14 else []):
        if np.isfinite(value):
            ink = "white" if norm(value) > 0.85 else "black"
            text = f"{value:.0%}" if count <= 7 else f"{100 * value:.0f}"
            ax.text(column, row, text, ha="center", va="center", color=ink, fontsize=9 - count // 8)
    ax.tick_params(length=0)
    _frame(ax, title)
    ax.spines[:].set_visible(False)
    return ax


def curves(
    ax: Axes,
    title: str,
    lines: Mapping[str, pd.DataFrame],
    across: str,
    percent: bool,
    to_scale: bool = False,
) -> Axes:
    """Draw a labelled line with error bars for each DataFrame in `lines`.

    Each has the columns estimate, low and high, and its index gives the x values. They are evenly
    spaced, unless `to_scale` is set. `across` is the x axis's label.
    """
    steps = list(dict.fromkeys(step for line in lines.values() for step in line.index))
    ends = []
    for number, (name, line) in enumerate(zip(labels(lines, 20), lines.values())):
        x = line.index if to_scale else [steps.index(step) for step in line.index]
        colour = PALETTE[number % len(PALETTE)]
        ax.plot(x, line.estimate, "o-", color=colour, markersize=4)
        ax.vlines(x, line.low, line.high, color=colour)
        ends.append((line.estimate.iloc[-1], name, colour))
    bottom, top = ax.get_ylim()
    height = -1.0
    for value, name, colour in sorted(ends):  # Labels are pushed up until they clear each other.
        height = max((value - bottom) / (top - bottom), height + 0.075)
        ax.text(1.02, height, name, transform=ax.transAxes, color=colour, va="center", fontsize=9)
    if to_scale:
        whole = all(step % 1 == 0 for step in steps)
        ax.xaxis.set_major_locator(
            MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1)
        )
    else:
        ax.set_xticks(range(len(steps)), labels(steps, 10), fontsize=8)
    ax.set_xlabel(label(across, 44), color=GREY, fontsize=9)
    if percent:
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    _frame(ax, title)
    return ax


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *(name for name in _WIDE_FONTS if name in installed), "sans-serif"]


def picture(charts: Sequence[Chart], kind: str, footnote: str = "") -> bytes:
    """Render the charts one above the other, and return the image's bytes.

    `kind` is "png" or "svg". The same charts always give the same bytes.
    """
    style: Any = {"font.family": _fonts(), "svg.fonttype": "none", "svg.hashsalt": "takamatsu"}
    heights = [chart.height for chart in charts]
    file = io.BytesIO()
    # The user's own style is left out: it may ask for LaTeX, or for colours that mean nothing here.
    with matplotlib.style.context(["default", style]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "(?s).*(Glyph|constrained_layout)")
        figure = Figure((WIDTH, sum(heights)), layout="constrained")
        ratios = [max(height - 0.9, 0.2) for height in heights]
        axes = figure.subplots(len(charts), squeeze=False, height_ratios=ratios)
        for chart, ax in zip(charts, axes.flat):
            chart.draw(ax)
        if footnote:
            figure.supxlabel(label(footnote, 90), fontsize=7, color=GREY)
        no_varying_metadata = {"Date" if kind == "svg" else "Software": None}
        figure.savefig(file, format=kind, dpi=130, metadata=no_varying_metadata)
    return file.getvalue()
