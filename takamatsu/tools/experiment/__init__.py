"""`experiment` runs a sweep, a tuning or a rebalancing that a TOML file declares."""
