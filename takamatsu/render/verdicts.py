"""The answers of `compare` and `check`, as blocks."""

from collections.abc import Iterator, Mapping
from textwrap import indent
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
    fair, level = f"the fair {1 / result['players']:.1%}", 100 * (1 - result["alpha"])
    setting = f"Alone at a table of {b}, its win rate differs from {fair}"
    if against := result["against"]:
        setting = f"In the same seats among {against}, its win rate differs from that of {b}"
    yield Text(
        f"{setting} by {points(**result['advantage'])} points. The interval is a {level:g}% one, "
        "and allows for stopping as soon as the data could tell."
    )
    forfeits = f", {result['forfeits']:,} with a forfeit" if result["forfeits"] else ""
    yield Text(
        f"{counted(result['games'], 'game')}{forfeits}, {result['players']} players, "
        f"{result['rules']} rules, seed {result['seed']}. {result['notice']}"
    )


def checked(report: Mapping[str, Any]) -> Iterator[Block]:
    if report["ok"]:
        seconds = report["seconds_per_move"]
        time = f"{seconds * 1e3:,.1f} ms" if seconds > 1e-3 else f"{seconds * 1e6:,.1f} us"
        strength = f"wins {share(**report['win_rate'])} against {report['players'] - 1} greedy"
        yield Text(f"{report['name']} is legal and repeats; {time} a move; {strength}.", tag="ok")
    else:
        yield Text(report["name"], tag="FAILED")
        yield Code(indent(f"{report['detail']}\n{report['fix']}", "    "))
