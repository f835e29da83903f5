"""DataFrames in, DataFrames out. docs/statistics.md gives each method."""
