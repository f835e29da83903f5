"""A line for each claim of a brief, in a balance report or a rebalancing."""

from collections.abc import Iterator, Sequence

from takamatsu.pages.blocks import Text
from takamatsu.pages.words import NUMBERS, counts_of, figure, listed
from takamatsu.stats.figures import ALL_MEASURES
from takamatsu.stats.rows import Row, select


def claim_lines(claims: Sequence[Row], cells: Sequence[Row]) -> Iterator[Text]:
    """Yield each claim's verdict, its worst figure, and the tables at which it fails."""
    for claim in claims:
        text = claim["claim"]
        sentences = [text if text.endswith((".", "!", "?")) else f"{text}.", _worst(claim)]
        if failing := select(cells, claim=text, verdict="fails"):
            sentences.append(f"It fails with {tables_of(failing)}.")
        if open_cells := select(cells, claim=text, verdict="undecided"):
            sentences.append(f"The games cannot tell with {tables_of(open_cells)}.")
        if claim["not_measured"]:
            sentences.append(f"It was not measured for {claim['not_measured']}.")
        yield Text(" ".join(sentences), tag=claim["verdict"])


def _worst(claim: Row) -> str:
    if claim["estimate"] is None:
        return f"No table gave a figure for {claim['measure']}."
    unit = ALL_MEASURES[claim["measure"]].unit
    limits = [
        f"at {side} {claim[key] * (100 if unit else 1):g}{'%' * (unit == 'share')}"
        for key, side in (("min", "least"), ("max", "most"))
        if claim[key] is not None
    ]
    table = f"{NUMBERS[claim['players']]} {claim['style']} players"
    return f"It must be {listed(limits)}. The worst is {figure(claim, unit)}, with {table}."


def tables_of(rows: Sequence[Row]) -> str:
    """Return the tables of these rows, as in "three or four players (greedy and neural)"."""
    counts_by_style: dict[str, list[int]] = {}
    for row in rows:
        counts_by_style.setdefault(row["style"], []).append(row["players"])
    styles_by_counts: dict[str, list[str]] = {}
    for style, counts in counts_by_style.items():
        styles_by_counts.setdefault(counts_of(counts), []).append(style)
    return listed([f"{counts} ({listed(styles)})" for counts, styles in styles_by_counts.items()])
