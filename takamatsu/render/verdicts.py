"""The answers of `compare` and `check`, as blocks."""

import json
from collections.abc import Iterator
from textwrap import indent

from takamatsu.analysis.results import Checked, Comparison
from takamatsu.render.blocks import Block, Code, Text
from takamatsu.render.words import counted, listed, moment, points, share

FIXES = {
    "load": "Fix what the message says; the file must import cleanly and define one strategy.",
    "error": "Fix the line in the traceback.",
    "illegal": "Keep to the moves on offer, and return what the method is meant to.",
    "crash": "Look for os._exit, a crashing library, or a use of too much memory.",
    "timeout": "Look for an endless loop, or raise --move-timeout.",
    "state": (
        "A seat's moves depend on whether other seats run the same copy of the file. Keep state on "
        "self, made in __init__, and not on the class or in a global."
    ),
    "repeat": (
        "The same games came out differently when they were played again in another order. Keep "
        "state on self, not on the class or in a global; take chance from view.rng, not from the "
        "clock or a new generator; and rate each row by its own game alone."
    ),
}


def comparison(result: Comparison) -> Iterator[Block]:
    a, b, margin = result.a, result.b, f"{100 * result.margin:g} points of win rate"
    failures = f"{a} forfeited in {result.forfeits_of_a:,} and {b} in {result.forfeits_of_b:,}"
    if result.spoiled_by_forfeits:
        yield Text(
            f"Both fail too often to be compared: of {counted(result.games, 'game')}, {failures}. "
            "Run takamatsu-sim check on each.",
            tag=result.verdict,
        )
        return
    yield Text(
        {
            "stronger": f"{a} is stronger than {b}.",
            "weaker": f"{a} is weaker than {b}.",
            "equivalent": f"{a} and {b} are within {margin} of each other.",
            "undecided": f"Cannot tell yet whether {a} is stronger than {b}. Raise --games.",
        }[result.verdict],
        tag=result.verdict,
    )
    fair, level = f"the fair {1 / result.players:.1%}", 100 * (1 - result.alpha)
    setting = f"Alone at a table of {b}, its win rate differs from {fair}"
    if against := result.against:
        setting = f"In the same seats among {against}, its win rate differs from that of {b}"
    yield Text(
        f"{setting} by {points(**result.advantage)} points. The interval is a {level:.15g}% one, "
        "and allows for stopping as soon as the data could tell. So the size is rough, and a "
        "tournament measures it better."
    )
    if result.forfeits_of_a or result.forfeits_of_b:
        yield Text(f"A forfeit counts as a loss, and {failures} of the games.")
    forfeits = f", {result.forfeits:,} with a forfeit" if result.forfeits else ""
    yield Text(
        f"{counted(result.games, 'game')}{forfeits}, {result.players} players, "
        f"{result.rules} rules, seed {result.seed}. {result.notice}"
    )


def checked(report: Checked) -> Iterator[Block]:
    if report["ok"]:
        time = moment(report["seconds_per_move"])
        strength = f"wins {share(**report['win_rate'])} against {report['players'] - 1} greedy"
        yield Text(f"{report['name']} is legal and repeats; {time} a move; {strength}.", tag="ok")
        if files := report["undeclared_files"]:
            yield Text(
                f"It opens {listed(files)}, which a run would not store, nor send to a cluster. "
                f"Add to its class: data_files = {json.dumps(files, ensure_ascii=False)}",
                tag="warning",
            )
    else:
        yield Text(report["name"], tag="FAILED")
        yield Code(indent(f"{report['detail']}\n{report['fix']}", "    "))
