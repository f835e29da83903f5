"""This module lists the available strategies, and writes a new plugin from a template."""

import inspect
import keyword
import re
from pathlib import Path
from typing import Any, TypedDict

from takamatsu.errors import InputError, quoted
from takamatsu.files import check_writable, write_whole
from takamatsu.plugins.entrants import BUILT_INS
from takamatsu.plugins.lookup import PLUGIN_FOLDER, installed_plugins
from takamatsu.plugins.sources import plugin_files


class Listed(TypedDict):
    name: str
    parameters: dict[str, Any]
    about: str


class Catalogue(TypedDict):
    built_ins: list[Listed]
    plugins: list[dict[str, str]]


def catalogue() -> Catalogue:
    """List the built-ins with their parameters, and the plugins by name without running them."""
    from takamatsu.plugins.loader import built_in_factory

    loaded = sorted(map(built_in_factory, BUILT_INS), key=lambda factory: factory.model.rung)
    files = [(file.stem, str(file)) for file in plugin_files(PLUGIN_FOLDER)]
    plugins = [*files, *installed_plugins().items()]
    return Catalogue(
        built_ins=[
            Listed(name=b.entrant.label, parameters=b.parameters, about=inspect.getdoc(b.cls) or "")
            for b in loaded
        ],
        plugins=[{"name": name, "where": where} for name, where in plugins],
    )


def new_plugin(name: str, kind: str) -> Path:
    """Write a plugin of this kind from its template into the plugin folder, and return its path."""
    suffix = ".js" if kind == "program" and not name.endswith(".py") else ".py"
    name = name.removesuffix(suffix)
    if not re.fullmatch(r"[^\W\d_][\w-]{0,63}", name) or not name.replace("-", "_").isidentifier():
        raise InputError(
            f"{quoted(name)} cannot name a strategy. Use letters, digits and _, as in my_bot."
        )
    path = PLUGIN_FOLDER / f"{name}{suffix}"
    check_writable(path)
    if path.exists():
        raise InputError(f"{path}: already exists, and is never overwritten. Choose another name.")
    source = (Path(__file__).with_name("templates") / f"{kind}{suffix}.txt").read_text(
        encoding="utf-8"
    )
    class_name = "".join(part[:1].upper() + part[1:] for part in re.split("[-_]", name))
    if keyword.iskeyword(class_name) or class_name in re.findall(r"\w+", source):
        class_name += "Bot"
    write_whole(path, source.replace("CLASS_NAME", class_name))
    return path
