"""This package computes sums, intervals, ratings and tables, as docs/statistics.md describes."""
