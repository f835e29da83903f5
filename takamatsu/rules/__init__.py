"""A ruleset is the board, cards, scoring and house rules of a game, as validated data."""

from takamatsu.rules.files import (
    RulesSource,
    as_toml,
    changed,
    is_standard,
    load_rules,
    notice,
    standard,
    title,
)
from takamatsu.rules.ruleset import Rules, check_players, colours_in_play, player_counts

__all__ = [
    "Rules",
    "RulesSource",
    "as_toml",
    "changed",
    "check_players",
    "colours_in_play",
    "is_standard",
    "load_rules",
    "notice",
    "player_counts",
    "standard",
    "title",
]
