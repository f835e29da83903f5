"""A ruleset: every component of the game as data."""

from takamatsu.rules.files import RulesSource, changed, load_rules, standard
from takamatsu.rules.ruleset import Rules, check_players, colours_in_play, player_counts
from takamatsu.rules.text import as_toml, is_standard, notice, title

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
