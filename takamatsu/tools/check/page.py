"""The findings of `check`, as blocks."""

import json
from collections.abc import Iterator
from textwrap import indent

from takamatsu.pages.blocks import Block, Code, Text
from takamatsu.pages.words import listed, moment, share
from takamatsu.tools.check.result import Checked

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


def report_blocks(report: Checked) -> Iterator[Block]:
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
