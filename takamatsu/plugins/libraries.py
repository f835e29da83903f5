"""Telling users' own code and files from those of Python, its libraries and this package."""

import os
import re
import site
import sysconfig
from pathlib import Path
from types import FunctionType, ModuleType

PACKAGE = Path(__file__).parents[1]
LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages())
_INSTALLED = tuple(f"{folder}{os.sep}" for folder in (*LIBRARIES, PACKAGE))
_NOT_ITS_OWN = re.compile(r"(^|/)(\.|__pycache__|site-packages/)")


def is_users(module: object) -> bool:
    """Return whether something is a module from a file that is not installed."""
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and not file.startswith(_INSTALLED)


def home_of(thing: object) -> str | None:
    """Return the name of a module, or of the module that defines a class or a function."""
    if isinstance(thing, ModuleType):
        return thing.__name__
    return thing.__module__ if isinstance(thing, type | FunctionType) else None


def name_in(folder: str, path: str) -> str | None:
    """Return a file's name within a folder. Libraries and hidden files have none."""
    prefix = os.path.join(folder, "")  # noqa: PTH118 (pathlib is too slow for every `open`)
    if not path.startswith(prefix):
        return None
    if any(path.startswith(folder) and not prefix.startswith(folder) for folder in _INSTALLED):
        return None
    name = path.removeprefix(prefix).replace(os.sep, "/")
    return None if _NOT_ITS_OWN.search(name) else name
