"""Formatting numbers, intervals and lists for use in sentences."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

NUMBERS = {2: "two", 3: "three", 4: "four", 5: "five"}
_ORDINALS = ("1st", "2nd", "3rd", "4th", "5th")


def ordinal(seat: int) -> str:
    return _ORDINALS[seat]


def subject_names(topic: str, colours: Sequence[str], numbers: Iterable[int]) -> list[str]:
    """Return a name for each number: "1st", "2nd" and so on if `topic` is "seat", else a colour."""
    return [ordinal(number) if topic == "seat" else colours[number] for number in numbers]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(items: Sequence[str], last: str = "and") -> str:
    """Return the items as "a, b and c"."""
    return f" {last} ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def counts_of(counts: Iterable[int]) -> str:
    """Return some player counts as "three or four players"."""
    return f"{listed([NUMBERS[players] for players in sorted(set(counts))], 'or')} players"


def capitalised(text: str) -> str:
    """Return the text with a capital first letter, and the rest as it is."""
    return text[:1].upper() + text[1:]


def signed(points: int) -> str:
    return f"{points:+}" if points else "0"


def span(low: float, high: float) -> str:
    """Return an interval of shares as "24.1 to 26.0%"."""
    return f"{100 * low:.1f} to {high:.1%}"


def share(estimate: float, low: float, high: float) -> str:
    """Return a share as "25.0% (24.1 to 26.0)"."""
    return f"{estimate:z.1%} ({100 * low:z.1f} to {100 * high:z.1f})"


def points(estimate: float, low: float, high: float) -> str:
    """Return a difference of shares in percentage points, as "+0.8 (+0.1 to +1.6)".

    If the interval excludes 0, its ends get enough digits to show that.
    """

    def end(value: float) -> str:
        excludes_zero = value and (low > 0 or high < 0)
        digits = next((n for n in range(1, 9) if round(100 * value, n)), 1) if excludes_zero else 1
        return f"{100 * value:+z.{digits}f}"

    return f"{end(estimate)} ({end(low)} to {end(high)})"


def amount(estimate: float, low: float, high: float, digits: int = 1) -> str:
    """Return a mean as "12.3 ±0.4", with the wider side of its interval."""
    half = max(high - estimate, estimate - low)  # One end may stop at what is possible.
    if digits and half:  # An interval must not be rounded away.
        digits = next((more for more in (digits, digits + 1) if round(half, more)), digits + 2)
    return f"{estimate:z.{digits}f} ±{half:.{digits}f}"


def duration(seconds: float) -> str:
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= 2 * length:
            return counted(round(seconds / length), unit)
    return counted(round(seconds), "second")


def figure(row: Any, unit: str) -> str:
    """Format a row's `estimate`, `low` and `high` as text, such as "25.0% (24.1 to 26.0)".

    `unit` is "share" for a percentage, "points" for percentage points, or "" for a plain mean.
    """
    values = row["estimate"], row["low"], row["high"]
    if math.isnan(values[0]):
        return "no data"
    if unit == "points":
        return f"{points(*values)} points"
    return share(*values) if unit else amount(*values)


def rough(value: float, unit: str) -> str:
    """Format a value briefly: as "25%" if `unit` is "share", "+3 points" if "points", or "12.3"."""
    if unit == "points":
        return f"{100 * value:+z.0f} points"
    return f"{value:.0%}" if unit else f"{value:.1f}"


def moment(seconds: float) -> str:
    """Format a short duration with two significant digits and a unit, as in "35 ms"."""
    unit, length = next((u for u in (("s", 1), ("ms", 1e-3)) if seconds >= u[1]), ("us", 1e-6))
    return f"{float(f'{seconds / length:.2g}'):g} {unit}"
