"""A ruleset for people to read."""

from collections.abc import Mapping
from typing import Any

from takamatsu.rules.files import standard
from takamatsu.rules.ruleset import Rules


def title(rules: Rules) -> str:
    """Return the name to show, which marks a standard ruleset that was changed."""
    return rules.name if rules.name != "standard" or is_standard(rules) else "standard (changed)"


def is_standard(rules: Rules) -> bool:
    """Return whether these rules play as the standard ones do, whatever their layout."""
    return rules.of_play() == standard().of_play()


def notice(rules: Rules) -> str:
    """Return the note that results carry if part of the rules is assumed, or else nothing."""
    if not rules.assumed:
        return ""
    if set(standard().assumed) <= set(rules.assumed):
        return "The standard board and card values are a reconstruction of the published game."
    return f"These rules are partly a reconstruction: {', '.join(rules.assumed)} assumed."


def as_toml(document: Mapping[str, Any]) -> str:
    """Return the document as TOML that is safe to print: no name in it can steer a terminal."""
    import tomlkit

    text = tomlkit.dumps(document)
    return "".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08x}" for c in text)
