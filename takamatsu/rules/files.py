"""This module loads a ruleset from files and `--set` options, and writes one out as text."""

import json
import os
import re
import tomllib
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from takamatsu.errors import InputError, quoted, suggest
from takamatsu.files import MAX_NESTING, check_nesting, nearest_path, read_toml
from takamatsu.rules.ruleset import Rules
from takamatsu.schema import Key, merge, plain, validate

RulesSource = Rules | str | os.PathLike[str] | Mapping[str, Any] | None
Document = dict[str, Any]
Layer = tuple[str, Document]
"""Where some keys came from, and those keys. Later layers change earlier ones."""

HOUSE_RULES = (
    *("movement.escort", "movement.keep_one_from", "setup", "bonus", "cards.steal"),
    *("scoring.catch_up", "scoring.head_start", "scoring.start", "scoring.reveal"),
    *("scoring.finish", "scoring.rounds", "scoring.ties", "extra_samurai", "steps", "turn_order"),
    "in_play",
)
_SECTIONS = ("scoring", "cards", "movement", "two_players")
_IDEAS_WE_LACK = {
    "teams": r"(?<!s)team|allian|allies|partners",
    "extra turns": r"(extra|bonus|double|second|another).?(turn|move)|(turns|moves|actions).?per",
    "a choice of cards or a draft": r"draft|auction|bid|(choose|pick).?(a.)?card|hand.?size",
    "a limit on the samurai in a room": r"capacit|room.?(limit|size)|max.*(room|group)|per.?room",
    "passing": r"^(allow.|may.|can.)?pass(ing)?$|skip",
    "dice": r"dice|^die$|^roll",
    "fights": r"captur|fight|combat|battle|attack",
}


@cache
def standard() -> Rules:
    return validate(Rules, read_toml(Path(__file__).with_name("standard.toml")), "standard")


def load_rules(source: RulesSource = None, changes: Mapping[str, Any] | None = None) -> Rules:
    """Return the rules of a file or a dict, or for `None` the standard ones.

    `changes` maps dotted keys to new values.
    """
    if source is None or source == "standard":
        source = standard()
    if isinstance(source, Rules):
        return changed(source, changes) if changes else source
    if isinstance(source, Mapping):
        layers = _layers("rules", _nest("rules", (), source), Path(), ())
    elif isinstance(source, str | os.PathLike):
        layers = _file_layers(Path(source), ())
    else:
        raise InputError(f'rules is {quoted(source)}. Give "standard" or the path of a file.')
    return _build([*layers, *_change_layers(changes or {}, "--set")])


def changed(rules: Rules, changes: Mapping[str, Any], where: str = "--set") -> Rules:
    """Return `rules` with new values for some dotted keys."""
    return _build([(rules.name, rules.model_dump(mode="json")), *_change_layers(changes, where)])


def _change_layers(changes: Mapping[str, Any], where: str) -> list[Layer]:
    if not isinstance(changes, Mapping):
        raise InputError(f'set is {quoted(changes)}. Give a mapping: {{"scoring.target": 25}}.')
    layers = [(where, _nest(where, split_key(str(key)), value)) for key, value in changes.items()]
    for _, layer in layers:
        for key in layer.keys() & {"extends", "replace"}:
            raise InputError(f"{where}: {key} works only in a file. Put it in the --rules file.")
    return sorted(layers, key=lambda layer: "with" in layer[1])  # `with` last, as in a file


def _nest(where: str, key: tuple[str, ...], value: Any) -> Document:
    for part in reversed(key):
        value = {part: value}
    check_nesting(value, where)
    return merge({}, value)


def _file_layers(path: Path, children: tuple[str, ...]) -> list[Layer]:
    if not os.path.lexists(path):
        raise InputError(f"{path}: there is no such ruleset. {nearest_path(path, 'standard')}")
    document = {"name": os.fsencode(path.stem).decode(errors="replace"), **read_toml(path)}
    return _layers(str(path), document, path.parent, (*children, os.path.realpath(path)))


def _layers(where: str, document: Document, folder: Path, chain: tuple[str, ...]) -> list[Layer]:
    """Return `(source name, settings)` for each ruleset that `document` inherits, then for itself.

    `where` names `document`, and its `extends` path is relative to `folder`. `chain` holds the
    files that led here, to detect a cycle.
    """
    parent = document.pop("extends", None)
    if parent is None:
        return [(where, document)]
    if parent == "standard":
        return [("standard", standard().model_dump(mode="json")), (where, document)]
    if not isinstance(parent, str) or not parent.strip() or "\0" in parent:
        raise InputError(f'{where}: extends is {quoted(parent)}. Give "standard" or a path.')
    path = folder / parent.replace("\\", "/")
    if not os.path.lexists(path):
        advice = nearest_path(Path(parent) if path.suffix != ".toml" else path, "standard")
        raise InputError(f"{where}: extends {quoted(parent)}, which does not exist. {advice}")
    if os.path.realpath(path) in chain:
        raise InputError(f"{where}: extends {quoted(parent)}, which makes a cycle. Break it.")
    if len(chain) > MAX_NESTING:
        raise InputError(f"{where}: extends goes more than {MAX_NESTING} files deep. Merge some.")
    return [*_file_layers(path, chain), (where, document)]


def _build(layers: list[Layer]) -> Rules:
    """Merge partial rulesets, later ones overriding earlier ones, and return the validated `Rules`.

    Each layer is a pair: its source's name for error messages, and a dict of the keys that it sets.
    """
    document: Document = {}
    for where, layer in layers:
        replaced = layer.pop("replace", [])
        if not isinstance(replaced, list | tuple):
            raise InputError(f'{where}: replace must be a list, as in ["exits", "homes"].')
        for table in replaced:
            if not isinstance(table, str) or table not in Rules.model_fields:
                advice = suggest(table, Rules.model_fields)
                raise InputError(f"{where}: replace names {quoted(table)}, not a key. {advice}")
            # A new board has no use for the places of the old one's rooms.
            for key in (table, "layout", "areas") if table == "exits" else (table,):
                document.pop(key, None)
        _refuse_unknown_ideas(where, layer)
        for key in layer.keys() - Rules.model_fields.keys():
            if layer.get("format", 1) == 1:
                advice = suggest(key, ["extends", "replace", *_all_keys()])
                raise InputError(f"{where}: {quoted(key)} is not a known key. {advice}")
        # An inherited `[with.N]` must not override what this layer changes.
        if isinstance(by_count := document.get("with"), dict):
            document["with"] = _without(by_count, dict.fromkeys(by_count, layer))
        document = merge(document, layer)
    required = (key for key, field in Rules.model_fields.items() if field.is_required())
    missing = [key for key in required if key not in document]
    if missing and document.get("format", 1) == 1:
        fix = 'Add what is missing, or start the file with extends = "standard".'
        raise InputError(f"{_culprit(layers, ())}: has no {', '.join(missing)}. {fix}")
    return validate(Rules, document, lambda key: _culprit(layers, key))


def _without(table: Document, changes: Document) -> Document:
    """Return `table` without the keys that `changes` sets, dropping any table that this empties."""
    kept = {}
    for key, value in table.items():
        if key not in changes:
            kept[key] = value
        elif isinstance(value, dict) and isinstance(changes[key], dict):
            kept |= {key: rest} if (rest := _without(value, changes[key])) else {}
    return kept


def _all_keys() -> list[str]:
    whole = standard().model_dump()
    return [*whole, *(f"{table}.{key}" for table in _SECTIONS for key in whole[table])]


def _refuse_unknown_ideas(where: str, layer: Document) -> None:
    """Raise an InputError if a key asks for a feature that the engine lacks, such as teams.

    The usual hint, the known key with the nearest spelling, would mislead there.
    """
    by_count = layer["with"].values() if isinstance(layer.get("with"), dict) else ()
    for table in (table for table in (layer, *by_count) if isinstance(table, dict)):
        sections = (name for name in _SECTIONS if isinstance(table.get(name), dict))
        for key in (*table, *(f"{name}.{inner}" for name in sections for inner in table[name])):
            for idea, pattern in _IDEAS_WE_LACK.items():
                if re.search(pattern, key.rpartition(".")[2].lower()) and key not in _all_keys():
                    raise InputError(
                        f"{where}: {quoted(key)} asks for {idea}, which takamatsu cannot play. "
                        f"Remove it. The house rules are: {', '.join(HOUSE_RULES)}."
                    )


def _culprit(layers: list[Layer], key: Key) -> str:
    """Return the file or option to name in an error about `key`.

    That is the last layer among those that set the longest prefix of the key. The standard rules
    are named only if there is no other layer.
    """

    def depth(layer: Layer) -> int:
        value: Any = layer[1]
        for matched, part in enumerate(key):
            if not isinstance(value, dict) or part not in value:
                return matched
            value = value[part]
        return len(key)

    own = [layer for layer in layers if layer[0] != "standard"] or layers
    return max(reversed(own), key=depth)[0]


# Dotted keys, and `--set KEY=VALUE`


_KEY_PART = r"""\s*("(?:[^"\\]|\\.)*"|'[^']*'|[^.="']+)\s*"""


def parse_settings(settings: Iterable[str]) -> dict[str, Any]:
    """Return `KEY=VALUE` options as a mapping. A value is TOML, or else text."""
    changes: dict[str, Any] = {}
    for setting in settings:
        parts = re.fullmatch(r"""((?:"(?:[^"\\]|\\.)*"|'[^']*'|[^="'])+)=(.*)""", setting, re.S)
        if not parts:
            raise InputError(f"--set {quoted(setting)} is not KEY=VALUE, as in scoring.target=25.")
        changes.pop(parts[1], None)  # A repeated key moves to the end, so that it wins.
        changes[parts[1]] = _toml_or_text(parts[2].strip())
    return changes


def as_setting(key: str, value: Any) -> str:
    """Return a key and its value as the `KEY=VALUE` text that `--set` accepts."""
    if isinstance(value, Mapping):
        pairs = (as_setting(json.dumps(str(k), ensure_ascii=False), v) for k, v in value.items())
        return f"{key}={{{', '.join(pairs)}}}"
    return f"{key}={json.dumps(plain(value), ensure_ascii=False)}"


def _toml_or_text(text: str) -> Any:
    try:
        (value,) = tomllib.loads(f"value = {text}").values()
    except (ValueError, RecursionError):
        return text
    return value


def split_key(key: str) -> tuple[str, ...]:
    """Return the parts of a dotted key. A part in quotes may hold dots."""
    parts = [part.strip() for part in re.findall(_KEY_PART, key)]
    return tuple(str(_toml_or_text(p)) if p.startswith(("'", '"')) else p for p in parts) or (key,)


# A ruleset as text


def title(rules: Rules) -> str:
    """Return the ruleset's name for display, or "standard (changed)" for an altered standard."""
    return rules.name if rules.name != "standard" or is_standard(rules) else "standard (changed)"


def is_standard(rules: Rules) -> bool:
    """Return whether `rules` equal the standard ones, even in name, apart from board drawing."""
    return rules.of_play() == standard().of_play()


def notice(rules: Rules) -> str:
    """Return a sentence that says which rules are guesses at the published game, or "" if none."""
    if not rules.assumed:
        return ""
    if set(standard().assumed) <= set(rules.assumed):
        return "The standard board and card values are a reconstruction of the published game."
    return f"These rules are partly a reconstruction: {', '.join(rules.assumed)} assumed."


def as_toml(document: Mapping[str, Any]) -> str:
    """Return the document as TOML, with control characters escaped so that it is safe to print."""
    import tomlkit

    text = tomlkit.dumps(document)
    return "".join(c if c.isprintable() or c == "\n" else f"\\U{ord(c):08x}" for c in text)
