"""This module prints blocks of text and tables in a terminal."""

import shutil
import sys
from collections.abc import Iterable

import rich.box
import rich.table
import rich.text
from rich.cells import cell_len
from rich.console import Console

from takamatsu.errors import one_line, printable
from takamatsu.pages.blocks import Block, Code, Heading, Table, Text


def _plain(text: str, style: str = "") -> rich.text.Text:
    return rich.text.Text(one_line(text), style)


def show(blocks: Iterable[Block]) -> None:
    """Print the blocks to standard output, but for charts and folded parts.

    Text and tables are wrapped to at most 80 columns. Code is not wrapped.
    """
    width = min(80, shutil.get_terminal_size().columns)
    console = Console(file=sys.stdout, width=width, force_jupyter=False)
    previous: Block | None = None
    for block in blocks:
        if previous and isinstance(block, Heading | Table) and not isinstance(previous, Heading):
            console.print()
        if isinstance(block, Heading):
            console.print(_plain(block.text, "bold"))
        elif isinstance(block, Text):
            text = _plain(f"{block.lead_in} " if block.tag else "", "bold")
            for line in rich.text.Text.assemble(text, _plain(block.text)).wrap(console, width):
                line.rstrip()
                console.print(line)
        elif isinstance(block, Code) and not block.folded_under:
            console.print(rich.text.Text(printable(block.text)), soft_wrap=True)
        elif isinstance(block, Table):
            console.print(_table(block.with_marks_as_text()))
        else:
            continue
        previous = block


def _table(block: Table) -> rich.table.Table:
    table = rich.table.Table(
        box=rich.box.SIMPLE_HEAD, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False
    )
    longest_title = min(10, 60 // len(block.header))  # A longer one wraps, to leave room for names.
    for index, title in enumerate(block.header):
        is_name = index < block.names
        unbreakable = [*title.split(), *(row[index] for row in block.rows)]
        figures = max(map(cell_len, unbreakable), default=1)
        table.add_column(
            _plain(title),
            justify="left" if is_name else "right",
            overflow="fold",
            width=None if is_name else max(figures, min(cell_len(title), longest_title)),
        )
    for row in block.rows:
        table.add_row(*map(_plain, row))
    return table
