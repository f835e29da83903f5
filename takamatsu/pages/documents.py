"""This module writes blocks as one self-contained HTML file, or as Markdown with PNG charts."""

import base64
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from urllib.parse import quote

import jinja2
from markupsafe import Markup, escape

from takamatsu.errors import InputError, one_line, printable
from takamatsu.files import check_writable, write_whole
from takamatsu.pages.blocks import Block, Chart, Code, Folded, Heading, Table, Text
from takamatsu.pages.charts import picture

_LONG_WORD = re.compile(r"\S{12}")
_DATE_OR_NUMBER = re.compile(r"(\d{4}-\d\d-\d\d|\d{2,10})")


@cache
def template(name: str) -> jinja2.Template:
    """Return the Jinja template whose path within the `takamatsu` package is `name`."""
    loader = jinja2.FileSystemLoader(Path(__file__).parents[1])
    environment = jinja2.Environment(
        loader=loader, autoescape=True, trim_blocks=True, finalize=_as_text
    )
    environment.filters["lines"] = lambda text: escape(printable(text))
    environment.filters["wrapping"] = _wrapping
    return environment.get_template(name)


def _wrapping(name: str) -> Markup:
    """Return a name as HTML that may wrap within a long word, but not within a date or number."""
    text = one_line(name)
    is_long = _LONG_WORD.search(text)
    html = Markup()
    for index, part in enumerate(_DATE_OR_NUMBER.split(text)):
        stays_whole = index % 2 and (is_long or "-" in part)
        html += Markup('<span class="whole">{}</span>').format(part) if stays_whole else part
    return Markup('<span class="long">{}</span>').format(html) if is_long else html


def _as_text(value: object) -> object:
    """Escape the control characters of a plain string that a template inserts."""
    return one_line(value) if type(value) is str else value


def check_page_path(path: Path) -> None:
    """Raise an InputError unless the path is writable and ends in .html, .htm or .md."""
    if path.suffix.lower() not in (".html", ".htm", ".md"):
        raise InputError(
            f"{path}: a report is a web page or Markdown. End its name in .html or .md."
        )
    check_writable(path)


def write_page(path: Path, title: str, blocks: Sequence[Block]) -> None:
    """Write the blocks as Markdown if the path ends in .md, and otherwise as HTML.

    Markdown's charts go into a folder beside it, STEM-charts.
    """
    if path.suffix.lower() == ".md":
        parts = [_markdown(block, path) for block in (Heading(title, 1), *blocks)]
        write_whole(path, "\n\n".join(parts) + "\n")
    else:
        write_whole(
            path,
            template("pages/templates/base.html").render(title=title, blocks=blocks, image=_inline),
        )


def html_fragment(blocks: Sequence[Block]) -> str:
    return template("pages/templates/blocks.html").render(blocks=blocks, image=_inline)


def _inline(chart: Chart) -> str:
    return "data:image/svg+xml;base64," + base64.b64encode(picture([chart], "svg")).decode()


def _escaped(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;")
    return re.sub(r"[\\`*\[\]|$~]|(?<![^\W_])_|_(?![^\W_])|^[#>]|^[-+](?= )", r"\\\g<0>", text)


def _markdown(block: Block, page: Path) -> str:
    match block:
        case Heading(text, level):
            return f"{'#' * level} {_escaped(text)}"
        case Text(text, tag):
            return f"**{block.lead_in}** {_escaped(text)}" if tag else _escaped(text)
        case Code(text, folded_under):
            fence = "`" * max(3, 1 + max(map(len, re.findall("`+", text)), default=0))
            code = f"{fence}\n{printable(text.rstrip())}\n{fence}"
            folded = f"<details><summary>{folded_under}</summary>\n\n{code}\n\n</details>"
            return folded if folded_under else code
        case Folded(title, blocks):
            inside = "\n\n".join(_markdown(inner, page) for inner in blocks)
            return f"<details><summary>{escape(title)}</summary>\n\n{inside}\n\n</details>"
        case Table(header, _, names):
            rows = block.with_marks_as_text().rows
            rule = ["---"] * names + ["---:"] * (len(header) - names)
            head, *body = ([_escaped(cell) for cell in row] for row in (header, *rows))
            return "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *body))
        case Chart(name, caption):
            file = f"{page.stem}-charts/{name}.png"
            write_whole(page.parent / file, picture([block], "png"))
            return f"![{name}]({quote(file, errors='replace')})\n\n*{_escaped(caption)}*"
