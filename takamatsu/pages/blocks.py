"""Blocks are the parts of any output: headings, texts, tables and charts.

The same blocks are shown in a terminal, as HTML or as Markdown. All text in a block is plain text,
and each way of showing it does its own escaping.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2
    anchor: str = ""  # by which a `Mark` links to it


@dataclass(frozen=True)
class Text:
    text: str
    tag: str = ""  # shown before the text: a verdict as a badge, or a question in bold

    @property
    def lead_in(self) -> str:
        """Return `tag` as a plain prefix for the text, such as "stronger:", or "" if there is none.

        A tag that is a question gets no colon. This is for output that cannot draw a badge.
        """
        return self.tag if not self.tag or self.tag.endswith("?") else f"{self.tag}:"


@dataclass(frozen=True)
class Code:
    text: str
    folded_under: str = ""  # On a page it is folded away under these words; a terminal omits it.


@dataclass(frozen=True)
class Mark:
    """A short warning beside a name in a table. On a web page it links to its explanation."""

    text: str
    anchor: str


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    names: int = 1  # how many of the first columns hold words rather than figures
    marks: Mapping[int, Mark] = field(default_factory=dict)  # by row, after its last name

    def with_marks_as_text(self) -> "Table":
        """Return a copy of the table with each row's warning (`Mark`) written as "name (warning)".

        This is for output that cannot show links.
        """
        rows = [list(row) for row in self.rows]
        for row, mark in self.marks.items():
            rows[row][self.names - 1] += f" ({mark.text})"
        return Table(self.header, rows, self.names)


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    draw: Callable[..., "Axes"]  # which takes the Axes to draw on
    height: float  # inches


@dataclass(frozen=True)
class Folded:
    """A section that a page collapses under its title, and that a terminal omits."""

    title: str
    blocks: Sequence["Block"]


@dataclass(frozen=True)
class Repeat:
    """The command, seed and files with which a page's reader can play the same games again."""

    command: str
    seed: int
    files: Sequence[str] = ()  # the names under which the command expects the rules
    objects: Sequence[str] = ()  # entrants that came from Python, which a command cannot give


Block = Heading | Text | Code | Table | Chart | Folded
