"""The base class of the tools' results, with their notebook display, tables and page."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from takamatsu.pages.blocks import Block

if TYPE_CHECKING:
    from pandas import DataFrame


class _Page(NamedTuple):
    title: str
    blocks: Sequence[Block]
    overview: Sequence[Block]


class Result:
    """The base class of each result, a dataclass whose fields are what `--json` prints."""

    __slots__ = ("_page",)  # A slot is no part of `vars(result)`.

    def set_page(
        self, title: str, blocks: Iterable[Block], overview: Iterable[Block] | None = None
    ) -> None:
        """Store the title and blocks that `report` writes as a page.

        `overview` is the shorter version for a notebook or a terminal. By default it is all the
        blocks.
        """
        blocks = list(blocks)
        self._page = _Page(title, blocks, blocks if overview is None else list(overview))

    @property
    def overview(self) -> Sequence[Block]:
        """Return the blocks of text and tables that sum up the result in a notebook or terminal."""
        return self._page.overview

    @property
    def tables(self) -> dict[str, "DataFrame"]:
        """Return each field that holds a table as a DataFrame, by the field's name.

        An empty list is left out. If no table remains, return one DataFrame named "result", with
        all the fields in one row.
        """
        from takamatsu.pages.export import as_tables

        return as_tables(vars(self)) or as_tables({"result": [vars(self)]})

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write the result's page to a file that ends in .html or .md."""
        from takamatsu.pages.documents import check_page_path, write_page

        check_page_path(Path(path))
        write_page(Path(path), self._page.title, self._page.blocks)

    def _repr_html_(self) -> str:
        from takamatsu.pages.documents import html_fragment

        return html_fragment(self.overview)
