"""A ruleset for people to read."""

import re
from collections.abc import Mapping
from typing import Any

from takamatsu.rules.loading import standard
from takamatsu.rules.ruleset import Rules


def title(rules: Rules) -> str:
    """The name for people: a changed standard ruleset must not pass for the standard one."""
    return "standard (changed)" if rules.name == "standard" and rules != standard() else rules.name


def notice(rules: Rules) -> str:
    """The line that results carry while any component is a guess."""
    if not rules.assumed:
        return ""
    if set(standard().assumed) <= set(rules.assumed):
        return "The standard board and card values are a reconstruction of the published game."
    return f"These rules are partly a reconstruction: {', '.join(rules.assumed)} assumed."


def as_toml(document: Mapping[str, Any]) -> str:
    import tomlkit

    # Some versions of tomlkit write the escape character as \e, which TOML 1.0 does not have.
    text = re.sub(r"\\(.)", lambda m: r"\u001b" if m[1] == "e" else m[0], tomlkit.dumps(document))
    return "".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08x}" for c in text)
