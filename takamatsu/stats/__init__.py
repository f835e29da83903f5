"""Sums, intervals, ratings and tables. docs/statistics.md gives each method."""
