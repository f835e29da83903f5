"""Nets for a ruleset: training them on the arena's workers, and keeping them in a cache."""
