"""A ruleset: every component of the game as data."""

from takamatsu.rules.loading import RulesSource, changed, load_rules, standard
from takamatsu.rules.ruleset import Rules, check_players, colours_in_play

__all__ = [
    "Rules",
    "RulesSource",
    "changed",
    "check_players",
    "colours_in_play",
    "load_rules",
    "standard",
]
