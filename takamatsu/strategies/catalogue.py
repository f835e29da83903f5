"""What strategies there are, and starting a new one."""

import inspect
import keyword
import re
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, quoted
from takamatsu.files import check_writable, write_whole
from takamatsu.strategies.entrants import BUILT_INS, built_in
from takamatsu.strategies.resolving import PLUGIN_FOLDER, installed_plugins, plugin_files


def catalogue() -> dict[str, list[dict[str, Any]]]:
    """The built-ins in full, and the plugins by name: no plugin is run."""
    from takamatsu.strategies.bots import Bot

    bots = {name: Bot(built_in(name)) for name in BUILT_INS}
    files = [(file.stem, str(file)) for file in plugin_files(PLUGIN_FOLDER)]
    plugins = [*files, *installed_plugins().items()]
    return {
        "built_ins": [
            {"name": name, "parameters": bot.parameters, "about": inspect.getdoc(bot.cls)}
            for name, bot in bots.items()
        ],
        "plugins": [{"name": name, "where": where} for name, where in plugins],
    }


def new_plugin(name: str, kind: str) -> Path:
    name = name.removesuffix(".py")
    if not re.fullmatch(r"[^\W\d_][\w-]{0,63}", name) or not name.replace("-", "_").isidentifier():
        raise InputError(
            f"{quoted(name)} cannot name a strategy. Use letters, digits and _, as in my_bot."
        )
    path = PLUGIN_FOLDER / f"{name}.py"
    check_writable(path)
    if path.exists():
        raise InputError(f"{path}: already exists, and is never overwritten. Choose another name.")
    source = (Path(__file__).with_name("templates") / f"{kind}.py.txt").read_text(encoding="utf-8")
    class_name = "".join(part[:1].upper() + part[1:] for part in re.split("[-_]", name))
    if keyword.iskeyword(class_name) or class_name in re.findall(r"\w+", source):
        class_name += "Bot"
    write_whole(path, source.replace("CLASS_NAME", class_name))
    return path
