"""The answers of `compare` and `check`, as blocks."""

from collections.abc import Iterator, Mapping
from typing import Any

from takamatsu.render.blocks import Block, Code, Text
from takamatsu.render.words import counted, points, share


def comparison(result: Mapping[str, Any]) -> Iterator[Block]:
    a, b, margin = result["a"], result["b"], f"{100 * result['margin']:g} points of win rate"
    yield Text(
        {
            "stronger": f"{a} is stronger than {b}.",
            "weaker": f"{a} is weaker than {b}.",
            "equivalent": f"{a} and {b} are within {margin} of each other.",
            "undecided": f"Cannot tell yet whether {a} is stronger than {b}. Raise --games.",
        }[result["verdict"]],
        tag=result["verdict"],
    )
    if result["against"]:
        setting = (
            f"In the same seats among {result['against']}, its win rate differs from that of {b}"
        )
    else:
        setting = (
            f"Alone at a table of {b}, its win rate differs from "
            f"the fair {1 / result['players']:.1%}"
        )
    yield Text(
        f"{setting} by {points(**result['advantage'])} points. The interval is a "
        f"{100 * (1 - result['alpha']):g}% one, and allows for "
        f"stopping as soon as the data could tell."
    )
    forfeits = f", {result['forfeits']:,} with a forfeit" * bool(result["forfeits"])
    yield Text(
        f"{counted(result['games'], 'game')}{forfeits}, {result['players']} players, "
        f"{result['rules']} rules, seed {result['seed']}. {result['notice']}"
    )


def checked(report: Mapping[str, Any]) -> Iterator[Block]:
    if report["ok"]:
        seconds = report["seconds_per_move"]
        time = f"{seconds * 1e3:,.1f} ms" if seconds > 1e-3 else f"{seconds * 1e6:,.1f} us"
        yield Text(
            f"{report['name']} is legal and repeats; {time} a move; "
            f"wins {share(**report['win_rate'])} "
            f"against {report['players'] - 1} greedy.",
            tag="ok",
        )
    else:
        yield Text(report["name"], tag="FAILED")
        yield Code(
            "\n".join(f"    {line}" for line in f"{report['detail']}\n{report['fix']}".splitlines())
        )
